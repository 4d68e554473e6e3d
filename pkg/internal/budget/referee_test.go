package budget_test

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	"github.com/robfig/cron/v3"
	"github.com/samber/lo"
	clocktesting "k8s.io/utils/clock/testing"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// trial is one question, to be put both to the model and to Karpenter's library.
type trial struct {
	Budgets []snapshot.Budget
	Tally   budget.Tally
	Reason  v1.Reason
	Now     time.Time
}

func (t trial) String() string { return string(lo.Must(json.Marshal(t))) }

func (t trial) policy() *budget.Policy {
	return budget.NewPolicy(snapshot.Spec{Disruption: snapshot.Disruption{ConsolidateAfter: new("0s"), Budgets: t.Budgets}}, 1, true)
}

func (t trial) verdict() budget.Verdict {
	verdict, _ := lo.Find(t.policy().Evaluate(&t.Tally, t.Now).Verdicts, func(v budget.Verdict) bool { return v.Reason == t.Reason })
	return verdict
}

// ruling is what can be learnt of a reason's limit and state by asking Karpenter.
type ruling struct {
	Limit                             int
	Invalid, Zero, Unlimited, Blocked bool
}

func rulingOf(status v1.ReasonStatus) ruling {
	return ruling{
		Limit:     int(lo.FromPtrOr(status.Limit, math.MaxInt32)),
		Invalid:   status.State == v1.StateInvalidBudget,
		Zero:      status.State == v1.StateZeroBudget,
		Unlimited: status.State == v1.StateUnlimited,
		Blocked:   status.Blocked,
	}
}

// referee answers a trial with Karpenter's own types and functions, and nothing of the model.
type referee struct {
	pool        karpv1.NodePool
	reason      karpv1.DisruptionReason
	nodes, used int
	now         time.Time
}

func newReferee(t trial) referee {
	r := referee{reason: karpv1.DisruptionReason(t.Reason), nodes: int(t.Tally.Nodes), used: int(t.Tally.Disrupting), now: t.Now}
	if t.Reason != v1.ReasonUnhealthy {
		r.used += int(t.Tally.NotReady)
	}
	lo.Must0(json.Unmarshal(lo.Must(json.Marshal(t.Budgets)), &r.pool.Spec.Disruption.Budgets))
	return r
}

func (r referee) at(at time.Time) ruling {
	const anySize = 1_000_000
	clock := clocktesting.NewFakeClock(at)
	limit, err := r.pool.GetAllowedDisruptionsByReason(clock, r.nodes, r.reason)
	if err != nil {
		return ruling{Invalid: true, Blocked: true}
	}
	zero := limit <= 0 && r.pool.MustGetAllowedDisruptions(clock, anySize, r.reason) <= 0
	return ruling{
		Limit:     max(0, limit),
		Zero:      zero,
		Unlimited: limit == math.MaxInt32 && r.budgetAt(at) == nil,
		Blocked:   zero || r.nodes > 0 && limit <= r.used,
	}
}

// budgetAt asks about each budget alone. It prefers a broken one, then a zero one, then the smallest.
func (r referee) budgetAt(at time.Time) (index *int32) {
	clock, smallest := clocktesting.NewFakeClock(at), math.MaxInt
	for i, budget := range r.pool.Spec.Disruption.Budgets {
		limit, err := budget.GetAllowedDisruptions(clock, r.nodes)
		if err != nil {
			return new(int32(i))
		}
		if !lo.Must(budget.IsActive(clock)) || budget.Reasons != nil && !slices.Contains(budget.Reasons, r.reason) {
			continue
		}
		if lo.Must(budget.GetAllowedDisruptions(clock, 100)) <= 0 {
			limit = -1
		}
		if limit < smallest {
			index, smallest = new(int32(i)), limit
		}
	}
	return index
}

// probes returns instants from now to the end: the first edges of every window, each with the instant
// before it, and an even spread for what lies past those.
func (r referee) probes(end time.Time) []time.Time {
	const hits, spread = 12, 24
	probes := lo.Times(spread+1, func(i int) time.Time { return r.now.Add(end.Sub(r.now) / spread * time.Duration(i)) })
	for _, budget := range r.pool.Spec.Disruption.Budgets {
		schedule, err := cron.ParseStandard("TZ=UTC " + lo.FromPtr(budget.Schedule))
		if err != nil {
			continue
		}
		for _, offset := range []time.Duration{0, budget.Duration.Duration} {
			edge := r.now
			for range hits {
				if edge = schedule.Next(edge.Add(-offset)).Add(offset); edge.Before(r.now) || edge.After(end) {
					break
				}
				probes = append(probes, edge, edge.Add(-time.Nanosecond))
			}
		}
	}
	return probes
}

// expectFirst checks that Karpenter's ruling fits at the claimed time and at no probe before it. A zero
// time claims that it does not fit within the horizon.
func (r referee) expectFirst(claimed time.Time, fits func(ruling) bool) {
	end := r.now.Add(budget.Horizon)
	if !claimed.IsZero() {
		Expect(claimed).To(And(BeTemporally(">", r.now), BeTemporally("<=", end)))
		Expect(r.at(claimed)).To(Satisfy(fits), "not yet so at %s", claimed)
		end = claimed.Add(-time.Nanosecond)
	}
	for _, at := range append(r.probes(end), end) {
		Expect(r.at(at)).NotTo(Satisfy(fits), "claimed for %s, but already so at %s", claimed, at)
	}
}
