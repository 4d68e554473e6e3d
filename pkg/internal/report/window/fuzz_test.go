package window_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/window"
)

// FuzzDaysAndClock checks that whatever is understood reads the same when spelt out in full.
func FuzzDaysAndClock(f *testing.F) {
	f.Add("fri-Mon, wednesday", "2:30 PM")
	f.Add("daily", "24:00")
	f.Add("sat-", "25:61")

	f.Fuzz(func(t *testing.T, daysText, clockText string) {
		g := NewWithT(t)
		if days, err := window.ParseDays(daysText); err == nil {
			names := lo.Map(days, func(day time.Weekday, _ int) string { return day.String() })
			g.Expect(window.ParseDays(strings.Join(names, ","))).To(Equal(days))
		}
		if minutes, err := window.ParseClock(clockText); err == nil {
			g.Expect(window.ParseClock(fmt.Sprintf("%02d:%02d", minutes/60, minutes%60))).To(Equal(minutes))
		}
	})
}
