package observe

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// workloadLinger is how long the watches stay open unneeded, and so the least time between two lists of all pods
// where nodes drift one by one.
const workloadLinger = 10 * time.Minute

// WorkloadWatcher watches pods, PodDisruptionBudgets and Karpenter's events, but only while some pool needs them.
type WorkloadWatcher struct {
	// Report, if set before Run, returns the function that hears how the watch of a resource fares.
	Report func(ctx context.Context, resource string) func(error)

	sources workloadSources
	changed chan struct{}

	mu       sync.Mutex
	neededBy sets.Set[string]
	// store is nil while the watches are closed.
	store *workloadStore
}

// NewWorkloadWatcher returns a watcher that no pool needs yet.
func NewWorkloadWatcher(config *rest.Config) (*WorkloadWatcher, error) {
	sources, err := newWorkloadSources(config)
	sources.events.FieldSelector, sources.events.Trim = ofNodeClaims, trimEventWithoutMessage
	return &WorkloadWatcher{sources: sources, changed: make(chan struct{}, 1), neededBy: sets.New[string]()}, err
}

// SetNeeded says whether a pool needs the workloads from now on.
func (w *WorkloadWatcher) SetNeeded(pool string, isNeeded bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	wasIdle := w.neededBy.Len() == 0
	if isNeeded {
		w.neededBy.Insert(pool)
	} else {
		w.neededBy.Delete(pool)
	}
	if isIdle := w.neededBy.Len() == 0; isIdle != wasIdle {
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
}

// Workloads returns what bears on the members of a pool. It is nil unless the pool needs them and they have been read.
func (w *WorkloadWatcher) Workloads(pool string, members []snapshot.Member) *snapshot.Workloads {
	w.mu.Lock()
	store, isNeeded := w.store, w.neededBy.Has(pool)
	w.mu.Unlock()
	if store == nil || !isNeeded {
		return nil
	}
	return store.of(members)
}

// Run opens and closes the watches until the context ends.
func (w *WorkloadWatcher) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if w.isNeeded() {
			w.watchWhileNeeded(ctx)
			continue
		}
		select {
		case <-ctx.Done():
		case <-w.changed:
		}
	}
}

func (w *WorkloadWatcher) watchWhileNeeded(ctx context.Context) {
	var watches sync.WaitGroup
	defer watches.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	store := newWorkloadStore()
	w.setStore(store)
	defer w.setStore(nil)

	kube.Go(ctx, &watches, func(ctx context.Context) {
		w.sources.pods.Follow(ctx, store.pods, w.reporter(ctx, w.sources.pods.Resource, store.pods.report))
	})
	kube.Go(ctx, &watches, func(ctx context.Context) {
		w.sources.pdbs.Follow(ctx, store.pdbs, w.reporter(ctx, w.sources.pdbs.Resource, store.pdbs.report))
	})
	kube.Go(ctx, &watches, func(ctx context.Context) {
		w.sources.events.Follow(ctx, store.events, w.reporter(ctx, w.sources.events.Resource, store.events.report))
	})
	for {
		var unneeded <-chan time.Time
		if !w.isNeeded() {
			unneeded = time.After(workloadLinger)
		}
		select {
		case <-ctx.Done():
			return
		case <-unneeded:
			return
		case <-w.changed:
		}
	}
}

func (w *WorkloadWatcher) reporter(ctx context.Context, resource string, toStore func(error)) func(error) {
	if w.Report == nil {
		return toStore
	}
	toOwner := w.Report(ctx, resource)
	return func(err error) {
		toStore(err)
		toOwner(err)
	}
}

func (w *WorkloadWatcher) isNeeded() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.neededBy.Len() > 0
}

func (w *WorkloadWatcher) setStore(store *workloadStore) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.store = store
}
