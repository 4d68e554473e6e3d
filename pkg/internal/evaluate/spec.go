package evaluate

import (
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// parsedSpec only saves time. To hash a template, to search a year of schedules and to compare each member with the
// template is too much work for every step.
type parsedSpec struct {
	policy   *budget.Policy
	template *drift.Template
	tally    *budget.Tally
	budgets  *budget.Result
	// members are those of the tally. upToDate is the zero value unless none of them is outdated.
	members  []snapshot.Member
	upToDate target
}

// target is what members are compared with.
type target struct {
	template  *drift.Template
	class     *snapshot.NodeClass
	isTrusted bool
}

func (p parsedSpec) update(in Input, now time.Time) parsedSpec {
	if pool := in.Pool; p.policy == nil || p.policy.Generation != pool.Generation {
		p = parsedSpec{policy: budget.NewPolicy(pool.Spec, pool.Generation, in.BudgetedRepair), template: drift.NewTemplate(pool)}
	}
	tally := p.tally
	if isSame := len(in.Members) == len(p.members) && len(p.members) > 0 && &in.Members[0] == &p.members[0]; !isSame {
		tally, p.members, p.upToDate = budget.Count(in.Members), in.Members, target{}
	}
	if p.tally == nil || !tally.Equal(p.tally) || !p.budgets.HoldsAt(now) {
		p.tally, p.budgets = tally, p.policy.Evaluate(tally, now)
	}
	return p
}

// findOutdated also returns as much of the template as can be trusted, or nil.
func (s *State) findOutdated(in Input, now time.Time) ([]drift.Outdated, *drift.Template) {
	current := target{s.parsed.template, in.NodeClass, s.sync.TrustsTemplate}
	if current == s.parsed.upToDate {
		return nil, s.parsed.template
	}
	outdated, trusted := s.sync.FindOutdated(in.Snapshot, s.parsed.template, now)
	if len(outdated) == 0 && trusted == s.parsed.template {
		s.parsed.upToDate = current
	}
	return outdated, trusted
}

// Budgets is what the budgets allowed at the last step.
func (s State) Budgets() *budget.Result { return s.parsed.budgets }
