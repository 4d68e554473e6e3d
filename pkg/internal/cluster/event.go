package cluster

import (
	"context"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func trimEvent(event *corev1.Event) *snapshot.Event {
	message := karpenter.WithoutUserData(event.Message)
	return &snapshot.Event{
		Name: event.Name, Kind: event.InvolvedObject.Kind, Object: event.InvolvedObject.Name, UIDHash: snapshot.HashUID(event.InvolvedObject.UID),
		Type: event.Type, Reason: event.Reason, Message: message, Reading: karpenter.Read(event.Reason, message),
		First: lo.CoalesceOrEmpty(event.FirstTimestamp.Time, event.EventTime.Time).UTC(),
		Last:  lo.Latest(event.LastTimestamp.Time, event.EventTime.Time, lo.FromPtr(event.Series).LastObservedTime.Time).UTC(),
	}
}

// loadedEvents are all those on NodeClaims and Nodes, with their messages.
func (c *Cache) loadedEvents() feed {
	return newFeed(c.sources.events, filter[snapshot.Event]{c.workloads.events, isOfMachine})
}

func isOfMachine(event *snapshot.Event) bool {
	return event.Kind == "NodeClaim" || event.Kind == "Node"
}

// followedEvents are few and small, since each node leaves a dozen events, and a message can be long.
func (c *Cache) followedEvents() feed {
	source := c.sources.events
	source.FieldSelector = "involvedObject.kind=NodeClaim"
	source.Trim = func(event *corev1.Event) *snapshot.Event {
		trimmed := trimEvent(event)
		trimmed.Message = ""
		return trimmed
	}
	return newFeed(source, filter[snapshot.Event]{c.workloads.events, func(event *snapshot.Event) bool {
		return event.TellsOfHold() || event.End != "" || event.Notice != ""
	}})
}

// ListEvents reads the events on NodeClaims and Nodes once, and returns the wanted ones without their messages.
func (c *Cache) ListEvents(ctx context.Context, isWanted func(*snapshot.Event) bool) ([]*snapshot.Event, error) {
	source := c.sources.events
	source.Trim = func(event *corev1.Event) *snapshot.Event {
		trimmed := trimEvent(event)
		trimmed.Message = ""
		return lo.Ternary(isOfMachine(trimmed) && isWanted(trimmed), trimmed, nil)
	}
	events, _, err := source.List(ctx)
	return lo.Compact(events), err
}

// ListEventsOnPod reads those on one pod.
func (c *Cache) ListEventsOnPod(ctx context.Context, pod *snapshot.Pod) ([]*snapshot.Event, error) {
	source := c.sources.events
	source.Namespace, source.FieldSelector = pod.Namespace(), "involvedObject.kind=Pod,involvedObject.name="+pod.Name
	events, _, err := source.List(ctx)
	return events, err
}

// ListEventsOnPods reads the events of one reason on pods, in one namespace or in all. Their objects are "namespace/name".
func (c *Cache) ListEventsOnPods(ctx context.Context, namespace, reason string) ([]*snapshot.Event, error) {
	source := c.sources.events
	source.Namespace, source.FieldSelector = namespace, "involvedObject.kind=Pod,reason="+reason
	source.Trim = func(event *corev1.Event) *snapshot.Event {
		trimmed := trimEvent(event)
		trimmed.Object = event.Namespace + "/" + trimmed.Object
		return trimmed
	}
	events, _, err := source.List(ctx)
	return events, err
}
