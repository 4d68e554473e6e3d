// Package status drives the flow: each pass takes what observe has seen through evaluate, and hands
// the differences to publish. It imports those three and the CRD's keeper.
package status

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/disruptionstatus/disruption-status/pkg/internal/controllers/crd"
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
	BudgetedRepair   bool
	ProgressDeadline time.Duration
	Clock            clock.Clock
}

// Reconciler is the singleton that handles all NodePools.
type Reconciler struct {
	options     Options
	cluster     *observe.Cluster
	keeper      *crd.Keeper
	workloads   *observe.WorkloadWatcher
	assessing   sync.Mutex
	assessments *evaluate.Cache
	writers     *writers
	writer      publish.Writer
	metrics     *metrics.Metrics
	pulse       pulse

	nextRegular, nextEarly time.Time
}

// New returns a reconciler that calls wake, which must not block, when it wants an early pass.
func New(config *rest.Config, options Options, wake func()) (*Reconciler, error) {
	cluster, clusterErr := observe.NewCluster(config)
	crdClient, crdErr := crd.NewClient(config)
	workloads, workloadsErr := observe.NewWorkloadWatcher(config)
	if err := errors.Join(clusterErr, crdErr, workloadsErr); err != nil {
		return nil, err
	}
	cluster.Pools.OnNews = wake
	cluster.Inventory.Clock = options.Clock

	r := &Reconciler{options: options, cluster: cluster, workloads: workloads, pulse: pulse{clock: options.Clock}}
	r.assessments = evaluate.NewCache(evaluate.Options{BudgetedRepair: options.BudgetedRepair, ProgressDeadline: options.ProgressDeadline})
	r.metrics = metrics.New(r.assessments.Latest)
	r.keeper = crd.New(crdClient, crd.Options{
		Extend: options.ExtendCRD, Clock: options.Clock, OnChange: wake, OnWrite: r.metrics.Counter(metrics.TargetCRD),
	})
	events, err := publish.NewEvents(config, options.Clock, r.metrics.Counter(metrics.TargetEvent))
	if err != nil {
		return nil, err
	}
	r.writer = publish.Writer{Cluster: cluster, Events: events, Clock: options.Clock}
	r.writers = &writers{
		queue:         workqueue.NewTypedDelayingQueue[string](),
		pools:         cluster.Pools,
		write:         r.write,
		maxRetryDelay: options.Interval,
		setbacks:      map[string]setback{},
	}
	return r, nil
}

// Run does all that goes on beside the passes, until the context ends. Only the leader runs it, so a
// standby holds no cache and exports no metric of ours.
func (r *Reconciler) Run(ctx context.Context) {
	r.pulse.beat(syncAllowance)
	if err := ctrlmetrics.Registry.Register(r.metrics); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "exporting no metrics, since this process already does")
	} else {
		defer ctrlmetrics.Registry.Unregister(r.metrics)
	}
	grace, endGrace := context.WithCancel(context.WithoutCancel(ctx))
	defer endGrace()
	context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, endGrace) })

	var group sync.WaitGroup
	group.Go(func() { r.cluster.Follow(ctx) })
	kube.Go(ctx, &group, r.workloads.Run)
	group.Go(func() {
		// Passes wait for the keeper, so nothing at all is written before the caches have synced.
		select {
		case <-r.cluster.Synced():
			r.keeper.Run(ctx)
		case <-ctx.Done():
		}
	})
	group.Go(func() { r.writer.Events.Run(grace) })
	r.writers.run(ctx, grace)
	r.writer.Events.Close()
	group.Wait()
}
