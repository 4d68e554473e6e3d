package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/blockers"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/outages"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Subject says when one node will be replaced, and whether it, or one of its pods, holds things up.
type Subject struct {
	// Pod is "namespace/name", if a pod was asked about.
	Pod       string `json:"pod,omitempty"`
	Node      string `json:"node,omitempty"`
	NodeClaim string `json:"nodeClaim"`
	NodePool  string `json:"nodePool"`
	Outdated  bool   `json:"outdated"`
	// Pending says that the pod is on no node. The rest is then about the one that Karpenter expects it on, if any.
	Pending bool `json:"pending,omitempty"`
	// Holding says that the pod holds its node or, if no pod was asked about, that the node is held.
	Holding bool   `json:"holding"`
	Summary string `json:"summary"`
	// When says when the node goes, and Effect what it means for the rest of the pool.
	When   string `json:"when"`
	Effect string `json:"effect,omitempty"`
	Evidence
	// IfDrifted is what would hold the node if it drifted now. It is absent for a node that is outdated or on its way out.
	IfDrifted []blockers.Item `json:"ifDrifted,omitzero"`
	// Outages has that of the pod's workload, if the nodes' replacement would take it down. It is absent for a node.
	Outages []outages.Outage `json:"outages,omitzero"`
	// Record is there for a node that is gone.
	Record *v1.Record `json:"record,omitempty"`

	holdsUpOthers bool
}

// newForNode explains a member of the view's only pool. The pod is one of its pods, or nil.
func newForNode(view fleet.View, member snapshot.Member, pod *snapshot.Pod) *Report {
	p := newPool(view.Assess()[0], view)
	holding, alone := p.holding(member), []snapshot.Member{member}
	s := &Subject{
		Node: member.NodeName(), NodeClaim: member.Claim.Name, NodePool: p.Pool.Name,
		Outdated: p.isOutdated(member), Holding: len(holding) > 0,
	}
	s.Holds, s.Events = p.podHolds(alone), p.groupEvents(alone)
	s.Stuck = lo.Filter(p.stuck(), func(stuck *Stuck, _ int) bool { return stuck.NodeClaim == member.Claim.Name })
	for _, group := range holds.List(holding, p.now) {
		if !group.HasCauses() && (group.Kind != v1.HoldUnknown || len(s.Stuck) == 0) {
			s.OtherHolds = append(s.OtherHolds, OtherHold{Hold: group.Hold, Advice: p.adviceOn(group)})
		}
	}
	s.Summary, s.When = p.sumUp(member, holding), p.when(member, holding)
	s.Effect, s.holdsUpOthers = p.effectOn(member, holding)
	if len(s.Stuck) > 0 {
		s.Summary = sumUpStuck(s.Stuck[0], s.Summary, p.now)
	}
	if !s.Outdated && !member.IsDisrupting() && len(s.Stuck) == 0 && !p.Pool.IsGone {
		s.IfDrifted = blockers.OfNode(p.assessed, member, p.now)
	}
	if pod != nil {
		own := lo.Filter(holding, func(f holds.Finding, _ int) bool { return f.Pod == pod || slices.Contains(f.Objects, pod.Owner()) })
		s.Pod, s.Holding = pod.Key(), len(own) > 0
		s.When = fmt.Sprintf("Its node is %s. %s", s.Summary, s.When)
		switch foreseen := s.wouldHold(); {
		case s.Holding:
			s.Summary = "holds its node (" + string(own[0].Kind) + ")"
		case len(s.Stuck) > 0 && slices.Contains(s.Stuck[0].Pods, s.Pod):
			s.Summary = "is still on a node whose drain is stuck"
		case slices.ContainsFunc(p.findings[member.Claim], func(f holds.Finding) bool { return f.Pod == pod }):
			s.Summary = "does not hold its node yet, but will hold its drain"
		case foreseen != "":
			s.Summary = "does not hold its node now, but " + foreseen
		case p.Workloads.Lacks(snapshot.SourcePDBs):
			s.Summary = "does not hold its node, unless a PodDisruptionBudget protects it"
		default:
			s.Summary = "does not hold its node"
		}
	}
	return newReport(view, s, p.item(view))
}

// newForOrphan explains a Node of the view's only pool that has no NodeClaim.
func newForOrphan(view fleet.View, node *snapshot.Node) *Report {
	p := newPool(view.Assess()[0], view)
	s := &Subject{Node: node.Name, NodePool: p.Pool.Name, Summary: "has no NodeClaim"}
	s.When = "Karpenter neither counts nor replaces such a node. If its instance is gone, delete the Node."
	if !node.Deleted.IsZero() {
		s.Summary, s.Holding = "deleting for "+words.Span(p.now.Sub(node.Deleted))+", and has no NodeClaim", true
		s.When = "It stays until its finalizers, such as karpenter.sh/termination, are taken off. " + holds.AskKarpenter(p.Pool) +
			" Remove Karpenter's by hand only once the instance is gone."
	}
	return newReport(view, s, p.item(view))
}

// The summaries of a node that is neither outdated nor disrupting.
const (
	upToDate = "up to date"
	starting = "starting"
)

