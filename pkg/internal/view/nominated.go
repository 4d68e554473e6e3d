package view

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// readNominated looks for the pending pods that Karpenter launches nodes for, if a pool may be doing so in vain.
// What cannot be read leaves the churn to the records alone.
func (r *reading) readNominated(ctx context.Context) {
	mayLoop := func(pool sizing.Sized) bool {
		return disruption.MayLaunchInVain(r.Past.OfPool(pool.Pool.Name), pool.Members, r.At)
	}
	if !r.needs.Churn.isMet(r.Result) || !slices.ContainsFunc(r.Pools, mayLoop) {
		return
	}
	events, _ := r.cache.ListEventsOnPods(ctx, r.View.Namespace(), karpenter.ReasonNominated)
	workloads := r.Workloads
	if len(events) > 0 && len(lo.FromPtr(workloads).Pods) == 0 {
		workloads, _ = r.listWorkloads(ctx, cluster.Needs{Pods: true})
	}
	pods := lo.Flatten(lo.Values(lo.FromPtr(workloads).Replicas))
	pending := lo.KeyBy(lo.Filter(pods, func(pod *snapshot.Pod, _ int) bool { return pod.Node == "" }), (*snapshot.Pod).Key)
	r.Nominated = map[string][]*snapshot.Pod{}
	for _, event := range events {
		// An earlier pod can have had the same name.
		if pod := pending[event.Object]; pod != nil && !event.Last.Before(pod.Since) {
			claim := karpenter.NominatedClaim(event.Message)
			r.Nominated[claim] = append(r.Nominated[claim], pod)
		}
	}
}
