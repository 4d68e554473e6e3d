package nodepool

import (
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"
)

const (
	// syncAllowance is how long the first read of the largest cluster may take.
	syncAllowance = 5 * time.Minute
	// heartbeatSlack is how late a pass may be before the passes count as stopped.
	heartbeatSlack = time.Minute
)

// heartbeat tells whether passes still run. Non-leaders never start the loop, so they always pass the liveness check.
type heartbeat struct {
	clock clock.PassiveClock
	due   atomic.Pointer[time.Time]
}

func (h *heartbeat) expectNextWithin(duration time.Duration) {
	h.due.Store(new(h.clock.Now().Add(duration)))
}

// Healthy returns an error if this replica leads but its passes have stopped.
func (r *Reconciler) Healthy() error {
	if due := r.heartbeat.due.Load(); due != nil && r.heartbeat.clock.Since(*due) > heartbeatSlack {
		return fmt.Errorf("a pass is overdue by %s", r.heartbeat.clock.Since(*due).Round(time.Second))
	}
	return nil
}
