// Package nodepool keeps the status of each NodePool. A pass steps the state of every pool, and writers store what differs
// and send the events.
package nodepool

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/controllers/crd"
	"github.com/disruptionstatus/disruption-status/pkg/internal/controllers/records"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/metrics"
)

// shutdownGrace lets the writes under way finish and their events go out, well within a pod's 30 seconds.
const shutdownGrace = 5 * time.Second

// Options configure a Reconciler.
type Options struct {
	evaluate.Options
	Interval         time.Duration
	ExtendCRD        bool
	Columns          extension.Layout
	HistoryRetention time.Duration
	HistoryLimit     int
	Clock            clock.Clock
}

// Reconciler is the singleton that handles all NodePools.
type Reconciler struct {
	options   Options
	cache     *cluster.Cache
	crd       *crd.Controller
	recorder  *records.Recorder
	states    *states
	writers   *writers
	client    Client
	events    *Events
	metrics   *metrics.Metrics
	heartbeat heartbeat
	lastPass  time.Time
	// loggedForeign are types of conditions. Only passes use it.
	loggedForeign []string
}

// New returns a reconciler that calls wake, which must not block, when it wants an early pass.
func New(config *rest.Config, options Options, wake func()) (*Reconciler, error) {
	cache, clusterErr := cluster.NewCache(config)
	crdClient, crdErr := crd.NewClient(config)
	client, clientErr := NewClient(config)
	if err := errors.Join(clusterErr, crdErr, clientErr); err != nil {
		return nil, err
	}
	cache.Pools.OnChange, cache.NodeClasses.OnChange, cache.OnWorkloadsLoaded = wake, wake, wake
	cache.Inventory.Clock = options.Clock
	cache.Inventory.OnMayBeOutdated = func(name string) {
		if pool := cache.Pools.Get(name); pool != nil && pool.ShowsRolledOut() {
			wake()
		}
	}

	r := &Reconciler{
		options:   options,
		cache:     cache,
		client:    client,
		states:    newStates(),
		heartbeat: heartbeat{clock: options.Clock},
	}
	r.metrics = metrics.New(r.states.all, cache.WatchesUp)
	r.writers = newWriters(options.Interval, r.write)
	r.crd = crd.New(crdClient, crd.Options{
		Extend:     options.ExtendCRD,
		Layout:     options.Columns,
		Clock:      options.Clock,
		OnChange:   func() { r.writers.retryAltered(); wake() },
		OnWrite:    r.metrics.Counter(metrics.TargetCRD),
		TrackWatch: cache.TrackWatch,
	})
	var recorderErr, err error
	r.recorder, recorderErr = records.New(config, cache, r.metrics, records.Options{
		Retention: options.HistoryRetention, Limit: options.HistoryLimit, Interval: options.Interval, Clock: options.Clock,
	})
	r.events, err = NewEvents(config, options.Clock, r.metrics.Counter(metrics.TargetEvent))
	return r, errors.Join(err, recorderErr)
}

// Run does all that goes on beside the passes, until the context ends. Only the leader runs it, so a
// standby holds no cache and exports no metric of ours.
func (r *Reconciler) Run(ctx context.Context) {
	r.heartbeat.expectNextWithin(syncAllowance)
	if err := ctrlmetrics.Registry.Register(r.metrics); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "exporting no metrics, since this process already does")
	} else {
		defer ctrlmetrics.Registry.Unregister(r.metrics)
	}
	grace, endGrace := context.WithCancel(context.WithoutCancel(ctx))
	defer endGrace()
	context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, endGrace) })

	var group sync.WaitGroup
	kube.Go(ctx, &group, func(ctx context.Context) { r.cache.Follow(ctx, cluster.AssessmentNeeds()) })
	kube.Go(ctx, &group, r.recorder.Run)
	kube.Go(ctx, &group, func(ctx context.Context) {
		// Passes wait for the CRD controller, so nothing at all is written before the caches have synced.
		select {
		case <-r.cache.Synced():
			r.crd.Run(ctx)
		case <-ctx.Done():
		}
	})
	kube.Go(grace, &group, r.events.Run)
	r.writers.run(ctx, grace)
	r.events.Close()
	group.Wait()
}
