package holds

import (
	"fmt"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// It holds no node, but the rollout. It is not searched for, since the status remembers what the pods no longer show.
var podsFailing = &kind{
	name:  v1.HoldPodsFailing,
	find:  func(*search) {},
	reads: reading(),
	message: func(g Group) string {
		return "Moved workloads are failing on the new nodes: " + g.first().Detail + "."
	},
	advice: func(_ Group, in Situation) Advice {
		if in.Halt != nil {
			return in.Halt.Advice()
		}
		return Advice{Fix: "Read the events and the logs of the pods. Too few workloads are failing to blame the new nodes."}
	},
}

// failingGroup is empty unless some workload is failing.
func failingGroup(status *v1.MovedWorkloads) []Group {
	failing := survival.Failing(status)
	if len(failing) == 0 {
		return nil
	}
	objectOf := func(item v1.MovedWorkload, _ int) string { return words.Plain(survival.KeyOf(item).String()) }
	withReasons := lo.Map(failing, func(item v1.MovedWorkload, i int) string {
		return objectOf(item, i) + inParentheses(words.Plain(item.Reason))
	})
	nodes := lo.Compact(lo.UniqMap(failing, func(item v1.MovedWorkload, _ int) string { return item.NodeName }))
	g := Group{Since: failing[0].Since.Time, objects: lo.Map(failing, objectOf), Hold: v1.Hold{
		Kind: v1.HoldPodsFailing, Lasting: survival.HasFailed(status), Nodes: int32(len(nodes)),
	}}
	g.Findings = []Finding{{
		Kind: g.Kind, Member: snapshot.Member{Claim: &snapshot.NodeClaim{}}, Objects: g.objects, Since: g.Since,
		Lasting: g.Lasting, Detail: words.SomeOf(withReasons, int(status.Failing)),
	}}
	g.Objects, g.Message = lo.Slice(g.objects, 0, maxObjects), podsFailing.message(g)
	if !g.Lasting {
		g.Message += fmt.Sprintf(" The pool tolerates %d of %d.", status.Tolerated, status.Moved)
	}
	return []Group{g}
}
