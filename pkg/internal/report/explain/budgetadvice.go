package explain

import (
	"encoding/json"
	"fmt"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// operation is one of a JSON Patch, on a budget. A test makes a patch fail if the list was edited meanwhile.
func operation(op string, b *budget.Budget, field, value string) string {
	text := fmt.Sprintf(`{"op":%q,"path":"/spec/disruption/budgets/%d%s"`, op, b.Index, field)
	if value != "" {
		text += `,"value":` + string(lo.Must(json.Marshal(value)))
	}
	return text + "}"
}

// nodesFreedFor names the nodes that could go once the budgets allow the reason.
func (p *pool) nodesFreedFor(reason v1.Reason) []string {
	return lo.FilterMap(p.Members, func(m snapshot.Member, _ int) (string, bool) {
		if reason == v1.ReasonDrifted {
			return m.NodeName(), p.isOutdated(m) && !m.IsDisrupting()
		}
		return m.NodeName(), reason != v1.ReasonEmpty && p.stageOf(m) == v1.StageConsolidatable
	})
}

func (p *pool) mendBudget(v budget.Verdict) Advice {
	b := p.Policy.Budgets[*v.BudgetIndex]
	field := "spec.disruption." + words.Index(b.Index)
	mended := b.MendedSchedule()
	if mended == "" {
		return Advice{
			Fix:     "Correct " + field + ". The lint command shows how.",
			Command: shell.Kubectl("karpenter-budgets", "lint", p.Pool.Name),
		}
	}
	return p.Situation(false).Freeing(Advice{
		Fix: "Give " + field + " the schedule " + words.Quote(mended) + ", since cron's week begins on Sunday.",
		Command: holds.PatchBudgets(p.Pool,
			operation("test", b, "/schedule", *b.Schedule), operation("replace", b, "/schedule", mended)),
	}, p.nodesFreedFor(v.Reason))
}

// endFreeze removes a budget only if the others then still limit every reason, since no budget is no limit.
func (p *pool) endFreeze(v budget.Verdict) Advice {
	b := p.Policy.Budgets[*v.BudgetIndex]
	if b.Index == 0 && holds.IsFrozenByCommand(p.Pool) {
		return p.Situation(false).Thawing(p.Frozen, p.nodesFreedFor(v.Reason))
	}
	field := "spec.disruption." + words.Index(b.Index)
	isLimited := func(other budget.Verdict) bool {
		return !b.Covers(other.Reason) || lo.SomeBy(p.Policy.Budgets, func(c *budget.Budget) bool {
			return c != b && c.Always && c.Covers(other.Reason)
		})
	}
	fix, change := "remove "+field, operation("remove", b, "", "")
	if !lo.EveryBy(p.Budgets.Verdicts, isLimited) {
		fix, change = "raise "+field+", as to 1 node at a time", operation("replace", b, "/nodes", "1")
	}
	return p.Situation(false).Freeing(Advice{
		Fix:     "When the freeze should end, " + fix + ".",
		Command: holds.PatchBudgets(p.Pool, operation("test", b, "/nodes", b.Nodes), change),
	}, p.nodesFreedFor(v.Reason))
}
