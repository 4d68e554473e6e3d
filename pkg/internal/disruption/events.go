package disruption

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// NamedRecord is a record with the name under which it is stored.
type NamedRecord struct {
	Name string
	v1.Record
}

// FromEvents tells of the NodeClaims that are gone and have left events, oldest first. exists is asked of their names.
func FromEvents(
	events []*snapshot.Event, pools []*snapshot.Pool, exists func(claim string) bool,
) (records []NamedRecord) {
	// An event can be about a NodeClaim that has no name, as one that was never stored.
	ofClaims := lo.Filter(events, func(e *snapshot.Event, _ int) bool {
		return e.Kind == "NodeClaim" && e.Object != "" && !exists(e.Object)
	})
	nodes, repaired := nodeNames(events), repairedClaims(events)
	byStem := lo.GroupBy(pools, func(pool *snapshot.Pool) string { return snapshot.Stem(pool.Name + "-") })
	for _, its := range lo.PartitionBy(ofClaims, func(e *snapshot.Event) string { return snapshot.RecordName(e.Object, e.UIDHash) }) {
		if r, hasGone := fromEventsOf(its, nodes, repaired[its[0].Object]); hasGone {
			r.NodePool = poolOf(r.NodeClaim, byStem[snapshot.Stem(r.NodeClaim)])
			records = append(records, NamedRecord{Name: snapshot.RecordName(its[0].Object, its[0].UIDHash), Record: r})
		}
	}
	slices.SortFunc(records, func(a, b NamedRecord) int {
		return cmp.Or(a.Start().Compare(b.Start()), cmp.Compare(a.Name, b.Name))
	})
	return records
}

func fromEventsOf(events []*snapshot.Event, nodes map[moment]string, isRepaired bool) (r v1.Record, hasGone bool) {
	byReason := lo.KeyBy(events, func(e *snapshot.Event) string { return e.Reason })
	r = v1.Record{NodeClaim: events[0].Object, Cause: v1.CauseDeleted, WorkloadsPartial: true}
	launched, finalized := byReason[karpv1.ConditionTypeLaunched], byReason[karpenter.ReasonFinalized]
	first := cmp.Or(endIn(events), byReason[karpv1.ConditionTypeDrained], byReason[karpv1.ConditionTypeInstanceTerminating], finalized)
	switch {
	case first == nil || WasRefused(events):
		return r, false
	case first == finalized && launched == nil:
		// One that had an instance would have told of its launch, its drain or its termination.
		return r, false
	case first.End != "":
		r.Cause, r.Detail, r.NodeName = v1.Cause(first.End), detailOf(first, events), nodes[momentOf(first)]
	case isRepaired || byReason[karpenter.ReasonRebootFailed] != nil:
		r.Cause = v1.CauseUnhealthy
	case launched != nil && byReason[karpv1.ConditionTypeInitialized] == nil:
		r.Cause = v1.CauseFailedToStart
	}
	r.StartTime = snapshot.Stamp(first.First)
	if launched != nil {
		r.LaunchTime = snapshot.Stamp(launched.First)
	}
	if finalized != nil {
		r.EndTime = snapshot.Stamp(finalized.Last)
	}
	setLifetime(&r)
	return r, true
}

// moment is all that ties the event on a Node to that on its NodeClaim.
type moment struct {
	reason, end string
	second      int64
}

func momentOf(e *snapshot.Event) moment { return moment{e.Reason, e.End, e.First.Unix()} }

// nodeNames has the Nodes that went alone at their moment.
func nodeNames(events []*snapshot.Event) map[moment]string {
	names := map[moment]string{}
	for at, alike := range lo.GroupBy(lo.Filter(events, func(e *snapshot.Event, _ int) bool { return e.End != "" }), momentOf) {
		if nodes, claims := lo.FilterReject(alike, func(e *snapshot.Event, _ int) bool { return e.Kind == "Node" }); len(nodes) == 1 && len(claims) == 1 {
			names[at] = nodes[0].Object
		}
	}
	return names
}

// generatedName is what Karpenter makes of a pool's name, unless that is so long that it may have been cut.
var generatedName = regexp.MustCompile(`^(.{1,56})-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// poolOf also names a pool that is gone.
func poolOf(claim string, pools []*snapshot.Pool) string {
	if named := lo.Filter(pools, func(pool *snapshot.Pool, _ int) bool { return pool.NamesClaim(claim) }); len(named) == 1 {
		return named[0].Name
	}
	return lo.LastOrEmpty(generatedName.FindStringSubmatch(claim))
}
