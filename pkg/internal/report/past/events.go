package past

import (
	"cmp"
	"strings"
	"time"
	"unique"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/history"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
)

const (
	// drainTime is how long after a node began to go an eviction is taken to be from it.
	drainTime = 15 * time.Minute
	// apartTime is how long before it another must have begun, for the eviction not to be from that one.
	apartTime = 3 * time.Minute
)

// OfEvents puts together what the events on NodeClaims, Nodes and evicted pods tell. The pods that run now name the workloads.
func OfEvents(workloads *snapshot.Workloads, evictions []*snapshot.Event, pools []*snapshot.Pool, exists func(claim string) bool) Past {
	told := history.FromEvents(lo.Flatten(lo.Values(workloads.Events)), pools, exists)
	p := Of(FromEvents, lo.Map(told, func(t history.Told, _ int) record.Record { return t.Record }))
	siblings := map[string]*snapshot.Pod{}
	for _, pods := range workloads.Pods {
		for _, pod := range pods {
			if pod.Workload.Value().Kind != "" {
				siblings[withoutSuffix(pod.Key())] = pod
			}
		}
	}
	for _, eviction := range evictions {
		namespace, name, _ := strings.Cut(eviction.Object, "/")
		pod := cmp.Or(siblings[withoutSuffix(eviction.Object)], &snapshot.Pod{Name: name, Drainable: true, Workload: unique.Make(snapshot.Workload{Namespace: namespace})})
		if r := p.evictedBy(eviction); r != nil && history.IsMoved(pod) {
			history.SetWorkloads(r, history.AddPod(r.Workloads, pod), nil)
		}
	}
	return p
}

func withoutSuffix(name string) string { return name[:strings.LastIndex(name, "-")+1] }

// evictedBy returns the only node that the eviction can have been from, or nil. Its event names none.
func (p Past) evictedBy(eviction *snapshot.Event) (found *record.Record) {
	for i, r := range p.Records {
		since := eviction.First.Sub(r.Start())
		switch {
		case since < 0 || since > drainTime || !karpenter.IsEvictedFor(eviction.Message, string(r.Cause)):
		case found == nil:
			found = &p.Records[i]
		case found.Start().Sub(r.Start()) < apartTime:
			return nil
		}
	}
	return found
}
