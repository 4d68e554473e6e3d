package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/utils/ptr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// The causes of no consolidation, besides the kinds of holds and the blocked states of budgets.
const (
	causeDisabled            = "Disabled"
	causeNotEmpty            = "NotEmpty"
	causeConsolidateAfter    = "ConsolidateAfter"
	causePodChurn            = "PodChurn"
	causeNoCheaperNode       = "NoCheaperNode"
	causeSeveralReplacements = "SeveralReplacements"
	causeSpotToSpot          = "SpotToSpot"
	causeOther               = "Unconsolidatable"
	causeUndecided           = "Undecided"
)

// Consolidation says why the up-to-date nodes of a pool stay.
type Consolidation struct {
	// Nodes are those that are counted, up to date and not disrupting.
	Nodes int `json:"nodes"`
	// Empty is absent unless the pods of all namespaces could be read.
	Empty *int `json:"empty,omitempty"`
	// Candidates have passed consolidateAfter, and are empty if the policy requires that.
	Candidates int     `json:"candidates"`
	Causes     []Cause `json:"causes"`
}

// Cause is one reason why some nodes are not consolidated.
type Cause struct {
	Cause string `json:"cause"`
	Nodes int    `json:"nodes"`
	// NextTime is when the first of the nodes is due, or the budget opens.
	NextTime time.Time `json:"nextTime,omitzero"`
	Message  string    `json:"message"`
	Advice
}

// causesByEvent are the reasons against consolidation that only an event tells.
var causesByEvent = map[karpenter.Cause]string{
	karpenter.CauseUnschedulable:       string(v1.HoldPodsUnschedulable),
	karpenter.CauseReservationsFull:    string(v1.HoldInsufficientCapacity),
	karpenter.CauseNoCheaperNode:       causeNoCheaperNode,
	karpenter.CauseSeveralReplacements: causeSeveralReplacements,
	karpenter.CauseSpotToSpot:          causeSpotToSpot,
}

// obstacle is the first thing that keeps one node from being consolidated.
type obstacle struct {
	member snapshot.Member
	cause  string
	// isHold says that the cause is the kind of one of the member's findings.
	isHold bool
	// detail is the same for the nodes that share a message.
	detail   string
	nextTime time.Time
}

// consolidation is nil if none of the members is Karpenter's to consolidate.
func (p *pool) consolidation(members []snapshot.Member) *Consolidation {
	members = lo.Filter(members, func(m snapshot.Member, _ int) bool { return m.Counted && !m.IsDisrupting() && !p.isOutdated(m) })
	if len(members) == 0 {
		return nil
	}
	c := &Consolidation{Nodes: len(members)}
	if p.seesAllPods {
		c.Empty = new(lo.CountBy(members, p.isEmpty))
	}
	c.Candidates = lo.CountBy(members, func(m snapshot.Member) bool { return p.stageOf(m) == v1.StageConsolidatable })
	obstacles := lo.Map(members, func(m snapshot.Member, _ int) obstacle { return p.obstacleOf(m) })
	for _, alike := range lo.PartitionBy(obstacles, func(o obstacle) [2]string { return [2]string{o.cause, withoutNames(o.detail)} }) {
		c.Causes = append(c.Causes, p.describeObstacles(alike))
	}
	slices.SortStableFunc(c.Causes, func(a, b Cause) int {
		return cmp.Or(ranks[a.Cause]-ranks[b.Cause], b.Nodes-a.Nodes)
	})
	return c
}

// ranks put what keeps a candidate, which has rank 0, before what is true of any well-used node.
var ranks = map[string]int{
	causeNoCheaperNode:    1,
	causePodChurn:         1,
	causeConsolidateAfter: 2,
	causeUndecided:        2,
	causeNotEmpty:         3,
}

func (p *pool) hasPodsToMove(member snapshot.Member) bool {
	return slices.ContainsFunc(p.podsOn(member), func(pod *snapshot.Pod) bool { return pod.Reschedulable })
}

