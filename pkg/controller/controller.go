// Package controller registers the disruption-status controller in a controller-runtime manager, be
// it the add-on's own or that of an existing Karpenter operator.
package controller

import (
	"context"
	"fmt"
	"net/http"

	"github.com/awslabs/operatorpkg/singleton"
	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	ctrlcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/controllers/nodepool"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/version"
)

// Controller reports disruption budgets and rollouts on every NodePool. It is an operatorpkg controller,
// so Karpenter's operator.WithControllers takes it as it is.
type Controller struct {
	options    nodepool.Options
	reconciler *nodepool.Reconciler
}

// New returns a controller that is ready to be registered, once.
func New(options ...Option) *Controller {
	c := &Controller{options: nodepool.Options{
		Interval: DefaultInterval, ExtendCRD: true, Clock: clock.RealClock{},
		HistoryRetention: DefaultHistoryRetention, HistoryLimit: DefaultHistoryLimit,
	}}
	c.options.ProgressDeadline = DefaultProgressDeadline
	for _, option := range options {
		option(c)
	}
	return c
}

// Name is the controller's name in logs and metrics.
func (c *Controller) Name() string { return v1.Reporter }

// Register adds the controller to a manager, where it runs while that manager leads. It uses the
// manager's connection settings, but not its cache, its scheme or its rate limiter.
func (c *Controller) Register(_ context.Context, m manager.Manager) error {
	if c.options.Interval < minInterval {
		return fmt.Errorf("the interval is %s, but must be %s or more", c.options.Interval, minInterval)
	}
	if c.options.ProgressDeadline < 0 {
		return fmt.Errorf("the progress deadline is %s, but must not be negative", c.options.ProgressDeadline)
	}
	if c.options.HistoryRetention < 0 || c.options.HistoryLimit < 1 {
		return fmt.Errorf("the history has a retention of %s and a limit of %d, but these must be 0 or more, and 1 or more", c.options.HistoryRetention, c.options.HistoryLimit)
	}
	wakeUps := make(chan event.TypedGenericEvent[struct{}], 1)
	reconciler, err := nodepool.New(ownConfig(m.GetConfig()), c.options, func() {
		select {
		case wakeUps <- event.TypedGenericEvent[struct{}]{}:
		default:
		}
	})
	if err != nil {
		return fmt.Errorf("creating the clients of %s: %w", c.Name(), err)
	}
	c.reconciler = reconciler

	if err := m.Add(manager.RunnableFunc(func(ctx context.Context) error {
		ctx = logr.NewContext(ctx, m.GetLogger().WithValues("controller", c.Name()))
		// An error would stop the host's manager. Recover has logged it.
		_ = kube.Recover(ctx, func() error { reconciler.Run(ctx); return nil })
		return nil
	})); err != nil {
		return err
	}
	toSingleton := handler.TypedEnqueueRequestsFromMapFunc(func(context.Context, struct{}) []ctrlreconcile.Request {
		return []ctrlreconcile.Request{{}}
	})
	return builder.ControllerManagedBy(m).
		Named(c.Name()).
		WithOptions(ctrlcontroller.Options{SkipNameValidation: new(true), RecoverPanic: new(true)}).
		WatchesRawSource(singleton.Source()).
		WatchesRawSource(source.Channel(wakeUps, toSingleton)).
		Complete(singleton.AsReconciler(reconciler))
}

// Healthy is a liveness check. It fails only on a leader whose passes have stopped.
func (c *Controller) Healthy(*http.Request) error {
	if c.reconciler == nil {
		return nil
	}
	return c.reconciler.Healthy()
}

func ownConfig(shared *rest.Config) *rest.Config {
	config := rest.CopyConfig(shared)
	config.UserAgent = v1.Reporter + "/" + version.String()
	// The number of writers bounds our load. A limiter of the host's would have us spend its requests.
	config.RateLimiter, config.QPS = nil, -1
	// Our requests have deadlines of their own.
	config.Timeout = 0
	// The one warning that we provoke is for a pruned field, and that is handled.
	config.WarningHandler, config.WarningHandlerWithContext = nil, rest.NoWarnings{}
	return config
}
