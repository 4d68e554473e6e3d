package recorder

import (
	"context"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/history"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// watchAhead is how long before a pod is due its node's pods are watched.
const watchAhead = 10 * time.Second

// listPods runs as soon as a node is picked, since its taint keeps new pods away, and its drain can be quick.
func (r *Recorder) listPods(ctx context.Context, name string) {
	d, exists := r.get(name)
	if !exists {
		return
	}
	var pods []*snapshot.LeavingPod
	node, err := d.claim.NodeName, r.store.whyUnavailable()
	if node != "" && err == nil {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		pods, _, err = r.leaving.PodsOf(node).List(ctx)
	}
	// Karpenter evicts nothing before it has deleted the Node.
	live := r.cluster.Inventory.Node(node)
	isInTime := live != nil && live.Deleted.IsZero() || d.claim.Cause == v1.Cause(v1.ReasonEmpty)
	r.update(name, func(d *departure) {
		d.pods = lo.Filter(pods, func(pod *snapshot.LeavingPod, _ int) bool { return history.IsMoved(pod.Pod) })
		d.isListed, d.arePartial = true, node != "" && (err != nil || !isInTime)
	})
	r.writes.Add(name)
}

// watchForced watches the pods of a node whose drain lasts until the first is due. Nothing else tells a pod that was
// evicted at the last moment from one that was deleted.
func (r *Recorder) watchForced(ctx context.Context, name string, d *departure) {
	if d.stopWatch != nil || d.claim.DrainDeadline.IsZero() || len(d.pods) == 0 {
		return
	}
	ctx, d.stopWatch = context.WithCancel(ctx)
	claim := d.claim
	due := lo.Earliest(lo.Map(d.pods, func(pod *snapshot.LeavingPod, _ int) time.Time { return history.DueTime(pod, claim) })...)
	for _, pod := range d.pods {
		d.noteIfForced(pod)
	}
	kube.Go(ctx, &r.watches, func(ctx context.Context) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(due.Sub(r.options.Clock.Now()) - watchAhead):
		}
		if d, _ := r.get(name); d.claim != nil && !d.claim.InstanceTerminating && !d.isGone() {
			r.leaving.PodsOf(claim.NodeName).Follow(ctx, forcedSink{r, name}, func(error) {})
		}
	})
}

func (d *departure) noteIfForced(pod *snapshot.LeavingPod) {
	if history.IsForced(pod, d.claim) {
		d.forced[pod.Key()] = pod.Pod
	}
}

type forcedSink struct {
	*Recorder
	name string
}

func (s forcedSink) Put(pod *snapshot.LeavingPod) {
	s.update(s.name, func(d *departure) { d.noteIfForced(pod) })
}
func (s forcedSink) Delete(pod *snapshot.LeavingPod) { s.Put(pod) }

func (s forcedSink) Replace(pods []*snapshot.LeavingPod) {
	for _, pod := range pods {
		s.Put(pod)
	}
}
