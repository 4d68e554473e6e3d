package past

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"
	"unique"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// drainTime is how long after a node began to go an eviction is taken to be from it.
	drainTime = 15 * time.Minute
	// apartTime is how long before it another must have begun, for the eviction not to be from that one.
	apartTime = 3 * time.Minute
)

// OfEvents puts together what the events on NodeClaims, Nodes and evicted pods tell. The pods that run now name the workloads.
func OfEvents(workloads *snapshot.Workloads, evictions []*snapshot.Event, pools []*snapshot.Pool, exists func(claim string) bool) Past {
	told := disruption.FromEvents(lo.Flatten(lo.Values(workloads.Events)), pools, exists)
	p := Of(FromEvents, lo.Map(told, func(t disruption.NamedRecord, _ int) v1.Record { return t.Record }))
	siblings := map[string]*snapshot.Pod{}
	for _, pods := range workloads.Pods {
		for _, pod := range pods {
			if pod.Workload.Value().Kind != "" {
				siblings[withoutSuffix(pod.Key())] = pod
			}
		}
	}
	byCause := lo.GroupBy(lo.Range(len(p.Records)), func(i int) v1.Cause { return p.Records[i].Cause })
	for _, eviction := range evictions {
		namespace, name, _ := strings.Cut(eviction.Object, "/")
		pod := cmp.Or(siblings[withoutSuffix(eviction.Object)], &snapshot.Pod{Name: name, Drainable: true, Workload: unique.Make(snapshot.Workload{Namespace: namespace})})
		if r := p.evictedBy(eviction, byCause); r != nil && disruption.IsMoved(pod) {
			disruption.SetWorkloads(r, disruption.AddPod(r.Workloads, pod), nil)
			date(r.Workloads, pod, eviction.First)
		}
	}
	return p
}

func date(workloads []v1.Workload, pod *snapshot.Pod, evicted time.Time) {
	for i, w := range workloads {
		if disruption.KeyOf(w) == pod.WorkloadKey() {
			workloads[i].MovedTime = snapshot.Stamp(lo.Latest(lo.FromPtr(w.MovedTime).Time, evicted))
		}
	}
}

func withoutSuffix(name string) string { return name[:strings.LastIndex(name, "-")+1] }

// evictedBy returns the only node that the eviction can have been from, or nil. Its event names none.
// byCause has places in Records, in order.
func (p Past) evictedBy(eviction *snapshot.Event, byCause map[v1.Cause][]int) *v1.Record {
	start := func(place int) time.Time { return p.Records[place].Start() }
	// Only the two that began last before it can decide.
	var latest []int
	for cause, places := range byCause {
		if karpenter.IsEvictedFor(eviction.Message, string(cause)) {
			first := sort.Search(len(places), func(i int) bool { return !start(places[i]).After(eviction.First) })
			latest = append(latest, lo.Slice(places, first, first+2)...)
		}
	}
	latest = slices.DeleteFunc(latest, func(place int) bool { return eviction.First.Sub(start(place)) > drainTime })
	slices.Sort(latest)
	if len(latest) == 0 || len(latest) > 1 && start(latest[0]).Sub(start(latest[1])) < apartTime {
		return nil
	}
	return &p.Records[latest[0]]
}
