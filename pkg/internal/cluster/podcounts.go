package cluster

import (
	"unique"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// podCounts counts the unfinished pods of the few PodDisruptionBudgets whose status can mislead. It goes by workloads,
// and by the namespaces that have such a budget, so that no change makes it look at every pod.
type podCounts struct {
	// Both are by namespace.
	workloads map[string]map[unique.Handle[snapshot.Workload]]int32
	pdbs      setIndex[snapshot.PDB]
	// counted is nil when it has to be worked out again. It is never modified.
	counted map[*snapshot.PDB]int32
}

func newPodCounts() podCounts {
	return podCounts{
		workloads: map[string]map[unique.Handle[snapshot.Workload]]int32{}, pdbs: setIndex[snapshot.PDB]{},
	}
}

func (p *podCounts) podChanged(c change[snapshot.Pod]) {
	if c.before == nil || c.after == nil || c.before.Workload != c.after.Workload {
		p.add(c.before, -1)
		p.add(c.after, 1)
	}
}

func (p *podCounts) add(pod *snapshot.Pod, count int32) {
	if pod == nil {
		return
	}
	namespace := pod.Namespace()
	if p.workloads[namespace] == nil {
		p.workloads[namespace] = map[unique.Handle[snapshot.Workload]]int32{}
	}
	counts := p.workloads[namespace]
	if counts[pod.Workload] += count; counts[pod.Workload] == 0 {
		delete(counts, pod.Workload)
	}
	if len(counts) == 0 {
		delete(p.workloads, namespace)
	}
	if p.pdbs[namespace] != nil {
		p.counted = nil
	}
}

func (p *podCounts) pdbChanged(c change[snapshot.PDB]) {
	ifCounted := func(pdb *snapshot.PDB) *snapshot.PDB {
		if pdb == nil || !pdb.MayCountFinishedPods() {
			return nil
		}
		p.counted = nil
		return pdb
	}
	c.before, c.after = ifCounted(c.before), ifCounted(c.after)
	p.pdbs.apply(c, func(pdb *snapshot.PDB) string { return pdb.Namespace })
}

func (p *podCounts) byPDB() map[*snapshot.PDB]int32 {
	if p.counted != nil {
		return p.counted
	}
	p.counted = map[*snapshot.PDB]int32{}
	for namespace, pdbs := range p.pdbs {
		index := snapshot.NewPDBIndex(lo.Keys(pdbs))
		for workload, count := range p.workloads[namespace] {
			for _, pdb := range index.Selecting(&snapshot.Pod{Workload: workload}) {
				p.counted[pdb] += count
			}
		}
	}
	return p.counted
}
