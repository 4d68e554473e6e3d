package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

func lastPass() *stat.PanelBuilder {
	steps := []dashboard.Threshold{{Color: "green"}, {Color: "red", Value: new(600.0)}}
	return figure("Time since the last successful pass", "If this keeps growing, the status of NodePools may be out of date.").
		Unit(units.Seconds).NoValue("No leader").
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps)).
		WithTarget(instantQuery("A", "", `time() - max(disruption_status_last_successful_pass_timestamp_seconds)`))
}

func crdExtension() *stat.PanelBuilder {
	return figure("CRD extension", "Without it, NodePools have the conditions but no status.disruption and no columns.").
		Mappings(mappings(map[string]label{"0": {"Missing", "orange"}, "1": {"Present", "green"}})).
		WithTarget(instantQuery("A", "", `max(disruption_status_field_available)`))
}

func watches() *stat.PanelBuilder {
	return figure("Watches", "The leader's log says why a watch is down. Pods are watched only during a rollout, and are Down without readPods.").
		TextMode(common.BigValueTextModeValueAndName).
		Mappings(mappings(map[string]label{"0": {"Down", "red"}, "1": {"Up", "green"}})).
		WithTarget(instantQuery("A", "{{resource}}", `min by (resource) (disruption_status_watch_up)`))
}

func passDuration() *timeseries.PanelBuilder {
	return graph("Duration of a pass", "The mean time to evaluate all NodePools.").Span(third).Unit(units.Seconds).
		WithTarget(rangeQuery("A", "Mean", `sum(rate(disruption_status_pass_duration_seconds_sum[$__rate_interval]))
/ sum(rate(disruption_status_pass_duration_seconds_count[$__rate_interval]))`))
}

func writes() *timeseries.PanelBuilder {
	return graph("Writes", "A write that meets a conflict is made again. The leader's log explains errors.").Span(third).Unit(units.OpsPerSecond).
		WithTarget(rangeQuery("writes", "{{target}}", `sum by (target) (rate(disruption_status_writes_total[$__rate_interval]))`)).
		WithTarget(rangeQuery("conflicts", "conflicts", `sum(rate(disruption_status_conflicts_total[$__rate_interval]))`)).
		WithTarget(rangeQuery("errors", "errors", `sum(rate(disruption_status_errors_total[$__rate_interval]))`))
}

func memory() *timeseries.PanelBuilder {
	return graph("Memory of the leader", "Its resident memory.").Span(third).Unit(units.BytesIEC).
		WithTarget(rangeQuery("A", "Resident", `max(process_resident_memory_bytes and on (job, instance) disruption_status_field_available)`))
}
