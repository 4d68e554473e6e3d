package metrics

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var (
	rolloutState = describe("rollout_state", "1 for the reason of RolledOut: the rollout's state, or why that is not known.", "state")
	stalled      = describe("rollout_stalled", "1 for the cause of the stall. Absent unless the rollout is Stalled.", "cause")
	outdated     = describe("nodes_outdated", "NodeClaims that Karpenter has marked Drifted, or is bound to.")
	replaced     = describe("nodes_replaced", "Nodes replaced in the current rollout or, once that is Complete, in the last one.")
	lastProgress = describe("rollout_last_progress_timestamp_seconds", "When a node was last replaced or, before the first, when the rollout started.")
	workloads    = describe("workloads", "The workloads that the rollout has moved, by how they fare.", "state")
	held         = describe("nodes_held", "Nodes that holds of the kind keep. Kinds that hold none have no series.", "kind")
)

func collectRollout(gauge func(*prometheus.Desc, float64, ...string), status v1.DisruptionStatus, rolledOutReason string) {
	rollout := status.Rollout
	gauge(rolloutState, 1, rolledOutReason)
	if moved := rollout.Workloads; moved != nil {
		gauge(workloads, float64(moved.Moved), "Moved")
		gauge(workloads, float64(moved.NotRecovered), "NotRecovered")
		gauge(workloads, float64(moved.Failing), "Failing")
	}
	gauge(outdated, float64(rollout.Outdated))
	gauge(replaced, float64(rollout.Replaced))
	if rollout.State == v1.RolloutStalled && rollout.LastStallCause != "" {
		gauge(stalled, 1, rollout.LastStallCause)
	}
	if since := cmp.Or(rollout.LastProgressTime, rollout.StartTime); since != nil {
		gauge(lastProgress, float64(since.Unix()))
	}
	byKind := map[v1.HoldKind]int32{}
	for _, hold := range status.Holds {
		byKind[hold.Kind] += hold.Nodes
	}
	for kind, nodes := range byKind {
		gauge(held, float64(nodes), string(kind))
	}
}

// Totals adds up, from one assessment to the next, how long disruptions take and how long nodes wait for them.
type Totals struct {
	durations *prometheus.HistogramVec
	waiting   *prometheus.CounterVec

	mu   sync.Mutex
	last map[string]observation
}

// observation has the reasons that nodes were waiting for at one time.
type observation struct {
	at      time.Time
	awaited []v1.ReasonStatus
}

func newTotals() *Totals {
	return &Totals{
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: "disruption_duration_seconds", Help: "The time from a node being picked or deleted until it is gone.",
			Buckets: []float64{15, 30, 60, 120, 180, 300, 450, 600, 900, 1800, 3600, 7200, 21600, 86400},
		}, []string{"nodepool", "cause"}),
		waiting: prometheus.NewCounterVec(prometheus.CounterOpts{
			Namespace: namespace, Name: "waiting_seconds_total",
			Help: "The time that the reason has spent in the state while nodes waited to be disrupted for it.",
		}, []string{"nodepool", "reason", "state"}),
		last: map[string]observation{},
	}
}

// Observe takes each assessment of a pool, with the snapshot that it was made from.
func (t *Totals) Observe(s snapshot.Snapshot, a *evaluate.Assessment, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	pool := s.Pool.Name
	// increase() would miss the first observation of a series that starts with it.
	if len(a.Outdated) > 0 {
		t.durations.WithLabelValues(pool, string(v1.ReasonDrifted))
	}
	for _, gone := range s.Departures {
		if since := gone.Claim.CauseTime; gone.IsInitialized() && !since.IsZero() && since.Before(gone.Time) {
			t.durations.WithLabelValues(pool, string(gone.Claim.Cause)).Observe(gone.Time.Sub(since).Seconds())
		}
	}
	last, next := t.last[pool], observation{at: now}
	for _, r := range last.awaited {
		t.waiting.WithLabelValues(pool, string(r.Reason), string(r.State)).Add(max(0, now.Sub(last.at).Seconds()))
	}
	for _, r := range a.Budgets.Status.Reasons {
		if r.State != v1.StateDisabled && isAwaited(r.Reason, s, a) {
			next.awaited = append(next.awaited, r)
		}
	}
	t.last[pool] = next
}

// isAwaited takes every consolidation candidate to wait for both reasons, since only its pods tell them apart.
func isAwaited(reason v1.Reason, s snapshot.Snapshot, a *evaluate.Assessment) bool {
	switch reason {
	case v1.ReasonDrifted:
		return slices.ContainsFunc(a.Outdated, func(o drift.Outdated) bool { return !o.IsDisrupting() })
	case v1.ReasonUnhealthy:
		return a.Tally.NotReady > 0
	default:
		return slices.ContainsFunc(s.Members, func(m snapshot.Member) bool { return m.Claim.Consolidatable && !m.IsDisrupting() })
	}
}

// Forget drops the series of a pool that is gone.
func (t *Totals) Forget(pool string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.last, pool)
	t.durations.DeletePartialMatch(prometheus.Labels{"nodepool": pool})
	t.waiting.DeletePartialMatch(prometheus.Labels{"nodepool": pool})
}
