package evaluate_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// plugin is what one look of the plugin makes of the scene. With an expired Lease, it goes by the live objects.
func (s *scene) plugin(isLeaseLive bool) fleet.Pool { return s.view(isLeaseLive).Assess()[0] }

func (s *scene) view(isLeaseLive bool) fleet.View {
	taken := s.snapshot()
	view := fleet.View{
		Pools: []sizing.Sized{sizing.Options{}.Count(taken)}, Workloads: taken.Workloads, At: s.now, ReadTime: s.now,
		Recorded: map[string]snapshot.Recorded{s.Pool.Name: s.recorded},
		Leases:   []snapshot.Lease{{Expires: s.now.Add(lo.Ternary(isLeaseLive, time.Second, -time.Second))}},
	}
	if s.neighbor != nil {
		view.Others = []snapshot.Snapshot{s.neighbor.snapshot()}
	}
	return view
}

// verdict is the state and, for a stall, the cause.
func (s *scene) verdict() string {
	if s.rollout().State == v1.RolloutStalled && !s.onlyConditions {
		return "Stalled " + s.rollout().LastStallCause
	}
	return s.state.RolledOut.Reason
}

func (s *scene) verdictOf(pool fleet.Pool) string {
	if line := pool.Line(); line.State == v1.RolloutStalled && !s.onlyConditions {
		return "Stalled " + line.Cause
	}
	return string(pool.State())
}

func (s *scene) expectPluginAgrees() {
	GinkgoHelper()
	trusting, live := s.plugin(true), s.plugin(false)
	Expect(trusting.Stale).To(BeEmpty(), "the plugin doubts RolledOut at %s", s.now)
	Expect(s.verdictOf(trusting)).To(Equal(s.verdict()), "the plugin's verdict at %s", s.now)
	Expect(live.Stale).To(Equal(fleet.StaleLeaseExpired))
	// With only the condition stored, one look knows of no deadline and no failure, but it must raise no false alarm.
	if !s.onlyConditions || live.State() == v1.RolloutStalled && !s.hasUndatedEvent() {
		Expect(s.verdictOf(live)).To(Equal(s.verdict()), func() string {
			return fmt.Sprintf("at %s the plugin finds %+v, and the controller %+v", s.now, live.Assessment.Holds, s.state.Status.Holds)
		})
	}
}

// hasUndatedEvent reports whether only memory tells if an event is from before an edit, a drain or a restart.
func (s *scene) hasUndatedEvent() bool {
	return lo.SomeBy(lo.Flatten(lo.Values(s.Workloads.Events)), func(event *snapshot.Event) bool {
		return event.Last.Before(lo.Latest(s.drainTime, s.restartTime)) || !s.Pool.SpecTime.Equal(s.templateTime)
	})
}

func (s *scene) expectRestartChangesNothing() {
	GinkgoHelper()
	restarted := *s
	restarted.restart()
	Expect(restarted.verdict()).To(Equal(s.verdict()), "the first verdict after a restart at %s", s.now)
	restarted.assessAndStore()
	// Where only the condition is stored, nothing says that marks have just vanished.
	if s.onlyConditions && s.now.Sub(s.unmarkTime) < karpenter.MarkingTime && restarted.verdict() == string(v1.RolloutComplete) {
		return
	}
	Expect(restarted.verdict()).To(Equal(s.verdict()), "the verdict after a restart at %s", s.now)
	Expect(restarted.events).To(HaveExactElements(s.events), "the events after a restart at %s", s.now)
	if !s.onlyConditions {
		Expect(restarted.writes).To(Equal(s.writes), func() string {
			return fmt.Sprintf("a restart at %s writes %+v", s.now, restarted.rollout())
		})
	}
}
