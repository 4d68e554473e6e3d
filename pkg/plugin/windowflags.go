package plugin

import (
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/window"
)

// windowFlags groups --days, --start and --end in the order given. A flag that comes again begins another window.
type windowFlags struct {
	groups []map[string]string
}

func (w *windowFlags) add(cmd *cobra.Command) {
	for name, usage := range map[string]string{
		"days":  "the `days` on which a window opens, such as sat,sun, mon-fri or weekdays (default: daily)",
		"start": "the `time` at which it opens, such as 02:00",
		"end":   "the `time` at which it closes; on the next day if that is before --start",
	} {
		cmd.Flags().Func(name, usage, func(text string) error {
			if len(w.groups) == 0 || lo.HasKey(w.groups[len(w.groups)-1], name) {
				w.groups = append(w.groups, map[string]string{})
			}
			w.groups[len(w.groups)-1][name] = text
			return nil
		})
	}
	lo.Must0(cmd.MarkFlagRequired("start"))
	lo.Must0(cmd.MarkFlagRequired("end"))
	suggest(cmd, "days", "mon", "tue", "wed", "thu", "fri", "sat", "sun", "weekdays", "weekends", "daily")
}

func (w *windowFlags) values(name string) []string {
	return lo.FilterMap(w.groups, func(group map[string]string, _ int) (string, bool) { return group[name], lo.HasKey(group, name) })
}

// windows needs to know how often --reasons was given.
func (w *windowFlags) windows(reasonFlags int) ([]window.Window, error) {
	days, starts, ends := w.values("days"), w.values("start"), w.values("end")
	switch count := len(w.groups); {
	case len(starts) == 1 && len(ends) == 1:
		if len(days) > 1 {
			days = []string{strings.Join(days, ",")}
		}
	case len(starts) != count || len(ends) != count || len(days) != count && len(days) != 0:
		return nil, errors.New("give each window its own --days, --start and --end, one window after the other")
	case reasonFlags > 1:
		return nil, errors.New("--reasons holds for all windows, so give it once; for other reasons, pipe this command into a second `window -f -`")
	}
	windows := make([]window.Window, len(starts))
	for i := range windows {
		var err error
		if windows[i].Days, err = window.ParseDays(lo.NthOr(days, i, "daily")); err != nil {
			return nil, fmt.Errorf("--days: %w", err)
		}
		if windows[i].Start, err = window.ParseClock(starts[i]); err != nil {
			return nil, fmt.Errorf("--start: %w", err)
		}
		if windows[i].End, err = window.ParseClock(ends[i]); err != nil {
			return nil, fmt.Errorf("--end: %w", err)
		}
	}
	return windows, nil
}
