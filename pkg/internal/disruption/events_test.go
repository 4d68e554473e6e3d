package disruption

import (
	"testing"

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
