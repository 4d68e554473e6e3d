// Package outages foresees which workloads would lose their last Ready pod if some nodes were replaced.
package outages

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Unforeseen is why a workload that is not listed can go down too.
const Unforeseen = "Karpenter does not wait for a moved pod to be Ready before it takes the next node"

// Outage is a workload that would go down.
type Outage struct {
	Kind      Kind   `json:"kind"`
	Namespace string `json:"namespace"`
	Workload  string `json:"workload"`
	// Pods are those that would be stopped, as "namespace/name".
	Pods []string `json:"pods"`
	// NodePools is absent if they could not be read.
	NodePools []string `json:"nodePools,omitempty"`
	Nodes     []string `json:"nodes"`
	Message   string   `json:"message"`
	holds.Advice
}

// Drain is a pool with those of its members that would go.
type Drain struct {
	sizing.Sized
	Going []snapshot.Member
	// Halt is nil unless workloads fail on the new nodes of its NodeClass.
	Halt *holds.Halt
}

// pool is what an outage needs of one.
type pool struct {
	name string
	// atOnce is how many of its nodes the budgets let drift take together, when they are open.
	atOnce int
	halt   *holds.Halt
}

// place is a node that would go.
type place struct {
	snapshot.Member
	pool *pool
}

// search is one look at some drains.
type search struct {
	workloads *snapshot.Workloads
	places    map[string]place
	situation holds.Situation
}

func newSearch(view fleet.View, drains []Drain) *search {
	s := &search{workloads: cmp.Or(view.Workloads, &snapshot.Workloads{}), places: map[string]place{}}
	s.situation = holds.Situation{Roster: holds.NewRoster(view.Workloads), Now: view.At}
	for _, drain := range drains {
		p := &pool{name: drain.Pool.Name, atOnce: 1, halt: drain.Halt}
		if !view.LacksPools() {
			p.atOnce = int(drain.AtOnce(view.At))
		}
		for _, member := range drain.Going {
			s.places[member.NodeName()] = place{member, p}
		}
	}
	delete(s.places, "")
	return s
}

func wholePools(pools []fleet.Pool) []Drain {
	return lo.Map(pools, func(pool fleet.Pool, _ int) Drain { return Drain{pool.Sized, pool.Members, pool.Halt} })
}

// OfPools lists those that would follow if all the nodes of the view's assessed pools drifted.
func OfPools(view fleet.View, pools []fleet.Pool) []Outage { return Of(view, wholePools(pools)) }

// OfPod gives that of the pod's workload among them, if it has one.
func OfPod(view fleet.View, pod *snapshot.Pod) []Outage {
	s := newSearch(view, wholePools(view.Assess()))
	return s.judgeAll(lo.PickByKeys(s.goingPods(), []snapshot.WorkloadKey{pod.WorkloadKey()}))
}

// Of lists those that the drains would cause together, by namespace and then by kind.
func Of(view fleet.View, drains []Drain) []Outage {
	s := newSearch(view, drains)
	return s.judgeAll(s.goingPods())
}

// goingPods are the pods of the nodes that would go.
func (s *search) goingPods() map[snapshot.WorkloadKey][]*snapshot.Pod {
	going := map[snapshot.WorkloadKey][]*snapshot.Pod{}
	for node := range s.places {
		for _, pod := range s.workloads.Pods[node] {
			if key := pod.WorkloadKey(); !pod.IsTerminating() {
				going[key] = append(going[key], pod)
			}
		}
	}
	return going
}

func (s *search) judgeAll(going map[snapshot.WorkloadKey][]*snapshot.Pod) []Outage {
	found := []Outage{}
	for key, pods := range going {
		slices.SortFunc(pods, func(a, b *snapshot.Pod) int { return cmp.Compare(a.Name, b.Name) })
		if outage, exists := s.judge(key, pods); exists {
			found = append(found, outage)
		}
	}
	slices.SortFunc(found, func(a, b Outage) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind),
			cmp.Compare(a.Workload, b.Workload))
	})
	return found
}

func (s *search) newOutage(kind Kind, pods []*snapshot.Pod) Outage {
	names := func(nameOf func(*snapshot.Pod) string) []string {
		all := lo.Map(pods, func(pod *snapshot.Pod, _ int) string { return nameOf(pod) })
		slices.Sort(all)
		return lo.Compact(slices.Compact(all))
	}
	return Outage{
		Kind: kind, Namespace: pods[0].Namespace(), Workload: pods[0].Owner(), Pods: names((*snapshot.Pod).Key),
		Nodes:     names(func(pod *snapshot.Pod) string { return pod.Node }),
		NodePools: names(func(pod *snapshot.Pod) string { return s.places[pod.Node].pool.name }),
	}
}
