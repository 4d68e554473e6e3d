package holds

import (
	"cmp"
	"fmt"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

var nodePoolNotReady = &kind{
	name: v1.HoldNodePoolNotReady,
	find: func(s *search) {
		if f, isNotReady := s.notReady(); isNotReady {
			s.addToAll(f, v1.StageDrifted)
		}
	},
	reads: reading(),
	message: func(g Group) string {
		return fmt.Sprintf("The NodePool is not Ready (%s), which holds %s.", g.first().Detail, g.held())
	},
	advice: func(_ Group, in Situation) Advice {
		return Advice{Fix: fmt.Sprintf("Check that the NodeClass %q in spec.template.spec.nodeClassRef exists and is Ready.", in.Pool.Spec.Template.NodeClass)}
	},
}

var readinessConditions = []string{karpv1.ConditionTypeNodeClassReady, karpv1.ConditionTypeValidationSucceeded}

func (s *search) notReady() (Finding, bool) {
	ready := s.Pool.Status.Condition(status.ConditionReady)
	// An edit that Karpenter has yet to see may be the cure.
	mayBeCured := s.Sync.IsBehind && s.now.Sub(s.TemplateTime) < karpenter.MarkingTime
	if ready == nil || ready.Status == metav1.ConditionTrue || mayBeCured {
		return Finding{}, false
	}
	cause := readinessCause(s.Pool)
	f := Finding{Objects: []string{s.Pool.Name}, Since: cause.LastTransitionTime.Time, Detail: WhyNotReady(s.Pool)}.lasting()
	// Ready is Unknown for a moment after each edit.
	if cause.Status == metav1.ConditionUnknown {
		f = f.lastingFrom(f.Since.Add(karpenter.MarkingTime), s.now)
	}
	return f, f.Lasting
}

// WhyNotReady gives Karpenter's reason, for a pool that has the condition Ready.
func WhyNotReady(pool *snapshot.Pool) string {
	cause := readinessCause(pool)
	return fmt.Sprintf("%s: %s", words.Plain(cause.Reason), words.Plain(cmp.Or(cause.Message, cause.Type)))
}

func readinessCause(pool *snapshot.Pool) *metav1.Condition {
	cause := pool.Status.Condition(status.ConditionReady)
	for _, conditionType := range readinessConditions {
		if c := pool.Status.Condition(conditionType); c != nil && c.Status != metav1.ConditionTrue {
			cause = c
		}
	}
	return cause
}

// readyTime is since when the pool has been Ready. Until then no pod fits in it and no node may be marked, and
// Karpenter's events do not name that cause. Ready's own time won't do, since each edit moves it.
func (s *search) readyTime() (since time.Time) {
	if _, isNotReady := s.notReady(); isNotReady {
		return s.now.Add(time.Second)
	}
	for _, conditionType := range readinessConditions {
		since = lo.Latest(since, lo.FromPtr(s.Pool.Status.Condition(conditionType)).LastTransitionTime.Time)
	}
	return since
}
