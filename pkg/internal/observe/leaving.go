package observe

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Leaving reads what tells of nodes that go: the pods of one, and the events that say why.
type Leaving struct {
	sources workloadSources
	needed  chan struct{}

	mu sync.Mutex
	// ends is nil while the watch of events is closed.
	ends *collection[snapshot.Event]
}

// NewLeaving returns one that has no watch open.
func NewLeaving(config *rest.Config) (*Leaving, error) {
	sources, err := newWorkloadSources(config)
	sources.events.Trim = trimEventWithoutMessage
	return &Leaving{sources: sources, needed: make(chan struct{}, 1)}, err
}

// PodsOf is the source of a node's pods. Its lists come from the watch cache, which has an index by node.
func (l *Leaving) PodsOf(node string) kube.Source[*corev1.Pod, *snapshot.LeavingPod] {
	return kube.Source[*corev1.Pod, *snapshot.LeavingPod]{
		Client: l.sources.pods.Client, Resource: l.sources.pods.Resource, Resumes: true, FromCache: true, Trim: trimLeavingPod,
		FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String() + "," + l.sources.pods.FieldSelector,
	}
}

func trimLeavingPod(pod *corev1.Pod) *snapshot.LeavingPod {
	return &snapshot.LeavingPod{
		Pod: trimPod(pod), TerminationGracePeriod: time.Duration(lo.FromPtr(pod.Spec.TerminationGracePeriodSeconds)) * time.Second,
		IsEvicted: slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
		}),
	}
}

// ListEvents reads the events on NodeClaims and Nodes once.
func (l *Leaving) ListEvents(ctx context.Context) ([]*snapshot.Event, error) {
	source := l.sources.events
	source.FieldSelector = notOfPods
	events, _, err := source.List(ctx)
	return events, err
}

// EndsOf returns the events that tell why a NodeClaim goes, and keeps their watch open for a while. They are not known
// until that has answered or failed.
func (l *Leaving) EndsOf(claim *snapshot.NodeClaim) (events []*snapshot.Event, areKnown bool) {
	select {
	case l.needed <- struct{}{}:
	default:
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ends == nil {
		return nil, false
	}
	return lo.Filter(l.ends.groups[claim.Name], func(e *snapshot.Event, _ int) bool { return e.UIDHash == claim.UIDHash || e.UIDHash == 0 }),
		l.ends.isListed || l.ends.err != nil
}

// Run opens and closes the watch of events until the context ends.
func (l *Leaving) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.needed:
			l.watchWhileNeeded(ctx)
		}
	}
}

func (l *Leaving) watchWhileNeeded(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	ends, source := newEventCollection(&l.mu, func(event *snapshot.Event) bool { return event.End != "" }), l.sources.events
	source.FieldSelector = ofNodeClaims
	ends.change(func() { l.ends = ends })
	defer ends.change(func() { l.ends = nil })
	var watch sync.WaitGroup
	defer watch.Wait()
	defer stop()
	kube.Go(ctx, &watch, func(ctx context.Context) { source.Follow(ctx, ends, ends.report) })
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(workloadLinger):
			return
		case <-l.needed:
		}
	}
}

// ListEvictions reads Karpenter's events on the pods that it has evicted, in one namespace or in all.
func ListEvictions(ctx context.Context, config *rest.Config, namespace string) ([]*snapshot.Event, error) {
	sources, err := newWorkloadSources(config)
	if err != nil {
		return nil, err
	}
	sources.events.Namespace, sources.events.FieldSelector = namespace, "involvedObject.kind=Pod,reason="+karpenter.ReasonEvicted
	sources.events.Trim = func(event *corev1.Event) *snapshot.Event {
		trimmed := trimEvent(event)
		trimmed.Object = event.Namespace + "/" + trimmed.Object
		return trimmed
	}
	events, _, err := sources.events.List(ctx)
	return events, err
}
