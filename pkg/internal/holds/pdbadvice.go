package holds

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

func adviseOnPDB(g Group, in Situation) Advice {
	if g.Stage == "" {
		return warning(adviseOnSelector)(g, in)
	}
	if g.IsUnchecked() {
		return Advice{Fix: "If an operator owns it, ask why that keeps it closed. " +
			"If its pods are not Ready, find out why. Otherwise add a replica, or loosen it, " +
			"which stops the last Ready pod of a workload that has only one."}
	}
	f := g.first()
	pdb := f.PDBs[0]
	broken, isBroken := lo.Find(g.Findings, func(f Finding) bool { return trouble(f.Pod, in.Now) != "" })
	isBroken = isBroken && !pdb.EvictsUnhealthy
	switch {
	case isBroken && pdb.Owner == "":
		return adviseOnBroken(g, broken, in)
	case endsByItself(f.Pod) && !mayNeverEnd(f.Pod, in.Now):
		return adviseOnFinishing(g, in)
	case pdb.Owner != "":
		check := "Check the health and the settings of " + pdb.Owner + ", whose operator manages " + pdb.Key() +
			" and would undo a change to it."
		// An operator's pod that is only not Ready may be restoring its data.
		if isBroken && broken.Pod.FailureReason(in.Now) != "" {
			return adviseOnBroken(g, broken, in).insteadOf(check)
		}
		return Advice{Fix: check}
	case cannotCount(f) || pdb.Forbids || g.Lasting || in.Roster.needsAllPods(pdb):
		return adviseOnLoosening(g, in)
	default:
		return adviseOnUnready(g, in)
	}
}

// adviseOnBroken is for a pod that keeps its own PodDisruptionBudget closed, as on a bad node after a revert.
func adviseOnBroken(g Group, f Finding, in Situation) Advice {
	advice := in.guarded(Advice{
		Fix:     "Fix the pod, or let pods that are not Ready be evicted, with unhealthyPodEvictionPolicy: AlwaysAllow.",
		Command: patchPDB(f.PDBs[0], `"unhealthyPodEvictionPolicy":"AlwaysAllow"`),
	}, in.exposedBy(release{nodes: g.NodeNames()}))
	advice.Fix = fmt.Sprintf("Pod %s %s, and %s keeps it on its node. %s",
		f.Pod.Key(), trouble(f.Pod, in.Now), f.PDBs[0].Key(), advice.Fix)
	return advice
}

func adviseOnSelector(g Group, _ Situation) Advice {
	advice := Advice{Fix: "Correct its spec.selector, or delete it, since it protects no pod as it is."}
	if pdb, exists := lo.First(g.first().PDBs); exists {
		advice.Command = onFirst("delete", "pdb", []string{pdb.Name}, "-n", pdb.Namespace)
	}
	return advice
}

// trouble reads "is crash-looping". It is empty for a pod that is Ready, or may only be starting.
func trouble(pod *snapshot.Pod, now time.Time) string {
	switch reason := pod.FailureReason(now); {
	case pod.IsSteady(now):
		return ""
	case reason == snapshot.ReasonCrashLoop:
		return "is crash-looping"
	case reason != "":
		return "cannot start (" + reason + ")"
	case pod.NotReady && now.Sub(pod.ReadyChangeTime) >= podsComeBack:
		return "has not been Ready for " + words.Span(now.Sub(pod.ReadyChangeTime))
	default:
		return ""
	}
}

// adviseOnUnready is for a PodDisruptionBudget that does its job, so it frees nothing.
func adviseOnUnready(g Group, in Situation) Advice {
	pdb := g.first().PDBs[0]
	describe := func(pod *snapshot.Pod) string {
		return onFirst("describe", "pod", []string{pod.Name}, "-n", pdb.Namespace)
	}
	find := func(what string, fits func(*snapshot.Pod) bool) *snapshot.Pod {
		return remember(in.Roster, question{pdb, what}, func() *snapshot.Pod {
			return lo.FindOrElse(in.Roster.under(pdb), nil, fits)
		})
	}
	if pod := find("in trouble", func(p *snapshot.Pod) bool { return trouble(p, in.Now) != "" }); pod != nil {
		return Advice{Command: describe(pod), Fix: fmt.Sprintf("Find out why pod %s %s. Do not loosen %s, "+
			"which keeps the pods that are Ready.", pod.Key(), trouble(pod, in.Now), pdb.Key())}
	}
	why := "out why pods of " + words.Some(g.WorkloadNames()) + " are not Ready."
	advice := Advice{Fix: "This is usual while a moved pod starts. If it lasts, find " + why}
	switch {
	case pdb.IsBehind:
		return Advice{Fix: "Look again when Kubernetes has counted the pods of " + pdb.Key() + ", which takes seconds."}
	case in.IsOverdue:
		advice.Fix = "Find " + why
	}
	if pod := find("not Ready", func(p *snapshot.Pod) bool { return !p.Ready }); pod != nil {
		advice.Command = describe(pod)
	}
	return advice
}

