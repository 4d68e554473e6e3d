// Package crd keeps the extension on the NodePool CRD, and tells the status controller what can be
// stored.
package crd

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

const (
	// pauseDuration is how long the CRD is left alone once a patch is forbidden or keeps being reverted.
	pauseDuration = time.Hour
	// openAPIInterval is how often the published schema is read while the CRD may not be.
	openAPIInterval = time.Hour
	// clockCheckInterval is how often those two are checked against the injected clock. That sends no request.
	clockCheckInterval = time.Second

	firstRetryDelay = 200 * time.Millisecond
	maxRetryDelay   = time.Minute
	// forbiddenRetryDelay paces the tries while a 403 may still be a passing one.
	forbiddenRetryDelay = time.Second
	// patientRetries is how many retries of the patch the first status waits for.
	patientRetries = 4
)

// Options configure a Controller.
type Options struct {
	// Extend allows the controller to add the extension.
	Extend bool
	Layout extension.Layout
	Clock  clock.PassiveClock
	// OnChange is called when the served schema has changed, and OnWrite with the outcome of each patch.
	OnChange func()
	OnWrite  func(error)
	// TrackWatch returns the function that is told how the watch of a resource fares.
	TrackWatch func(ctx context.Context, resource string) func(error)
}

// Controller reconciles the NodePool CRD.
type Controller struct {
	client  Client
	options Options
	queue   workqueue.TypedRateLimitingInterface[string]
	cache   cache

	served           atomic.Pointer[extension.Served]
	known            chan struct{}
	readDenied       atomic.Bool
	refreshRequested atomic.Bool

	// Only reconcile touches the rest.
	wasExtended       bool
	strips            strips
	pausedUntil       time.Time
	pauseReason       skipReason
	patchPermission   kube.Permission
	openAPIPermission kube.Permission
	nextOpenAPIPoll   time.Time
	generation        int64
	// lastNotice and lastFailure are what was last logged, so that each is logged once.
	lastNotice, lastFailure string
}

// New returns a controller that has yet to run.
func New(client Client, options Options) *Controller {
	c := &Controller{client: client, options: options, known: make(chan struct{})}
	c.queue = workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetryDelay, maxRetryDelay),
		workqueue.TypedRateLimitingQueueConfig[string]{Name: v1.Reporter + "-crd"},
	)
	c.cache.onChange = c.enqueue
	return c
}

// Known is closed once Served has an answer.
func (c *Controller) Known() <-chan struct{} { return c.known }

// Served tells what the cluster's NodePool schema lets us store.
func (c *Controller) Served() extension.Served { return lo.FromPtr(c.served.Load()) }

// RequestSchemaRefresh makes a controller that may not watch the CRD read the published schema again.
func (c *Controller) RequestSchemaRefresh() { c.refreshRequested.Store(true) }

// Run reconciles until the context ends.
func (c *Controller) Run(ctx context.Context) {
	var group sync.WaitGroup
	defer group.Wait()
	context.AfterFunc(ctx, c.queue.ShutDown)
	kube.Go(ctx, &group, c.watch)
	for {
		key, shutDown := c.queue.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		switch err := kube.Recover(ctx, func() error { return c.reconcile(ctx) }); {
		case apierrors.IsForbidden(err) && c.lastFailure == "":
			c.queue.AddAfter(key, forbiddenRetryDelay)
		case err != nil:
			c.queue.AddRateLimited(key)
		default:
			c.queue.Forget(key)
			c.lastFailure = ""
			if c.readDenied.Load() || c.options.Clock.Now().Before(c.pausedUntil) {
				c.queue.AddAfter(key, clockCheckInterval)
			}
		}
		c.queue.Done(key)
	}
}

func (c *Controller) enqueue() { c.queue.Add(extension.CRDName) }

func (c *Controller) watch(ctx context.Context) {
	track := c.options.TrackWatch(ctx, resource)
	c.client.source().Follow(ctx, &c.cache, func(err error) {
		track(err)
		if denied := apierrors.IsForbidden(err); (denied || err == nil) && c.readDenied.Swap(denied) != denied {
			c.RequestSchemaRefresh()
			c.enqueue()
		}
	})
}

func (c *Controller) reconcile(ctx context.Context) error {
	if c.readDenied.Load() {
		return c.pollOpenAPI(ctx)
	}
	crd := c.cache.get()
	if crd == nil {
		return nil
	}
	extendErr := c.extend(ctx, crd)
	if crd = c.cache.get(); crd == nil {
		return nil
	}
	releaseErr := c.release(ctx, crd)

	why := c.skipReason()
	if why == "" && extendErr != nil && !apierrors.IsForbidden(extendErr) && c.queue.NumRequeues(extension.CRDName) >= patientRetries {
		why = patchFailing
	}
	// While the extension is about to be added, there is nothing to tell.
	if why != "" || len(c.options.Layout.Add(crd)) == 0 {
		c.setServed(ctx, extension.ServedBy(crd), why, crd.Generation)
	}
	return errors.Join(extendErr, releaseErr)
}

// pollOpenAPI goes by the published schema while the CRD may not be read.
func (c *Controller) pollOpenAPI(ctx context.Context) error {
	if !c.refreshRequested.Swap(false) && c.options.Clock.Now().Before(c.nextOpenAPIPoll) {
		return nil
	}
	served, err := c.client.getPublishedSchema(ctx)
	if denied := c.openAPIPermission.IsDenied(err); err != nil && !denied {
		c.logFailure(ctx, err, denied, "cannot tell whether NodePools can store status.disruption; trying again with back-off")
		c.RequestSchemaRefresh()
		return err
	}
	c.nextOpenAPIPoll = c.options.Clock.Now().Add(openAPIInterval)
	c.setServed(ctx, served, readForbidden, 0)
	return nil
}

// setServed takes a new generation of the CRD as a change, since a strip may have come and gone unseen.
func (c *Controller) setServed(ctx context.Context, served extension.Served, why skipReason, generation int64) {
	if notice := explain(served, why); notice != c.lastNotice {
		c.lastNotice = notice
		logr.FromContextOrDiscard(ctx).Info(notice)
	}
	before := c.served.Swap(&served)
	if before == nil {
		close(c.known)
	} else if generation != c.generation || !reflect.DeepEqual(*before, served) {
		c.options.OnChange()
	}
	c.generation = generation
}
