package status

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	testingclock "k8s.io/utils/clock/testing"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func TestEarlyPassesAreSpacedAndDelayNoRegularOne(t *testing.T) {
	const ms = time.Millisecond
	p := pacer{interval: testInterval}
	for _, step := range []struct {
		at, wait  time.Duration
		isRegular bool
	}{
		{at: 0, isRegular: true},
		{at: 100 * ms},
		{at: 300 * ms, wait: 800 * ms},
		{at: 9500 * ms},
		{at: 9800 * ms, wait: 200 * ms},
		{at: 10000 * ms, isRegular: true},
	} {
		isRegular, wait := p.start(noon.Add(step.at))
		NewWithT(t).Expect([]any{isRegular, wait}).To(HaveExactElements(step.isRegular, step.wait), "at %s", step.at)
	}
}

func TestOnlyEditsAndScheduleEdgesAreWrittenEarly(t *testing.T) {
	g := NewWithT(t)
	conditions := []metav1.Condition{{Type: v1.ConditionTypeDisruptionBlocked, ObservedGeneration: 1}}
	update := publish.Update{
		Pool:       &snapshot.Pool{Generation: 1, Status: snapshot.PoolStatus{Conditions: conditions}},
		Assessment: &evaluate.Assessment{Conditions: conditions, Previous: &v1.DisruptionStatus{NextChangeTime: &metav1.Time{Time: noon}}},
	}
	g.Expect(isDueEarly(update, noon.Add(-time.Second))).To(BeFalse())
	g.Expect(isDueEarly(update, noon)).To(BeTrue())
	update.Pool.Generation++
	g.Expect(isDueEarly(update, noon.Add(-time.Second))).To(BeTrue())
}

func TestOnlyLeaderWhosePassesStoppedIsUnhealthy(t *testing.T) {
	g, clock := NewWithT(t), testingclock.NewFakeClock(noon)
	r := &Reconciler{heartbeat: heartbeat{clock: clock}}
	clock.Step(time.Hour)
	g.Expect(r.Healthy()).To(Succeed())
	r.heartbeat.expectNextWithin(testInterval)
	clock.Step(testInterval + time.Minute)
	g.Expect(r.Healthy()).To(Succeed())
	clock.Step(time.Second)
	g.Expect(r.Healthy()).To(MatchError("a pass is overdue by 1m1s"))
}
