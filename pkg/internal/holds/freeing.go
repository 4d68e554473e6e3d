package holds

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// maxGuards keeps a command short enough to read before running it.
const maxGuards = 2

// release is what a fix lets go.
type release struct {
	nodes []string
	// elsewhere are those of other pools.
	elsewhere []Frozen
	// picks says that the fix lets Karpenter pick the nodes, which starts their terminationGracePeriod.
	picks bool
	// unprotected are the workloads that lose do-not-disrupt or a PodDisruptionBudget, and deleted are those budgets.
	unprotected []snapshot.WorkloadKey
	deleted     []*snapshot.PDB
}

// exposure is a workload that would lose its last Ready pod.
type exposure struct {
	key snapshot.WorkloadKey
	guard
}

// Freeing makes a fix that lets the nodes go safe. If a workload would lose its last Ready pod, what keeps it up
// comes first, and the bare fix second.
func (in Situation) Freeing(fix Advice, nodes []string) Advice {
	return in.guarded(fix, in.exposedBy(release{nodes: nodes, picks: true}))
}

// Thawing is Freeing for the command that ends the freeze in all these pools. The nodes are those of its own.
func (in Situation) Thawing(frozen []Frozen, nodes []string) Advice {
	r := release{nodes: nodes, picks: true}
	r.elsewhere = lo.Reject(frozen, func(f Frozen, _ int) bool { return f.Pool.Name == in.Pool.Name })
	if len(r.elsewhere) > 0 {
		// Only the blockers of all pools tell of every workload.
		in.Pool = &snapshot.Pool{}
	}
	return in.guarded(thaw(lo.Map(frozen, func(f Frozen, _ int) *snapshot.Pool { return f.Pool })), in.exposedBy(r))
}

// warning is for the advice on a fault, whose repair is no one command but lets the nodes go all the same.
func warning(advise func(Group, Situation) Advice) func(Group, Situation) Advice {
	return func(g Group, in Situation) Advice {
		advice := advise(g, in)
		if exposed := in.exposedBy(release{nodes: g.NodeNames(), picks: true}); len(exposed) > 0 {
			advice.Fix += " Once the nodes move, that stops the last Ready pod of " + namesOf(exposed) +
				"; see blockers first."
		}
		return advice
	}
}

func (in Situation) guarded(fix Advice, exposed []exposure) Advice {
	if len(exposed) == 0 {
		return fix
	}
	if len(exposed) <= maxGuards && lo.EveryBy(exposed, func(e exposure) bool { return e.command != "" }) {
		return guardsFirst(fix, exposed)
	}
	advice := Advice{OtherFix: fix.Fix + stopsLastPod(exposed), OtherCommand: fix.Command}
	unsafe, mendable := lo.FilterReject(exposed, func(e exposure, _ int) bool { return e.needs == "" })
	if len(mendable) > 0 {
		needs := lo.Ternary(len(mendable) == 1, mendable[0].needs, "two replicas and a PodDisruptionBudget each")
		advice.Fix = "First give " + namesOf(mendable) + " " + needs + ", and then look again."
		advice.Command = shell.Kubectl(lo.Compact([]string{"karpenter-budgets", "blockers", in.Pool.Name})...)
	}
	switch {
	case len(unsafe) == 1:
		advice.Fix = "No fix keeps " + namesOf(unsafe) + " up, since " + unsafe[0].whyNot +
			". Let its owner choose the moment." + spaced(advice.Fix)
	case len(unsafe) > 1:
		advice.Fix = "No fix keeps " + namesOf(unsafe) + " up, since none is safe to give a second replica. " +
			"Let their owners choose the moment." + spaced(advice.Fix)
	}
	return advice
}

// guardsFirst takes exposures that each have a command.
func guardsFirst(fix Advice, exposed []exposure) Advice {
	needs := lo.Map(exposed, func(e exposure, _ int) string { return e.key.String() + " " + e.needs })
	commands := lo.Map(exposed, func(e exposure, _ int) string { return e.command })
	advice := Advice{
		Fix: fmt.Sprintf("First give %s, so that %s up. Then %s%s", strings.Join(needs, ", and "),
			lo.Ternary(len(needs) == 1, "it stays", "they stay"), strings.ToLower(fix.Fix[:1]), fix.Fix[1:]),
		Command:      shell.Then(append(commands, fix.Command)...),
		OtherFix:     "Skip the first step. That stops the last Ready pod of " + namesOf(exposed) + ".",
		OtherCommand: fix.Command,
	}
	if lo.SomeBy(exposed, func(e exposure) bool { return e.addsReplica }) {
		advice.Fix += " " + replicaCaveats
	}
	return advice
}

func spaced(sentence string) string { return lo.Ternary(sentence == "", "", " "+sentence) }

func stopsLastPod(exposed []exposure) string {
	return " This stops the last Ready pod of " + namesOf(exposed) + "."
}

