package disruption

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// clockSlack covers two times that are cut to seconds, and come from different clocks.
	clockSlack = 2 * time.Second
	// minShutdown is less than any cloud takes to terminate an instance.
	minShutdown = 15 * time.Second
)

// NeedsEvents reports whether an event may tell better than the NodeClaim why it goes.
func NeedsEvents(claim *snapshot.NodeClaim) bool {
	return slices.Contains([]v1.Cause{"", v1.CauseDeleted, v1.CauseUnspecified, v1.CauseRebooting}, claim.Cause)
}

// CauseOf takes a NodeClaim that is deleting or gone, with its events.
func CauseOf(claim *snapshot.NodeClaim, events []*snapshot.Event) (cause v1.Cause, detail string) {
	end := endIn(events)
	switch {
	case !NeedsEvents(claim):
		cause = claim.Cause
	case end != nil:
		cause, detail = v1.Cause(end.End), detailOf(end, events)
	case isRepaired(claim):
		cause = v1.CauseUnhealthy
	case !claim.Initialized:
		cause = v1.CauseFailedToStart
	default:
		cause = v1.CauseDeleted
	}
	if cause == v1.Cause(v1.ReasonDrifted) {
		detail = claim.DriftReason
	}
	return cause, detail
}

// isRepaired knows the repairs that are no pick: a reboot that failed, and the repair that ignores budgets. That one
// ends the drain before it deletes, whereas a grace period ends it so long after.
func isRepaired(claim *snapshot.NodeClaim) bool {
	left := claim.DrainDeadline.Sub(claim.Deleted)
	grace, err := time.ParseDuration(claim.TerminationGracePeriod)
	isOfGrace := err == nil && left == grace.Truncate(time.Second)
	return claim.Cause == v1.CauseRebooting || !claim.DrainDeadline.IsZero() && left <= clockSlack && !isOfGrace
}

// WasLost reports whether the instance had vanished before its NodeClaim was deleted. It takes the last that was seen of
// the NodeClaim and of its Node, which can be nil, and when the NodeClaim was gone.
//
// Karpenter then skips the drain, and has no shutdown to wait for. Only the latter shows on the first releases.
func WasLost(claim *snapshot.NodeClaim, node *snapshot.Node, gone time.Time) bool {
	wasDown := claim.InstanceTerminating
	if node != nil {
		wasDown = !node.Ready && !node.NotReadySince.After(claim.Deleted)
	}
	return wasDown && !claim.RegistrationTime.IsZero() && !claim.TellsOfDrain && !gone.IsZero() &&
		gone.Sub(lo.Latest(claim.Deleted, claim.TerminationStepTime)) < minShutdown
}

// WasRefused reports whether the events of a NodeClaim say that it never had an instance, and so gets no record.
// On Azure it has a provider ID all the same.
func WasRefused(events []*snapshot.Event) bool {
	return slices.ContainsFunc(events, func(e *snapshot.Event) bool { return e.Cause == karpenter.CauseRefused })
}

// IsInferred reports whether the record's cause holds only as long as no event tells another.
func IsInferred(r *v1.Record) bool {
	return slices.Contains([]v1.Cause{v1.CauseDeleted, v1.CauseFailedToStart, v1.CauseUnhealthy, v1.CauseInstanceLost}, r.Cause)
}

// Correct gives such a record the cause that has shown since it was started, if any has.
func Correct(r *v1.Record, claim *snapshot.NodeClaim, events []*snapshot.Event, wasLost bool) {
	switch {
	case !IsInferred(r):
	case endIn(events) != nil:
		explain(r, claim, events)
	case wasLost && r.Cause != v1.CauseUnhealthy:
		r.Cause = v1.CauseInstanceLost
	}
}

func explain(r *v1.Record, claim *snapshot.NodeClaim, events []*snapshot.Event) {
	r.Cause, r.Detail = CauseOf(claim, events)
	if r.Cause == v1.Cause(v1.ReasonEmpty) {
		// Karpenter notes the time whenever a pod comes or goes, unless it is a DaemonSet's.
		r.Used = new(!claim.LastPodEventTime.IsZero())
	}
}

// endIn returns the event that tells why a node goes, or nil. Karpenter picks no node that is deleting, so a pick came
// before an interruption, though its event is sent later.
func endIn(events []*snapshot.Event) *snapshot.Event {
	ends := lo.Filter(events, func(e *snapshot.Event, _ int) bool { return e.End != "" })
	picks := lo.Reject(ends, func(e *snapshot.Event, _ int) bool { return v1.Cause(e.End) == v1.CauseInterrupted })
	return lo.EarliestBy(lo.CoalesceSliceOrEmpty(picks, ends), func(e *snapshot.Event) time.Time { return e.First })
}

// detailOf gives the first notice of an interruption. The later ones only tell of what Karpenter did about it.
func detailOf(end *snapshot.Event, events []*snapshot.Event) string {
	notices := lo.Filter(events, func(e *snapshot.Event, _ int) bool { return e.Notice != "" && !e.First.After(end.First) })
	if v1.Cause(end.End) != v1.CauseInterrupted || len(notices) == 0 {
		return ""
	}
	return slices.MinFunc(notices, func(a, b *snapshot.Event) int {
		return cmp.Or(a.First.Compare(b.First), karpenter.CompareNotices(a.Notice, b.Notice))
	}).Notice
}
