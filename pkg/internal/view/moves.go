package view

import (
	"context"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// readMoves takes from the records which workloads a rollout has moved, unless a running controller stores that.
func (r *reading) readMoves(ctx context.Context) {
	pools := r.LackingMoves()
	if len(pools) == 0 {
		return
	}
	// Without them, the verdict says that the moved pods were not checked.
	_ = r.readRecords(ctx)
	r.Recorded = map[string]snapshot.Recorded{}
	for _, pool := range pools {
		recorded := snapshot.Recorded{IsNeeded: true}
		for _, record := range r.Past.OfPool(pool) {
			recorded.Add(&record)
		}
		r.Recorded[pool] = recorded
	}
}
