package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

const problems = `group by (nodepool, problem) (
  label_replace(disruption_status_rollout_stalled, "problem", "The rollout is stalled: $1", "cause", "(.*)")
  or on (nodepool) label_replace(disruption_status_rollout_state{state="Stalled"}, "problem", "The rollout is stalled", "", "")
  or label_replace(disruption_status_cannot_launch == 1, "problem", "The NodePool is not Ready", "", "")
  or label_replace(disruption_status_nodes_stuck_starting > 0, "problem", "A node is stuck starting", "", "")
  or label_replace(disruption_status_state{state="InvalidBudget"}, "problem", "A budget does not parse", "", "")
  or label_replace(disruption_status_state{state="NodesNotReady"}, "problem", "NotReady nodes use up the budget", "", "")
  or label_replace(time() - disruption_status_oldest_disruption_start_timestamp_seconds > 3600,
    "problem", "A node has been disrupting for over an hour", "", "")
)`

// organizeOptions are those of Grafana's transformation "organize", for which the SDK has no type.
type organizeOptions struct {
	Exclude map[string]bool   `json:"excludeByName"`
	Rename  map[string]string `json:"renameByName"`
}

func needAttention() *table.PanelBuilder {
	return table.NewPanelBuilder().Title("NodePools that need attention").
		Description("Run `kubectl karpenter-budgets explain NAME` for the cause and the fix. A freeze or a healthy rollout is not listed.").
		Datasource(datasource).Span(2 * third).Height(graphHeight).NoValue("None").
		WithTarget(instantQuery("A", "", problems).Format(prometheus.PromQueryFormatTable)).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: organizeOptions{
			Exclude: map[string]bool{"Time": true, "Value": true},
			Rename:  map[string]string{"nodepool": "NodePool", "problem": "Problem"},
		}})
}

func rolloutsByState() *stat.PanelBuilder {
	return figure("NodePools by rollout state", "Waiting means that the budgets allow no drift right now.").
		Height(graphHeight).TextMode(common.BigValueTextModeValueAndName).ColorMode(common.BigValueColorModeNone).
		WithTarget(instantQuery("A", "{{state}}", `count by (state) (group by (nodepool, state) (disruption_status_rollout_state))`))
}