// loosening is the least change with which a PodDisruptionBudget that needs all its pods lets one go.
func (r *Roster) loosening(pdb *snapshot.PDB, isUncounted bool) Advice {
	pods := r.under(pdb)
	haveReplicas := remember(r, question{pdb, "have replicas"}, func() bool { return lo.EveryBy(pods, hasReplicas) })
	isPartial := remember(r, question{pdb, "is partial"}, func() bool { return r.leavesOutReplicas(pdb) })
	if isUncounted || isPartial || pdb.CountsPods && !haveReplicas {
		keep := max(0, len(pods)-1)
		return Advice{Command: setMinAvailable(pdb, keep), Fix: fmt.Sprintf("Give %s a minAvailable of %d, "+
			"one less than it has pods. Only a whole minAvailable works for such pods.", pdb.Key(), keep)}
	}
	instead := lo.Ternary(pdb.MinAvailable != nil, ", in place of its minAvailable", "")
	return Advice{Fix: "Give " + pdb.Key() + " a maxUnavailable of 1" + instead + ".", Command: allowOneUnavailable(pdb)}
}

// leavesOutReplicas reports whether it selects only some pods of a workload. Any form but a whole minAvailable then takes
// the others for unavailable.
func (r *Roster) leavesOutReplicas(pdb *snapshot.PDB) bool {
	for key, selected := range lo.GroupBy(r.under(pdb), (*snapshot.Pod).WorkloadKey) {
		if !key.IsDaemonSet() && len(r.replicasOf(selected[0])) > len(selected) {
			return true
		}
	}
	return false
}

// adviseOnLoosening is for a PodDisruptionBudget that needs all its pods.
func adviseOnLoosening(g Group, in Situation) Advice {
	pdb := g.first().PDBs[0]
	loosen, others := in.Roster.loosening(pdb, cannotCount(g.first())), in.exposedBy(release{nodes: g.NodeNames()})
	return remember(in.Roster, question{pdb, fmt.Sprint(in.Pool.Name, loosen, others)}, func() Advice {
		return in.loosenSafely(pdb, loosen, others)
	})
}

// loosenSafely looks after its single replicas, and the other workloads of the nodes that it frees.
func (in Situation) loosenSafely(pdb *snapshot.PDB, loosen Advice, others []exposure) Advice {
	pods := in.Roster.under(pdb)
	alone := remember(in.Roster, question{pdb, "alone"}, func() (alone []exposure) {
		for _, pod := range pods {
			if in.Roster.isAlone(pod, in.Now) && (!endsByItself(pod) || mayNeverEnd(pod, in.Now)) {
				alone = append(alone, exposure{pod.WorkloadKey(), replicaGuard(pod, nil)})
			}
		}
		return lo.UniqBy(alone, func(e exposure) snapshot.WorkloadKey { return e.key })
	})
	if len(alone) == 0 || len(alone) > maxGuards || lo.SomeBy(alone, func(e exposure) bool { return e.needs == "" }) {
		return in.guarded(loosen, slices.Concat(alone, others))
	}

	// Unlike a maxUnavailable, a minAvailable still keeps a pod if the second replica is late or is taken away.
	safe := Advice{Fix: "Give " + namesOf(alone) + " a second replica"}
	commands := lo.Map(alone, func(e exposure, _ int) string { return e.command })
	if keep := len(pods) + len(alone) - 1; pdb.MinAvailable == nil || desiredOf(pdb, keep+1) != keep {
		safe.Fix += fmt.Sprintf(", and %s a minAvailable of %d", pdb.Key(), keep)
		commands = append(commands, setMinAvailable(pdb, keep))
	}
	safe.Fix += ", so that one pod stays Ready while the other moves. " + replicaCaveats
	safe.Command = shell.Then(commands...)
	if len(others) > 0 {
		return in.guarded(safe, others)
	}
	safe.OtherFix, safe.OtherCommand = loosen.Fix+stopsLastPod(alone), loosen.Command
	return safe
}

// hasReplicas reports whether Kubernetes is known to find how many such pods there should be.
func hasReplicas(pod *snapshot.Pod) bool {
	return slices.Contains([]string{"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"},
		pod.Workload.Value().Kind)
}
