package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/goal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// lookInterval is how often the caches are looked at, which makes no request.
	lookInterval = 200 * time.Millisecond
	// syncTimeout is how long the first reading of the cluster may take, however short --timeout is.
	syncTimeout = 30 * time.Second
)

var errTimeout = errors.New("timed out")

// waiter watches the cluster until all selected pools are at a goal at the same moment.
type waiter struct {
	*source
	tracker goal.Tracker
	// timeout is nil for none.
	timeout *time.Duration

	cluster *observe.Cluster
	cache   *evaluate.Cache
	// logged is the last line of progress for each pool, and for the connection under "".
	logged map[string]string
}

func (w *waiter) wait(ctx context.Context) (*goal.Report, error) {
	var watches sync.WaitGroup
	defer watches.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	started := time.Now()
	if w.timeout != nil {
		cause := fmt.Errorf("%w waiting for the cluster to answer", errTimeout)
		ctx, cancel = context.WithTimeoutCause(ctx, max(*w.timeout+time.Second, syncTimeout), cause)
		defer cancel()
	}
	// A watch would retry for ever, where a wrong name or address should fail at once.
	pools, err := w.selection.list(ctx, w.cluster)
	if err != nil {
		return nil, err
	}
	w.cache = evaluate.NewCache(evaluate.Options{BudgetedRepair: w.sizing.BudgetedRepair || slices.ContainsFunc(pools, sizing.ReportsUnhealthy)})
	w.logged = map[string]string{}
	watches.Go(func() { w.cluster.Follow(ctx) })
	for ticks := time.Tick(lookInterval); ; {
		select {
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), w.cluster.Err())
		case <-ticks:
		}
		report, pending, err := w.look()
		if err != nil || report != nil {
			return report, err
		}
		if pending != nil && w.timeout != nil && time.Since(started) >= *w.timeout {
			return nil, fmt.Errorf("%w waiting for %s\n%w", errTimeout, w.tracker.Goal, pending)
		}
	}
}

// look returns the report once the goal is reached, or else what is being waited for. While the caches
// are catching up it returns neither, since an old view must not release a pipeline.
func (w *waiter) look() (report *goal.Report, pending, err error) {
	if err := w.cluster.Err(); apierrors.IsForbidden(err) {
		return nil, nil, err
	} else if err != nil {
		if w.logged[""] == "" {
			w.progress("", "trying again: "+err.Error())
		}
		w.tracker.Reset()
		return nil, err, nil
	}
	delete(w.logged, "")
	if !w.cluster.IsCurrent() {
		return nil, nil, nil
	}
	pools, err := w.selection.chooseFrom(w.cluster)
	if err != nil {
		return nil, nil, err
	}
	now := time.Now()
	report = w.tracker.Look(pools, lo.Map(pools, func(pool *snapshot.Pool, _ int) *evaluate.Assessment {
		return w.cache.Assess(w.cluster.Inventory.Snapshot(pool), now)
	}), now)
	var obstacles []error
	for _, item := range report.Items {
		if item.Obstacle != "" {
			w.progress(item.Name, item.Name+": "+item.Obstacle)
			obstacles = append(obstacles, fmt.Errorf("%s: %s", item.Name, item.Obstacle))
		}
	}
	if len(obstacles) > 0 {
		return nil, errors.Join(obstacles...), nil
	}
	return report, nil, nil
}

func (w *waiter) progress(subject, text string) {
	if w.logged[subject] != text {
		w.logged[subject] = text
		w.log.Line(terminal.Plain, time.Now().UTC().Format(time.TimeOnly)+"Z "+text)
	}
}
