package plan

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/explain"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/outages"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// These bound the text. JSON has the lists and the values whole.
const (
	maxChanges    = 10
	maxOutages    = 10
	maxValueRunes = 160
)

type printer struct {
	Plan
	page *terminal.Page
	now  time.Time
	// isClassTold says that the NodeClass has a section of its own.
	isClassTold bool
}

// Print writes a paragraph and a list for each edited NodeClass that pools share, and for each pool.
func Print(page *terminal.Page, plans *Plans) {
	shared := sharedNodeClasses(plans.Items)
	for _, users := range shared {
		printNodeClass(page, users)
	}
	told := lo.Keyify(lo.Map(shared, func(users []Plan, _ int) string { return users[0].NodeClass }))
	var toldOutages []outages.Outage
	for i, plan := range plans.Items {
		// A workload that spans pools is an outage of each.
		plan.Outages = lo.Reject(plan.Outages, func(o outages.Outage, _ int) bool {
			return len(o.NodePools) > 1 && slices.ContainsFunc(toldOutages, func(other outages.Outage) bool { return reflect.DeepEqual(o, other) })
		})
		toldOutages = append(toldOutages, lo.Slice(plan.Outages, 0, maxOutages)...)
		if i > 0 {
			page.Blank()
		}
		printer{plan, page, plans.At, lo.HasKey(told, plan.NodeClass)}.pool()
	}
	gaps := plans.Gaps
	if !slices.ContainsFunc(plans.Items, func(plan Plan) bool { return plan.Rollout != nil }) {
		// What could not be read bears only on how a rollout would go.
		gaps = fleet.Gaps{}
	}
	if len(plans.Items) > 0 && (len(plans.Warnings)+len(gaps.Unread) > 0 || gaps.Namespace != "") {
		page.Blank()
	}
	for _, warning := range plans.Warnings {
		page.Prose("Warning: ", warning)
	}
	gaps.PrintGaps(page)
}

func (p printer) pool() {
	p.page.Line(terminal.Bold, "NodePool "+p.Name+": "+p.headline())
	if alarm := p.alarm(); alarm != "" {
		p.page.Blank()
		p.page.Line(terminal.Red, "**WARNING: "+alarm+"**")
	}
	if p.isClassTold {
		p.Changes, p.Warnings = lo.Reject(p.Changes, isOfNodeClass), lo.Without(p.Warnings, p.classWarnings...)
	}
	if len(p.Changes)+len(p.Warnings)+len(p.Findings)+p.NoLongerOutdated == 0 && p.Rollout == nil && p.keepsBudgets() {
		return
	}
	p.page.Blank()
	p.changes()
	p.budgets()
	p.rollout()
	entries := p.Entries()
	few := explain.Few(entries)
	for _, entry := range few {
		p.page.Prose("- ", "Hold: "+entry.Message)
		entry.PrintFix(p.page, "  Fix: ")
	}
	p.more(len(entries)-len(few), "hold")
	for _, outage := range lo.Slice(p.Outages, 0, maxOutages) {
		outage.Print(p.page, "")
	}
	p.more(len(p.Outages)-maxOutages, "outage")
	p.printWarnings()
	for _, finding := range p.Findings {
		p.page.Prose("- ", fmt.Sprintf("Lint %s %s: %s Fix: %s", finding.Severity, finding.Code, finding.Message, finding.Fix))
	}
}

func (p printer) printWarnings() {
	for _, warning := range p.Warnings {
		p.page.Prose("- ", "Warning: "+warning)
	}
}

func (p printer) headline() string {
	nodes := words.Count(p.Nodes, "node")
	text := fmt.Sprintf("%d of %s would be replaced", p.Outdated, nodes)
	switch already := p.Outdated - p.NewlyOutdated; {
	case p.New:
		return "is new, so no node would be replaced"
	case p.Outdated == 0:
		return "no node would be replaced"
	case p.NewlyOutdated == 0:
		return fmt.Sprintf("no more nodes would be replaced; %d of %d %s outdated already", already, p.Nodes, words.Is(already))
	case p.mayReplace:
		return fmt.Sprintf("this may replace up to %d of %s", p.Outdated, nodes)
	case already > 0:
		text += fmt.Sprintf("; %d %s outdated already", already, words.Is(already))
	}
	if !p.Exact {
		return "up to " + text
	}
	return text
}

func (p printer) alarm() string {
	switch r := p.Rollout; {
	case r == nil:
		return ""
	case r.WholePoolAtOnce:
		return "the whole pool could be disrupted at once."
	case r.Unlimited && p.Outdated > 1:
		return "at times no budget limits drift, so all these could go at once."
	default:
		return ""
	}
}

