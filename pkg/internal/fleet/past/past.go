// Package past is what is known of the nodes that have gone: from the records or, where there are none, from Karpenter's events.
package past

import (
	"cmp"
	"maps"
	"slices"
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

// Past has the newest record first. The zero value knows nothing.
type Past struct {
	Source  Source
	Records []v1.Record
	// byPool has places in Records.
	byPool map[string][]int
}

// Of takes records in any order.
func Of(source Source, records []v1.Record) Past {
	slices.SortFunc(records, func(a, b v1.Record) int {
		return cmp.Or(b.Start().Compare(a.Start()), cmp.Compare(a.NodeClaim, b.NodeClaim))
	})
	byPool := lo.GroupBy(lo.Range(len(records)), func(i int) string { return records[i].NodePool })
	return Past{Source: source, Records: records, byPool: byPool}
}

// OfPool returns the records of one.
func (p Past) OfPool(name string) []v1.Record {
	return lo.Map(p.byPool[name], func(i, _ int) v1.Record { return p.Records[i] })
}

// OfNode returns the latest record of a Node or a NodeClaim.
func (p Past) OfNode(name string) (v1.Record, bool) {
	return lo.Find(p.Records, func(r v1.Record) bool { return r.NodeName == name || r.NodeClaim == name })
}

// Moved is a workload with all its pods that some records tell of.
type Moved struct {
	v1.Workload
	Nodes    int       `json:"nodes"`
	LastTime time.Time `json:"lastTime"`
}

// MostMoved adds up the workloads of records, the most pods first.
func MostMoved(records []v1.Record) []*Moved {
	byName := map[string]*Moved{}
	for _, r := range records {
		for _, w := range r.Workloads {
			moved := cmp.Or(byName[w.String()], &Moved{Workload: v1.Workload{Namespace: w.Namespace, Kind: w.Kind, Name: w.Name}})
			moved.Pods, moved.Forced, moved.Nodes = moved.Pods+w.Pods, moved.Forced || w.Forced, moved.Nodes+1
			moved.LastTime, byName[w.String()] = lo.Latest(moved.LastTime, r.Start().UTC()), moved
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *Moved) int { return cmp.Or(cmp.Compare(b.Pods, a.Pods), cmp.Compare(a.String(), b.String())) })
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
