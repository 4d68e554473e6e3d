package explanation

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// No event says that a hold has ended, so one counts only until Karpenter would have repeated it. It
// repeats most every two minutes, which client-go slows to five, and Unconsolidatable every fifteen.
const (
	eventLifetime            = 7 * time.Minute
	briefLifetime            = 3 * time.Minute
	unconsolidatableLifetime = 25 * time.Minute
)

// The reasons of Karpenter's events that say why it passes over a node, or waits for its pods.
const (
	reasonBlocked          = "DisruptionBlocked"
	reasonUnconsolidatable = "Unconsolidatable"
	reasonRejected         = "ConsolidationRejected"
	reasonFailedDraining   = "FailedDraining"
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
}

// groupEvents groups the current events of some members by cause, the most widespread first.
func (p *pool) groupEvents(members []snapshot.Member) []*EventGroup {
	var groups []*EventGroup
	byCause := map[[2]string]*EventGroup{}
	for _, member := range members {
		for _, event := range p.currentEvents(member) {
			clause := excerpt(event.Message, p.Pool.Name)
			key := [2]string{event.Reason, withoutNames(clause)}
			group := byCause[key]
			if group == nil {
				group = &EventGroup{Type: event.Type, Reason: event.Reason}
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

func (p *pool) stillBears(event *snapshot.Event, member snapshot.Member) bool {
	age, stage, said := p.now.Sub(event.Last), p.stageOf(member), recognize(event.Message)
	switch {
	case event.Reason == reasonUnconsolidatable:
		return age < unconsolidatableLifetime && stage == v1.StageConsolidatable && !said.isShownByObjects
	case age > eventLifetime || said.isShownByObjects:
		return false
	case said.isBrief && (age > briefLifetime || !event.Last.After(event.First)):
		return false
	case event.Reason == reasonRejected:
		return stage == v1.StageConsolidatable
	case event.Reason == reasonBlocked:
		return (stage == v1.StageDrifted || stage == v1.StageConsolidatable) && p.confirms(member, said.hold)
	case event.Reason == reasonFailedDraining && (member.Claim.AwaitingVolumes || member.Claim.InstanceTerminating):
		return false
	default:
		// The other Normal events record steps that are over. Warnings tell why a node does not start, drain or get repaired.
		isUnsettled := member.IsDisrupting() || !member.IsInitialized() || member.Node != nil && !member.Node.Ready
		return isUnsettled && (event.Type == "Warning" || event.Reason == "AwaitingVolumeDetachment")
	}
}

// confirms reports whether a hold that an event names is still there, or cannot be checked.
func (p *pool) confirms(member snapshot.Member, kind v1.HoldKind) bool {
	return kind == "" || !p.seesAllPods || p.isHeldBy(member, kind)
}
