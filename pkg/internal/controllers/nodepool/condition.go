package nodepool

import (
	"github.com/awslabs/operatorpkg/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// holder stands in for the NodePool while operatorpkg sets our condition. On the pool itself that
// would recompute Ready, and Karpenter launches nothing from a pool that is not Ready.
type holder struct {
	metav1.PartialObjectMetadata
	conditions []status.Condition
}

func (h *holder) GetConditions() []status.Condition           { return h.conditions }
func (h *holder) SetConditions(conditions []status.Condition) { h.conditions = conditions }

func (h *holder) StatusConditions(options ...status.ForOption) status.ConditionSet {
	return status.NewReadyConditions().For(h, options...)
}

// withTransitionTime gives the wanted condition its lastTransitionTime, which moves only with its status.
func withTransitionTime(wanted metav1.Condition, pool *snapshot.Pool, c clock.Clock) metav1.Condition {
	h := &holder{}
	h.Generation = wanted.ObservedGeneration
	if stored := pool.Status.Condition(wanted.Type); stored != nil {
		h.conditions = []status.Condition{status.Condition(*stored)}
	}
	conditions := h.StatusConditions(status.WithClock(c), status.WithObservedOnly())
	conditions.Set(status.Condition(wanted))
	return metav1.Condition(*conditions.Get(wanted.Type))
}
