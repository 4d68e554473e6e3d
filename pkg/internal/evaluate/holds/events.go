package holds

import (
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// No event says that a hold has ended, so one is evidence only until Karpenter should have repeated it.
const (
	// Karpenter repeats an event every two minutes, and client-go slows that to one in five or six.
	unschedulableEvidence = 12 * time.Minute
	nominationEvidence    = 3 * time.Minute
)

// fromEvents finds what only Karpenter's events tell of a node that waits.
func (in Input) fromEvents(member snapshot.Member, now time.Time) (findings []Finding) {
	if in.Workloads == nil {
		return nil
	}
	var unschedulable *snapshot.Event
	for _, event := range in.Workloads.Events[member.Claim.Name] {
		switch age := now.Sub(event.Last); {
		case event.Last.Before(in.History.evidenceAfter()):
		case event.Cause == snapshot.EventCauseNominated && age < nominationEvidence && event.Last.After(event.First):
			findings = append(findings, Finding{Kind: v1.HoldNodeNominated, Stage: v1.StageDrifted, Member: member, Since: event.First})
		case event.Cause == snapshot.EventCauseUnschedulable && age < unschedulableEvidence:
			if unschedulable == nil || event.Last.After(unschedulable.Last) {
				unschedulable = event
			}
		}
	}
	if unschedulable == nil {
		return findings
	}
	finding := Finding{Member: member, Since: unschedulable.First, Lasting: true}
	if slices.Contains(unschedulable.PoolsAtLimit, in.Pool.Name) {
		finding.Kind, finding.Objects = v1.HoldNodePoolLimits, []string{in.Pool.Name}
	} else {
		finding.Kind, finding.Stage, finding.Objects = v1.HoldPodsUnschedulable, v1.StageDrifted, in.ownersOf(unschedulable.Pods, member)
	}
	return append(findings, finding)
}

// ownersOf names the workloads of pods on the member's node, or the pods themselves if none could be read.
func (in Input) ownersOf(keys []string, member snapshot.Member) (owners []string) {
	pods := in.Workloads.Pods[member.NodeName()]
	for _, key := range keys {
		if i := slices.IndexFunc(pods, func(pod *snapshot.Pod) bool { return pod.Key() == key }); i >= 0 {
			owners = append(owners, pods[i].Owner())
		} else {
			owners = append(owners, "Pod "+key)
		}
	}
	if len(owners) == 0 {
		return []string{"Node " + member.NodeName()}
	}
	return owners
}
