package wait

import (
	"errors"
	"fmt"
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// CheckLaunching names the pools of the last look that can launch no node, whether or not any is outdated.
func (t *Tracker) CheckLaunching(pools []fleet.Pool, now time.Time) error {
	var faults []error
	for _, pool := range pools {
		// The edit that cures it may be in a NodeClass that cannot be read, and just before the wait.
		isUnread := pool.NodeClassGap == snapshot.GapForbidden || pool.NodeClassGap == snapshot.GapFailing
		if holds.CannotLaunch(pool.Snapshot, now) && (!isUnread || now.Sub(t.firstLook) >= catchUp) {
			faults = append(faults, fmt.Errorf("%s: %s", pool.Pool.Name, holds.DescribeNotReady(pool.Pool)))
		}
	}
	return errors.Join(faults...)
}
