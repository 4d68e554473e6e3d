// Package window writes the budgets for a weekly window or a dated freeze that is given in local time.
package window

import (
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Plan is a merge patch for a NodePool.
type Plan struct {
	Spec struct {
		Disruption struct {
			Budgets []entry `json:"budgets"`
		} `json:"disruption"`
	} `json:"spec"`
	// Notes say what the budgets do, and what that costs. They are no part of the patch, which kubectl must accept.
	Notes []string `json:"-"`
}

// newPlan puts the added budgets after those that are kept, but for any that is there already.
func newPlan(kept, added []snapshot.Budget, notes []string) (*Plan, error) {
	budgets := slices.Clone(kept)
	for _, b := range added {
		if !slices.ContainsFunc(budgets, func(other snapshot.Budget) bool { return isSame(b, other) }) {
			budgets = append(budgets, b)
		}
	}
	if len(budgets) > snapshot.MaxBudgets {
		return nil, fmt.Errorf("that takes %d budgets, and a NodePool can have at most %d", len(budgets), snapshot.MaxBudgets)
	}
	for _, b := range parse(kept) {
		if b.Err != nil {
			notes = append(notes, words.Index(b.Index)+" is invalid, and blocks all disruption until it is fixed; lint says how.")
		}
		for _, name := range entry(b.Budget).unknownNames() {
			notes = append(notes, fmt.Sprintf("%s keeps the field %s, whose effect is unknown.", words.Index(b.Index), words.Quote(name)))
		}
	}
	plan := &Plan{Notes: notes}
	plan.Spec.Disruption.Budgets = lo.Map(budgets, func(b snapshot.Budget, _ int) entry { return entry(b) })
	return plan, nil
}

func isSame(a, b snapshot.Budget) bool {
	return a.Nodes == b.Nodes && (a.Reasons == nil) == (b.Reasons == nil) && a.Unknown == nil && b.Unknown == nil &&
		slices.Equal(slices.Sorted(slices.Values(a.Reasons)), slices.Sorted(slices.Values(b.Reasons))) &&
		budget.NewBudget(a).Timing() == budget.NewBudget(b).Timing()
}

func parse(budgets []snapshot.Budget) []*budget.Budget {
	return budget.NewPolicy(snapshot.Spec{Disruption: snapshot.Disruption{Budgets: budgets}}, 0, false).Budgets
}

// budgetsOf refuses a pool whose budgets are not known.
func budgetsOf(pool *snapshot.Pool) ([]snapshot.Budget, error) {
	if pool.File != nil && pool.File.Fragment && pool.File.Budgets == nil {
		return nil, errors.New(pool.Origin + ": this is a patch without budgets, so those to keep are unknown; give the whole pool, or use -k")
	}
	return pool.Spec.Disruption.Budgets, nil
}
