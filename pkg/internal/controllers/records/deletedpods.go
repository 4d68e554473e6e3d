package records

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// podMemory is how long a deleted pod is remembered on a node that does not show as leaving. It is longer than a
// watch can be silent unnoticed.
const podMemory = 90 * time.Second

// deletedPods remembers the pods that were deleted lately. An expiry or an interruption evicts at once, so the watch of
// pods can show them gone before that of NodeClaims shows why.
type deletedPods struct {
	byNode map[string][]deletedPod
	// forgottenUntil is the latest deletion that has been forgotten, by the API server's clock.
	forgottenUntil time.Time
}

type deletedPod struct {
	// Pod is the first version that was terminating, since the kubelet's own deletion moves its times. If the pod went
	// unseen, it is the last version, which is not terminating.
	*snapshot.Pod
	seenTime time.Time
}

func (p deletedPod) wentUnseen() bool { return p.DeletionTime.IsZero() }

func (d *deletedPods) add(pod *snapshot.Pod, now time.Time) {
	if pod.Node != "" && isListed(pod) {
		d.byNode[pod.Node] = append(d.byNode[pod.Node], deletedPod{pod, now})
	}
}

// mayLack reports whether the NodeClaim's drain may have moved a pod that is not remembered as such.
func (d *deletedPods) mayLack(claim *snapshot.NodeClaim) bool {
	isForgotten := !claim.Deleted.IsZero() && !d.forgottenUntil.Before(claim.Deleted)
	return isForgotten || slices.ContainsFunc(d.byNode[claim.NodeName], deletedPod.wentUnseen)
}

// forgetOld spares the nodes that are leaving.
func (d *deletedPods) forgetOld(isLeaving func(node string) bool, now time.Time) {
	for node, pods := range d.byNode {
		if isLeaving(node) {
			continue
		}
		old, recent := lo.FilterReject(pods, func(pod deletedPod, _ int) bool {
			return now.Sub(pod.seenTime).Abs() > podMemory
		})
		for _, pod := range old {
			deleted := lo.Ternary(pod.wentUnseen(), pod.seenTime, pod.DeletionRequestTime())
			d.forgottenUntil = lo.Latest(d.forgottenUntil, deleted)
		}
		if d.byNode[node] = slices.Clone(recent); len(recent) == 0 {
			delete(d.byNode, node)
		}
	}
}
