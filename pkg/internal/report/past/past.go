// Package past is what is known of the nodes that have gone: from the records or, where there are none, from Karpenter's events.
package past

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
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
	Records []record.Record
}

// Of takes records in any order.
func Of(source Source, records []record.Record) Past {
	slices.SortFunc(records, func(a, b record.Record) int {
		return cmp.Or(b.Start().Compare(a.Start()), cmp.Compare(a.NodeClaim, b.NodeClaim))
	})
	return Past{Source: source, Records: records}
}

// OfPool returns the records of one.
func (p Past) OfPool(name string) []record.Record {
	return lo.Filter(p.Records, func(r record.Record, _ int) bool { return r.NodePool == name })
}

// OfNode returns the latest record of a Node or a NodeClaim.
func (p Past) OfNode(name string) (record.Record, bool) {
	return lo.Find(p.Records, func(r record.Record) bool { return r.NodeName == name || r.NodeClaim == name })
}

// Moved is a workload with all its pods that some records tell of.
type Moved struct {
	record.Workload
	Nodes    int       `json:"nodes"`
	LastTime time.Time `json:"lastTime"`
}

// MostMoved adds up the workloads of records, the most pods first.
func MostMoved(records []record.Record) []*Moved {
	byName := map[string]*Moved{}
	for _, r := range records {
		for _, w := range r.Workloads {
			moved := cmp.Or(byName[w.String()], &Moved{Workload: record.Workload{Namespace: w.Namespace, Kind: w.Kind, Name: w.Name}})
			moved.Pods, moved.Forced, moved.Nodes = moved.Pods+w.Pods, moved.Forced || w.Forced, moved.Nodes+1
			moved.LastTime, byName[w.String()] = lo.Latest(moved.LastTime, r.Start().UTC()), moved
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *Moved) int { return cmp.Or(cmp.Compare(b.Pods, a.Pods), cmp.Compare(a.String(), b.String())) })
}

// Why gives "Drifted (AMIDrift)".
func Why(r record.Record) string {
	if r.Detail == "" {
		return string(r.Cause)
	}
	return string(r.Cause) + " (" + r.Detail + ")"
}

// Median takes at least one.
func Median(spans []time.Duration) time.Duration {
	slices.Sort(spans)
	return (spans[(len(spans)-1)/2] + spans[len(spans)/2]) / 2
}
