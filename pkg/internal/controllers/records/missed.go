package records

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// listTimeout bounds the wait for the stored records.
	listTimeout = 5 * time.Minute
	// eventLife is how long the API server keeps an event, unless it is told otherwise.
	eventLife = time.Hour
)

// catchUp records the nodes that went before this start and have no record. Nothing but their events tells that there
// are any, since they can have come and gone meanwhile, and their pool too.
func (r *Recorder) catchUp(ctx context.Context) {
	err := wait.PollUntilContextTimeout(ctx, time.Second/20, listTimeout, true, func(context.Context) (bool, error) {
		return r.store.records.IsListed(), r.store.whyUnavailable()
	})
	if err != nil {
		return
	}
	_ = wait.PollUntilContextTimeout(ctx, time.Minute, eventLife, true, func(ctx context.Context) (bool, error) {
		// The watch of events and the store report what fails.
		err := r.recordFromEvents(ctx)
		return err == nil || apierrors.IsForbidden(err), nil
	})
}

func (r *Recorder) recordFromEvents(ctx context.Context) error {
	inventory := r.cache.Inventory
	events, err := r.cache.ListEvents(ctx, func(e *snapshot.Event) bool {
		return e.End != "" || !inventory.HasClaim(e.Object) && inventory.Node(e.Object) == nil
	})
	oldest := r.options.Clock.Now().Add(-r.options.Retention)
	for _, missed := range disruption.FromEvents(events, r.cache.Pools.List(), inventory.HasClaim) {
		if r.store.records.Get(missed.Name) == nil && !r.isLeaving(missed.Name) && missed.Start().After(oldest) {
			err = cmp.Or(r.store.create(ctx, missed.Name, missed.Record), err)
		}
	}
	return err
}
