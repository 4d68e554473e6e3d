package holds

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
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
			if !endsByItself(f.Pod) {
				f = f.lasting()
			}
			s.add(c, f)
		}
	},
	listAfter: usually,
	reads:     reading(snapshot.SourcePDBs, snapshot.SourcePods),
	message: func(g Group) string {
		return fmt.Sprintf("PodDisruptionBudgets %s select the same pods, which Kubernetes refuses to evict, and hold %s.", g.names(), g.held())
	},
	detail: func(g Group, now time.Time) string {
		return fmt.Sprintf("PodDisruptionBudgets %s overlap, so Kubernetes refuses to evict %s from %s. %s",
			g.names(), g.somePods(), g.someNodes(), g.effectOfPods(now))
	},
	advice: func(g Group, _ Situation) Advice {
		if owned, isOwned := lo.Find(g.first().PDBs, func(pdb *snapshot.PDB) bool { return pdb.Owner != "" }); isOwned {
			return Advice{Fix: "Keep " + owned.Key() + ", which " + owned.Owner + " manages, and have the others deleted or narrowed."}
		}
		return Advice{Fix: "Delete all but one of them, or narrow their selectors so that each pod has one."}
	},
}
