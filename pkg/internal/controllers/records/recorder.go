// Package records keeps a DisruptionRecord for each node that goes. It works beside the passes, and never holds one up.
package records

import (
	"context"
	"sync"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/metrics"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	concurrentWrites = 4
	requestTimeout   = 10 * time.Second
)

// Options configure a Recorder.
type Options struct {
	// Retention is zero to write and delete nothing.
	Retention time.Duration
	Limit     int
	// Interval is the least time between two writes of one record.
	Interval time.Duration
	Clock    clock.Clock
}

// Recorder follows the nodes that go.
type Recorder struct {
	options Options
	cache   *cluster.Cache
	store   *store
	metrics *metrics.History

	writes workqueue.TypedRateLimitingInterface[string]
	moves  moves

	mu sync.Mutex
	// departures is by the name of the record, and holds by that of the NodeClaim.
	departures  map[string]*departure
	holds       map[string]nodeHolds
	deletedPods deletedPods
	outages     outages
	// changes is by the name of the pool, and lastWrites by that of the record.
	changes    map[string][]v1.Change
	lastWrites map[string]time.Time
}

// New returns a recorder that hears of the cluster's NodeClaims from now on.
func New(config *rest.Config, cache *cluster.Cache, m *metrics.Metrics, options Options) (*Recorder, error) {
	store, err := newStore(config, options, m.Counter(metrics.TargetRecord))
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[string](250*time.Millisecond, time.Minute)
	r := &Recorder{
		options: options, cache: cache, store: store, metrics: m.History,
		writes:     workqueue.NewTypedRateLimitingQueue(backoff),
		departures: map[string]*departure{}, holds: map[string]nodeHolds{},
		deletedPods: deletedPods{byNode: map[string][]deletedPod{}},
		outages:     newOutages(), changes: map[string][]v1.Change{}, lastWrites: map[string]time.Time{},
	}
	r.moves.byPool, store.records.OnListed = map[string]snapshot.Recorded{}, r.seeListed
	cache.Inventory.OnLeaving, m.History.Churn = r.seeClaim, r.churn
	if options.Retention > 0 {
		cache.OnPodDeleted, cache.OnAvailability = r.seePod, r.seeAvailability
	}
	return r, err
}

// Run works until the context ends.
func (r *Recorder) Run(ctx context.Context) {
	context.AfterFunc(ctx, r.writes.ShutDown)
	var group sync.WaitGroup
	if r.options.Retention > 0 {
		kube.Go(ctx, &group, func(ctx context.Context) {
			// Each list in flight buffers megabytes, so this one waits for the others.
			select {
			case <-r.cache.Synced():
				kube.Go(ctx, &group, r.catchUp)
				r.store.follow(ctx, r.cache.TrackWatch)
			case <-ctx.Done():
			}
		})
		kube.Go(ctx, &group, func(ctx context.Context) { wait.Until(r.forgetOld, podMemory/3, ctx.Done()) })
		kube.Go(ctx, &group, func(ctx context.Context) { wait.Until(r.lookForOutages, outageInterval, ctx.Done()) })
		kube.Go(ctx, &group, func(ctx context.Context) { r.store.retain(ctx, r.isLeaving) })
	}
	for range concurrentWrites {
		kube.Go(ctx, &group, func(ctx context.Context) {
			for name, shutDown := r.writes.Get(); !shutDown && ctx.Err() == nil; name, shutDown = r.writes.Get() {
				_ = kube.Recover(ctx, func() error { r.write(ctx, name); return nil })
				r.writes.Done(name)
			}
		})
	}
	group.Wait()
}

// NoteChanges takes the changes of a pool's rollout, which are stored only with the CRD extension.
func (r *Recorder) NoteChanges(pool string, changes []v1.Change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.options.Retention > 0 && len(changes) > 0 {
		r.changes[pool] = changes
	}
}

func (r *Recorder) churn() map[string]v1.Cause {
	causes := map[string]v1.Cause{}
	byPool := lo.GroupBy(r.store.records.List(), func(summary *snapshot.RecordSummary) string { return summary.Pool })
	for pool, records := range byPool {
		if churn := disruption.FindChurn(records, r.cache.Inventory.Members(pool), r.options.Clock.Now()); churn != nil {
			causes[pool] = churn.Cause
		}
	}
	return causes
}
