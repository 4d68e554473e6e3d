package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

var (
	nodes       = describe("nodes", "Nodes that Karpenter computes the pool's budgets from.")
	disrupting  = describe("nodes_disrupting", "Nodes that are picked for disruption, deleting or rebooting.")
	notReady    = describe("nodes_not_ready", "Nodes that are not Ready and not disrupting.")
	drifted     = describe("nodes_drifted", "Nodes that are Drifted, whether disrupting yet or not.")
	oldestStart = describe("oldest_disruption_start_timestamp_seconds",
		"When the oldest disruption in progress began. Absent if none has a known start.")
	allowed    = describe("allowed", "How many more nodes the budgets let Karpenter disrupt for the reason.", "reason")
	limit      = describe("limit", "How many nodes may be disrupted at a time for the reason. Absent when Unlimited or Disabled.", "reason")
	blocked    = describe("blocked", "1 if the budgets block the reason, else 0.", "reason")
	state      = describe("state", "1 for the reason's current state. Other states have no series.", "reason", "state")
	nextChange = describe("next_change_timestamp_seconds",
		"When schedules next change the reason's limit or state. Absent if not within 366 days.", "reason")

	poolDescriptions = []*prometheus.Desc{
		nodes, disrupting, notReady, drifted, oldestStart, allowed, limit, blocked, state, nextChange,
		rolloutState, stalled, outdated, replaced, lastProgress, held, workloads,
	}
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(namespace+"_"+name, help, append([]string{"nodepool"}, labels...), nil)
}

func collectPool(out chan<- prometheus.Metric, pool string, status v1.DisruptionStatus, rolledOutReason string) {
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, append([]string{pool}, labels...)...)
	}
	gauge(nodes, float64(status.Nodes))
	gauge(disrupting, float64(status.Disrupting))
	gauge(notReady, float64(status.NotReady))
	gauge(drifted, float64(status.Drifted))
	if status.Disrupting > 0 && status.NodeClaims[0].StartTime != nil {
		gauge(oldestStart, float64(status.NodeClaims[0].StartTime.Unix()))
	}
	collectRollout(gauge, status, rolledOutReason)
	for _, r := range status.Reasons {
		reason := string(r.Reason)
		gauge(allowed, float64(r.Allowed), reason)
		gauge(blocked, Bool(r.Blocked), reason)
		gauge(state, 1, reason, string(r.State))
		if r.Limit != nil {
			gauge(limit, float64(*r.Limit), reason)
		}
		if r.NextChangeTime != nil {
			gauge(nextChange, float64(r.NextChangeTime.Unix()), reason)
		}
	}
}