func namesOf(exposed []exposure) string {
	return words.Some(lo.Map(exposed, func(e exposure, _ int) string { return e.key.String() }))
}

// insteadOf makes the advice the second choice, after waiting.
func (a Advice) insteadOf(waiting string) Advice {
	// A command that only prepares for the fix gives way to the fix itself, with its warning.
	if !strings.HasSuffix(a.Command, a.OtherCommand) {
		a.Fix, a.Command = a.OtherFix, a.OtherCommand
	}
	return Advice{Fix: waiting, OtherFix: a.Fix, OtherCommand: a.Command}
}

// exposedBy finds the workloads whose Ready pods could all be evicted together.
func (in Situation) exposedBy(r release) (exposed []exposure) {
	if in.Roster == nil {
		return nil
	}
	pools, poolOf := append([]Frozen{{Nodes: r.nodes, AtOnce: in.AtOnce}}, r.elsewhere...), map[string]*Frozen{}
	for i, pool := range pools {
		for _, node := range pool.Nodes {
			poolOf[node] = &pools[i]
		}
	}
	isSeen := map[snapshot.WorkloadKey]bool{}
	for _, node := range lo.FlatMap(pools, func(pool Frozen, _ int) []string { return pool.Nodes }) {
		for _, pod := range in.Roster.workloads.Pods[node] {
			key := pod.WorkloadKey()
			if isSeen[key] || !pod.Reschedulable || !willServe(pod, in.Now) {
				continue
			}
			isSeen[key] = true
			// A workload that asked for protection gets no benefit of the doubt: Karpenter takes the next node
			// without waiting for a moved pod.
			isUnprotected := slices.Contains(r.unprotected, key)
			if !isUnprotected && (in.IsForeseen || endsByItself(pod)) {
				continue
			}
			if serving := in.servingOf(pod); goTogether(serving, poolOf, isUnprotected) {
				if g, isExposed := in.lackOf(serving, r, isUnprotected); isExposed {
					exposed = append(exposed, exposure{key, g})
				}
			}
		}
	}
	slices.SortFunc(exposed, func(a, b exposure) int { return a.key.Compare(b.key) })
	return exposed
}

// servingOf returns the Ready pods of the pod's workload or, if it has none yet, those that will be.
func (in Situation) servingOf(pod *snapshot.Pod) []*snapshot.Pod {
	pods := lo.Filter(in.Roster.replicasOf(pod), func(p *snapshot.Pod, _ int) bool { return willServe(p, in.Now) })
	ready := lo.Filter(pods, func(p *snapshot.Pod, _ int) bool { return p.IsSteady(in.Now) })
	return lo.Ternary(len(ready) > 0, ready, pods)
}

// goTogether reports whether all the pods are on freed nodes, and on no more of them than each pool lets go at once.
func goTogether(pods []*snapshot.Pod, poolOf map[string]*Frozen, ignoresBudgets bool) bool {
	nodes := lo.UniqMap(pods, func(pod *snapshot.Pod, _ int) string { return pod.Node })
	for pool, count := range lo.CountValuesBy(nodes, func(node string) *Frozen { return poolOf[node] }) {
		if pool == nil || !ignoresBudgets && count > int(max(1, pool.AtOnce)) {
			return false
		}
	}
	return len(pods) > 0
}

// lackOf takes the pods that serve a workload, and whose nodes can go together.
func (in Situation) lackOf(pods []*snapshot.Pod, r release, isUnprotected bool) (_ guard, isExposed bool) {
	pod := pods[0]
	isForced := r.picks && lo.EveryBy(pods, func(p *snapshot.Pod) bool {
		claim := lo.FromPtr(in.Roster.workloads.Nodes[p.Node].Claim)
		return claim.Drifted && claim.TerminationGracePeriod != ""
	})
	// An annotation with a duration only puts the outage off, and before Karpenter v1.12 not even that.
	isAnnotated := !isUnprotected && lo.SomeBy(pods, func(p *snapshot.Pod) bool {
		return p.DoNotDisrupt && p.DoNotDisruptUntil().IsZero()
	})
	pdbs := lo.Without(in.Roster.pdbsOf(pod), r.deleted...)
	isClosed := len(pdbs) > 1 || lo.SomeBy(pdbs, in.Roster.IsClosed)
	switch {
	case isAnnotated && !isForced:
		return guard{}, false
	case !pod.Drainable:
		return guard{whyNot: "it tolerates the taint of a node that goes"}, true
	case isClosed && !isForced, !isClosed && len(pdbs) == 1 && !in.Roster.LetsAllGo(pdbs[0], pods):
		return guard{}, false
	}
	g := in.guardOf(pod, pdbs)
	if isAnnotated && g.needs != "" {
		// With the annotation, a second replica could be forced out together with the first.
		g.needs, g.command = g.needs+", in place of do-not-disrupt", ""
	}
	return g, true
}
