package kube

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// ErrGap means that one watch has ended and the next has not caught up yet, which is routine.
var ErrGap = errors.New("between two watches")

var errNoAnswer = errors.New("the API server does not answer")

// steadyAfter is how long a watch must last for the back-off to start afresh.
const steadyAfter = 3 * time.Second

// Follow feeds the sink until the context ends. It reports nil when the sink has the whole collection
// and a watch is open, and ErrGap or a failure when that stops being so.
func (s Source[O, R]) Follow(ctx context.Context, sink Sink[R], report func(error)) {
	// The reflector would log each failed attempt; the caller says it once.
	ctx = logr.NewContext(ctx, logr.Discard())
	backoff := wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 20 * time.Second}
	for delay := backoff.DelayFunc(); ; {
		a := &attempt[O, R]{Sink: sink, source: s, report: report}
		err := a.run(ctx)
		if ctx.Err() != nil {
			return
		}
		report(cmp.Or(err, ErrGap))
		if !a.caughtUp.IsZero() && time.Since(a.caughtUp) > steadyAfter {
			delay = backoff.DelayFunc()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay()):
		}
	}
}

// attempt is one list and the watches that follow on from it. Each starts from a consistent read, so a
// lagging API server cannot take us back in time.
type attempt[O runtime.Object, R any] struct {
	Sink[R]
	source Source[O, R]
	report func(error)
	abort  context.CancelCauseFunc

	listed, watching bool
	caughtUp         time.Time
}

func (a *attempt[O, R]) run(ctx context.Context) error {
	ctx, a.abort = context.WithCancelCause(ctx)
	defer a.abort(nil)
	var example O
	err := cache.NewReflectorWithOptions(
		&cache.ListWatch{ListWithContextFunc: a.list, WatchFuncWithContext: a.watch}, example, store[O, R]{sink: a, trim: a.source.Trim},
		cache.ReflectorOptions{Name: a.source.Resource, TypeDescription: a.source.Resource},
	).ListAndWatchWithContext(ctx)
	return cmp.Or(context.Cause(ctx), err)
}

// list serves where streaming lists do not. The reflector's own paging would keep every page whole.
func (a *attempt[O, R]) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	records, version, err := a.source.List(ctx)
	return boxAll(records, version), err
}

func (a *attempt[O, R]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	watcher, err := a.source.request(options).Watch(ctx)
	// client-go passes off a request that timed out or was cut as an empty watch.
	if _, isReal := watcher.(*watch.StreamWatcher); err == nil && !isReal {
		err = errNoAnswer
	}
	// The reflector would retry some of these unseen, in waits of up to a minute that no shutdown ends.
	if errors.Is(err, errNoAnswer) || utilnet.IsConnectionRefused(err) || apierrors.IsTooManyRequests(err) {
		a.abort(err)
	}
	if err != nil {
		return nil, err
	}
	a.watching = true
	a.reportIfCaughtUp()
	return noticedWatch{Interface: watcher, onStop: func() { a.watching = false; a.report(ErrGap) }}, nil
}

// noticedWatch tells when the reflector is done with a watch, which can be long before it opens the next.
type noticedWatch struct {
	watch.Interface
	onStop func()
}

func (w noticedWatch) Stop() {
	w.Interface.Stop()
	w.onStop()
}

// Replace comes after the watch has opened if the list is streamed, and else before.
func (a *attempt[O, R]) Replace(records []R) {
	a.Sink.Replace(records)
	a.listed = true
	a.reportIfCaughtUp()
}

func (a *attempt[O, R]) reportIfCaughtUp() {
	if a.listed && a.watching {
		a.caughtUp = cmp.Or(a.caughtUp, time.Now())
		a.report(nil)
	}
}
