package snapshot

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// PDB is what is kept of a PodDisruptionBudget.
type PDB struct {
	Namespace, Name string
	// Selector is nil if it is invalid, which keeps Karpenter from disrupting any node of the cluster.
	Selector labels.Selector
	// The counts of its status.
	Allowed, CurrentHealthy, DesiredHealthy, ExpectedPods int32
	// BlockedSince is since when it has allowed no eviction, or zero.
	BlockedSince time.Time
	// NeverAllows says that it would allow no eviction even with all its pods healthy.
	NeverAllows bool
	// EvictsUnhealthy is the unhealthyPodEvictionPolicy AlwaysAllow.
	EvictsUnhealthy bool
}

// Key gives "namespace/name".
func (p *PDB) Key() string { return p.Namespace + "/" + p.Name }

// PDBIndex finds the PodDisruptionBudgets of a pod without trying each one in its namespace. A nil index is empty.
type PDBIndex struct {
	// byLabel files each PDB under one label that it requires, or else under no label.
	byLabel map[namespacedLabel][]*PDB
	invalid []*PDB
}

type namespacedLabel struct{ namespace, pair string }

// NewPDBIndex indexes the given PodDisruptionBudgets.
func NewPDBIndex(pdbs []*PDB) *PDBIndex {
	index := &PDBIndex{byLabel: map[namespacedLabel][]*PDB{}}
	for _, pdb := range slices.SortedFunc(slices.Values(pdbs), comparePDBs) {
		if pdb.Selector == nil {
			index.invalid = append(index.invalid, pdb)
			continue
		}
		// Of the labels that it requires, the one with the fewest PDBs so far narrows the search most.
		key := namespacedLabel{namespace: pdb.Namespace}
		requirements, _ := pdb.Selector.Requirements()
		for _, requirement := range requirements {
			if requirement.Operator() != selection.Equals {
				continue
			}
			candidate := namespacedLabel{pdb.Namespace, requirement.Key() + "=" + requirement.ValuesUnsorted()[0]}
			if key.pair == "" || len(index.byLabel[candidate]) < len(index.byLabel[key]) {
				key = candidate
			}
		}
		index.byLabel[key] = append(index.byLabel[key], pdb)
	}
	return index
}

// Selecting returns the PodDisruptionBudgets that select the pod, sorted by name.
func (x *PDBIndex) Selecting(pod *Pod) []*PDB {
	if x == nil {
		return nil
	}
	workload := pod.Workload.Value()
	var found []*PDB
	try := func(pair string) {
		for _, pdb := range x.byLabel[namespacedLabel{workload.Namespace, pair}] {
			if pdb.Selector.Matches(workload.Labels) {
				found = append(found, pdb)
			}
		}
	}
	try("")
	if workload.Labels != "" {
		for pair := range workload.Labels.Pairs() {
			try(pair)
		}
	}
	slices.SortFunc(found, comparePDBs)
	return found
}

// Invalid returns the PodDisruptionBudgets whose selector does not parse.
func (x *PDBIndex) Invalid() []*PDB {
	if x == nil {
		return nil
	}
	return x.invalid
}

func comparePDBs(a, b *PDB) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}
