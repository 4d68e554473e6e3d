package nodepool

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	recordutil "k8s.io/client-go/tools/record/util"
	"k8s.io/utils/clock"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	senders = 8
	// backlog holds every event that several thousand pools can have at one schedule edge.
	backlog = 16384
	// The API server refuses a longer message or instance.
	maxMessageBytes  = 1024
	maxInstanceBytes = 128
	sendTimeout      = 10 * time.Second
)

// retries spans about two minutes, which outlasts a restart of the API server.
var retries = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.1, Steps: 10}

// Events creates events directly, since client-go's recorders silently drop or merge them. It uses the core
// API, which alone takes the lastTimestamp that kubectl sorts by.
type Events struct {
	client     coreclient.EventsGetter
	clock      clock.PassiveClock
	instance   string
	onWrite    func(error)
	queue      chan *corev1.Event
	permission kube.Permission
	failing    atomic.Bool
}

// NewEvents returns a sender that reports the outcome of each event to onWrite.
func NewEvents(config *rest.Config, c clock.PassiveClock, onWrite func(error)) (*Events, error) {
	client, err := coreclient.NewForConfig(config)
	host, _ := os.Hostname()
	return &Events{
		client:     client,
		clock:      c,
		instance:   truncate(v1.Reporter+"-"+host, maxInstanceBytes),
		onWrite:    onWrite,
		queue:      make(chan *corev1.Event, backlog),
		permission: kube.Permission{Required: true},
	}, err
}

// Run delivers events until Close has been called and none is left. It gives up when the context ends.
func (e *Events) Run(ctx context.Context) {
	var group sync.WaitGroup
	for range senders {
		kube.Go(ctx, &group, func(ctx context.Context) {
			for event := range e.queue {
				e.report(ctx, e.deliver(ctx, event))
			}
		})
	}
	group.Wait()
}

// Close says that Send will not be called again.
func (e *Events) Close() { close(e.queue) }

// Send queues an event for each transition that led to the given version of a pool.
func (e *Events) Send(ctx context.Context, pool *snapshot.Pool, transitions []Transition) {
	suffix := time.Now().UnixNano()
	for i, t := range transitions {
		logr.FromContextOrDiscard(ctx).Info(t.Message, "nodePool", pool.Name, "event", t.Reason)
		now := e.clock.Now()
		event := &corev1.Event{
			ObjectMeta:          metav1.ObjectMeta{Name: recordutil.GenerateEventName(pool.Name, suffix+int64(i))},
			EventTime:           metav1.NewMicroTime(now),
			FirstTimestamp:      metav1.NewTime(now),
			LastTimestamp:       metav1.NewTime(now),
			Count:               1,
			Source:              corev1.EventSource{Component: v1.Reporter},
			ReportingController: v1.Reporter,
			ReportingInstance:   e.instance,
			Action:              "EvaluateBudgets",
			Reason:              t.Reason,
			Type:                t.Type,
			Message:             truncate(t.Message, maxMessageBytes),
			InvolvedObject: corev1.ObjectReference{
				APIVersion: kube.KarpenterV1.String(), Kind: "NodePool", Name: pool.Name, UID: pool.UID, ResourceVersion: pool.ResourceVersion,
			},
		}
		select {
		case e.queue <- event:
		default:
			e.report(ctx, errors.New("too many events are waiting for the API server"))
		}
	}
}

// deliver sends the same name on every try, so a try whose response was lost makes no second event.
func (e *Events) deliver(ctx context.Context, event *corev1.Event) error {
	var last error
	unfinished := wait.ExponentialBackoffWithContext(ctx, retries, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		last = kube.Recover(ctx, func() error {
			_, err := e.client.Events(metav1.NamespaceDefault).Create(ctx, event, metav1.CreateOptions{})
			return err
		})
		if apierrors.IsAlreadyExists(last) {
			last = nil
		}
		return e.permission.IsDenied(last) || last == nil || apierrors.IsInvalid(last), nil
	})
	return errors.Join(last, unfinished)
}

func (e *Events) report(ctx context.Context, err error) {
	e.onWrite(err)
	if wasFailing := e.failing.Swap(err != nil); err != nil && !wasFailing {
		logr.FromContextOrDiscard(ctx).Error(err, "dropping events; the controller needs the RBAC permission to create events "+
			"in the namespace default")
	}
}

func truncate(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-len("...")], "") + "..."
}
