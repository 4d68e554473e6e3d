package explain

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// EventGroup is one cause that Karpenter recorded on some NodeClaims of a pool, or on their Nodes.
type EventGroup struct {
	Type   string `json:"type"`
	Reason string `json:"reason"`
	// Message is the newest of the group, whole. Excerpt is its part about this pool.
	Message    string    `json:"message"`
	Excerpt    string    `json:"excerpt"`
	NodeClaims []string  `json:"nodeClaims"`
	LastTime   time.Time `json:"lastTime"`

	cause karpenter.Cause
}

// groupEvents groups the current events of some members by cause, the most widespread first.
func (p *pool) groupEvents(members []snapshot.Member) []*EventGroup {
	var groups []*EventGroup
	byCause := map[[2]string]*EventGroup{}
	for _, member := range members {
		for _, event := range p.currentEvents(member) {
			clause := p.excerpt(event.Message)
			key := [2]string{event.Reason, withoutNames(clause)}
			group := byCause[key]
			if group == nil {
				group = &EventGroup{Type: event.Type, Reason: event.Reason, cause: event.Cause}
				byCause[key], groups = group, append(groups, group)
			}
			if event.Last.After(group.LastTime) {
				group.Message, group.Excerpt, group.LastTime = event.Message, clause, event.Last.UTC()
			}
			group.NodeClaims = append(group.NodeClaims, member.Claim.Name)
		}
	}
	slices.SortStableFunc(groups, func(a, b *EventGroup) int {
		return cmp.Or(len(b.NodeClaims)-len(a.NodeClaims), b.LastTime.Compare(a.LastTime))
	})
	return groups
}

// currentEvents returns the newest event of each reason, if that still bears on the member.
func (p *pool) currentEvents(member snapshot.Member) []*snapshot.Event {
	if p.Workloads == nil {
		return nil
	}
	events := slices.Concat(p.Workloads.Events[member.Claim.Name], p.Workloads.Events[member.NodeName()])
	slices.SortStableFunc(events, func(a, b *snapshot.Event) int { return b.Last.Compare(a.Last) })
	newest := lo.UniqBy(events, func(event *snapshot.Event) string { return event.Reason })
	return slices.DeleteFunc(newest, func(event *snapshot.Event) bool { return !p.stillBears(event, member) })
}

// holdsByCause are the holds that an event can name, and that can be checked against pods and nodes.
var holdsByCause = map[karpenter.Cause]v1.HoldKind{
	karpenter.CausePDB:              v1.HoldPodDisruptionBudget,
	karpenter.CauseOverlappingPDBs:  v1.HoldOverlappingPodDisruptionBudgets,
	karpenter.CausePodDoNotDisrupt:  v1.HoldPodDoNotDisrupt,
	karpenter.CauseNodeDoNotDisrupt: v1.HoldNodeDoNotDisrupt,
}

func (p *pool) stillBears(event *snapshot.Event, member snapshot.Member) bool {
	switch stage := p.stageOf(member); {
	case !event.IsCurrent(p.now) || event.Cause == karpenter.CauseShownByObjects:
		return false
	case event.Reason == karpenter.ReasonUnconsolidatable || event.Reason == karpenter.ReasonRejected:
		return stage == v1.StageConsolidatable
	case event.Reason == karpenter.ReasonBlocked:
		return (stage == v1.StageDrifted || stage == v1.StageConsolidatable) && p.confirms(member, holdsByCause[event.Cause])
	case event.Reason == karpenter.ReasonFailedDraining && (member.Claim.AwaitingVolumes || member.Claim.InstanceTerminating):
		return false
	default:
		// The other Normal events record steps that are over. Warnings tell why a node does not start, drain or get repaired.
		isUnsettled := member.IsDisrupting() || !member.IsInitialized() || member.Node != nil && !member.Node.Ready
		return isUnsettled && (event.Type == "Warning" || event.Reason == karpenter.ReasonAwaitingVolumes)
	}
}

// confirms reports whether a hold that an event names is still there, or cannot be checked.
func (p *pool) confirms(member snapshot.Member, kind v1.HoldKind) bool {
	return kind == "" || !p.seesAllPods || slices.ContainsFunc(p.holding(member), func(f holds.Finding) bool { return f.Kind == kind })
}
