package holds

import (
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Roster answers what advice must know of all the pods. Its indexes are made when they are first needed, so the pools
// of a view share one. A nil roster knows no pod.
type Roster struct {
	workloads *snapshot.Workloads
	byPDB     func() map[*snapshot.PDB][]*snapshot.Pod
	// byLabel has one pod of each kind that carries the label.
	byLabel func() map[label][]*snapshot.Pod
	answers sync.Map
}

// question is one about all the pods of a PodDisruptionBudget, which each of its workloads would ask again.
type question struct {
	pdb  *snapshot.PDB
	what string
}

// remember works out each answer once. The caller must not change it.
func remember[T any](r *Roster, q question, answer func() T) T {
	if r == nil {
		return answer()
	}
	known, _ := r.answers.LoadOrStore(q, sync.OnceValue(answer))
	return known.(func() T)()
}

// label is "key=value" in a namespace.
type label struct{ namespace, pair string }

// NewRoster is nil for workloads that are nil.
func NewRoster(workloads *snapshot.Workloads) *Roster {
	if workloads == nil {
		return nil
	}
	r := &Roster{workloads: workloads}
	r.byPDB, r.byLabel = sync.OnceValue(r.indexByPDB), sync.OnceValue(r.indexByLabel)
	return r
}

// all yields each pod that is not terminating.
func (r *Roster) all(yield func(*snapshot.Pod) bool) {
	for _, pods := range r.workloads.Replicas {
		for _, pod := range pods {
			if !pod.IsTerminating() && !yield(pod) {
				return
			}
		}
	}
	for _, pods := range r.workloads.Pods {
		for _, pod := range pods {
			if pod.WorkloadKey().IsDaemonSet() && !pod.IsTerminating() && !yield(pod) {
				return
			}
		}
	}
}

func (r *Roster) indexByPDB() map[*snapshot.PDB][]*snapshot.Pod {
	index, pdbsOf := map[*snapshot.PDB][]*snapshot.Pod{}, map[unique.Handle[snapshot.Workload]][]*snapshot.PDB{}
	for pod := range r.all {
		if !lo.HasKey(pdbsOf, pod.Workload) {
			pdbsOf[pod.Workload] = r.pdbsOf(pod)
		}
		for _, pdb := range pdbsOf[pod.Workload] {
			index[pdb] = append(index[pdb], pod)
		}
	}
	for _, pods := range index {
		slices.SortFunc(pods, func(a, b *snapshot.Pod) int { return strings.Compare(a.Name, b.Name) })
	}
	return index
}

func (r *Roster) indexByLabel() map[label][]*snapshot.Pod {
	index, isSeen := map[label][]*snapshot.Pod{}, map[unique.Handle[snapshot.Workload]]bool{}
	for pod := range r.all {
		if isSeen[pod.Workload] {
			continue
		}
		isSeen[pod.Workload] = true
		for pair := range pod.Workload.Value().Labels.Pairs() {
			key := label{pod.Namespace(), pair}
			index[key] = append(index[key], pod)
		}
	}
	return index
}

// under returns the pods that the PodDisruptionBudget selects, by name. The caller must not change them.
func (r *Roster) under(pdb *snapshot.PDB) []*snapshot.Pod {
	if r == nil {
		return nil
	}
	return r.byPDB()[pdb]
}

func (r *Roster) pdbsOf(pod *snapshot.Pod) []*snapshot.PDB {
	if r == nil {
		return nil
	}
	return r.workloads.PDBs.Selecting(pod)
}

// replicasOf returns the pods of the pod's workload that are not terminating, in no order. A DaemonSet has none.
func (r *Roster) replicasOf(pod *snapshot.Pod) []*snapshot.Pod {
	if r == nil {
		return nil
	}
	return lo.Reject(r.workloads.Replicas[pod.WorkloadKey()], func(p *snapshot.Pod, _ int) bool {
		return p.IsTerminating()
	})
}

// willServe reports whether the pod is Ready, or is starting and shows no trouble.
func willServe(pod *snapshot.Pod, now time.Time) bool {
	return !pod.IsTerminating() && trouble(pod, now) == "" && (pod.Ready || now.Sub(pod.ReadyChangeTime) < podsComeBack)
}

// isAlone reports whether the pod is the only one to serve its workload, and no other of its revision is on its way.
func (r *Roster) isAlone(pod *snapshot.Pod, now time.Time) bool {
	if r == nil || !pod.Ready && !willServe(pod, now) || pod.WorkloadKey().IsDaemonSet() {
		return false
	}
	return !slices.ContainsFunc(r.workloads.Replicas[pod.WorkloadKey()], func(other *snapshot.Pod) bool {
		isAlike := other.Workload.Value().Revision == pod.Workload.Value().Revision
		return other != pod && !other.IsTerminating() && (other.Ready || isAlike)
	})
}

var (
	// namingLabels stay the same from one release of a workload to the next.
	namingLabels = []string{
		"app", "k8s-app", "name", "component",
		"app.kubernetes.io/name", "app.kubernetes.io/instance", "app.kubernetes.io/component",
	}
	// podLabels differ between the pods of a workload.
	podLabels = []string{
		"pod-template-hash", "controller-revision-hash", "statefulset.kubernetes.io/pod-name",
		"apps.kubernetes.io/pod-index", "topology.kubernetes.io/zone", "topology.kubernetes.io/region",
	}
)

// selectorOf returns labels that all the pods of the pod's workload have and no other pod has, or is empty.
func (r *Roster) selectorOf(pod *snapshot.Pod) snapshot.Labels {
	own, replicas := pod.Workload.Value().Labels.Map(), r.replicasOf(pod)
	for _, set := range []map[string]string{lo.PickByKeys(own, namingLabels), lo.OmitByKeys(own, podLabels)} {
		if len(set) == 0 || len(replicas) == 0 {
			continue
		}
		selector := snapshot.NewLabels(set)
		isSelected := func(p *snapshot.Pod) bool {
			labels := p.Workload.Value().Labels
			return lo.EveryBy(lo.Entries(set), func(e lo.Entry[string, string]) bool {
				value, exists := labels.Lookup(e.Key)
				return exists && value == e.Value
			})
		}
		var candidates []*snapshot.Pod
		for pair := range selector.Pairs() {
			carriers := r.byLabel()[label{pod.Namespace(), pair}]
			if candidates == nil || len(carriers) < len(candidates) {
				candidates = carriers
			}
		}
		isStranger := func(p *snapshot.Pod) bool { return p.WorkloadKey() != pod.WorkloadKey() && isSelected(p) }
		if lo.EveryBy(replicas, isSelected) && !slices.ContainsFunc(candidates, isStranger) {
			return selector
		}
	}
	return ""
}
