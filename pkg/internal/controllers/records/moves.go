package records

import (
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// movesTimeout is how long after the first question a verdict on moved pods waits for the records.
	movesTimeout = time.Minute
	// recentEnd covers the time for which moved pods are still looked at.
	recentEnd = 10 * time.Minute
)

// moves holds what the first list of records tells of the rollouts that this process takes over.
type moves struct {
	mu        sync.Mutex
	byPool    map[string]snapshot.Recorded
	askedTime time.Time
	// isShared says that byPool has been handed out, so a later list must leave it alone.
	isShared bool
}

// seeListed takes each record of the first list.
func (r *Recorder) seeListed(record *v1.Record) {
	pool := r.cache.Pools.Get(record.NodePool)
	if pool == nil {
		return
	}
	rolledOut := pool.Status.Condition(v1.ConditionTypeRolledOut)
	if rolledOut == nil || rolledOut.Status == metav1.ConditionTrue && r.options.Clock.Since(rolledOut.LastTransitionTime.Time) > recentEnd {
		return
	}
	r.moves.mu.Lock()
	defer r.moves.mu.Unlock()
	if !r.moves.isShared {
		recorded := r.moves.byPool[pool.Name]
		recorded.Add(record)
		r.moves.byPool[pool.Name] = recorded
	}
}

// MovesOf returns those of a pool from before this process. The caller must not change them.
func (r *Recorder) MovesOf(pool string) snapshot.Recorded {
	isListed := r.store.records.IsListed()
	r.moves.mu.Lock()
	defer r.moves.mu.Unlock()
	if r.moves.askedTime.IsZero() {
		r.moves.askedTime = time.Now()
	}
	if isListed {
		recorded := r.moves.byPool[pool]
		r.moves.isShared, recorded.IsNeeded = true, true
		return recorded
	}
	isLoading := r.store.whyUnavailable() == nil && time.Since(r.moves.askedTime) < movesTimeout
	return snapshot.Recorded{IsNeeded: true, IsLoading: isLoading}
}

// forgetMoves frees them once every pool has long had both them and the pods.
func (r *Recorder) forgetMoves() {
	watchTime := r.cache.PodsWatchTime()
	r.moves.mu.Lock()
	defer r.moves.mu.Unlock()
	if r.moves.isShared && !watchTime.IsZero() && time.Since(watchTime) > recentEnd+r.options.Interval {
		clear(r.moves.byPool)
	}
}