func (p *pool) isEmpty(member snapshot.Member) bool { return p.seesAllPods && !p.hasPodsToMove(member) }

// mustBeEmpty reports whether the policy is WhenEmpty, and the node is known to run pods that would have to move.
func (p *pool) mustBeEmpty(member snapshot.Member) bool {
	return p.Pool.Spec.DisabledBy(v1.ReasonUnderutilized) != "" && p.hasPodsToMove(member)
}

func (p *pool) obstacleOf(member snapshot.Member) obstacle {
	o := obstacle{member: member}
	reason := v1.ReasonUnderutilized
	if p.isEmpty(member) || p.Pool.Spec.DisabledBy(reason) != "" {
		reason = v1.ReasonEmpty
	}
	budgets := p.Budgets.Verdict(reason)
	found := p.findings[member.Claim]
	switch {
	case budgets.State == v1.StateDisabled:
		o.cause = causeDisabled
	case p.mustBeEmpty(member):
		o.cause = causeNotEmpty
	case !member.Claim.Consolidatable:
		o.cause, o.nextTime = p.awaitConsolidateAfter(member)
	case len(found) > 0:
		o.cause, o.isHold = string(found[0].Kind), true
	case budgets.Blocked:
		o.cause, o.detail, o.nextTime = string(budgets.State), string(reason), budgets.UnblockTime
	default:
		o.cause = causeUndecided
		if events := p.currentEvents(member); len(events) > 0 {
			o.cause, o.detail = cmp.Or(causesByEvent[events[0].Cause], causeOther), p.excerpt(events[0].Message)
		}
	}
	return o
}

// awaitConsolidateAfter tells a node that is merely young from one that would be due but for its pods.
func (p *pool) awaitConsolidateAfter(member snapshot.Member) (cause string, due time.Time) {
	delay, _ := time.ParseDuration(ptr.Deref(p.Pool.Spec.Disruption.ConsolidateAfter, ""))
	claim := member.Claim
	due = cmp.Or(claim.LastPodEventTime, claim.InitializedTime).Add(delay)
	switch {
	case due.Before(p.now):
		return causeUndecided, time.Time{}
	case claim.LastPodEventTime.After(claim.InitializedTime.Add(min(delay, settlingPods))) && claim.InitializedTime.Add(delay).Before(p.now):
		return causePodChurn, due
	default:
		return causeConsolidateAfter, due
	}
}

// settlingPods is how long the pods that a node was launched for may take to be bound to it.
const settlingPods = 2 * time.Minute

