package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

const (
	// fewCandidates is how many selectors are cheaper to try again than to keep the outcome of.
	fewCandidates = 8
	// maxMatched bounds the outcomes that are kept, since workloads come and go while an index lasts.
	maxMatched = 100_000
)

// PDBIndex finds the PodDisruptionBudgets of a pod without trying each one in its namespace.
// Goroutines can share it. A nil index is empty.
type PDBIndex struct {
	// byNamespace is worked out when it is first needed, since most passes ask for no pod.
	byNamespace func() map[string]map[term][]*PDB
	invalid     []*PDB
	keys        func() map[string]*PDB

	mu sync.Mutex
	// matched has the outcome for workloads that many selectors could select, as those with only NotIn or DoesNotExist can.
	matched map[unique.Handle[Workload]][]*PDB
}

// term is something that a pod can have: a label as "key=value", or a key with any value.
type term string

// anyPod is the term that all pods have.
const anyPod term = ""

// NewPDBIndex indexes the given PodDisruptionBudgets.
func NewPDBIndex(pdbs []*PDB) *PDBIndex {
	valid, invalid := lo.FilterReject(pdbs, func(pdb *PDB, _ int) bool { return pdb.Selector != nil })
	slices.SortFunc(invalid, comparePDBs)
	fileAll := func() map[string]map[term][]*PDB {
		byNamespace := lo.GroupBy(valid, func(pdb *PDB) string { return pdb.Namespace })
		return lo.MapValues(byNamespace, func(pdbs []*PDB, _ string) map[term][]*PDB { return fileByTerm(pdbs) })
	}
	return &PDBIndex{
		byNamespace: sync.OnceValue(fileAll), invalid: invalid, matched: map[unique.Handle[Workload]][]*PDB{},
		keys: sync.OnceValue(func() map[string]*PDB { return lo.KeyBy(slices.Concat(valid, invalid), (*PDB).Key) }),
	}
}

// Has reports whether a PodDisruptionBudget of that name exists.
func (x *PDBIndex) Has(namespace, name string) bool {
	return x != nil && lo.HasKey(x.keys(), namespace+"/"+name)
}

// fileByTerm files each PDB under the terms of one requirement: the one that it shares with the fewest others.
func fileByTerm(pdbs []*PDB) map[term][]*PDB {
	choices, uses := make([][][]term, len(pdbs)), map[term]int{}
	for i, pdb := range pdbs {
		choices[i] = requiredTerms(pdb.Selector)
		for _, terms := range choices[i] {
			for _, t := range terms {
				uses[t]++
			}
		}
	}
	mostUses := func(terms []term) (most int) {
		for _, t := range terms {
			most = max(most, uses[t])
		}
		return most
	}
	byTerm := make(map[term][]*PDB, len(uses))
	for i, pdb := range pdbs {
		for _, t := range slices.MinFunc(choices[i], func(a, b []term) int { return cmp.Compare(mostUses(a), mostUses(b)) }) {
			// A requirement can give a value twice.
			if filed := byTerm[t]; len(filed) == 0 || filed[len(filed)-1] != pdb {
				byTerm[t] = append(filed, pdb)
			}
		}
	}
	return byTerm
}

// requiredTerms returns one or more sets of terms. A pod that is selected has exactly one term of each set.
func requiredTerms(selector labels.Selector) (sets [][]term) {
	requirements, selectsAny := selector.Requirements()
	if !selectsAny {
		return [][]term{nil}
	}
	for _, requirement := range requirements {
		switch requirement.Operator() {
		case selection.Exists:
			sets = append(sets, []term{term(requirement.Key())})
		case selection.Equals, selection.In:
			var terms []term
			for _, value := range requirement.ValuesUnsorted() {
				terms = append(terms, term(requirement.Key()+"="+value))
			}
			sets = append(sets, terms)
		}
	}
	if len(sets) == 0 {
		return [][]term{{anyPod}}
	}
	return sets
}

// Selecting returns the PodDisruptionBudgets that select the pod, sorted by name. The caller must not change them.
func (x *PDBIndex) Selecting(pod *Pod) []*PDB {
	if x == nil {
		return nil
	}
	if found, isKnown := x.cached(pod.Workload); isKnown {
		return found
	}
	workload := pod.Workload.Value()
	byTerm := x.byNamespace()[workload.Namespace]
	if len(byTerm) == 0 {
		return nil
	}
	var found []*PDB
	candidates := 0
	try := func(t term) {
		for _, pdb := range byTerm[t] {
			candidates++
			if pdb.Selector.Matches(workload.Labels) {
				found = append(found, pdb)
			}
		}
	}
	try(anyPod)
	for pair := range workload.Labels.Pairs() {
		if key, _, isLabel := strings.Cut(pair, "="); isLabel {
			try(term(key))
			try(term(pair))
		}
	}
	slices.SortFunc(found, comparePDBs)
	found = slices.Clip(found)
	if candidates > fewCandidates {
		x.keep(pod.Workload, found)
	}
	return found
}

func (x *PDBIndex) cached(workload unique.Handle[Workload]) (found []*PDB, isKnown bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	found, isKnown = x.matched[workload]
	return found, isKnown
}

func (x *PDBIndex) keep(workload unique.Handle[Workload], found []*PDB) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.matched) >= maxMatched {
		clear(x.matched)
	}
	x.matched[workload] = found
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
