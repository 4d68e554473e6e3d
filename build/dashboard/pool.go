package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// Every query aggregates, so that a change of leader starts no new line.
const pool = `nodepool=~"$nodepool"`

var (
	rolloutStates = []label{
		{"Complete", "green"}, {"Progressing", "blue"}, {"Waiting", "purple"}, {"Stalled", "red"},
		{"AwaitingPods", "yellow"}, {"AwaitingKarpenter", "yellow"}, {"NodeClassNotReady", "orange"},
	}
	budgetStates = []label{
		{"BudgetAvailable", "green"}, {"Unlimited", "green"}, {"BudgetExhausted", "blue"}, {"ZeroBudget", "purple"},
		{"NodesNotReady", "orange"}, {"InvalidBudget", "red"}, {"NoNodes", "gray"}, {"Disabled", "gray"},
	}
)

func allowance() *timeseries.PanelBuilder {
	return nodeGraph("Allowed disruptions against the limit",
		"How many more nodes Karpenter may disrupt, and how many at a time. Dashed lines are limits.").
		WithTarget(rangeQuery("allowed", "{{reason}} allowed", `max by (reason) (disruption_status_allowed{`+pool+`})`)).
		WithTarget(rangeQuery("limit", "{{reason}} limit", `max by (reason) (disruption_status_limit{`+pool+`})`)).
		OverrideByQuery("limit", []dashboard.DynamicConfigValue{
			{Id: "custom.lineStyle", Value: common.LineStyle{Fill: new(common.LineStyleFillDash), Dash: []float64{10, 10}}},
		})
}

// stateOverTime draws one lane for the rollout and one for each reason. A lane needs one series, so each state gets a number.
func stateOverTime() *statetimeline.PanelBuilder {
	labels := map[string]label{}
	numbered := func(metric string, states []label) string {
		var terms []string
		for _, state := range states {
			number := strconv.Itoa(len(labels) + 1)
			labels[number] = state
			terms = append(terms, fmt.Sprintf(`%s{%s, state=%q} * %s`, metric, pool, state.text, number))
		}
		return "(\n  " + strings.Join(terms, "\n  or ") + "\n)"
	}
	return statetimeline.NewPanelBuilder().Title("State over time").Description("The state of the rollout, and of the budgets for each reason.").
		Datasource(datasource).Span(half).Height(graphHeight).MergeValues(true).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(false)).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdFixed)).
		WithTarget(rangeQuery("rollout", "Rollout", "max "+numbered("disruption_status_rollout_state", rolloutStates))).
		WithTarget(rangeQuery("budgets", "{{reason}}", "max by (reason) "+numbered("disruption_status_state", budgetStates))).
		Mappings(mappings(labels))
}

func rolloutProgress() *timeseries.PanelBuilder {
	return nodeGraph("Rollout progress", "The rollout is complete when no node is outdated, and the moved pods are Ready.").
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal)).FillOpacity(40).
		WithTarget(rangeQuery("replaced", "Replaced", `max(disruption_status_nodes_replaced{`+pool+`})`)).
		WithTarget(rangeQuery("outdated", "Outdated", `max(disruption_status_nodes_outdated{`+pool+`})`))
}

func holds() *timeseries.PanelBuilder {
	return nodeGraph("Held nodes", "What keeps nodes from being replaced, besides the budget. status.disruption.holds names the objects.").
		NoValue("None").
		WithTarget(rangeQuery("A", "{{kind}}", `max by (kind) (disruption_status_nodes_held{`+pool+`})`))
}

func timePerNode() *timeseries.PanelBuilder {
	const buckets = `sum by (cause, le) (increase(disruption_status_disruption_duration_seconds_bucket{` + pool + `}[1h]))`
	return graph("Time that a node takes", "From being picked to being gone, for the nodes that went in the hour before.").Unit(units.Seconds).
		WithTarget(rangeQuery("median", "{{cause}} median", `histogram_quantile(0.5, `+buckets+`)`)).
		WithTarget(rangeQuery("p90", "{{cause}} 90th percentile", `histogram_quantile(0.9, `+buckets+`)`))
}

func nodesGone() *timeseries.PanelBuilder {
	return nodeGraph("Nodes gone", "The nodes that went in the hour before, by cause. kubectl karpenter-budgets history lists them.").
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal)).FillOpacity(40).NoValue("None").
		WithTarget(rangeQuery("A", "{{cause}}", `sum by (cause) (increase(disruption_status_nodes_gone_total{`+pool+`}[1h]))`))
}

func lifetimes() *timeseries.PanelBuilder {
	const buckets = `sum by (cause, le) (increase(disruption_status_node_lifetime_seconds_bucket{` + pool + `}[1h]))`
	return graph("Lifetime of nodes", "The median age of the nodes that went in the hour before.").Unit(units.Seconds).
		WithTarget(rangeQuery("A", "{{cause}}", `histogram_quantile(0.5, `+buckets+`)`))
}

func waiting() *bargauge.PanelBuilder {
	return bargauge.NewPanelBuilder().Title("Where the waiting went").
		Description("The state of the budgets while nodes waited. " +
			"A larger budget shortens only BudgetExhausted, and a longer window only ZeroBudget.").
		Datasource(datasource).Span(half).Height(graphHeight).Unit(units.Seconds).Min(0).NoValue("None").
		Orientation(common.VizOrientationHorizontal).DisplayMode(common.BarGaugeDisplayModeBasic).ReduceOptions(lastValue()).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassic)).
		WithTarget(instantQuery("A", "{{reason}}: {{state}}",
			`sum by (reason, state) (increase(disruption_status_waiting_seconds_total{`+pool+`}[$__range])) > 0`))
}