func (p *pool) describeObstacles(alike []obstacle) Cause {
	first := lo.EarliestBy(alike, func(o obstacle) time.Time { return o.nextTime })
	if first.isHold {
		return p.describeHeld(v1.HoldKind(first.cause), lo.Map(alike, func(o obstacle, _ int) snapshot.Member { return o.member }))
	}
	c := Cause{Cause: first.cause, Nodes: len(alike), NextTime: first.nextTime.UTC(), Advice: Advice{Fix: consolidationFixes[first.cause]}}
	nodes, delay := words.Count(len(alike), "node"), ptr.Deref(p.Pool.Spec.Disruption.ConsolidateAfter, "")
	switch first.cause {
	case causeDisabled:
		c.Message = "The pool never consolidates, because of " + p.Pool.Spec.DisabledBy(v1.ReasonEmpty) + "."
		if p.Pool.Spec.Replicas != nil {
			c.Fix = "A static pool keeps its size. To shrink it, lower spec.replicas."
		}
	case causeNotEmpty:
		c.Message = fmt.Sprintf("consolidationPolicy is WhenEmpty, and %s %s not empty.", nodes, words.Is(len(alike))) +
			p.describeKeepers(lo.Map(alike, func(o obstacle, _ int) snapshot.Member { return o.member }))
	case causeConsolidateAfter:
		c.Message = fmt.Sprintf("consolidateAfter (%.20s) has not passed for %s. The first is due %s.",
			delay, nodes, words.Relative(c.NextTime, p.now))
	case causePodChurn:
		c.Message = fmt.Sprintf("Pods that start or stop have reset consolidateAfter (%.20s) on %s. If no more do, the first is due %s.",
			delay, nodes, words.Relative(c.NextTime, p.now))
	case causeUndecided:
		c.Message = fmt.Sprintf("Nothing is known to hold %s, and Karpenter has recorded no reason lately.", nodes)
	case string(v1.StateInvalidBudget), string(v1.StateZeroBudget), string(v1.StateNodesNotReady), string(v1.StateBudgetExhausted):
		c.Message, c.Advice = p.budgetCause(v1.Reason(first.detail))
		c.Message = fmt.Sprintf("The budget for %s keeps %s: %s", first.detail, nodes, c.Message)
	default:
		c.Message = fmt.Sprintf("Karpenter says of %s: %s", nodes, first.detail)
	}
	if fields := consolidationPatches[first.cause]; fields != "" && p.Pool.Spec.Replicas == nil {
		c.Command = holds.PatchPool(p.Pool, `"disruption":{`+fields+`}`)
		names := lo.Map(alike, func(o obstacle, _ int) string { return o.member.NodeName() })
		c.Advice = p.Situation(false).Freeing(c.Advice, names)
	}
	// Karpenter counts the instance types only once the feature gate is on.
	if first.cause == causeSpotToSpot && strings.Contains(strings.ToLower(first.detail), "is disabled") {
		c.Fix = "Turn on Karpenter's feature gate SpotToSpotConsolidation, and allow at least 15 cheaper instance types."
	}
	if first.cause == string(v1.HoldPodsUnschedulable) || first.cause == string(v1.HoldInsufficientCapacity) {
		c.Advice = p.adviceOn(holds.Group{Hold: v1.Hold{Kind: v1.HoldKind(first.cause)}})
	}
	return c
}

// describeHeld takes members whose first finding is of the given kind.
func (p *pool) describeHeld(kind v1.HoldKind, members []snapshot.Member) Cause {
	c := Cause{Cause: string(kind), Nodes: len(members)}
	group := holds.All(lo.Filter(p.findingsOf(members), func(f holds.Finding, _ int) bool { return f.Kind == kind }))[0]
	c.Message, c.Advice = group.Message, p.adviceOn(group)
	if causes := group.Causes(); len(causes) > 0 {
		if c.Message = causes[0].Detail(p.now); int(causes[0].Nodes) != len(members) || len(causes) > 1 {
			c.Message += fmt.Sprintf(" Holds of this kind keep %d nodes in all.", len(members))
		}
	}
	return c
}

// consolidationPatches are fields of spec.disruption.
var consolidationPatches = map[string]string{
	causeDisabled: `"consolidateAfter":"15m"`,
	causeNotEmpty: `"consolidationPolicy":"WhenEmptyOrUnderutilized"`,
}

var consolidationFixes = map[string]string{
	causeDisabled:            "To allow consolidation, set spec.disruption.consolidateAfter to a duration, such as 15m.",
	causeNotEmpty:            "To let Karpenter move pods, set consolidationPolicy to WhenEmptyOrUnderutilized.",
	causeConsolidateAfter:    "Wait, or lower spec.disruption.consolidateAfter.",
	causePodChurn:            "Lower spec.disruption.consolidateAfter, or run short-lived pods in a pool of their own.",
	causeNoCheaperNode:       "Nothing, if these nodes are well used. Otherwise lower the pods' requests, or allow cheaper instance types.",
	causeSeveralReplacements: "Karpenter consolidates onto one new node at most. Check the pods' affinities and topology spread constraints.",
	causeSpotToSpot:          "Allow more instance types in the pool's requirements, so that at least 15 are cheaper than the node.",
	causeUndecided:           "Look again in a few minutes. Karpenter records no reason when a Balanced policy finds the saving too small.",
}
