package status

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish"
)

const (
	concurrentWrites = 8
	writeTimeout     = 10 * time.Second
	firstRetryDelay  = 100 * time.Millisecond
	// quietTries is how many conflicts or pruned writes in a row still count as normal.
	quietTries = 6
)

// writers work off the pools that passes find due, beside the passes, so that a write that hangs
// delays no other pool. Each pool has at most one write under way.
type writers struct {
	queue workqueue.TypedDelayingInterface[string]
	pools *observe.Pools
	// write brings one pool up to date, after reading it again if told to.
	write func(ctx context.Context, name string, reread bool) error
	// maxRetryDelay ends the back-off: from there on, each regular pass is the next try.
	maxRetryDelay time.Duration

	mu       sync.Mutex
	setbacks map[string]setback
}

type setback struct {
	tries   int
	failing bool
}

func (w *writers) enqueue(name string) { w.queue.Add(name) }

// run works until ctx ends. The writes then under way may go on until grace does.
func (w *writers) run(ctx, grace context.Context) {
	context.AfterFunc(ctx, w.queue.ShutDown)
	var group sync.WaitGroup
	for range concurrentWrites {
		group.Go(func() {
			for name, closed := w.queue.Get(); !closed && ctx.Err() == nil; name, closed = w.queue.Get() {
				w.attempt(grace, name)
				w.queue.Done(name)
			}
		})
	}
	group.Wait()
}

func (w *writers) attempt(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	w.mu.Lock()
	past := w.setbacks[name]
	w.mu.Unlock()

	err := w.write(ctx, name, past.tries > 0)
	if err == nil {
		w.succeeded(name)
		return
	}
	if errors.Is(err, errBehind) {
		w.queue.AddAfter(name, earlySpacing)
		return
	}
	isRoutine := past.tries < quietTries && (apierrors.IsConflict(err) || apierrors.IsNotFound(err) || errors.Is(err, publish.ErrPruned))
	if !isRoutine && !past.failing {
		logr.FromContextOrDiscard(ctx).Error(err, "cannot write the status; trying again with back-off", "nodePool", name)
	}
	w.mu.Lock()
	w.setbacks[name] = setback{tries: past.tries + 1, failing: past.failing || !isRoutine}
	w.mu.Unlock()
	if delay := firstRetryDelay << min(past.tries, 20); delay < w.maxRetryDelay {
		w.queue.AddAfter(name, delay)
	}
}

func (w *writers) succeeded(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.setbacks, name)
}

// anyFailing also forgets the setbacks of pools that are gone.
func (w *writers) anyFailing() (failing bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, past := range w.setbacks {
		if w.pools.Get(name) == nil {
			delete(w.setbacks, name)
		} else if past.failing {
			failing = true
		}
	}
	return failing
}
