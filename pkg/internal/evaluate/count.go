package evaluate

import (
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// count starts an assessment with the budgets and the outdated nodes. It takes over what is still true of the last,
// so that a steady pass parses and searches nothing.
func count(in Input, last Assessment, now time.Time) *Assessment {
	a := &Assessment{
		Policy: last.Policy, Template: last.Template, Tally: last.Tally, Budgets: last.Budgets,
		Outdated: last.Outdated, predicted: last.predicted, nodeClass: in.NodeClass, Awaited: last.Awaited, members: in.Members, hasLeaving: last.hasLeaving,
	}
	isEdited := a.Policy == nil || a.Policy.Generation != in.Pool.Generation
	if isEdited {
		a.Policy, a.Template, a.Budgets = budget.NewPolicy(in.Pool.Spec, in.Pool.Generation, in.BudgetedRepair), drift.NewTemplate(in.Pool), nil
	}
	if last.Sync.AgreedHash == "" && in.Previous != nil {
		last.Sync.AgreedHash = lo.FromPtr(in.Previous.Rollout.Checkpoint).AgreedHash
	}
	a.Sync = last.Sync.Advance(in.Pool, a.Template, now)
	hasChanged := isEdited || a.Sync.TrustsTemplate != last.Sync.TrustsTemplate || !isSameSlice(last.members, in.Members) || last.nodeClass != in.NodeClass
	if hasChanged {
		a.predicted = drift.Find(in.Pool.Name, in.Members, a.trustedTemplate(), in.NodeClass)
	}
	a.isRefuted = a.Sync.Refutes(in.Pool, a.predicted, now)
	if hasChanged || a.isRefuted != last.isRefuted {
		if a.Outdated = a.predicted; a.isRefuted {
			a.Outdated = drift.Find(in.Pool.Name, in.Members, a.trustedTemplate(), in.NodeClass)
		}
		if tally := budget.Count(in.Members); !equality.Semantic.DeepEqual(tally, a.Tally) {
			a.Tally, a.Budgets = tally, nil
		}
		a.Awaited, a.hasLeaving = awaited(in.Members, a.Outdated, a.Tally), slices.ContainsFunc(in.Members, snapshot.Member.IsDisrupting)
	}
	if a.Budgets == nil || !a.Budgets.HoldsAt(now) {
		a.Budgets = a.Policy.Evaluate(a.Tally, now)
	}
	return a
}

func (a *Assessment) trustedTemplate() *drift.Template {
	switch {
	case !a.Sync.TrustsTemplate:
		return nil
	case a.isRefuted:
		return a.Template.WithoutRequirements()
	default:
		return a.Template
	}
}

// awaited takes every consolidation candidate to wait for both reasons, since only its pods tell them apart.
func awaited(members []snapshot.Member, outdated []drift.Outdated, tally *budget.Tally) (reasons []v1.Reason) {
	if slices.ContainsFunc(outdated, func(o drift.Outdated) bool { return !o.IsDisrupting() }) {
		reasons = append(reasons, v1.ReasonDrifted)
	}
	if slices.ContainsFunc(members, func(m snapshot.Member) bool { return m.Claim.Consolidatable && !m.IsDisrupting() }) {
		reasons = append(reasons, v1.ReasonEmpty, v1.ReasonUnderutilized)
	}
	if tally.NotReady > 0 {
		reasons = append(reasons, v1.ReasonUnhealthy)
	}
	return reasons
}

func isSameSlice(a, b []snapshot.Member) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}
