package observe

import (
	"sync"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
)

func trimEvent(event *corev1.Event) *snapshot.Event {
	return &snapshot.Event{
		Name: event.Name, Kind: event.InvolvedObject.Kind, Object: event.InvolvedObject.Name, UIDHash: record.HashUID(event.InvolvedObject.UID),
		Type: event.Type, Reason: event.Reason, Message: event.Message, Reading: karpenter.Read(event.Reason, event.Message),
		First: lo.CoalesceOrEmpty(event.FirstTimestamp.Time, event.EventTime.Time).UTC(),
		Last:  lo.Latest(event.LastTimestamp.Time, event.EventTime.Time, lo.FromPtr(event.Series).LastObservedTime.Time).UTC(),
	}
}

func trimEventWithoutMessage(event *corev1.Event) *snapshot.Event {
	trimmed := trimEvent(event)
	trimmed.Message = ""
	return trimmed
}

const (
	ofNodeClaims = "involvedObject.kind=NodeClaim"
	// A field selector has no "or", so for NodeClaims and Nodes it can only leave out the most common other kind.
	notOfPods = "involvedObject.kind!=Pod"
)

// newEventCollection groups events by their object.
func newEventCollection(mu *sync.Mutex, isWanted func(*snapshot.Event) bool) *collection[snapshot.Event] {
	return &collection[snapshot.Event]{
		mu:       mu,
		groupOf:  func(event *snapshot.Event) string { return event.Object },
		isSame:   func(a, b *snapshot.Event) bool { return a.Name == b.Name },
		isWanted: isWanted,
	}
}
