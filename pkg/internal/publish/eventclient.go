package publish

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	eventsclient "k8s.io/client-go/kubernetes/typed/events/v1"
	"k8s.io/client-go/rest"
)

// coreRetryDelay is how long the core API is left alone once only events.k8s.io has been allowed.
const coreRetryDelay = 10 * time.Minute

// eventClient prefers the core API, which alone takes the lastTimestamp that kubectl sorts by. The first
// release's RBAC permissions allow only events.k8s.io.
type eventClient struct {
	core        coreclient.EventsGetter
	events      eventsclient.EventsGetter
	nextCoreTry atomic.Pointer[time.Time]
}

func newEventClient(config *rest.Config) (*eventClient, error) {
	core, coreErr := coreclient.NewForConfig(config)
	events, eventsErr := eventsclient.NewForConfig(config)
	return &eventClient{core: core, events: events}, errors.Join(coreErr, eventsErr)
}

func (c *eventClient) create(ctx context.Context, event *corev1.Event) error {
	next := c.nextCoreTry.Load()
	triesCore := next == nil || time.Now().After(*next)
	if triesCore {
		if _, err := c.core.Events(metav1.NamespaceDefault).Create(ctx, event, metav1.CreateOptions{}); !apierrors.IsForbidden(err) {
			return err
		}
	}
	_, err := c.events.Events(metav1.NamespaceDefault).Create(ctx, &eventsv1.Event{
		ObjectMeta:          event.ObjectMeta,
		EventTime:           event.EventTime,
		ReportingController: event.ReportingController,
		ReportingInstance:   event.ReportingInstance,
		Action:              event.Action,
		Reason:              event.Reason,
		Type:                event.Type,
		Note:                event.Message,
		Regarding:           event.InvolvedObject,
	}, metav1.CreateOptions{})
	if err == nil && triesCore {
		c.nextCoreTry.Store(new(time.Now().Add(coreRetryDelay)))
	}
	return err
}
