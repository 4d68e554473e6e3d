package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// These bound the text. JSON has the lists whole.
const (
	maxRows    = 10
	maxPools   = 10
	maxEntries = 15
	maxOfKind  = 3
)

// onCall has a section for each kind of hold, and one for stuck nodes.
const onCall = "https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md"

// Text says how a report is written for people.
type Text struct {
	// Verbose adds all the evidence to the verdict, its cause and the fix.
	Verbose bool
	// IsDated is for a report on a time that the user has chosen.
	IsDated bool
}

// printer writes one pool, node or pod, and says nothing twice.
type printer struct {
	*Item
	Text
	page  *terminal.Page
	now   time.Time
	said  string
	fixes []Advice
}

// Print writes a summary of several pools, and then the answer on each.
func (t Text) Print(page *terminal.Page, r *Report) {
	items := slices.Clone(r.Items)
	if len(r.Summary) > 0 {
		fleet.PrintTable(page, r.Summary, r.At)
		page.Blank()
		place := func(item *Item) int {
			i := slices.IndexFunc(r.Summary, func(line fleet.Line) bool { return line.Name == item.Name })
			return lo.Ternary(i < 0, len(r.Summary), i)
		}
		slices.SortStableFunc(items, func(a, b *Item) int { return place(a) - place(b) })
		items = lo.Slice(items, 0, maxPools)
	}
	newPrinter := func(item *Item) *printer { return &printer{Item: item, Text: t, page: page, now: r.At} }
	if r.Subject != nil {
		newPrinter(lo.FirstOrEmpty(items)).subject(r.Subject)
	} else {
		for _, item := range items {
			if newPrinter(item).pool(); len(items) > 1 {
				page.Blank()
			}
		}
	}
	if rest := len(r.Items) - len(items); rest > 0 {
		page.Prose("", "For the other "+words.Count(rest, "pool")+", give their names, or use -o json.")
	}
	newPrinter(nil).footer(r)
}

func (p *printer) footer(r *Report) {
	switch at := words.Moment(r.At, r.At.Location()); {
	case !r.ObservedTime.IsZero() && p.Verbose:
		p.field("As of", at+", with the nodes and pods as they were read. Of Karpenter's events only those of the "+
			"minutes before that time count, so a hold that only they tell can be missing.")
	case !r.ObservedTime.IsZero():
		p.field("As of", at+", with the nodes and pods as they were read")
	case p.IsDated:
		p.field("As of", at)
	}
	// Whether the controller runs matters only to a verdict that rests on its word.
	isOwn := func(item *Item) bool { return lo.FromPtr(item.Verdict).Stale != "" }
	gaps := r.Gaps
	gaps.Unread = lo.Reject(gaps.Unread, func(u snapshot.Unread, _ int) bool {
		return u.Source == snapshot.SourceLease && !p.Verbose && lo.EveryBy(r.Items, isOwn)
	})
	gaps.PrintGaps(p.page)
	for _, warning := range r.Warnings {
		p.field("Warning", warning)
	}
	fleet.PrintStale(p.page, lo.Map(r.Items, func(item *Item, _ int) fleet.Line {
		v := lo.FromPtr(item.Verdict)
		// The warning about the Lease has said why.
		stale := lo.Ternary(len(r.Warnings) > 0, "", v.Stale)
		return fleet.Line{Name: item.Name, State: v.State, Stale: stale, DeadlineAssumed: v.DeadlineAssumed}
	}))
}

func (p *printer) headline(name string, color terminal.Color, text string) {
	p.page.Spans(terminal.Span{Color: terminal.Bold, Text: name + ": "}, terminal.Span{Color: color, Text: text})
	p.page.Blank()
}

// margin is where the text of every field begins.
const margin = "          "

func lead(label string) string { return fmt.Sprintf("%-*s", len(margin), label+":") }

// isNew is false for an empty text too.
func (p *printer) isNew(text string) bool { return !strings.Contains(p.said, text) }

func (p *printer) field(label, text string) {
	if p.isNew(text) {
		p.said += text + "\n"
		p.page.Prose(lead(label), text)
	}
}

func (p *printer) fix(a Advice) {
	if a.Fix == "" || slices.Contains(p.fixes, a) {
		return
	}
	p.fixes, p.said = append(p.fixes, a), p.said+a.Revert
	p.page.Advice(lead("Fix"), a.Fix, a.Command)
	p.page.Advice(lead("Or"), a.OtherFix, a.OtherCommand)
	p.page.Advice(lead("Then"), a.Revert, a.RevertCommand)
	p.page.Advice(lead("Last"), a.Undo, a.UndoCommand)
}

// list writes the entries that have not been told, each with its fix.
func (p *printer) list(label string, entries []Entry) {
	entries = lo.Filter(entries, func(e Entry, _ int) bool { return p.isNew(e.Message) })
	few := Few(entries)
	for _, entry := range few {
		p.field(label, entry.Message)
		p.fix(entry.Advice)
	}
	p.omitted(len(entries) - len(few))
}

// Few bounds a list so that many entries of one kind hide no other kind.
func Few(entries []Entry) (few []Entry) {
	seen := map[string]int{}
	for _, entry := range entries {
		if seen[entry.Kind]++; seen[entry.Kind] <= maxOfKind && len(few) < maxEntries {
			few = append(few, entry)
		}
	}
	return few
}

// also names what is left to tell, unless a fix that has been given cures it.
func (p *printer) also(entries []Entry) {
	kinds := lo.FilterMap(entries, func(e Entry, _ int) (string, bool) {
		return e.Kind, p.isNew(e.Message) && !slices.Contains(p.fixes, e.Advice)
	})
	if len(kinds) > 0 {
		p.field("Also", fmt.Sprintf("%d more (%s); add --verbose.", len(kinds), words.Some(lo.Uniq(kinds))))
	}
}

// more links to the manual's section on a cause, if it has one.
func (p *printer) more(cause string, isStuck bool) {
	if holds.IsKind(v1.HoldKind(cause)) {
		p.field("More", onCall+"#"+strings.ToLower(cause))
	} else if isStuck {
		p.field("More", onCall+"#stuck-nodes")
	}
}

func (p *printer) table(label string, rows [][]string) {
	for i, line := range terminal.Align(rows) {
		p.page.Line(terminal.Plain, lo.Ternary(i == 0 && label != "", lead(label), margin)+line)
	}
}

func (p *printer) omitted(count int) {
	if count > 0 {
		p.page.Line(terminal.Plain, fmt.Sprintf("%sand %d more; -o json lists all", margin, count))
	}
}
