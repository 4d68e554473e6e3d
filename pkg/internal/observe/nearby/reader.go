// Package nearby reads, once, what bears on a rollout besides budgets: the pods that cannot be evicted,
// Karpenter's events and the controller's Lease. Only the plugin uses it. It imports mirror and
// Karpenter's rules for pods.
package nearby

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/explanation"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Leases finds the controller's Lease, in whichever namespace it was installed.
func Leases(ctx context.Context, config *rest.Config) ([]snapshot.Lease, error) {
	query := query{coordinationv1.SchemeGroupVersion, "leases", metav1.NamespaceAll, "metadata.name=" + v1.Reporter, kube.Kinds{"LeaseList": &coordinationv1.LeaseList{}}}
	return list(ctx, config, query, func(lease *coordinationv1.Lease) snapshot.Lease {
		renewed := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime(lease.CreationTimestamp)).Time
		return snapshot.Lease{Namespace: lease.Namespace, Renewed: renewed, Expires: renewed.Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second)}
	})
}

// Events lists the events on NodeClaims. Like those of all cluster-scoped objects, they are in "default".
func Events(ctx context.Context, config *rest.Config) ([]explanation.Event, error) {
	query := query{corev1.SchemeGroupVersion, "events", metav1.NamespaceDefault, "involvedObject.kind=NodeClaim", kube.Kinds{"EventList": &corev1.EventList{}}}
	return list(ctx, config, query, func(event *corev1.Event) explanation.Event {
		last := event.LastTimestamp.Time
		if last.IsZero() {
			last = ptr.Deref(event.Series, corev1.EventSeries{LastObservedTime: event.EventTime}).LastObservedTime.Time
		}
		return explanation.Event{NodeClaim: event.InvolvedObject.Name, Type: event.Type, Reason: event.Reason, Message: event.Message, Last: last}
	})
}

type query struct {
	version                     schema.GroupVersion
	resource, namespace, fields string
	kinds                       kube.Kinds
}

func list[O runtime.Object, R any](ctx context.Context, config *rest.Config, q query, trim func(O) R) ([]R, error) {
	client, err := kube.NewClient(config, q.version, runtime.ContentTypeProtobuf, q.kinds)
	if err != nil {
		return nil, err
	}
	records, _, err := kube.Source[O, R]{Client: inNamespace{client, q.namespace}, Resource: q.resource, FieldSelector: q.fields, Trim: trim}.List(ctx)
	return records, err
}

type inNamespace struct {
	rest.Interface
	namespace string
}

func (c inNamespace) Get() *rest.Request { return c.Interface.Get().Namespace(c.namespace) }
