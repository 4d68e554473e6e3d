package budget

import (
	"strings"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// sunday moves a Sunday from the end of the week, where other crons take it, to the start.
var sunday = strings.NewReplacer(
	"sat-sun", "sat,sun", "6-7", "6,0", "6-0", "6,0", "-sun", "-sat,sun", "-7", "-6,0", "-0", "-6,0", "7", "0",
)

// MendedSchedule is what an invalid schedule was meant to be, if only its Sunday is at fault, and else empty.
func (b *Budget) MendedSchedule() string {
	if b.Schedule == nil || IsValidSchedule(*b.Schedule) {
		return ""
	}
	if fields := strings.Fields(*b.Schedule); len(fields) == 5 {
		fields[4] = sunday.Replace(strings.ToLower(fields[4]))
		if mended := strings.Join(fields, " "); IsValidSchedule(mended) {
			return mended
		}
	}
	return ""
}

// IsValidSchedule reports whether Karpenter can parse the schedule.
func IsValidSchedule(schedule string) bool {
	return NewBudget(snapshot.Budget{Nodes: "0", Schedule: &schedule, Duration: new("1h")}).Err == nil
}
