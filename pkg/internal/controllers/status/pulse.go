package status

import (
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"
)

const (
	// syncAllowance is how long the first read of the largest cluster may take.
	syncAllowance = 5 * time.Minute
	// pulseSlack is how late a pass may be before the passes count as stopped.
	pulseSlack = time.Minute
)

// pulse tells whether passes still run. A standby has never beaten, and is healthy.
type pulse struct {
	clock    clock.PassiveClock
	deadline atomic.Pointer[time.Time]
}

// beat promises the next beat within the given time.
func (p *pulse) beat(within time.Duration) {
	deadline := p.clock.Now().Add(within + pulseSlack)
	p.deadline.Store(&deadline)
}

// Healthy returns an error if this replica leads but its passes have stopped.
func (r *Reconciler) Healthy() error {
	if deadline := r.pulse.deadline.Load(); deadline != nil && r.pulse.clock.Now().After(*deadline) {
		return fmt.Errorf("a pass is overdue by %s", (r.pulse.clock.Since(*deadline) + pulseSlack).Round(time.Second))
	}
	return nil
}
