package status

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
)

const timeOfDay = "15:04:05Z07:00"

// Feed writes a line for each change of a pool, as a log or a pipe needs.
type Feed struct {
	Out, Log *terminal.Page
	// PrintData, if set, takes the place of those lines.
	PrintData func(*Report)

	// last has what was last told of each pool, and notes what was told of them all.
	last      map[string]fingerprint
	notes     string
	hasOutage bool
}

// fingerprint leaves out the estimate and the countdowns, which change with time alone.
type fingerprint struct {
	brief         string
	opens, expiry int64
}

func fingerprintOf(line fleet.Line) fingerprint {
	line.EndTime = time.Time{}
	return fingerprint{line.Brief(time.Time{}), line.OpenTime.Unix(), line.ExpiryTime.Unix()}
}

// Show writes what has changed since the last report.
func (f *Feed) Show(report *Report) {
	stamp := report.At.Format(timeOfDay) + " "
	if f.hasOutage {
		f.hasOutage = false
		f.Log.Line(terminal.Plain, stamp+"watching again")
	}
	changes := f.changes(report)
	if f.PrintData == nil {
		for _, change := range changes {
			f.Out.Line(terminal.Plain, stamp+change)
		}
	} else if len(changes) > 0 {
		f.PrintData(report)
	}
	var notes strings.Builder
	printNotes(terminal.NewPage(&notes), report)
	if notes.String() != f.notes {
		f.notes = notes.String()
		printNotes(f.Log, report)
	}
}

func (f *Feed) changes(report *Report) (changes []string) {
	current := map[string]fingerprint{}
	for _, line := range report.Lines() {
		if current[line.Name] = fingerprintOf(line); current[line.Name] != f.last[line.Name] {
			changes = append(changes, line.Brief(report.At))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.last)) {
		if !lo.HasKey(current, name) {
			changes = append(changes, name+": deleted, or no longer selected")
		}
	}
	f.last = current
	return changes
}

// ShowOutage writes one line for each outage.
func (f *Feed) ShowOutage(cause error, now time.Time) {
	if !f.hasOutage {
		f.hasOutage = true
		f.Log.Line(terminal.Plain, now.Format(timeOfDay)+" trying again: "+firstLine(cause))
	}
}

// firstLine is enough of an outage, in which each watch fails alike.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func printNotes(page *terminal.Page, report *Report) {
	// A watch reads all namespaces or none, so the advice to add -n would not help.
	gaps := lo.Map(report.Unread, func(u snapshot.Unread, _ int) snapshot.Unread {
		return snapshot.Unread{Source: u.Source, Error: u.Error}
	})
	fleet.Gaps{Unread: gaps}.PrintGaps(page)
	// By name, so that a change of rank is no change of the note.
	byName := slices.SortedFunc(slices.Values(report.Lines()), func(a, b fleet.Line) int { return strings.Compare(a.Name, b.Name) })
	fleet.PrintStale(page, byName)
}
