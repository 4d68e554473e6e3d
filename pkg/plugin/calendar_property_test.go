package plugin_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
)

var rounds = flag.Int("rounds", 1, "multiply the number of random calendars by this")

const minutesPerWeek = 7 * 24 * 60

// zone picks among zones with odd offsets, and with clocks that change by half an hour, at midnight or for Ramadan.
func (d dice) zone() *time.Location {
	return lo.Must(time.LoadLocation(d.pick("UTC", "Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana",
		"Australia/Lord_Howe", "Asia/Kathmandu", "Africa/Casablanca", "Pacific/Auckland")))
}

func (d dice) reasons() []string {
	return lo.Map(d.Perm(3)[:1+d.IntN(3)], func(i, _ int) string { return allReasons[i] })
}

type askedWindow struct {
	days          []time.Weekday
	start, length int
}

func (w askedWindow) flags() string {
	end, days := (w.start+w.length)%1440, lo.Map(w.days, func(day time.Weekday, _ int) string { return day.String() })
	return fmt.Sprintf(" --days %s --start %02d:%02d --end %02d:%02d", strings.Join(days, ","), w.start/60, w.start%60, end/60, end%60)
}

func (w askedWindow) holds(day time.Weekday, minute int) bool {
	return slices.Contains(w.days, day) && minute >= w.start && minute < w.start+w.length ||
		slices.Contains(w.days, (day+6)%7) && minute+1440 < w.start+w.length
}

var _ = Describe("By Karpenter's library", func() {
	It("random windows allow disruption at no minute of a year outside them, and pass lint", func() {
		d := newDice()
		for range 6 * *rounds {
			zone, named, nodes := d.zone(), d.reasons(), d.pick("1", "3", "5%", "10%", "25%")
			args, openings := fmt.Sprintf("window --reasons %s --nodes %s --timezone %s", strings.Join(named, ","), nodes, zone), 0
			windows := lo.Times(1+d.IntN(3), func(int) askedWindow {
				days := lo.Map(d.Perm(7)[:1+d.IntN(7)], func(day, _ int) time.Weekday { return time.Weekday(day) })
				w := askedWindow{days: days, start: d.IntN(1440), length: 61 + d.IntN(1379>>d.IntN(4))}
				args, openings = args+w.flags(), openings+len(days)
				return w
			})
			manifest := windowed(run("", strings.Fields(args)...))
			Expect(lint(manifest)).To(BeEmpty(), args)

			// Karpenter is asked about each minute of one week, and then at random to show that all weeks are alike.
			limitAt, begin := karpenter(manifest), time.Now().Truncate(time.Minute)
			minute := func(n int) time.Time { return begin.Add(time.Duration(n) * time.Minute) }
			limits := lo.Times(minutesPerWeek, func(n int) int { return limitAt(minute(n), 20, named[n%len(named)]) })
			Expect(lo.Without(lo.Uniq(limits), 0)).To(HaveExactElements(map[string]int{"1": 1, "3": 3, "5%": 1, "10%": 2, "25%": 5}[nodes]), args)
			for range 200 {
				n := d.IntN(53 * minutesPerWeek)
				Expect(limitAt(minute(n), 20, d.pick(named...))).To(Equal(limits[n%minutesPerWeek]), args)
				for _, other := range lo.Without(allReasons, named...) {
					Expect(limitAt(minute(n), 200, other)).To(Equal(20), args)
				}
			}
			lost := 0
			for n := range 53 * minutesPerWeek {
				local := minute(n).In(zone)
				day, clock := local.Weekday(), local.Hour()*60+local.Minute()
				isAsked := slices.ContainsFunc(windows, func(w askedWindow) bool { return w.holds(day, clock) })
				if isOpen := limits[n%minutesPerWeek] > 0; isOpen && !isAsked {
					Fail(fmt.Sprintf("%s allows disruption at %s", args, local))
				} else if isAsked && !isOpen {
					lost++
				}
			}
			// The clocks repeat an hour at most twice in 53 weeks.
			Expect(lost).To(BeNumerically("<=", 53*60*openings+2*60), "%s gives up more than an hour of each opening", args)
		}
	})

	It("random freezes allow disruption at no minute of their dates, and take no other", func() {
		d := newDice()
		for range 12 * *rounds {
			zone, named := d.zone(), d.reasons()
			last := time.Date(2027+d.IntN(4), 1, 1+d.IntN(366), 12, 0, 0, 0, time.UTC)
			// Half of them end around a change of the clocks.
			if _, change := last.In(zone).ZoneBounds(); d.IntN(2) == 0 && !change.IsZero() && change.Year() < 2035 {
				last = change.UTC().AddDate(0, 0, d.IntN(3)-1)
			}
			first := last.AddDate(0, 0, -d.IntN(3))
			from, to := first.Format(time.DateOnly), last.Format(time.DateOnly)
			args := fmt.Sprintf("freeze --reasons %s --from %s --to %s --timezone %s", strings.Join(named, ","), from, to, zone)
			manifest := windowed(run("", strings.Fields(args)...))
			Expect(lint(manifest)).To(BeEmpty(), args)

			limitAt := karpenter(manifest)
			for at := first.AddDate(0, 0, -2); at.Before(last.AddDate(0, 0, 2)); at = at.Add(time.Minute) {
				date, want := at.In(zone).Format(time.DateOnly), 2
				if date >= from && date <= to {
					want = 0
				}
				// Outside the dates, Karpenter searches a year for the next hit, so only each quarter hour's ends are tried.
				if want > 0 && at.Minute()%15 != 0 && at.Minute()%15 != 14 {
					continue
				}
				if limit := limitAt(at, 20, d.pick(named...)); limit != want {
					Fail(fmt.Sprintf("%s allows %d at %s", args, limit, at.In(zone)))
				}
			}
		}
	})
})
