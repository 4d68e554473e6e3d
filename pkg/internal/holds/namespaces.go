package holds

import (
	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Share is the part of a kind of hold that lies with one namespace.
type Share struct {
	Namespace string
	Kind      v1.HoldKind
	Lasting   bool
}

// CountByNamespace counts the nodes of each share. For a hold that cannot be checked, the last counts stand.
func CountByNamespace(listed []Group, last map[Share]int) map[Share]int {
	type held struct {
		Share
		claim *snapshot.NodeClaim
	}
	counts, isCounted := map[Share]int{}, map[held]bool{}
	for _, g := range listed {
		for _, f := range g.Findings {
			for namespace := range f.namespaces {
				if h := (held{Share{namespace, g.Kind, g.Lasting}, f.Member.Claim}); !isCounted[h] {
					isCounted[h] = true
					counts[h.Share]++
				}
			}
		}
	}
	for _, g := range listed {
		for share, nodes := range last {
			if g.IsUnchecked() && share.Kind == g.Kind && share.Lasting == g.Lasting {
				counts[share] = nodes
			}
		}
	}
	return counts
}

// namespaces yields those of the pods and PodDisruptionBudgets behind the finding, and can repeat one.
func (f Finding) namespaces(yield func(string) bool) {
	if f.Pod != nil {
		yield(f.Pod.Namespace())
		return
	}
	for _, pod := range f.Unfit {
		if !yield(pod.Namespace()) {
			return
		}
	}
	for _, pdb := range f.PDBs {
		if !yield(pdb.Namespace) {
			return
		}
	}
}
