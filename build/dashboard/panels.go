package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// A row is 24 wide.
const (
	third       = 8
	half        = 12
	graphHeight = 8
)

var datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

// rangeQuery and instantQuery take an id that is unique in the panel.
func rangeQuery(id, legend, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(id).LegendFormat(legend).Expr(expr).Range()
}

func instantQuery(id, legend, expr string) *prometheus.DataqueryBuilder {
	return rangeQuery(id, legend, expr).Instant()
}

func graph(title, description string) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Title(title).Description(description).Datasource(datasource).Span(half).Height(graphHeight).Min(0).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom))
}

func nodeGraph(title, description string) *timeseries.PanelBuilder {
	return graph(title, description).Decimals(0).LineInterpolation(common.LineInterpolationStepAfter)
}

func figure(title, description string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Datasource(datasource).Span(third).Height(4).
		GraphMode(common.BigValueGraphModeNone).ReduceOptions(lastValue())
}

func lastValue() cog.Builder[common.ReduceDataOptions] {
	return common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})
}

// label is how a value is shown.
type label struct{ text, color string }

func mappings(labels map[string]label) []dashboard.ValueMapping {
	mapping := dashboard.NewValueMap()
	for value, l := range labels {
		mapping.Options[value] = dashboard.ValueMappingResult{Text: new(l.text), Color: new(l.color)}
	}
	return []dashboard.ValueMapping{{ValueMap: mapping}}
}
