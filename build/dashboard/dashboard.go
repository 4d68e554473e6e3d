package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

//nolint:staticcheck // The schema that replaces this one needs Grafana 12 or later.
func newDashboard() *dashboard.DashboardBuilder {
	pools := dashboard.NewQueryVariableBuilder("nodepool").Label("NodePool").Datasource(datasource).
		Query(dashboard.StringOrMap{String: new("label_values(disruption_status_nodes, nodepool)")}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc).Multi(true).IncludeAll(true)

	return dashboard.NewDashboardBuilder("Karpenter rollouts and disruption budgets").
		Uid("disruption-status").Tags([]string{"karpenter", "disruption-status"}).
		Time("now-6h", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(pools).
		WithRow(dashboard.NewRowBuilder("All NodePools")).
		WithPanel(needAttention()).
		WithPanel(rolloutsByState()).
		WithRow(dashboard.NewRowBuilder("NodePool $nodepool").Repeat("nodepool")).
		WithPanel(allowance()).
		WithPanel(stateOverTime()).
		WithPanel(rolloutProgress()).
		WithPanel(holds()).
		WithPanel(timePerNode()).
		WithPanel(waiting()).
		WithPanel(nodesGone()).WithPanel(lifetimes()).
		WithRow(dashboard.NewRowBuilder("The controller")).
		WithPanel(lastPass()).
		WithPanel(crdExtension()).
		WithPanel(watches()).
		WithPanel(passDuration()).
		WithPanel(writes()).
		WithPanel(memory())
}
