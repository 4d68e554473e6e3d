// Package await follows the cluster until pools are frozen, allowed or rolled out. It imports observe,
// the budget model and the shared packages of print.
package await

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/input"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// tick is how often the view is looked at. That asks nothing of the API server.
	tick = 200 * time.Millisecond
	// firstLook is how long the first reading of the cluster may take, however short the timeout.
	firstLook = 30 * time.Second
)

// ErrTimeout means that the goal was not reached in time.
var ErrTimeout = errors.New("timed out")

// Waiter waits for one goal, once.
type Waiter struct {
	Goal  Goal
	Query input.Query
	// Timeout is nil for none.
	Timeout  *time.Duration
	Cluster  *observe.Cluster
	Progress *terminal.Page

	// pools were chosen from stored.
	stored []*snapshot.Pool
	pools  []*input.Pool
	stages map[string]*stage
	outage bool
}

// Wait returns once all pools are at the goal at the same moment.
func (w *Waiter) Wait(ctx context.Context) (*Report, error) {
	var following sync.WaitGroup
	defer following.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	started := time.Now()
	if w.Timeout != nil {
		ctx, cancel = context.WithTimeoutCause(ctx, max(*w.Timeout+time.Second, firstLook), fmt.Errorf("%w waiting for the cluster to answer", ErrTimeout))
		defer cancel()
	}
	// Following would retry for ever, where a wrong name or address should fail at once.
	if _, err := w.Query.Specs(ctx, w.Cluster); err != nil {
		return nil, err
	}
	following.Go(func() { w.Cluster.Follow(ctx) })
	for ticks := time.Tick(tick); ; {
		select {
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), w.Cluster.Err())
		case <-ticks:
		}
		if err := w.Cluster.Err(); apierrors.IsForbidden(err) {
			return nil, err
		}
		pending, err := w.look(time.Now())
		switch {
		case errors.Is(err, errUnsynced):
		case err != nil:
			return nil, err
		case len(pending) == 0:
			return w.report(), nil
		case w.Timeout != nil && time.Since(started) >= *w.Timeout:
			return nil, fmt.Errorf("%w waiting for %s\n%w", ErrTimeout, w.Goal, errors.Join(pending...))
		}
	}
}

var errUnsynced = errors.New("the watches have not caught up yet")

// look returns what is still being waited for. A view that has fallen behind reaches no goal.
func (w *Waiter) look(now time.Time) (pending []error, err error) {
	if err := w.Cluster.Err(); err != nil {
		if !w.outage {
			w.say("trying again: " + err.Error())
		}
		w.outage, w.stages = true, nil
		return []error{err}, nil
	}
	w.outage = false
	if !w.Cluster.IsCurrent() {
		return nil, errUnsynced
	}
	return w.lookAtPools(now)
}

func (w *Waiter) say(text string) {
	w.Progress.Line(terminal.Plain, time.Now().UTC().Format(time.TimeOnly)+"Z "+text)
}
