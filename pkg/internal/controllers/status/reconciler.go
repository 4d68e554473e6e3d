// Package status drives the flow: each pass takes what observe has seen through evaluate, and hands
// the differences to publish. It imports those three, kube, the CRD controller and the recorder.
package status

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/disruptionstatus/disruption-status/pkg/internal/controllers/crd"
	"github.com/disruptionstatus/disruption-status/pkg/internal/controllers/recorder"
	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish/metrics"
)

// shutdownGrace lets the writes under way finish and their events go out, well within a pod's 30 seconds.
const shutdownGrace = 5 * time.Second

// Options configure a Reconciler.
type Options struct {
	Interval         time.Duration
	ExtendCRD        bool
	Columns          extension.Layout
	BudgetedRepair   bool
	ProgressDeadline time.Duration
	HistoryRetention time.Duration
	HistoryLimit     int
	Clock            clock.Clock
}

// Reconciler is the singleton that handles all NodePools.
type Reconciler struct {
	options     Options
	cluster     *observe.Cluster
	workloads   *observe.WorkloadWatcher
	crd         *crd.Controller
	recorder    *recorder.Recorder
	assessing   sync.Mutex
	assessments *evaluate.Cache
	damper      publish.Damper
	settled     publish.Settled
	writers     *writers
	client      publish.Client
	events      *publish.Events
	metrics     *metrics.Metrics
	heartbeat   heartbeat
	pacer       pacer
}

// New returns a reconciler that calls wake, which must not block, when it wants an early pass.
func New(config *rest.Config, options Options, wake func()) (*Reconciler, error) {
	cluster, clusterErr := observe.NewCluster(config)
	workloads, workloadsErr := observe.NewWorkloadWatcher(config)
	crdClient, crdErr := crd.NewClient(config)
	client, clientErr := publish.NewClient(config)
	if err := errors.Join(clusterErr, workloadsErr, crdErr, clientErr); err != nil {
		return nil, err
	}
	cluster.Pools.OnChange, cluster.NodeClasses.OnChange = wake, wake
	cluster.Pools.Clock, cluster.Inventory.Clock, cluster.NodeClasses.Clock = options.Clock, options.Clock, options.Clock
	cluster.Inventory.OnMayBeOutdated = func(name string) {
		if pool := cluster.Pools.Get(name); pool != nil && pool.ShowsRolledOut() {
			wake()
		}
	}
	workloads.Report = cluster.TrackWatch

	r := &Reconciler{
		options:     options,
		cluster:     cluster,
		workloads:   workloads,
		client:      client,
		assessments: evaluate.NewCache(evaluate.Options{BudgetedRepair: options.BudgetedRepair, ProgressDeadline: options.ProgressDeadline}),
		settled:     publish.Settled{},
		heartbeat:   heartbeat{clock: options.Clock},
		pacer:       pacer{interval: options.Interval},
	}
	r.metrics = metrics.New(r.assessments.Latest, cluster.WatchesUp)
	r.writers = newWriters(options.Interval, r.write)
	r.crd = crd.New(crdClient, crd.Options{
		Extend:     options.ExtendCRD,
		Layout:     options.Columns,
		Clock:      options.Clock,
		OnChange:   func() { r.writers.retryAltered(); wake() },
		OnWrite:    r.metrics.Counter(metrics.TargetCRD),
		TrackWatch: cluster.TrackWatch,
	})
	var recorderErr, err error
	r.recorder, recorderErr = recorder.New(config, cluster, r.metrics, recorder.Options{Retention: options.HistoryRetention, Limit: options.HistoryLimit, Clock: options.Clock})
	r.events, err = publish.NewEvents(config, options.Clock, r.metrics.Counter(metrics.TargetEvent))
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
	kube.Go(ctx, &group, r.cluster.Follow)
	kube.Go(ctx, &group, r.workloads.Run)
	kube.Go(ctx, &group, r.recorder.Run)
	kube.Go(ctx, &group, func(ctx context.Context) {
		// Passes wait for the CRD controller, so nothing at all is written before the caches have synced.
		select {
		case <-r.cluster.Synced():
			if r.recorder.MayHaveMissed() {
				kube.Go(ctx, &group, r.recorder.CatchUp)
			}
			r.crd.Run(ctx)
		case <-ctx.Done():
		}
	})
	kube.Go(grace, &group, r.events.Run)
	r.writers.run(ctx, grace)
	r.events.Close()
	group.Wait()
}
