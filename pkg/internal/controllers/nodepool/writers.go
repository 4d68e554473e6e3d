package nodepool

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

const (
	concurrentWrites = 8
	writeTimeout     = 10 * time.Second
	firstRetryDelay  = 100 * time.Millisecond
	// maxRetryDelay matters only to altered writes. After any other failure, each pass is a try too.
	maxRetryDelay = 5 * time.Minute
	// routineRetries is how many conflicts or pruned writes in a row are not yet a failure.
	routineRetries = 6
)

// writers work off the pools that passes find due, beside the passes, so that a write that hangs
// delays no other pool. Each pool has at most one write under way.
type writers struct {
	write          func(ctx context.Context, name string, isRetry bool) error
	queue          workqueue.TypedRateLimitingInterface[string]
	alteredBackoff workqueue.TypedRateLimiter[string]
	permission     kube.Permission

	mu      sync.Mutex
	retries map[string]retryState
}

type retryState struct {
	// isFailing says that the failure is not routine, and has been logged.
	isFailing bool
	// altered is set if the last write was accepted, but not stored as it was sent.
	altered *alteredError
}

type alteredError struct {
	error
	sent verdicts
}

// verdicts are what an update says. Until they change, a write that was altered would only be altered again.
type verdicts struct {
	budgets metav1.Condition
	rollout string
}

func verdictsOf(state evaluate.State) verdicts {
	return verdicts{budgets: lo.FromPtr(state.Budgets()).Condition, rollout: lo.FromPtr(state.Status.Rollout).Summary}
}

func newWriters(interval time.Duration, write func(ctx context.Context, name string, isRetry bool) error) *writers {
	return &writers{
		write: write,
		queue: workqueue.NewTypedRateLimitingQueueWithConfig(
			workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetryDelay, maxRetryDelay),
			workqueue.TypedRateLimitingQueueConfig[string]{Name: v1.Reporter + "-writes"},
		),
		alteredBackoff: workqueue.NewTypedItemExponentialFailureRateLimiter[string](2*interval, max(interval, maxRetryDelay)),
		permission:     kube.Permission{Required: true},
		retries:        map[string]retryState{},
	}
}

// enqueue asks for a write now, unless the pool is backing off from an altered one that said the same.
func (w *writers) enqueue(name string, wanted verdicts) {
	if altered := w.stateOf(name).altered; altered == nil || altered.sent != wanted {
		w.queue.Add(name)
	}
}

// run works until ctx ends. The writes then under way may go on until grace does.
func (w *writers) run(ctx, grace context.Context) {
	context.AfterFunc(ctx, w.queue.ShutDown)
	var group sync.WaitGroup
	for range concurrentWrites {
		kube.Go(ctx, &group, func(ctx context.Context) {
			for name, shutDown := w.queue.Get(); !shutDown && ctx.Err() == nil; name, shutDown = w.queue.Get() {
				w.attempt(grace, name)
			}
		})
	}
	group.Wait()
}

func (w *writers) attempt(ctx context.Context, name string) {
	defer w.queue.Done(name)
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := kube.Recover(ctx, func() error { return w.write(ctx, name, w.isRetrying(name)) })
	if wait, isPutOff := errors.AsType[notYet](err); isPutOff {
		w.queue.AddAfter(name, time.Duration(wait))
	} else if isDenied := w.permission.IsDenied(err); err == nil {
		w.forget(name)
	} else {
		w.retry(logr.FromContextOrDiscard(ctx).WithValues("nodePool", name), name, err, isDenied)
	}
}

func (w *writers) retry(log logr.Logger, name string, err error, isDenied bool) {
	altered, isAltered := errors.AsType[*alteredError](err)
	mayPass := apierrors.IsConflict(err) || apierrors.IsNotFound(err) || isAltered && errors.Is(altered.error, ErrFieldAltered)
	isRoutine := mayPass && w.queue.NumRequeues(name) < routineRetries || apierrors.IsForbidden(err) && !isDenied

	w.mu.Lock()
	defer w.mu.Unlock()
	wasFailing := w.retries[name].isFailing
	w.retries[name] = retryState{isFailing: wasFailing || !isRoutine, altered: altered}
	switch {
	case isRoutine || wasFailing:
	case isAltered:
		log.Error(err, "writing the status less often; exempt nodepools/status from the mutating webhook or policy that alters it")
	default:
		log.Error(err, "cannot write the status; trying again with back-off")
	}
	if isAltered && !isRoutine {
		w.queue.AddAfter(name, w.alteredBackoff.When(name))
	} else {
		w.queue.AddRateLimited(name)
	}
}

// forget ends the retries of a pool that is up to date or gone.
func (w *writers) forget(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, isRetrying := w.retries[name]; isRetrying {
		delete(w.retries, name)
		w.queue.Forget(name)
		w.alteredBackoff.Forget(name)
	}
}

// retryAltered starts afresh with the pools whose writes were altered, since a new schema may be the cure.
func (w *writers) retryAltered() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, state := range w.retries {
		if state.altered != nil {
			w.queue.Forget(name)
			w.queue.Add(name)
		}
	}
}

func (w *writers) stateOf(name string) retryState {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.retries[name]
}

func (w *writers) isRetrying(name string) bool { return w.queue.NumRequeues(name) > 0 }

func (w *writers) isAltered(name string) bool { return w.stateOf(name).altered != nil }

func (w *writers) anyFailing() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return lo.SomeBy(lo.Values(w.retries), func(state retryState) bool { return state.isFailing })
}
