package holds

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

var overlappingPodDisruptionBudgets = &kind{
	name: v1.HoldOverlappingPodDisruptionBudgets,
	find: func(s *search) {
		for c, f := range s.protectedPods {
			if len(f.PDBs) == 1 {
				continue
			}
			for _, pdb := range f.PDBs {
				f.Since = lo.Latest(f.Since, pdb.Created)
			}
			if !s.mayEnd(f.Pod) {
				f = f.lasting()
			}
			s.add(c, f)
		}
	},
	listAfter: defaultListAfter,
	reads:     reading(snapshot.SourcePDBs, snapshot.SourcePods),
	message: func(g Group) string {
		return fmt.Sprintf("PodDisruptionBudgets %s select the same pods, which Kubernetes refuses to evict, and hold %s.", g.names(), g.held())
	},
	detail: func(g Group, now time.Time) string {
		return fmt.Sprintf("PodDisruptionBudgets %s overlap, so Kubernetes refuses to evict %s from %s.%s",
			g.names(), g.somePods(), g.someNodes(), g.effectOfPods(now))
	},
	advice: adviseOnOverlap,
}

func adviseOnOverlap(g Group, in Situation) Advice {
	if g.IsUnchecked() {
		return Advice{Fix: "Delete all but one of them, or narrow their selectors so that each pod has one."}
	}
	// An operator would bring its own back. Of the rest, the widest leaves no pod bare.
	merit := func(pdb *snapshot.PDB) []int {
		one := func(is bool) int { return lo.Ternary(is, 1, 0) }
		return []int{
			one(pdb.Owner != ""), len(in.Roster.under(pdb)), one(pdb.Allowed > 0 && pdb.DesiredHealthy > 0),
			int(pdb.DesiredHealthy),
		}
	}
	pdbs := g.first().PDBs
	kept := slices.MaxFunc(pdbs, func(a, b *snapshot.PDB) int { return slices.Compare(merit(a), merit(b)) })
	deleted := lo.Without(pdbs, kept)
	names := lo.Map(deleted, func(pdb *snapshot.PDB, _ int) string { return pdb.Name })
	keep := "Keep " + kept.Key()
	if kept.Owner != "" {
		keep += ", which " + kept.Owner + " manages"
	}
	advice := Advice{
		Fix:     keep + ", and delete " + words.Some(names) + ".",
		Command: onFirst("delete", "pdb", names, "-n", kept.Namespace),
	}
	r := release{nodes: g.NodeNames(), deleted: deleted}
	isKept := func(pod *snapshot.Pod) bool { return kept.Selector.Matches(pod.Workload.Value().Labels) }
	for _, pdb := range deleted {
		isCovered := remember(in.Roster, question{pdb, "within " + kept.Key()}, func() bool {
			return lo.EveryBy(in.Roster.under(pdb), isKept)
		})
		if pdb.Owner != "" || !isCovered {
			advice = Advice{Fix: keep + ", and narrow the selector of " + words.Some(names) + " to the other pods."}
		}
	}
	for _, f := range g.Findings {
		r.unprotected = append(r.unprotected, f.Pod.WorkloadKey())
	}
	r.unprotected = lo.Uniq(r.unprotected)
	return in.guarded(advice, in.exposedBy(r))
}
