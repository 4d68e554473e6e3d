// Package history lists the nodes that have gone.
package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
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

// Report has the newest first.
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
func (q Question) Answer(known past.Past, now time.Time) *Report {
	report := &Report{At: now, Since: q.Since, Source: known.Source, Namespace: q.Namespace, Items: []v1.Record{}, Summary: []Summary{}}
	if oldest, exists := lo.Last(known.Records); exists {
		report.OldestTime, report.Since = oldest.Start().UTC(), lo.Latest(q.Since, oldest.Start().UTC())
	}
	pools := lo.Keyify(q.Pools)
	for _, r := range known.Records {
		isAsked := !r.Start().Before(q.Since) && !r.Start().After(now) && (q.Cause == "" || q.Cause == r.Cause)
		if !isAsked || len(pools) > 0 && !lo.HasKey(pools, r.NodePool) {
			continue
		}
		if r.WorkloadsPartial {
			report.Partial++
		}
		if q.Namespace != "" {
			r.Workloads = lo.Filter(r.Workloads, func(w v1.Workload, _ int) bool { return w.Namespace == q.Namespace })
		}
		if q.Namespace == "" || len(r.Workloads) > 0 {
			report.Items = append(report.Items, r)
		}
	}
	for _, ofPool := range lo.PartitionBy(report.Items, func(r v1.Record) string { return r.NodePool }) {
		report.Summary = append(report.Summary, sumUp(ofPool))
	}
	slices.SortFunc(report.Summary, func(a, b Summary) int { return cmp.Or(b.Nodes-a.Nodes, cmp.Compare(a.NodePool, b.NodePool)) })
	report.Workloads = past.MostMoved(report.Items)
	return report
}

func sumUp(records []v1.Record) Summary {
	s := Summary{NodePool: records[0].NodePool, Nodes: len(records), Causes: lo.CountValuesBy(records, func(r v1.Record) v1.Cause { return r.Cause })}
	if ages := lo.FilterMap(records, func(r v1.Record, _ int) (time.Duration, bool) { return r.Age() }); len(ages) > 0 {
		s.MedianLifetimeSeconds = new(int64(rollout.Median(ages).Seconds()))
	}
	return s
}
