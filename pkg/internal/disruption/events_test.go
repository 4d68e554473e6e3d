package disruption

import (
	"slices"
	"testing"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func TestEventsOnNoNameOrNoInstanceMakeNoRecord(t *testing.T) {
	records := FromEvents([]*snapshot.Event{
		{Kind: "NodeClaim", Reason: "InstanceTerminating"},
		{Kind: "NodeClaim", Object: "web-1", Reason: "InstanceTerminating"},
		{Kind: "NodeClaim", Object: "never-launched", Reason: karpenter.ReasonFinalized},
	}, nil, func(string) bool { return false })
	if len(records) != 1 || records[0].NodeClaim != "web-1" {
		t.Errorf("got %+v, and want only the record of web-1", records)
	}
}

func TestEventsAloneGiveTheSameCauses(t *testing.T) {
	on := func(kind, name string, e *snapshot.Event) *snapshot.Event {
		e.Kind, e.Object = kind, name
		return e
	}
	deadline := func(at int) *snapshot.Event {
		message := "All pods will be deleted by " + second(at).Format(time.RFC3339)
		return on("Node", "node-1", event(0, "TerminationGracePeriodExpiring", message))
	}
	launched, emptied := event(-900, "Launched", ""), event(6, "Drained", "")
	echo := event(7, "InstanceTerminating", "Instance is terminating")
	refusal := event(0, "AsyncProvisioningError", "Failed to register: please try a different zone to fulfill your request")
	for name, c := range map[string]struct {
		events events
		causes []v1.Cause
	}{
		"by hand":                {events{emptied, echo}, []v1.Cause{"Deleted"}},
		"with a grace period":    {events{deadline(30), emptied}, []v1.Cause{"Deleted"}},
		"a failed start":         {events{launched, echo}, []v1.Cause{"FailedToStart"}},
		"an interruption":        {events{event(0, "TerminatingOnInterruption", ""), emptied, echo}, []v1.Cause{"Interrupted"}},
		"repair":                 {events{deadline(0), emptied, echo}, []v1.Cause{"Unhealthy"}},
		"a failed reboot":        {events{event(0, "RebootFailed", ""), emptied}, []v1.Cause{"Unhealthy"}},
		"Azure refuses a launch": {events{launched, refusal, event(1, "Finalized", "")}, nil},
		"repair, and a later deletion": {
			events{deadline(0), emptied, on("NodeClaim", "web-2", event(600, "Drained", ""))}, []v1.Cause{"Unhealthy", "Deleted"},
		},
		"repair of either of two": {
			events{deadline(0), emptied, on("NodeClaim", "web-2", event(9, "Drained", ""))}, []v1.Cause{"Deleted", "Deleted"},
		},
	} {
		var causes []v1.Cause
		for _, r := range FromEvents(c.events, nil, func(string) bool { return false }) {
			causes = append(causes, r.Cause)
		}
		if !slices.Equal(causes, c.causes) {
			t.Errorf("%s: got %v, want %v", name, causes, c.causes)
		}
	}
}
