package records

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// outage is a time in which a workload had no Ready pod, for whatever cause.
type outage struct {
	key snapshot.WorkloadKey
	// start is zero if only the end was seen, and end is zero while it lasts.
	start, end time.Time
	// pods are the last Ready one and those that were terminating then, one for each node.
	pods []*snapshot.Pod
	// endedBy is the pod that was Ready again.
	endedBy  *snapshot.Pod
	seenTime time.Time
}

// outages remembers those of all workloads for a while, since the watch of pods can show one before that of NodeClaims
// shows why, and a node that fails is replaced long after. Both maps have the oldest first.
type outages struct {
	byWorkload map[snapshot.WorkloadKey][]*outage
	byNode     map[string][]*outage
}

func newOutages() outages {
	return outages{byWorkload: map[snapshot.WorkloadKey][]*outage{}, byNode: map[string][]*outage{}}
}

func (m *outages) see(a cluster.Availability, now time.Time) {
	pod, key := a.Pod, a.Pod.WorkloadKey()
	last, isKnown := lo.Last(m.byWorkload[key])
	switch {
	case a.IsUp && isKnown && last.end.IsZero():
		last.end, last.endedBy, last.seenTime = lo.Latest(last.start, pod.ReadyChangeTime), pod, now
	case a.IsFromList:
	case a.IsUp:
		m.add(&outage{key: key, end: pod.ReadyChangeTime, endedBy: pod, seenTime: now})
	case isKnown && last.isResumedBy(pod):
		last.end, last.endedBy, last.seenTime = time.Time{}, nil, now
	default:
		pods := lo.UniqBy(append([]*snapshot.Pod{pod}, a.Terminating...), func(p *snapshot.Pod) string { return p.Node })
		m.add(&outage{key: key, start: stopTime(pod, now), pods: pods, seenTime: now})
	}
}

// isResumedBy reports whether the pod that seemed to end it has not stayed Ready. One with no probe is Ready between
// its crashes.
func (o *outage) isResumedBy(pod *snapshot.Pod) bool {
	return o.endedBy != nil && o.endedBy.Name == pod.Name && !pod.Ready && !pod.IsTerminating() &&
		pod.ReadyChangeTime.Sub(o.end) < snapshot.SteadyAfter
}

// stopTime is when a pod stopped serving. One that vanished has left no time of its own.
func stopTime(pod *snapshot.Pod, seenTime time.Time) time.Time {
	switch {
	case pod.IsTerminating():
		return pod.DeletionRequestTime()
	case pod.Ready:
		return seenTime.Truncate(time.Second)
	default:
		return pod.ReadyChangeTime
	}
}

func (m *outages) add(o *outage) {
	m.byWorkload[o.key] = append(m.byWorkload[o.key], o)
	for _, pod := range o.pods {
		if pod.Node != "" {
			m.byNode[pod.Node] = append(m.byNode[pod.Node], o)
		}
	}
}

// forgetOld spares the outages of the workloads whose return a record awaits, and those on nodes that may get a record.
func (m *outages) forgetOld(isAwaited map[snapshot.WorkloadKey]bool, mayLeave func(node string) bool, now time.Time) {
	kept := newOutages()
	for key, all := range m.byWorkload {
		for _, o := range all {
			isOfNode := slices.ContainsFunc(o.pods, func(pod *snapshot.Pod) bool { return mayLeave(pod.Node) })
			if isOfNode || isAwaited[key] || now.Sub(o.seenTime).Abs() <= podMemory {
				kept.add(o)
			}
		}
	}
	*m = kept
}
