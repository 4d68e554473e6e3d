package nodepool

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	testingclock "k8s.io/utils/clock/testing"
)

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
