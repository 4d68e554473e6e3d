// Package history lists the nodes that have gone.
package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Question says which. Its zero values leave out nothing.
type Question struct {
	Pools     []string
	Since     time.Time
	Namespace string
	Cause     v1.Cause
}

// clockSlack is how far a record may be ahead of the present without remark.
const clockSlack = 5 * time.Second

// Report has the nodes that still drain first, and then those that did something last.
type Report struct {
	At time.Time `json:"at"`
	// Since is the time that was asked for, or that of the oldest record if that is later.
	Since  time.Time   `json:"since"`
	Source past.Source `json:"source"`
	// OldestTime is how far back the records reach. It is absent if there are none.
	OldestTime time.Time     `json:"oldestTime,omitzero"`
	Items      []v1.Record   `json:"items"`
	Summary    []Summary     `json:"summary"`
	Workloads  []*past.Moved `json:"workloads,omitempty"`
	// Partial counts the nodes whose workloads are not all known. With a namespace, that is also those which are not listed.
	Partial   int               `json:"partial,omitempty"`
	Namespace string            `json:"namespace,omitempty"`
	Unread    []snapshot.Unread `json:"unread,omitempty"`

	// These name the NodeClaims of some items: those that still drain, those of which only events tell though there
	// are records, and those that are dated after the present.
	Draining   []string `json:"draining,omitempty"`
	Unrecorded []string `json:"unrecorded,omitempty"`
	Ahead      []string `json:"ahead,omitempty"`
	// Unreadable names the DisruptionRecords that are left out.
	Unreadable []string `json:"unreadable,omitempty"`
	// Unwatched counts the nodes that went at least in part with no controller watching. Like Partial, it ignores the
	// namespace.
	Unwatched int `json:"unwatched,omitempty"`
	// StoppedTime is since when no controller has run, if its Lease has expired.
	StoppedTime time.Time `json:"stoppedTime,omitzero"`
}

// Summary sums up the items of one pool.
type Summary struct {
	NodePool string           `json:"nodePool"`
	Nodes    int              `json:"nodes"`
	Causes   map[v1.Cause]int `json:"causes"`
	// MedianLifetimeSeconds is absent if no node's launch is known.
	MedianLifetimeSeconds *int64 `json:"medianLifetimeSeconds,omitempty"`
}

// Answer picks from what is known.
func (q Question) Answer(view fleet.View) *Report {
	known, now := view.Past, view.At
	report := &Report{
		At: now, Since: q.Since, Source: known.Source, Namespace: q.Namespace, Items: []v1.Record{}, Summary: []Summary{},
		Unread: view.Unread, Unreadable: known.Unreadable,
	}
	if oldest, exists := lo.Last(known.Records); exists {
		report.OldestTime = oldest.Start().UTC()
		report.Since = lo.Latest(q.Since, lo.Earliest(report.OldestTime, now))
	}
	if lease, isExpired := view.ExpiredLease(); isExpired {
		report.StoppedTime = lease.Renewed.UTC()
	}
	pools := lo.Keyify(q.Pools)
	for _, r := range known.Records {
		// What lies after a time that was asked for is left out. What lies after the present shows that a clock is wrong.
		isTooLate := r.Start().After(now) && now.Before(view.ReadTime)
		if !isTooLate && (q.Cause == "" || q.Cause == r.Cause) && (len(pools) == 0 || lo.HasKey(pools, r.NodePool)) {
			q.consider(report, r, view)
		}
	}
	draining := lo.Keyify(report.Draining)
	rank := func(r v1.Record) int { return lo.Ternary(lo.HasKey(draining, r.NodeClaim) && !r.HasEnded(), 0, 1) }
	slices.SortStableFunc(report.Items, func(a, b v1.Record) int {
		return cmp.Or(rank(a)-rank(b), b.LastTime().Compare(a.LastTime()))
	})
	for _, ofPool := range lo.PartitionBy(report.Items, func(r v1.Record) string { return r.NodePool }) {
		report.Summary = append(report.Summary, sumUp(ofPool))
	}
	slices.SortFunc(report.Summary, func(a, b Summary) int { return cmp.Or(b.Nodes-a.Nodes, cmp.Compare(a.NodePool, b.NodePool)) })
	report.Workloads = past.MostMoved(report.Items, now)
	return report
}

// consider adds a record if its node may have done something since the time asked for.
func (q Question) consider(report *Report, r v1.Record, view fleet.View) {
	isDraining, isFromEvents := view.Past.IsDraining(r), view.Past.IsFromEvents(r)
	isEndUnseen := r.EndTime == nil && !isDraining && !isFromEvents
	if r.HasPodsLeft() && !isDraining {
		r.GoneByTime = snapshot.Stamp(view.At)
	}
	if !isDraining && activeUntil(r).Before(q.Since) {
		return
	}
	switch {
	case r.WorkloadsPartial:
		report.Partial++
	case r.Unwatched || isEndUnseen:
		report.Unwatched++
	}
	if q.Namespace != "" {
		r.Workloads = lo.Filter(r.Workloads, func(w v1.Workload, _ int) bool { return w.Namespace == q.Namespace })
		if len(r.Workloads) == 0 {
			return
		}
	}
	report.Items = append(report.Items, r)
	if isDraining {
		report.Draining = append(report.Draining, r.NodeClaim)
	}
	if isFromEvents && report.Source == past.FromRecords {
		report.Unrecorded = append(report.Unrecorded, r.NodeClaim)
	}
	if r.LastTime().After(view.ReadTime.Add(clockSlack)) {
		report.Ahead = append(report.Ahead, r.NodeClaim)
	}
}

// activeUntil is the latest at which a node that is gone can have moved a pod, or kept a workload down.
func activeUntil(r v1.Record) time.Time {
	last := lo.Latest(r.LastTime(), lo.FromPtr(r.GoneByTime).Time)
	for _, w := range r.Workloads {
		last = lo.Latest(last, lo.FromPtr(lo.FromPtr(w.Outage).EndTime).Time)
	}
	return last
}

func sumUp(records []v1.Record) Summary {
	s := Summary{NodePool: records[0].NodePool, Nodes: len(records), Causes: lo.CountValuesBy(records, func(r v1.Record) v1.Cause { return r.Cause })}
	if ages := lo.FilterMap(records, func(r v1.Record, _ int) (time.Duration, bool) { return r.Age() }); len(ages) > 0 {
		s.MedianLifetimeSeconds = new(int64(rollout.Median(ages).Seconds()))
	}
	return s
}
