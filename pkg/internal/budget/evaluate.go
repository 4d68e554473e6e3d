// Package budget says what a NodePool's disruption budgets allow, from its spec, a tally of its nodes and the time.
package budget

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
)

const maxListedNodeClaims = 20

// Result is all that the model says of one pool at one time.
type Result struct {
	Status v1.DisruptionStatus
	// Condition lacks lastTransitionTime, which depends on what is stored.
	Condition metav1.Condition
	// Verdicts has an entry for each of Status.Reasons.
	Verdicts []Verdict

	from, until time.Time
}

// Verdict is a reason's status with its grounds.
type Verdict struct {
	v1.ReasonStatus
	// Why is a phrase such as "8 more allowed".
	Why string
	// UnblockTime is when schedules end the block, were the nodes to stay as they are, or zero.
	UnblockTime time.Time
}

// Verdict returns the verdict on a reason that the policy has.
func (r *Result) Verdict(reason v1.Reason) Verdict {
	return r.Verdicts[slices.IndexFunc(r.Verdicts, func(v Verdict) bool { return v.Reason == reason })]
}

// HoldsAt reports whether the same policy and tally would give the same result at the given time.
func (r *Result) HoldsAt(at time.Time) bool {
	return !at.Before(r.from) && at.Before(r.until)
}

// Evaluate says what the budgets allow.
func (p *Policy) Evaluate(tally *Tally, now time.Time) *Result {
	// UTC also drops the monotonic reading, so that HoldsAt notices when the wall clock is set.
	now = now.UTC()
	// The horizon moves with the time, so even a result without any edge is looked at again daily.
	result := &Result{from: now, until: now.Add(calendar.Day)}
	for _, reason := range p.Reasons {
		verdict, handover := p.judge(reason, tally, now)
		result.Verdicts = append(result.Verdicts, verdict)
		result.until = Earliest(result.until, handover)
	}
	result.Status = summarize(p.Generation, tally, result.Verdicts)
	result.Condition = condition(result)
	if caveat := p.Spec.Disruption.Caveat(); caveat != "" {
		result.Condition.Message += " " + caveat
	}
	return result
}

func (p *Policy) judge(reason v1.Reason, tally *Tally, now time.Time) (verdict Verdict, handover time.Time) {
	if setting := p.Spec.DisabledBy(reason); setting != "" {
		return Verdict{ReasonStatus: v1.ReasonStatus{Reason: reason, State: v1.StateDisabled}, Why: "disabled by " + setting}, time.Time{}
	}
	ranked := p.rank(reason, tally.Nodes)
	statuses := ranked.statuses(reason, tally)
	current := ranked.placeAt(now)
	ahead := ranked.lookAhead(statuses, current, now)

	status := statuses[current]
	status.NextChangeTime = timeOrNil(ahead.change)
	return Verdict{ReasonStatus: status, Why: why(status, ranked[current], tally, ahead), UnblockTime: ahead.unblock}, ahead.handover
}

func (r ranking) statuses(reason v1.Reason, tally *Tally) []v1.ReasonStatus {
	return lo.Map(r, func(b *Budget, _ int) v1.ReasonStatus { return statusUnder(b, reason, tally) })
}

func summarize(generation int64, tally *Tally, verdicts []Verdict) v1.DisruptionStatus {
	status := v1.DisruptionStatus{
		ObservedGeneration: generation,
		Nodes:              tally.Nodes,
		Disrupting:         tally.Disrupting,
		NotReady:           tally.NotReady,
		Drifted:            tally.Drifted,
		NodeClaims:         tally.Consumers[:min(len(tally.Consumers), maxListedNodeClaims)],
	}
	var allowed []int32
	var blocked []string
	var nextChange time.Time
	for _, verdict := range verdicts {
		status.Reasons = append(status.Reasons, verdict.ReasonStatus)
		if verdict.State != v1.StateDisabled {
			allowed = append(allowed, verdict.Allowed)
		}
		if verdict.Blocked {
			blocked = append(blocked, string(verdict.Reason))
		}
		if verdict.NextChangeTime != nil {
			nextChange = Earliest(nextChange, verdict.NextChangeTime.Time)
		}
	}
	// Nothing disables Drifted, so there is always a value.
	status.Allowed = slices.Min(allowed)
	status.NextChangeTime = timeOrNil(nextChange)
	switch len(blocked) {
	case 0:
		status.BlockedSummary = "None"
	case len(allowed):
		status.BlockedSummary = "All"
	default:
		status.BlockedSummary = strings.Join(blocked, ",")
	}
	return status
}

func timeOrNil(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return &metav1.Time{Time: t}
}