func (p printer) changes() {
	drifting, harmless := lo.FilterReject(p.Changes, func(c Change, _ int) bool { return c.Outdates > 0 })
	for _, change := range lo.Slice(append(drifting, harmless...), 0, maxChanges) {
		effect := "Outdates no additional nodes"
		if change.Outdates > 0 {
			effect = lo.Ternary(change.isUncertain, "May outdate ", "Outdates ") + words.Count(change.Outdates, "node")
		}
		p.page.Line(terminal.Plain, "- "+effect+": "+code(strings.TrimSpace(change.Object+" "+change.Field)))
		if change.Hidden {
			continue
		}
		p.page.Line(terminal.Plain, "  - before: "+value(change.Before))
		p.page.Line(terminal.Plain, "  - after: "+value(change.After))
	}
	p.more(len(p.Changes)-maxChanges, "change")
	if p.NoLongerOutdated > 0 {
		p.page.Prose("- ", words.Count(p.NoLongerOutdated, "outdated node")+" would be up to date again.")
	}
}

func (p printer) keepsBudgets() bool {
	return p.Before != nil && reflect.DeepEqual(p.Before.Budgets, p.After.Budgets)
}

func (p printer) budgets() {
	switch {
	case p.Before != nil && !p.keepsBudgets():
		p.budgetList("Budgets before", *p.Before)
		p.budgetList("Budgets after", p.After)
	case p.Before == nil || p.Rollout != nil:
		p.budgetList("Budgets", p.After)
	}
}

func (p printer) budgetList(label string, budgets Budgets) {
	var now string
	if budgets.Drift.State != v1.StateNoNodes {
		now = " (for drift, right now: " + budget.DescribeLimit(budgets.Drift) + ")"
	}
	each := lo.Map(budgets.Budgets, func(b snapshot.Budget, _ int) string { return describe(b) })
	if len(each) < 2 {
		p.page.Line(terminal.Plain, "- "+label+": "+lo.FirstOr(each, "none")+now)
		return
	}
	p.page.Line(terminal.Plain, "- "+label+now+":")
	for _, text := range each {
		p.page.Line(terminal.Plain, "  - "+text)
	}
}

func describe(b snapshot.Budget) string {
	text := code(b.Nodes)
	if b.Reasons != nil {
		text += " for " + lo.CoalesceOrEmpty(words.List(b.Reasons), "no reason")
	}
	if b.Schedule != nil {
		text += ", from " + code(*b.Schedule) + " (UTC) for " + code(lo.FromPtr(b.Duration))
	}
	return text
}

func (p printer) rollout() {
	r := p.Rollout
	if r == nil {
		return
	}
	switch {
	case r.StartTime.IsZero():
		p.page.Prose("- ", "Start: none is scheduled, since the budgets block drift ("+string(p.After.Drift.State)+").")
		return
	case r.StartTime.After(p.now):
		p.page.Prose("- ", "Start: "+words.Relative(r.StartTime, p.now)+", when the budgets allow it.")
	}
	if r.FinishTime == nil {
		p.page.Prose("- ", "End: none in sight ("+r.Why+").")
		return
	}
	end := words.Relative(*r.FinishTime, p.now) + " at best"
	if len(r.SlowedBy) > 0 {
		end = "in at least " + words.Span(r.FinishTime.Sub(p.now))
	}
	p.page.Prose("- ", fmt.Sprintf("End: %s, with up to %d at a time and %s for a node%s. %s",
		end, r.AtATime, words.Span(r.PerNode()), paceRemarks[r.PerNodeBasis], strings.Join(r.SlowedBy, " ")))
}

var paceRemarks = map[forecast.PaceBasis]string{
	forecast.PaceMeasured: " (measured)", forecast.PaceRecorded: " (from the records)", forecast.PaceAssumed: " (assumed; set --per-node)",
}

func (p printer) more(omitted int, noun string) {
	if omitted > 0 {
		p.page.Prose("- ", "And "+words.Count(omitted, "more "+noun)+"; -o json lists all.")
	}
}

func value(raw json.RawMessage) string {
	if raw == nil {
		return "not set"
	}
	return code(string(raw))
}

// code keeps users' text from being read as Markdown.
func code(text string) string {
	text = words.Cut(text, maxValueRunes, " [...]")
	return "`" + strings.ReplaceAll(text, "`", `\u0060`) + "`"
}
