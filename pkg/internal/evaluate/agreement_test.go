package evaluate_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// plugin is what the plugin makes of the scene. With an expired Lease, that is its own look.
func (s *scene) plugin(isLeaseLive bool) fleet.Pool {
	taken := s.snapshot()
	view := fleet.View{
		Pools: []sizing.Sized{sizing.Options{}.Count(taken)}, Workloads: taken.Workloads, At: s.now, ReadTime: s.now,
		Leases: []snapshot.Lease{{Expires: s.now.Add(lo.Ternary(isLeaseLive, time.Second, -time.Second))}},
	}
	if s.neighbor != nil {
		view.Others = []snapshot.Snapshot{s.neighbor.snapshot()}
	}
	return view.Assess()[0]
}

// verdict is the state and, for a stall, the cause.
func (s *scene) verdict() string {
	if s.rollout().State == v1.RolloutStalled && !s.PartialSchema {
		return "Stalled " + s.rollout().LastStallCause
	}
	return s.last.RolledOut().Reason
}

func (s *scene) verdictOf(pool fleet.Pool) string {
	if line := pool.Line(); line.State == v1.RolloutStalled && !s.PartialSchema {
		return "Stalled " + line.Cause
	}
	return string(pool.State())
}

func (s *scene) expectPluginAgrees() {
	GinkgoHelper()
	trusting, own := s.plugin(true), s.plugin(false)
	Expect(trusting.Doubt).To(BeEmpty(), "the plugin doubts RolledOut at %s", s.now)
	Expect(s.verdictOf(trusting)).To(Equal(s.verdict()), "the plugin's verdict at %s", s.now)
	Expect(own.Doubt).To(Equal(fleet.DoubtLeaseExpired))
	// With only the condition stored, the own look knows of no deadline and no failure, but it must raise no false alarm.
	if !s.PartialSchema || own.State() == v1.RolloutStalled && s.objectsDateEvents() {
		Expect(s.verdictOf(own)).To(Equal(s.verdict()), func() string {
			return fmt.Sprintf("the plugin's own look at %s finds %+v, and the controller %+v", s.now, own.Assessment.Status.Holds, s.last.Status.Holds)
		})
	}
}

func (s *scene) expectRestartChangesNothing() {
	GinkgoHelper()
	restarted := *s
	restarted.restart()
	Expect(restarted.verdict()).To(Equal(s.verdict()), "the first verdict after a restart at %s", s.now)
	if s.neighbor != nil {
		restarted.cache.Assess(s.neighbor.snapshot(), s.neighbor.now)
	}
	restarted.assessAndStore()
	// With only the condition stored, the clocks start again, and one of them is that of the marks that vanished.
	// Another is that of a young hold, which only put off the stall of a pool that is held without it.
	isStallDue := s.last.Held.AllHeldSince.After(restarted.last.Held.AllHeldSince) && restarted.rollout().State == v1.RolloutStalled && s.rollout().State != v1.RolloutStalled
	if !s.PartialSchema || s.last.RolledOut().Status != metav1.ConditionUnknown && !isStallDue {
		Expect(restarted.verdict()).To(Equal(s.verdict()), "the verdict after a restart at %s", s.now)
		Expect(restarted.events).To(HaveLen(len(s.events)), "the events after a restart at %s", s.now)
	}
	if !s.PartialSchema {
		Expect(restarted.writes).To(Equal(s.writes), func() string {
			return fmt.Sprintf("a restart at %s writes %+v", s.now, restarted.last.Status.Rollout)
		})
	}
}

// objectsDateEvents is false where only a stored status can tell that an event is from before an edit, or before a node went.
// After a restart, the controller cannot tell either.
func (s *scene) objectsDateEvents() bool {
	isOutdated := func(event *snapshot.Event) bool {
		return event.Last.Before(lo.Latest(lo.FromPtr(s.rollout().LastProgressTime).Time, s.restartTime))
	}
	return s.Pool.SpecTime.Equal(s.rollout().Checkpoint.TemplateTime.Time) && !lo.SomeBy(lo.Flatten(lo.Values(s.Workloads.Events)), isOutdated)
}
