package holds

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Evidence is what the objects tell of a member that is in a step.
type Evidence struct {
	NodeClaim string        `json:"nodeClaim"`
	NodeName  string        `json:"nodeName,omitempty"`
	Step      snapshot.Step `json:"step"`
	Since     time.Time     `json:"since,omitzero"`
	// Conditions are Karpenter's own words on the NodeClaim.
	Conditions string             `json:"conditions,omitempty"`
	NodeState  snapshot.NodeState `json:"nodeState"`
	// Pods are those that the drain still waits for, and Volumes those that the Node says are attached.
	Pods    []string `json:"pods,omitempty"`
	Volumes []string `json:"volumes,omitempty"`

	member snapshot.Member
	left   []*snapshot.Pod
	// seesPods says that all were read, and seesPDBs the same of the PodDisruptionBudgets.
	seesPods, seesPDBs, hasMissedDeadline bool
}

// EvidenceOf gathers it. The workloads can be nil.
func EvidenceOf(member snapshot.Member, workloads *snapshot.Workloads, now time.Time) Evidence {
	e := Evidence{
		NodeClaim: member.Claim.Name, NodeName: member.NodeName(), Conditions: member.Claim.Remarks,
		NodeState: member.Node.State(), member: member,
		seesPods: workloads.HasAll(snapshot.SourcePods), seesPDBs: workloads.HasAll(snapshot.SourcePDBs),
	}
	if e.Step, e.Since = member.Step(); !member.IsDeleting() || e.Step == snapshot.StepTerminating {
		return e
	}
	if isPresumedToAwaitVolumes(member, workloads, now) {
		e.Step = snapshot.StepAwaitingVolumes
	}
	e.left, e.hasMissedDeadline = podsLeft(member, workloads, now), hasMissedDeadline(member.Claim, now)
	e.Pods = sortedSet(lo.Map(e.left, func(pod *snapshot.Pod, _ int) string { return pod.Key() }))
	e.Volumes = strings.Fields(lo.FromPtr(member.Node).Volumes)
	return e
}

// podsLeft are those that a drain waits for.
func podsLeft(member snapshot.Member, workloads *snapshot.Workloads, now time.Time) []*snapshot.Pod {
	return lo.Filter(lo.FromPtr(workloads).Pods[member.NodeName()], func(pod *snapshot.Pod, _ int) bool {
		return pod.Drainable && (!pod.IsTerminating() || now.Sub(pod.DeletionTime) < karpenter.TerminationSlack)
	})
}

// Facts tells all but the step and its age, with times as the given function spells them.
func (e Evidence) Facts(spell func(time.Time) string) string {
	sentences := []string{"Karpenter's conditions on it give no reason."}
	if e.Conditions != "" {
		sentences[0] = "Karpenter says " + e.Conditions + "."
	}
	switch since := lo.FromPtr(e.member.Node).NotReadySince; {
	case e.NodeState == snapshot.NodeAbsent:
		sentences = append(sentences, "It has no Node.")
	case since.IsZero():
		sentences = append(sentences, fmt.Sprintf("Its Node %s is %s.", e.NodeName, e.NodeState.Phrase()))
	default:
		sentences = append(sentences,
			fmt.Sprintf("Its Node %s has been %s since %s.", e.NodeName, e.NodeState.Phrase(), spell(since)))
	}
	if e.hasMissedDeadline {
		sentences = append(sentences, "Its own deadline passed at "+spell(e.member.Claim.DrainDeadline)+".")
	}
	if e.Step == snapshot.StepDraining || e.Step == snapshot.StepAwaitingVolumes {
		sentences = append(sentences, e.describePods())
	}
	if len(e.Volumes) > 0 {
		sentences = append(sentences, "Still attached: "+words.Some(e.Volumes)+".")
	}
	return strings.Join(sentences, " ")
}

func (e Evidence) describePods() string {
	switch n := len(e.Pods); {
	case n > 0:
		return fmt.Sprintf("%s %s left: %s.", words.Count(n, "pod"), words.Is(n), words.Some(e.Pods))
	case e.seesPods:
		return "No pod is left to evict."
	default:
		return "Its pods could not all be read."
	}
}

var fixesByStep = map[snapshot.Step]string{
	snapshot.StepLaunching: "Remove the cause in the NodeClass or at the cloud provider, or delete the NodeClaim.",
	snapshot.StepRegistering: "Check the instance's console output, its user data, its network and its permission " +
		"to join the cluster.",
	snapshot.StepInitializing: "Check the Node's readiness and its startup taints, and the DaemonSets that should " +
		"remove those or register its resources, such as a device plugin.",
	snapshot.StepRebooting:           "Check the instance at the cloud provider.",
	snapshot.StepAwaitingReplacement: "Check whether a replacement is starting, and what that waits for.",
	snapshot.StepTerminating:         "Check the instance at the cloud provider, and its termination protection.",
}

// Advise is for a stuck member that no hold explains.
func (e Evidence) Advise(pool *snapshot.Pool) Advice {
	switch e.Step {
	case snapshot.StepDraining:
		return Advice{Fix: AskKarpenter(pool)}
	case snapshot.StepAwaitingVolumes:
		return adviceOnVolumes
	default:
		return Advice{Fix: fixesByStep[e.Step], Command: "kubectl describe nodeclaim " + e.NodeClaim}
	}
}

// unevicted names the workloads whose pods are left with no eviction under way, if it is known what protects them.
func (e Evidence) unevicted() []string {
	return sortedSet(lo.FilterMap(e.left, func(pod *snapshot.Pod, _ int) (string, bool) {
		return pod.Owner(), e.seesPDBs && !pod.IsTerminating()
	}))
}
