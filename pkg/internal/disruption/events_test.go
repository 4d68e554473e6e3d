package disruption

import (
	"testing"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func TestAnEventOnNoNameMakesNoRecord(t *testing.T) {
	records := FromEvents([]*snapshot.Event{
		{Kind: "NodeClaim", Reason: karpenter.ReasonFinalized},
		{Kind: "NodeClaim", Object: "web-1", Reason: karpenter.ReasonFinalized},
	}, nil, func(string) bool { return false })
	if len(records) != 1 || records[0].NodeClaim != "web-1" {
		t.Errorf("got %+v, and want only the record of web-1", records)
	}
}
