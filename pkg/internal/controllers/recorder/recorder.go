// Package recorder keeps a DisruptionRecord for each node that goes. It works beside the passes, and never holds one up.
package recorder

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/samber/lo"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/history"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish/metrics"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// Lists and writes have workers of their own, so that a slow write costs no pod its place in a record.
	concurrentLists  = 4
	concurrentWrites = 4
	requestTimeout   = 10 * time.Second
)

// Options configure a Recorder.
type Options struct {
	// Retention is zero to write and delete nothing.
	Retention time.Duration
	Limit     int
	Clock     clock.Clock
}

// Recorder follows the nodes that go.
type Recorder struct {
	options Options
	cluster *observe.Cluster
	leaving *observe.Leaving
	store   *store
	metrics *metrics.History

	lists  workqueue.TypedInterface[string]
	writes workqueue.TypedRateLimitingInterface[string]
	// watches are those of the pods that are about to be forced.
	watches sync.WaitGroup

	mu sync.Mutex
	// departures is by the name of the record, and holds by that of the NodeClaim.
	departures map[string]*departure
	holds      map[string][]hold
}

// New returns a recorder that hears of the cluster's NodeClaims from now on.
func New(config *rest.Config, cluster *observe.Cluster, m *metrics.Metrics, options Options) (*Recorder, error) {
	leaving, leavingErr := observe.NewLeaving(config)
	store, storeErr := newStore(config, options, m.Counter(metrics.TargetRecord))
	r := &Recorder{
		options: options, cluster: cluster, leaving: leaving, store: store, metrics: m.History,
		lists:      workqueue.NewTyped[string](),
		writes:     workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](250*time.Millisecond, time.Minute)),
		departures: map[string]*departure{}, holds: map[string][]hold{},
	}
	cluster.Inventory.OnLeaving, m.History.Churn = r.see, r.churn
	return r, errors.Join(leavingErr, storeErr)
}

// Run works until the context ends.
func (r *Recorder) Run(ctx context.Context) {
	context.AfterFunc(ctx, r.lists.ShutDown)
	context.AfterFunc(ctx, r.writes.ShutDown)
	var group sync.WaitGroup
	kube.Go(ctx, &group, r.leaving.Run)
	if r.options.Retention > 0 {
		kube.Go(ctx, &group, func(ctx context.Context) {
			// Each list in flight buffers megabytes, so this one waits for the others.
			select {
			case <-r.cluster.Synced():
				r.store.follow(ctx, r.cluster.TrackWatch)
			case <-ctx.Done():
			}
		})
		kube.Go(ctx, &group, func(ctx context.Context) { r.store.retain(ctx, r.isLeaving) })
	}
	work := func(workers int, queue workqueue.TypedInterface[string], do func(context.Context, string)) {
		for range workers {
			kube.Go(ctx, &group, func(ctx context.Context) {
				for name, shutDown := queue.Get(); !shutDown && ctx.Err() == nil; name, shutDown = queue.Get() {
					_ = kube.Recover(ctx, func() error { do(ctx, name); return nil })
					queue.Done(name)
				}
			})
		}
	}
	work(concurrentLists, r.lists, r.listPods)
	work(concurrentWrites, r.writes, r.write)
	group.Wait()
	r.watches.Wait()
}

func (r *Recorder) isLeaving(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.departures[name] != nil
}

func (r *Recorder) churn() map[string]v1.Cause {
	causes := map[string]v1.Cause{}
	for pool, lives := range lo.GroupBy(r.store.lives.List(), func(life *snapshot.Life) string { return life.Pool }) {
		if churn := history.FindChurn(lives, r.cluster.Inventory.Members(pool), r.options.Clock.Now()); churn != nil {
			causes[pool] = churn.Cause
		}
	}
	return causes
}
