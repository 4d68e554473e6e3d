package holds

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// podsComeBack is how long a workload may take to make a pod again.
const podsComeBack = 5 * time.Minute

var podDisruptionBudget = &kind{
	name: v1.HoldPodDisruptionBudget,
	find: func(s *search) {
		if invalid := lo.FromPtr(s.Workloads).PDBs.Invalid(); len(invalid) > 0 {
			s.addToAll(Finding{PDBs: invalid, Since: invalid[0].Created}.lasting(), v1.StageDrifted, v1.StageConsolidatable)
		}
		for c, f := range s.protectedPods {
			if pdb := f.PDBs[0]; len(f.PDBs) == 1 && pdb.Allowed == 0 && !isExempt(f.Pod, pdb, c.stage) {
				f.Since = lo.Latest(f.Since, pdb.BlockedSince)
				s.add(c, s.judgePDB(f))
			}
		}
	},
	listAfter: usually,
	reads: func(stage v1.Stage) []snapshot.Source {
		if stage == "" {
			return []snapshot.Source{snapshot.SourcePDBs}
		}
		return []snapshot.Source{snapshot.SourcePDBs, snapshot.SourcePods}
	},
	message: describePDBs,
	detail: func(g Group, now time.Time) string {
		return fmt.Sprintf("PodDisruptionBudget %s allows no eviction from %s. It protects %s, %s. %s",
			g.names(), g.someNodes(), words.Some(g.WorkloadNames()), health(g.first()), g.effectOfPods(now))
	},
	advice: adviseOnPDB,
}

// isExempt follows Karpenter's rule for a node that waits, and the eviction API's for one that drains.
func isExempt(pod *snapshot.Pod, pdb *snapshot.PDB, stage v1.Stage) bool {
	if stage == v1.StageDraining && !pod.Ready {
		return pdb.EvictsUnhealthy || pdb.DesiredHealthy > 0 && pdb.CurrentHealthy >= pdb.DesiredHealthy
	}
	return pdb.EvictsUnhealthy && pod.NotReady
}

// judgePDB says when a PodDisruptionBudget that allows nothing is lasting. The first case that fits decides.
func (s *search) judgePDB(f Finding) Finding {
	switch pdb := f.PDBs[0]; {
	case endsByItself(f.Pod):
		return f
	case pdb.Owner != "" && s.Deadline == 0:
		return f
	case pdb.Owner != "":
		// Operators close theirs while data heals, and open them again.
		return f.lastingFrom(lo.Latest(f.Since, pdb.BlockedSince.Add(s.Deadline)), s.now)
	case pdb.Forbids || pdb.SyncFailed:
		return f.lasting()
	case s.needsAllPods(pdb):
		return f.lastingFrom(lo.Latest(f.Since, pdb.BlockedSince.Add(podsComeBack)), s.now)
	default:
		return f
	}
}

func (s *search) needsAllPods(pdb *snapshot.PDB) bool {
	pods, isCounted := s.Workloads.UnfinishedPods[pdb]
	if !isCounted {
		pods = pdb.ExpectedPods
	}
	return !pdb.IsBehind && pdb.DesiredHealthy >= pods
}

func describePDBs(g Group) string {
	isOwned := func(f Finding) bool { return f.PDBs[0].Owner != "" }
	switch {
	case g.Stage == "":
		return g.agree("PodDisruptionBudget %s has an invalid selector, which stops all disruption and holds %s.",
			"PodDisruptionBudgets %s have invalid selectors, which stops all disruption and holds %s.")
	case !g.Lasting:
		return g.agree("PodDisruptionBudget %s allows no eviction now, and holds %s.", "PodDisruptionBudgets %s allow no eviction now, and hold %s.")
	case slices.ContainsFunc(g.Findings, isOwned):
		return g.agree("PodDisruptionBudget %s has allowed no eviction for longer than the progress deadline, and holds %s.",
			"PodDisruptionBudgets %s allow no eviction until somebody acts, and hold %s.")
	default:
		return g.agree("PodDisruptionBudget %s allows no eviction even with all its pods healthy, and holds %s.",
			"PodDisruptionBudgets %s allow no eviction even with all their pods healthy, and hold %s.")
	}
}

func health(f Finding) string {
	switch pdb := f.PDBs[0]; {
	case pdb.Owner != "":
		return "and belongs to " + pdb.Owner
	case cannotCount(f):
		return "and can never allow one: Kubernetes cannot tell how many of those pods there should be"
	case pdb.Forbids || f.Lasting:
		return "and can never allow one: it needs all its pods healthy"
	case pdb.CurrentHealthy < pdb.ExpectedPods:
		return fmt.Sprintf("with only %d of %s healthy; an eviction takes %d", pdb.CurrentHealthy, words.Count(pdb.ExpectedPods, "pod"), pdb.DesiredHealthy+1)
	default:
		return "and its status allows none at present"
	}
}

// cannotCount reports whether the PodDisruptionBudget needs a number of replicas that the pod's owner does not have.
func cannotCount(f Finding) bool {
	owner := f.Pod.Workload.Value().Kind
	return f.PDBs[0].SyncFailed || !f.PDBs[0].CountsPods && (owner == "" || owner == "DaemonSet" || owner == "Job")
}

func adviseOnPDB(g Group, in Situation) Advice {
	if g.Stage == "" {
		return Advice{Fix: "Correct its spec.selector, or delete it."}
	}
	if g.IsUnread() {
		return Advice{Fix: "If an operator owns it, ask why that keeps it closed. Otherwise, if its pods are healthy, loosen it or add replicas. " +
			"If not, find out why they are not Ready."}
	}
	f := g.first()
	pdb, workloads := f.PDBs[0], words.Some(g.WorkloadNames())
	edit := "kubectl edit pdb -n " + pdb.Namespace + " " + pdb.Name
	switch {
	case endsByItself(f.Pod):
		return adviseOnFinishing(in)
	case pdb.Owner != "":
		return Advice{Fix: "Check the health and the settings of " + pdb.Owner + ", whose operator manages " + pdb.Key() + " and would undo a change to it."}
	case cannotCount(f):
		return Advice{Fix: "Give " + pdb.Key() + " a whole minAvailable below the number of its pods. No other form works for such pods.", Command: edit}
	case pdb.Forbids || g.Lasting || pdb.CurrentHealthy >= pdb.ExpectedPods && pdb.DesiredHealthy >= pdb.ExpectedPods:
		return Advice{Fix: "Give " + pdb.Key() + " a maxUnavailable of 1 or more, or a minAvailable below the number of replicas.", Command: edit}
	case in.IsOverdue:
		return Advice{Fix: "Find out why pods of " + workloads + " are not Ready."}
	default:
		return Advice{Fix: "This is usual while a moved pod starts. If it lasts, find out why pods of " + workloads + " are not Ready."}
	}
}
