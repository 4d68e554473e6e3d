package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/spelling"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

var reasons = []v1.Reason{v1.ReasonDrifted, v1.ReasonEmpty, v1.ReasonUnderutilized, v1.ReasonUnhealthy}

// parsed is a flag that refuses a bad value while the command line is read.
type parsed[T any] struct {
	target         *T
	parse          func(string) (T, error)
	kind, fallback string
}

func (p parsed[T]) String() string { return p.fallback }
func (p parsed[T]) Type() string   { return p.kind }

func (p parsed[T]) Set(text string) (err error) {
	*p.target, err = p.parse(text)
	return err
}

// suggest completes a flag's value from a list.
func suggest[S ~string](cmd *cobra.Command, flag string, values ...S) {
	texts := lo.Map(values, func(value S, _ int) string { return string(value) })
	lo.Must0(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(texts, cobra.ShellCompDirectiveNoFileComp)))
}

// oneOf takes a known word in any letter case.
func oneOf[S ~string](known ...S) func(string) (S, error) {
	return func(text string) (S, error) {
		text = strings.TrimSpace(text)
		if i := slices.IndexFunc(known, func(word S) bool { return strings.EqualFold(string(word), text) }); i >= 0 {
			return known[i], nil
		}
		return "", fmt.Errorf("%q is unknown; %s", text, spelling.Advise(text, known))
	}
}

func between(least, most int64) func(string) (*int32, error) {
	return func(text string) (*int32, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || n < least || n > most {
			return nil, fmt.Errorf("use a whole number from %d to %d", least, most)
		}
		return new(int32(n)), nil
	}
}

func atLeast(least time.Duration) func(string) (*time.Duration, error) {
	return func(text string) (*time.Duration, error) {
		d, err := words.ParseDuration(strings.ToLower(text))
		if err != nil || d < least {
			return nil, fmt.Errorf("use a duration of %s or more, such as 90s, 1h30m or 7d", least)
		}
		return &d, nil
	}
}

func parseZone(text string) (*time.Location, error) {
	for _, spelt := range []string{"UTC", "Local"} {
		if strings.EqualFold(text, spelt) {
			text = spelt
		}
	}
	zone, err := time.LoadLocation(text)
	if err != nil || text == "" {
		return nil, errors.New("use UTC, Local or an IANA name in its own letter case, such as Europe/Berlin")
	}
	return zone, nil
}

func meansNow(text string) bool { return text == "" || strings.EqualFold(text, "now") }

// parseTime takes a time without an offset to be in the zone, and a signed duration to count from now.
func parseTime(flag, text string, zone *time.Location) (time.Time, error) {
	return parseTimeFrom(time.Now().In(zone), flag, text)
}

func parseTimeFrom(now time.Time, flag, text string) (time.Time, error) {
	zone := now.Location()
	if meansNow(text) {
		return now.Truncate(time.Second), nil
	}
	if offset, err := words.ParseDuration(strings.ToLower(text)); err == nil && strings.ContainsAny(text, "+-") {
		return now.Add(offset).Truncate(time.Second), nil
	}
	if at, ok := parseLayouts(text, zone, slices.Concat(offsetLayouts, wallLayouts)); ok {
		return at.In(zone), nil
	}
	return time.Time{}, fmt.Errorf(`--%s %q is not a time; write it as 2026-03-02T09:00:00Z, "2026-03-02 09:00", 2026-03-02 or +2h`, flag, text)
}

var (
	offsetLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00"}
	wallLayouts   = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}
)

func parseLayouts(text string, zone *time.Location, layouts []string) (time.Time, bool) {
	normal := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range layouts {
		if at, err := time.ParseInLocation(layout, normal, zone); err == nil && at.Year() >= 1970 && at.Year() < 9000 {
			return at, true
		}
	}
	return time.Time{}, false
}

// format is the value of --output.
type format string

func (f *format) addFlag(cmd *cobra.Command, extra ...format) {
	formats := append([]format{"json", "yaml"}, extra...)
	cmd.Flags().VarP(parsed[format]{f, oneOf(formats...), "format", ""}, "output", "o", "print for scripts, in one of: "+words.Commas(formats))
	suggest(cmd, "output", formats...)
}

// render writes a report as data, or else as text.
func render[R any](page *terminal.Page, f format, report R, text func(*terminal.Page, R)) {
	switch f {
	case "json":
		page.JSON(report)
	case "yaml":
		page.YAML(report)
	default:
		text(page, report)
	}
}
