package holds

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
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
			pdb := f.PDBs[0]
			isClosed := pdb.Allowed == 0 || pdb.IsBehind && s.Forecast.needsAllPods(pdb)
			if len(f.PDBs) == 1 && isClosed && !isExempt(f.Pod, pdb, c.stage) {
				f.Since = lo.Latest(f.Since, pdb.BlockedSince)
				s.add(c, s.judgePDB(f))
			}
		}
	},
	listAfter: defaultListAfter,
	reads: func(stage v1.Stage) []snapshot.Source {
		if stage == "" {
			return []snapshot.Source{snapshot.SourcePDBs}
		}
		return []snapshot.Source{snapshot.SourcePDBs, snapshot.SourcePods}
	},
	message: describePDBs,
	detail: func(g Group, now time.Time) string {
		return fmt.Sprintf("PodDisruptionBudget %s allows no eviction from %s. It protects %s, %s.%s",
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
	case s.mayEnd(f.Pod):
		return f
	case pdb.Owner != "" && s.Deadline == 0:
		return f
	case pdb.Owner != "":
		// Operators close theirs while data heals, and open them again.
		return f.lastingFrom(lo.Latest(f.Since, pdb.BlockedSince.Add(s.Deadline)), s.now)
	case pdb.Forbids || pdb.SyncFailed:
		return f.lasting()
	case s.Forecast != nil && (cannotCount(f) || s.Forecast.needsAllPods(pdb)):
		return f.lasting()
	case !pdb.IsBehind && statusNeedsAllPods(pdb, s.Workloads):
		return f.lastingFrom(lo.Latest(f.Since, pdb.BlockedSince.Add(podsComeBack)), s.now)
	default:
		return f
	}
}

func statusNeedsAllPods(pdb *snapshot.PDB, workloads *snapshot.Workloads) bool {
	return pdb.DesiredHealthy >= lo.ValueOr(workloads.UnfinishedPods, pdb, pdb.ExpectedPods)
}

// needsAllPods goes by the spec until Kubernetes has written the status.
func (r *Roster) needsAllPods(pdb *snapshot.PDB) bool {
	switch {
	case r == nil:
		return false
	case pdb.IsBehind:
		pods := len(r.under(pdb))
		return desiredOf(pdb, pods) >= pods
	default:
		return statusNeedsAllPods(pdb, r.workloads)
	}
}

// IsClosed reports whether the PodDisruptionBudget lets no pod go even once all are healthy.
func (r *Roster) IsClosed(pdb *snapshot.PDB) bool {
	return pdb.Forbids || pdb.SyncFailed || (pdb.IsBehind || pdb.Allowed == 0) && r.needsAllPods(pdb)
}

// LetsAllGo reports whether the PodDisruptionBudget lets these pods of one workload go together, now or once the
// pods of its other workloads are healthy.
func (r *Roster) LetsAllGo(pdb *snapshot.PDB, pods []*snapshot.Pod) bool {
	if r.IsClosed(pdb) {
		return false
	}
	own := lo.CountBy(r.replicasOf(pods[0]), func(p *snapshot.Pod) bool { return slices.Contains(r.pdbsOf(p), pdb) })
	all := len(r.under(pdb))
	if pdb.IsBehind {
		return all-own >= desiredOf(pdb, all)
	}
	others := max(0, min(all, int(pdb.ExpectedPods))-own)
	return int(pdb.Allowed) >= len(pods) || others >= int(pdb.DesiredHealthy)
}

// desiredOf is how many of so many pods must stay healthy. Kubernetes rounds both kinds of percentage up.
func desiredOf(pdb *snapshot.PDB, pods int) int {
	if pdb.MinAvailable != nil {
		desired, _ := intstr.GetScaledValueFromIntOrPercent(pdb.MinAvailable, pods, true)
		return desired
	}
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(pdb.MaxUnavailable, pods, true)
	return max(0, pods-unavailable)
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
		return fmt.Sprintf("with only %d of %s healthy. It needs %d to allow an eviction", pdb.CurrentHealthy, words.Count(pdb.ExpectedPods, "pod"), pdb.DesiredHealthy+1)
	default:
		return "and its status allows none at present"
	}
}

// cannotCount reports whether the PodDisruptionBudget needs a number of replicas that the pod's owner does not have.
func cannotCount(f Finding) bool {
	owner := f.Pod.Workload.Value().Kind
	return f.PDBs[0].SyncFailed || !f.PDBs[0].CountsPods && (owner == "" || owner == "DaemonSet" || owner == "Job")
}