func (p *pool) sumUp(member snapshot.Member, holding []holds.Finding) string {
	text := upToDate
	if member.IsDisrupting() {
		cause, _ := member.Use()
		cause, _ = p.causeOf(member, lo.CoalesceOrEmpty(member.Claim.Cause, cause, v1.CauseUnspecified))
		text = fmt.Sprintf("being disrupted (%s)", cause)
	} else if p.isOutdated(member) {
		text = "outdated (" + p.driftReasons[member.Claim] + ")"
	}
	switch {
	case text != upToDate:
	case !member.IsInitialized():
		text = starting
	case p.Pool.IsGone:
		text = "left behind by its NodePool"
	}
	if isNotReady(member) {
		text = strings.TrimSuffix(describeReadiness(member.Node, p.now)+", and "+text, ", and "+upToDate)
	}
	if len(holding) > 0 && holding[0].Kind != v1.HoldUnknown {
		text += ", and held (" + string(holding[0].Kind) + ")"
	}
	return text
}

// expiresSoon is how near an expiry must be to bear on a node that a rollout is to replace anyway.
const expiresSoon = 7 * 24 * time.Hour

func (p *pool) when(member snapshot.Member, holding []holds.Finding) string {
	if member.IsDisrupting() {
		step := p.stepOf(member)
		text := "It " + step.Phrase() + "."
		if deadline := member.Claim.DrainDeadline; deadline.After(p.now) && step != snapshot.StepTerminating {
			text += " Its pods are deleted by " + words.Relative(deadline, p.now) + "."
		}
		return text
	}
	text := "Karpenter does not count it for this pool."
	switch c := p.consolidation([]snapshot.Member{member}); {
	case !member.IsInitialized() && !p.isOutdated(member):
		text = p.whileStarting(member)
	case p.Pool.IsGone:
		text = "Without its NodePool, Karpenter neither replaces nor consolidates it."
	case isNotReady(member) && !p.isOutdated(member):
		text = "It uses up budget until it is Ready again, or is repaired or deleted."
	case member.IsInitialized() && member.Node == nil:
		text = "It initialized " + words.Span(p.now.Sub(member.Claim.InitializedTime)) + " ago and has no Node, so Karpenter leaves it alone."
	case c != nil:
		text = "No rollout will replace it. As for consolidation: " + c.Causes[0].Message
	case p.isOutdated(member):
		text = p.whenReplaced(member, holding)
	}
	if expiry := member.Claim.ExpiryTime(); !expiry.IsZero() && (!p.isOutdated(member) || expiry.Sub(p.now) < expiresSoon) {
		text += " It expires " + words.Relative(expiry, p.now) + ", whatever the budgets say."
	}
	return text
}

func (p *pool) whenReplaced(member snapshot.Member, holding []holds.Finding) string {
	line := p.Line()
	switch {
	case len(holding) > 0:
		return "It stays until the hold ends."
	case line.State == v1.RolloutStalled:
		return "It will not be replaced until the pool's stall (" + lo.CoalesceOrEmpty(line.Cause, string(v1.HoldUnknown)) + ") ends."
	case line.DriftState == v1.StateZeroBudget && line.OpenTime.IsZero():
		return "It will not be replaced while drift is frozen, and no end of the freeze is scheduled."
	case line.DriftState == v1.StateZeroBudget:
		return "It will not be replaced before the window opens, " + words.Relative(line.OpenTime, p.now) + "."
	}
	ahead := lo.CountBy(p.Assessment.Outdated, func(o drift.Outdated) bool {
		isOlder := o.Claim.Drifted && (!member.Claim.Drifted || o.Claim.DriftTime.Before(member.Claim.DriftTime))
		return isOlder && !o.IsDisrupting() && len(p.holding(o.Member)) == 0
	})
	text := "It can be picked as soon as the budget has room."
	if ahead > 0 {
		text = fmt.Sprintf("It waits for its turn, behind %s that drifted earlier.", words.Count(ahead, "node"))
	}
	if !line.EndTime.IsZero() {
		text += " At the pool's pace it is gone by " + words.Relative(line.EndTime, p.now) + "."
	}
	return text
}

func (p *pool) effectOn(member snapshot.Member, holding []holds.Finding) (text string, holdsUpOthers bool) {
	waiting := lo.CountBy(p.Assessment.Outdated, func(o drift.Outdated) bool { return !o.IsDisrupting() && o.Claim != member.Claim })
	cause, _ := member.Use()
	switch state := p.Budgets.Verdict(v1.ReasonDrifted).State; {
	case cause != "" && waiting > 0 && (state == v1.StateBudgetExhausted || state == v1.StateNodesNotReady):
		return fmt.Sprintf("It holds up %s, by using budget that has no room left.", words.Count(waiting, "other outdated node")), true
	case p.isOutdated(member) && len(holding) > 0 && holding[0].Stage == "":
		return "The cause lies with the pool, and not with this node.", false
	case p.isOutdated(member) && len(holding) > 0:
		return "It holds up no other node, but the rollout cannot end while it stays.", false
	case len(p.Assessment.Outdated) > 0 && p.seesAllPods:
		return "It is not what holds up the rollout.", false
	default:
		return "", false
	}
}
