package observe

import (
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func trimEvent(event *corev1.Event) *snapshot.Event {
	return &snapshot.Event{
		Name: event.Name, Kind: event.InvolvedObject.Kind, Object: event.InvolvedObject.Name,
		Type: event.Type, Reason: event.Reason, Message: event.Message, Reading: karpenter.Read(event.Reason, event.Message),
		First: lo.CoalesceOrEmpty(event.FirstTimestamp.Time, event.EventTime.Time).UTC(),
		Last:  lo.Latest(event.LastTimestamp.Time, event.EventTime.Time, lo.FromPtr(event.Series).LastObservedTime.Time).UTC(),
	}
}
