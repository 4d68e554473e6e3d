package publish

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
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	eventsclient "k8s.io/client-go/kubernetes/typed/events/v1"
	"k8s.io/client-go/rest"
	recordutil "k8s.io/client-go/tools/record/util"
	"k8s.io/utils/clock"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	senders = 8
	// backlog holds every event that several thousand pools can have at one schedule edge.
	backlog = 16384
	// The API server refuses a longer note or instance.
	maxNoteBytes     = 1024
	maxInstanceBytes = 128
	sendTimeout      = 10 * time.Second
)

// retries spans about two minutes, which outlasts a restart of the API server.
var retries = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.1, Steps: 10}

// Events creates events directly. client-go's recorders drop or merge them without a word.
type Events struct {
	client   eventsclient.EventInterface
	clock    clock.PassiveClock
	instance string
	onWrite  func(error)
	queue    chan *eventsv1.Event
	failing  atomic.Bool
}

// NewEvents returns a sender that reports the fate of each event to onWrite.
func NewEvents(config *rest.Config, c clock.PassiveClock, onWrite func(error)) (*Events, error) {
	client, err := eventsclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	return &Events{
		client:   client.Events(metav1.NamespaceDefault),
		clock:    c,
		instance: cut(v1.Reporter+"-"+host, maxInstanceBytes),
		onWrite:  onWrite,
		queue:    make(chan *eventsv1.Event, backlog),
	}, nil
}

// Run delivers events until Close has been called and none is left. It gives up when the context ends.
func (e *Events) Run(ctx context.Context) {
	var group sync.WaitGroup
	for range senders {
		group.Go(func() {
			for event := range e.queue {
				e.report(ctx, e.deliver(ctx, event))
			}
		})
	}
	group.Wait()
}

// Close says that no more writes will come.
func (e *Events) Close() { close(e.queue) }

func (e *Events) send(ctx context.Context, pool *snapshot.Pool, found []transition) {
	now := time.Now().UnixNano()
	for i, t := range found {
		logr.FromContextOrDiscard(ctx).Info(t.note, "nodePool", pool.Name, "event", t.reason)
		event := &eventsv1.Event{
			ObjectMeta:          metav1.ObjectMeta{Name: recordutil.GenerateEventName(pool.Name, now+int64(i))},
			EventTime:           metav1.NewMicroTime(e.clock.Now()),
			ReportingController: v1.Reporter,
			ReportingInstance:   e.instance,
			Action:              "EvaluateBudgets",
			Reason:              t.reason,
			Type:                t.eventType,
			Note:                cut(t.note, maxNoteBytes),
			Regarding: corev1.ObjectReference{
				APIVersion: observe.KarpenterV1.String(), Kind: "NodePool", Name: pool.Name, UID: pool.UID, ResourceVersion: pool.ResourceVersion,
			},
		}
		select {
		case e.queue <- event:
		default:
			e.report(ctx, errors.New("too many events are waiting for the API server"))
		}
	}
}

// deliver sends the same name on every try, so a try whose reply was lost makes no second event.
func (e *Events) deliver(ctx context.Context, event *eventsv1.Event) error {
	var last error
	unfinished := wait.ExponentialBackoffWithContext(ctx, retries, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		// A server that is back from an outage forbids everything until it has loaded its roles.
		afterOutage := last != nil
		if _, last = e.client.Create(ctx, event, metav1.CreateOptions{}); apierrors.IsAlreadyExists(last) {
			last = nil
		}
		return last == nil || apierrors.IsForbidden(last) && !afterOutage || apierrors.IsInvalid(last), nil
	})
	return errors.Join(last, unfinished)
}

func (e *Events) report(ctx context.Context, err error) {
	e.onWrite(err)
	if wasFailing := e.failing.Swap(err != nil); err != nil && !wasFailing {
		logr.FromContextOrDiscard(ctx).Error(err, "dropping events; the controller needs to create events.k8s.io events in the namespace default")
	}
}

func cut(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-len("...")], "") + "..."
}
