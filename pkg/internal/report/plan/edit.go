package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/explain"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/outages"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

func (p Proposal) planEdit(live fleet.Pool, manifest Manifest, class *nodeClassEdit, view fleet.View) Plan {
	before := marksOf(live.Assessment.Outdated)
	after, isExact := marksUnder(live, manifest.Spec.Template.Raw)
	changes := templateChanges(live.Pool.Spec.Template.Raw, manifest.Spec.Template.Raw, func(template json.RawMessage) int {
		alone, _ := marksUnder(live, template)
		return countNew(alone, before)
	})
	isExact = isExact || len(changes) == 0
	var caveats []string
	if class != nil {
		var ofClass []Change
		ofClass, caveats = class.applyTo(after, live)
		changes = append(changes, ofClass...)
	}
	plan := Plan{
		Nodes:    lo.CountBy(live.Members, func(m snapshot.Member) bool { return m.Claim.Pool == manifest.Name }),
		Outdated: len(after), NewlyOutdated: countNew(after, before), NoLongerOutdated: countNew(before, after),
		Exact: isExact && len(caveats) == 0, mayReplace: len(caveats) > 0,
		Changes: append(changes, slices.Concat(settingChanges(live.Pool.Spec, manifest.Spec), otherChanges(manifest.Edit))...),
		Before:  new(budgetsOf(live.Sized, view.At)),
	}
	edited := live.Snapshot
	edited.Pool, edited.Members = asEdited(live.Pool, manifest.Pool, plan.Changes, view.At), after.ApplyTo(live.Members, view.At)
	edited.NodeClass = nil
	view.Pools, view.Others = []sizing.Sized{p.Sizing.Count(edited)}, nil
	plan.After = budgetsOf(view.Pools[0], view.At)
	if len(after) > 0 {
		going := lo.Filter(edited.Members, func(m snapshot.Member, _ int) bool { return m.Claim.Drifted })
		plan.drains = []outages.Drain{{Sized: view.Pools[0], Going: going, Halt: live.Halt}}
		pool := view.Assess()[0]
		pace := cmp.Or(forecast.PaceOf(live.Pool, live.Records, p.PerNode), forecast.Pace{PerNodeSeconds: AssumedPerNode.Seconds(), PerNodeBasis: forecast.PaceAssumed})
		plan.Rollout, plan.Evidence = newRollout(pool, pace, view.At), explain.RolloutEvidence(pool, view)
	}
	for _, why := range caveats {
		plan.classWarnings = append(plan.classWarnings, "The count is an upper bound, since "+why+".")
	}
	plan.Warnings = plan.warnings(live.Pool, manifest.Pool, isExact)
	if plan.NewlyOutdated > 0 || plan.NoLongerOutdated > 0 {
		plan.Warnings = append(plan.Warnings, manifest.warnOfUnsure("this pool")...)
		if class != nil {
			plan.classWarnings = append(plan.classWarnings, class.warnOfUnsure(class.String())...)
		}
	}
	plan.Warnings = append(plan.Warnings, plan.classWarnings...)
	return plan
}

func (e Edit) warnOfUnsure(object string) []string {
	if len(e.Unsure) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("What the file leaves out of %s (%s) counts as removed. "+
		"If another tool has set that, applying the file may keep it.", object, words.Some(e.Unsure))}
}

// asEdited is the pool just after Karpenter has marked its nodes for the manifest.
func asEdited(live, manifest *snapshot.Pool, changes []Change, now time.Time) *snapshot.Pool {
	edited := forecast.ByMarksAlone(live, manifest.Spec)
	if len(changes) > 0 {
		// Karpenter's events from before this time say nothing of the edited pool.
		edited.SpecTime = now
	}
	nodeClassRef := snapshot.TemplateField{Section: snapshot.SectionSpec, Key: "nodeClassRef"}.String()
	if slices.ContainsFunc(changes, func(c Change) bool { return c.Field == nodeClassRef || c.Object != "" }) {
		// The conditions are about the NodeClass as it was.
		edited.Status.Conditions = nil
	}
	return edited
}

func budgetsOf(pool sizing.Sized, now time.Time) Budgets {
	drift := pool.Policy.Evaluate(pool.Tally, now).Verdict(v1.ReasonDrifted)
	return Budgets{Budgets: append([]snapshot.Budget{}, pool.Pool.Spec.Disruption.Budgets...), Drift: drift.ReasonStatus}
}

func newRollout(pool fleet.Pool, pace forecast.Pace, now time.Time) *Rollout {
	work := rollout.NewWork(pool.Members, pool.Assessment.Outdated, pool.Tally, pace.PerNode())
	r := &Rollout{StartTime: now, Pace: pace, Scenario: forecast.Play("", work, pool.Policy, forecast.ObstaclesOf(pool, now), now)}
	if drift := pool.Budgets.Verdict(v1.ReasonDrifted); drift.Blocked && drift.State != v1.StateBudgetExhausted {
		r.StartTime = drift.UnblockTime
	}
	r.WholePoolAtOnce = pool.Tally.Nodes > 1 && r.AtATime >= pool.Tally.Nodes
	return r
}

func (p Plan) warnings(live, manifest *snapshot.Pool, isTemplateExact bool) (warnings []string) {
	if !isTemplateExact {
		why := "the cluster's Karpenter may hash this template differently than the plugin does"
		if err := parseTemplate(manifest.Spec.Template.Raw).Err; err != nil {
			why = "the plugin cannot read all of spec.template (" + err.Error() + ")"
		}
		warnings = append(warnings, "The count is an upper bound, since "+why+".")
	}
	if was, is := live.Spec.Replicas, manifest.Spec.Replicas; (was == nil) != (is == nil) {
		warnings = append(warnings, "The cluster will refuse this, since spec.replicas cannot be added to a pool or removed from it.")
	} else if was != nil && *is < *was {
		warnings = append(warnings, fmt.Sprintf("Lowering spec.replicas removes %d of the nodes, whatever the budgets say.", *was-*is))
	}
	if p.Outdated > 0 {
		warnings = append(warnings, forecast.ExceededLimits(live.Status.Resources, manifest.Spec.Limits)...)
	}
	return warnings
}
