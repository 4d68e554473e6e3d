package disruption

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// designs/history.md gives the reasons for these.
const (
	minChurn = 6
	// Recent is how lately a node must have gone, and another been launched, for churn to be going on.
	Recent = time.Hour
)

// churnWindows say how many times a pool must have been replaced in so long.
var churnWindows = []struct {
	length time.Duration
	times  int
}{{time.Hour, 2}, {24 * time.Hour, 6}}

// Churn is a pool that replaces its nodes far more often than its size explains.
type Churn struct {
	// Nodes went from Since on, most for Cause, while the pool had at most Size.
	Nodes int       `json:"nodes"`
	Since time.Time `json:"since"`
	Cause v1.Cause  `json:"cause"`
	Size  int       `json:"size"`
	// Unused are those of the nodes that went as Empty without ever having had a workload's pod.
	Unused int `json:"unused,omitempty"`
}

// CountsAsChurn leaves out rollouts, what somebody did by hand, and nodes that went once their work was done.
func CountsAsChurn(r *snapshot.RecordSummary) bool {
	return r.IsUnused || r.Cause != v1.Cause(v1.ReasonDrifted) && r.Cause != v1.Cause(v1.ReasonEmpty) && r.Cause != v1.CauseDeleted
}

// MayChurn spares the reading of the history of a pool that has launched nothing lately.
func MayChurn(members []snapshot.Member, now time.Time) bool {
	return slices.ContainsFunc(members, func(m snapshot.Member) bool { return now.Sub(m.Claim.Created) < Recent })
}

// FindChurn takes the records and the members of one pool. It returns nil for a healthy one.
func FindChurn(records []*snapshot.RecordSummary, members []snapshot.Member, now time.Time) *Churn {
	if len(records) < minChurn || !MayChurn(members, now) {
		return nil
	}
	staying := lo.FilterMap(members, func(m snapshot.Member, _ int) (time.Time, bool) { return m.Claim.Created, !m.IsDeleting() })
	for _, window := range churnWindows {
		gone := lo.Filter(records, func(r *snapshot.RecordSummary, _ int) bool {
			return now.Sub(r.StartTime) <= window.length && !r.StartTime.After(now)
		})
		counted := lo.Filter(gone, func(r *snapshot.RecordSummary, _ int) bool { return CountsAsChurn(r) })
		starts := lo.Map(counted, func(r *snapshot.RecordSummary, _ int) time.Time { return r.StartTime })
		if len(counted) < minChurn || now.Sub(lo.Latest(starts...)) > Recent {
			continue
		}
		since := lo.Earliest(starts...)
		if size, wasEmpty := sizeSince(since, gone, staying); !wasEmpty && len(counted) >= window.times*size {
			unused := lo.CountBy(counted, func(r *snapshot.RecordSummary) bool { return r.IsUnused })
			return &Churn{Nodes: len(counted), Since: since, Cause: mainCause(counted), Size: size, Unused: unused}
		}
	}
	return nil
}

// replacementTime is how long a pool of one node may be without any, between the old and the new.
const replacementTime = 2 * time.Minute

// sizeSince says how many nodes the pool has had at most, and whether it has scaled to nothing.
func sizeSince(since time.Time, gone []*snapshot.RecordSummary, staying []time.Time) (most int, wasEmpty bool) {
	type step struct {
		at    time.Time
		nodes int
	}
	steps := lo.Map(staying, func(launch time.Time, _ int) step { return step{launch, 1} })
	areReplaced := areReplacements(staying, gone)
	for _, r := range gone {
		// Events can leave the launch unknown. Such a node is taken for an old one, unless the young show that they go round.
		if !r.LaunchTime.IsZero() || !areReplaced {
			steps = append(steps, step{r.LaunchTime, 1}, step{r.StartTime, -1})
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(a.at.Compare(b.at), a.nodes-b.nodes) })
	size := 0
	for i, s := range steps {
		size += s.nodes
		if isLast := i == len(steps)-1; isLast || !steps[i+1].at.Before(since) {
			most, wasEmpty = max(most, size), wasEmpty || size <= 0 && (isLast || steps[i+1].at.Sub(s.at) > replacementTime)
		}
	}
	return most, wasEmpty
}

// areReplacements reports whether most of the pool was launched while others were still going.
func areReplacements(staying []time.Time, gone []*snapshot.RecordSummary) bool {
	starts := lo.Map(gone, func(r *snapshot.RecordSummary, _ int) time.Time { return r.StartTime })
	first, last := lo.Earliest(starts...), lo.Latest(starts...)
	return 2*lo.CountBy(staying, func(launch time.Time) bool { return launch.After(first) && launch.Before(last) }) > len(staying)
}

func mainCause(records []*snapshot.RecordSummary) v1.Cause {
	counts := lo.CountValuesBy(records, func(r *snapshot.RecordSummary) v1.Cause { return r.Cause })
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b v1.Cause) int { return counts[a] - counts[b] })
}
