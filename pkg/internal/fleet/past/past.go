// Package past is what is known of the nodes that have gone: from the records or, where there are none, from Karpenter's events.
package past

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// Source says where that is from.
type Source string

// The sources.
const (
	FromRecords Source = "Records"
	FromEvents  Source = "Events"
)

// Past has the record that began last first. The zero value knows nothing.
type Past struct {
	Source  Source
	Records []v1.Record
	// Unreadable names the DisruptionRecords that are left out.
	Unreadable []string
	// HasClaim is nil unless the NodeClaims were read.
	HasClaim func(name string) bool
	// byPool has places in Records.
	byPool map[string][]int
	// unrecorded has the NodeClaims of which only events tell, where there are records of others.
	unrecorded map[string]bool
}

// Of takes records in any order. One without a start is one that could not be read.
func Of(source Source, records []v1.Record) Past {
	slices.SortFunc(records, func(a, b v1.Record) int {
		return cmp.Or(b.Start().Compare(a.Start()), cmp.Compare(a.NodeClaim, b.NodeClaim))
	})
	dated := sort.Search(len(records), func(i int) bool { return records[i].StartTime == nil })
	p := Past{Source: source, Records: records[:dated]}
	p.byPool = lo.GroupBy(lo.Range(dated), func(i int) string { return records[i].NodePool })
	if source == FromRecords {
		p.Unreadable = lo.Map(records[dated:], func(r v1.Record, _ int) string { return r.NodeClaim })
	}
	return p
}

// Claims has the names of the NodeClaims that it tells of.
func (p Past) Claims() map[string]bool {
	return lo.SliceToMap(p.Records, func(r v1.Record) (string, bool) { return r.NodeClaim, true })
}

// HasOpen reports whether any record lacks an end.
func (p Past) HasOpen() bool {
	return slices.ContainsFunc(p.Records, func(r v1.Record) bool { return !r.HasEnded() })
}

// FilledFrom adds the nodes of which only events tell.
func (p Past) FilledFrom(events Past) Past {
	recorded := p.Claims()
	events.Records = lo.Reject(events.Records, func(r v1.Record, _ int) bool { return recorded[r.NodeClaim] })
	filled := Of(p.Source, slices.Concat(p.Records, events.Records))
	filled.Unreadable, filled.HasClaim, filled.unrecorded = p.Unreadable, p.HasClaim, events.Claims()
	return filled
}

// IsFromEvents reports whether the node has no DisruptionRecord.
func (p Past) IsFromEvents(r v1.Record) bool {
	return p.Source == FromEvents || p.unrecorded[r.NodeClaim]
}

// IsDraining reports whether the node is still there. A record also stays open if no controller sees the end.
func (p Past) IsDraining(r v1.Record) bool {
	if p.HasClaim == nil {
		return r.HasPodsLeft()
	}
	return !r.HasEnded() && p.HasClaim(r.NodeClaim)
}

// OfPool returns the records of one.
func (p Past) OfPool(name string) []v1.Record {
	return lo.Map(p.byPool[name], func(i, _ int) v1.Record { return p.Records[i] })
}

// OfNode returns the latest record of a Node or a NodeClaim.
func (p Past) OfNode(name string) (v1.Record, bool) {
	return lo.Find(p.Records, func(r v1.Record) bool { return r.NodeName == name || r.NodeClaim == name })
}

// Downtime is how long an outage lasted, or has so far.
func Downtime(o *v1.Outage, now time.Time) time.Duration {
	return max(0, cmp.Or(lo.FromPtr(o.EndTime).Time, now).Sub(o.StartTime.Time)).Truncate(time.Second)
}

// DescribeDowntime gives "1h2m3s", or "26s so far".
func DescribeDowntime(o *v1.Outage, now time.Time) string {
	return Downtime(o, now).String() + lo.Ternary(o.EndTime == nil, " so far", "")
}

// Why gives "Drifted (AMIDrift)".
func Why(r v1.Record) string {
	if r.Detail == "" {
		return string(r.Cause)
	}
	return string(r.Cause) + " (" + r.Detail + ")"
}
