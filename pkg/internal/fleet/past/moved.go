package past

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// shortDrain is the longest whose start may stand for the time at which a pod left.
const shortDrain = 5 * time.Minute

// Moved is a workload with all its pods that some records tell of.
type Moved struct {
	v1.Workload
	Nodes    int       `json:"nodes"`
	LastTime time.Time `json:"lastTime"`
	// MayBeLater says that a pod may have left well after LastTime.
	MayBeLater bool `json:"mayBeLater,omitempty"`
}

// MovedPods leaves out those that are still on the node.
func MovedPods(r v1.Record, w v1.Workload) int32 {
	return w.Pods - lo.Ternary(r.HasEnded(), 0, w.Remaining)
}

// moveTimes says between when the last pod of a workload left a node.
func moveTimes(r v1.Record, w v1.Workload, now time.Time) (from, until time.Time) {
	drained := cmp.Or(r.DrainedTime, r.EndTime)
	switch {
	case w.MovedTime != nil && (w.Remaining == 0 || !r.HasEnded()):
		return w.MovedTime.Time, w.MovedTime.Time
	case w.Forced && drained != nil:
		return drained.Time, drained.Time
	default:
		return r.Start(), cmp.Or(lo.FromPtr(cmp.Or(drained, r.GoneByTime)).Time, now)
	}
}

// MostMoved adds up the workloads of records, the most pods first.
func MostMoved(records []v1.Record, now time.Time) []*Moved {
	byName, latest := map[string]*Moved{}, map[string]time.Time{}
	for _, r := range records {
		for _, w := range r.Workloads {
			name, pods := w.String(), MovedPods(r, w)
			if pods <= 0 {
				continue
			}
			if byName[name] == nil {
				byName[name] = &Moved{Workload: v1.Workload{Namespace: w.Namespace, Kind: w.Kind, Name: w.Name}}
			}
			m := byName[name]
			m.Pods, m.Nodes, m.Forced, m.Stopped = m.Pods+pods, m.Nodes+1, m.Forced || w.Forced, m.Stopped || w.Stopped
			from, until := moveTimes(r, w, now)
			m.LastTime, latest[name] = lo.Latest(m.LastTime, from.UTC()), lo.Latest(latest[name], until)
			m.MayBeLater = latest[name].Sub(m.LastTime) > shortDrain
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *Moved) int {
		return cmp.Or(cmp.Compare(b.Pods, a.Pods), cmp.Compare(a.String(), b.String()))
	})
}
