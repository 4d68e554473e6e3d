package explain

import (
	"strings"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
)

func (p *pool) whileAwaitingPods() Advice {
	advice := Advice{Fix: "Wait for the pods to become Ready. If they do not, read their events and logs."}
	if first, isKnown := lo.First(lo.FromPtr(p.Rollout.Workloads).Items); isKnown {
		advice.Command = shell.Kubectl("get", "pods", "-n", first.Namespace, "-o", "wide")
	}
	return advice
}

// halt makes stopping the only advice on a pool whose NodeClass has failing workloads.
func (p *pool) halt(verdict *Verdict, item *Item) {
	if p.Halt == nil {
		return
	}
	if verdict.Cause != string(v1.HoldPodsFailing) {
		verdict.Message = strings.TrimSpace(verdict.Message + " Workloads are failing on the new nodes of " +
			p.Halt.Failing.Name + ", which has the same NodeClass.")
	}
	verdict.Advice, item.Consolidation = p.Halt.Advice(), nil
	leave := Advice{Fix: "Leave it until the change is reverted, since a node that is freed would move more pods."}
	for _, hold := range item.Holds {
		hold.Advice = leave
	}
	for i, hold := range item.OtherHolds {
		if hold.Kind != v1.HoldPodsFailing {
			item.OtherHolds[i].Advice = leave
		}
	}
}
