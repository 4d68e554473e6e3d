package explain

import (
	"errors"
	"fmt"
	"slices"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Question names the one node or pod to explain.
type Question struct {
	// Node can be the name of a NodeClaim too.
	Node           string
	Pod, Namespace string
}

// IsAboutGoneNode tells whether only the past can have the answer. The node is the Node of that name, or nil.
func (q Question) IsAboutGoneNode(view fleet.View, node *snapshot.Node) bool {
	_, _, isMember := findMember(view, q.Node)
	return q.Pod == "" && !isMember && poolOfNode(view, node) < 0
}

// Answer takes a view of all pools. The node is the Node of the name that is asked about, or nil.
func (q Question) Answer(view fleet.View, node *snapshot.Node) (*Report, error) {
	if q.Pod != "" {
		return q.answerForPod(view)
	}
	if i, member, isMember := findMember(view, q.Node); isMember {
		return newForNode(narrowTo(view, i), member, nil), nil
	}
	if i := poolOfNode(view, node); i >= 0 {
		return newForOrphan(narrowTo(view, i), node), nil
	}
	if gone, isKnown := view.Past.OfNode(q.Node); isKnown {
		return newForGone(view, gone), nil
	}
	return nil, fmt.Errorf("found no Node or NodeClaim %q in any NodePool, and nothing that tells of one that has gone",
		q.Node)
}

func (q Question) answerForPod(view fleet.View) (*Report, error) {
	if pod := q.PendingPod(view.Workloads); pod != nil {
		return newForPendingPod(view, pod), nil
	}
	pod, err := q.findPod(view.Workloads)
	if err != nil {
		return nil, err
	}
	if view.LacksPools() {
		return withOutages(newForPodAlone(view, pod), view, pod), nil
	}
	if i, member, isMember := findMember(view, pod.Node); isMember {
		return withOutages(newForNode(narrowTo(view, i), member, pod), view, pod), nil
	}
	return nil, fmt.Errorf("pod %q runs on node %q, which is in no NodePool, so Karpenter will not replace it",
		pod.Key(), pod.Node)
}

// PendingPod is the pod that is asked about if that is on no node, and else nil.
func (q Question) PendingPod(workloads *snapshot.Workloads) *snapshot.Pod {
	for key, pods := range workloads.Replicas {
		for _, pod := range pods {
			if pod.Node == "" && pod.Name == q.Pod && key.Namespace == q.Namespace {
				return pod
			}
		}
	}
	return nil
}

func (q Question) findPod(workloads *snapshot.Workloads) (*snapshot.Pod, error) {
	for _, unread := range workloads.Unread {
		if unread.Source == snapshot.SourcePods {
			return nil, errors.New(unread.Error + "\nGive the pod's namespace with -n.")
		}
	}
	for _, pods := range workloads.Pods {
		for _, pod := range pods {
			if pod.Name == q.Pod && pod.Namespace() == q.Namespace {
				return pod, nil
			}
		}
	}
	return nil, fmt.Errorf("found no pod %q that is pending or running in the namespace %q", q.Pod, q.Namespace)
}

// findMember takes the name of a Node or of a NodeClaim, and gives the index of its pool too.
func findMember(view fleet.View, name string) (int, snapshot.Member, bool) {
	for i, pool := range view.Pools {
		for _, member := range pool.Members {
			if member.NodeName() == name || member.Claim.Name == name {
				return i, member, true
			}
		}
	}
	return 0, snapshot.Member{}, false
}

func poolOfNode(view fleet.View, node *snapshot.Node) int {
	if node == nil {
		return -1
	}
	return slices.IndexFunc(view.Pools, func(pool sizing.Sized) bool { return pool.Pool.Name == node.Pool })
}

// narrowTo leaves one pool selected.
func narrowTo(view fleet.View, index int) fleet.View {
	for i, pool := range view.Pools {
		if i != index {
			view.Others = append(view.Others, pool.Snapshot)
		}
	}
	view.Pools = view.Pools[index : index+1]
	return view
}
