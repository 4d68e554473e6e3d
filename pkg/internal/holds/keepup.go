package holds

import (
	"fmt"
	"strings"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

const replicaCaveats = "Check that two pods may run at once. An autoscaler or Git can undo the second replica, so " +
	"set it there too."

// guard is what a workload lacks to keep a Ready pod through any drain.
type guard struct {
	// needs reads "a second replica". It is empty if nothing is safe to add, and whyNot then says why.
	needs, whyNot string
	// command is empty if it takes the owner's knowledge to write one.
	command     string
	addsReplica bool
}

// KeepUp says how the workload of a Ready pod can keep one through any drain or, if nothing is safe, says that.
func (in Situation) KeepUp(pod *snapshot.Pod) Advice {
	g := in.guardOf(pod, in.Roster.pdbsOf(pod))
	if g.needs == "" {
		return Advice{Fix: "No fix is safe, since " + g.whyNot + ". Let its owner choose the moment."}
	}
	return Advice{Fix: "Give it " + g.needs + "." + lo.Ternary(g.addsReplica, " "+replicaCaveats, ""), Command: g.command}
}

// guardOf takes a Ready pod, and the PodDisruptionBudgets that let all the Ready pods of its workload go together.
func (in Situation) guardOf(pod *snapshot.Pod, pdbs []*snapshot.PDB) guard {
	var g guard
	needs, mend := "a PodDisruptionBudget that keeps one pod", func(pdb *snapshot.PDB) string {
		return setMinAvailable(pdb, 1)
	}
	if in.Roster.isAlone(pod, in.Now) {
		if g = replicaGuard(pod, pdbs); g.needs == "" {
			return g
		}
	} else if isStateful(pod) || lo.SomeBy(pdbs, in.Roster.IsClosed) {
		// It may need a quorum of its pods.
		needs, mend = "a PodDisruptionBudget that lets one pod go at a time", func(pdb *snapshot.PDB) string {
			return in.Roster.loosening(pdb, pdb.SyncFailed).Command
		}
	}
	g.needs = words.List(lo.Compact([]string{g.needs, needs}))
	if keep := in.keepOnePod(pod, pdbs, mend); keep != "" {
		g.command = shell.Then(g.command, keep)
	} else {
		g.command = ""
	}
	return g
}

func replicaGuard(pod *snapshot.Pod, pdbs []*snapshot.PDB) guard {
	if whyNot := whyNoReplica(pod, pdbs); whyNot != "" {
		return guard{whyNot: whyNot}
	}
	return guard{needs: "a second replica", command: addReplica(pod), addsReplica: true}
}

// keepOnePod is empty where a new or changed PodDisruptionBudget could bear on another workload, or be undone.
func (in Situation) keepOnePod(pod *snapshot.Pod, pdbs []*snapshot.PDB, mend func(*snapshot.PDB) string) string {
	key := pod.WorkloadKey()
	isOwn := func(p *snapshot.Pod) bool { return p.WorkloadKey() == key }
	switch {
	case in.Roster == nil || in.Roster.workloads.Lacks(snapshot.SourcePDBs) || !isName(key.Name):
		return ""
	case len(pdbs) == 1 && pdbs[0].Owner == "" && lo.EveryBy(in.Roster.under(pdbs[0]), isOwn):
		return mend(pdbs[0])
	case len(pdbs) > 0:
		return ""
	}
	selector := in.Roster.selectorOf(pod)
	if selector == "" {
		return ""
	}
	name := key.Name
	for n := 2; in.Roster.workloads.PDBs.Has(key.Namespace, name); n++ {
		name = fmt.Sprint(key.Name, "-", n)
	}
	return shell.Kubectl("create", "pdb", name, "-n", key.Namespace,
		"--selector="+string(selector), lo.Ternary(isStateful(pod), "--max-unavailable=1", "--min-available=1"))
}

func isStateful(pod *snapshot.Pod) bool { return pod.Workload.Value().Kind == "StatefulSet" }

// whyNoReplica is empty if a second replica is safe to suggest. One more pod can corrupt data or break a quorum.
func whyNoReplica(pod *snapshot.Pod, pdbs []*snapshot.PDB) string {
	workload := pod.Workload.Value()
	isOperated := strings.Contains(strings.ToLower(workload.Labels.Get("app.kubernetes.io/managed-by")), "operator") ||
		lo.SomeBy(pdbs, func(pdb *snapshot.PDB) bool { return pdb.Owner != "" })
	switch {
	case workload.Kind == "":
		return "nothing will create that pod again"
	case isStateful(pod):
		return "one more pod of a StatefulSet need not be a copy of the first"
	case workload.Kind != "Deployment" || isOperated || !isName(workload.Name):
		return "another controller decides how many pods it has"
	case workload.HasVolumeClaim:
		return "a second pod would share its PersistentVolumeClaim"
	default:
		return ""
	}
}

// isName guards against an owner's name, which the API server does not check.
func isName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// addReplica fails if the Deployment has grown meanwhile, so that it never scales one down.
func addReplica(pod *snapshot.Pod) string {
	key := pod.WorkloadKey()
	return shell.Kubectl("scale", "deployment/"+key.Name, "-n", key.Namespace, "--current-replicas=1", "--replicas=2")
}
