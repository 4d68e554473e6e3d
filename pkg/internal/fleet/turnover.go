package fleet

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// The causes of a line that are neither holds nor states of the budgets.
const (
	CauseChurn      = "Churn"
	CauseExpiryWave = "ExpiryWave"
)

const (
	// waveLength is about how long a node takes to be replaced, so that those which expire within it go together.
	waveLength = 15 * time.Minute
	minWave    = 3
)

// Churn is that of a pool, with what the reader needs to act on it.
type Churn struct {
	disruption.Churn
	// Young are the nodes that are under ten minutes old now.
	Young int `json:"young"`
	// Workloads are the three that were moved most.
	Workloads []*past.Moved `json:"workloads,omitempty"`
	// PendingPod is one for which Karpenter launches the unused nodes, as "namespace/name".
	PendingPod string      `json:"pendingPod,omitempty"`
	Source     past.Source `json:"source"`

	command string
}

// YoungAge is the age under which Churn counts a node as young.
const YoungAge = 10 * time.Minute

func (p Pool) churn() *Churn {
	pod := disruption.AwaitingPod(p.nominated, p.Records, p.Members)
	summaries := disruption.SummarizeAwaited(p.Records, lo.FromPtr(pod).Since)
	found := disruption.FindChurn(summaries, p.Members, p.at)
	if found == nil {
		return nil
	}
	counted := lo.Filter(p.Records, func(r v1.Record, i int) bool {
		return disruption.CountsAsChurn(summaries[i]) && !r.Start().Before(found.Since)
	})
	churn := &Churn{
		command: p.calmChurn(found.Cause),
		Churn:   *found, Source: p.pastSource, Workloads: lo.Slice(past.MostMoved(counted, p.at), 0, 3),
		Young: lo.CountBy(p.Members, func(m snapshot.Member) bool { return p.at.Sub(m.Claim.Created) < YoungAge }),
	}
	// Each new node has pods that wait for it, so only one that has outlasted the last to go is to blame.
	last := lo.LatestBy(summaries, func(r *snapshot.RecordSummary) time.Time {
		return lo.Ternary(r.IsUnused, r.StartTime, time.Time{})
	})
	if pod != nil && last.IsUnused && pod.Since.Before(last.LaunchTime) {
		churn.PendingPod = pod.Key()
		if found.Cause == v1.Cause(v1.ReasonEmpty) {
			churn.command = shell.Kubectl("describe", "pod/"+pod.Name, "-n", pod.Namespace())
		}
	}
	return churn
}

// ExpiryWave is more nodes than the budgets allow at a time, which expire together within a day.
type ExpiryWave struct {
	Nodes     int       `json:"nodes"`
	StartTime time.Time `json:"startTime"`
	EndTime   time.Time `json:"endTime"`
	// Limit is what the budgets allow for drift.
	Limit int32 `json:"limit"`
}

func (p Pool) expiryWave() (largest *ExpiryWave) {
	limit := p.Budgets.Verdict(v1.ReasonDrifted).Limit
	if limit == nil {
		return nil
	}
	times := p.ExpiriesSoon()
	for first, last := 0, 0; last < len(times); last++ {
		for times[last].Sub(times[first]) > waveLength {
			first++
		}
		if nodes := last - first + 1; nodes >= minWave && nodes > int(*limit) && nodes > lo.FromPtr(largest).Nodes {
			largest = &ExpiryWave{Nodes: nodes, StartTime: times[first], EndTime: times[last], Limit: *limit}
		}
	}
	// In a freeze the limit is no measure, so the wave must be a good part of the pool.
	if largest != nil && *limit == 0 && 4*largest.Nodes < len(p.Members) {
		return nil
	}
	return largest
}

// ExpiriesSoon are the times within a day at which nodes expire, in order.
func (p Pool) ExpiriesSoon() (times []time.Time) {
	for _, member := range p.Members {
		if due := member.Claim.ExpiryTime(); !due.IsZero() && !member.IsDeleting() && due.Sub(p.at) < expiresSoon {
			times = append(times, due)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

var churnFixes = map[v1.Cause]string{
	v1.Cause(v1.ReasonUnderutilized): "Raise spec.disruption.consolidateAfter, to 15m or more, or add a budget for Underutilized that allows it only at quiet hours.",
	v1.CauseExpired:                  "Raise spec.template.spec.expireAfter. That replaces every node once more, at the budgets' pace.",
	v1.CauseInterrupted:              "Allow more instance types and zones, or on-demand capacity.",
	v1.CauseUnhealthy: "Karpenter repairs these nodes. Run kubectl get events --field-selector involvedObject.kind=Node " +
		"to see what fails. On Azure a spot eviction is repaired too; if they are spot nodes, allow more instance types and zones.",
	v1.Cause(v1.ReasonEmpty): "Karpenter launches nodes for a pod that the scheduler does not put there. " +
		"The pending pod's events say why, such as a volume in another zone or a taint that the pool does not declare.",
	v1.CauseInstanceLost: "Their instances vanished. If they are spot nodes, allow more instance types and zones, " +
		"or on-demand capacity. If not, look in the cloud's audit log for what terminates them.",
	v1.CauseFailedToStart: "Run kubectl describe nodeclaim on a new NodeClaim, and fix the image, the NodeClass or a startup taint.",
}

// calmChurn is the command for the fix, if there is one that slows the pool down.
func (p Pool) calmChurn(cause v1.Cause) string {
	delay, err := time.ParseDuration(lo.FromPtr(p.Pool.Spec.Disruption.ConsolidateAfter))
	if cause != v1.Cause(v1.ReasonUnderutilized) || err != nil || delay >= 15*time.Minute {
		return ""
	}
	return holds.PatchPool(p.Pool, `"disruption":{"consolidateAfter":"15m"}`)
}

// warning gives the figures, and what to change.
func (c *Churn) warning(now time.Time) Warning {
	message := fmt.Sprintf("%s went in the last %s, most as %s, from a pool of %d. %d %s under %s old.",
		words.Count(c.Nodes, "node"), Roughly(now.Sub(c.Since)), c.Cause, c.Size, c.Young, words.Is(c.Young), words.Span(YoungAge))
	if c.Unused > 0 {
		message += fmt.Sprintf(" %d %s launched, never used and removed%s.", c.Unused, lo.Ternary(c.Unused == 1, "was", "were"),
			lo.Ternary(c.PendingPod == "", "", ", while pod "+c.PendingPod+" stays pending"))
	}
	if len(c.Workloads) > 0 {
		message += " Moved most: " + words.List(lo.Map(c.Workloads, func(w *past.Moved, _ int) string { return fmt.Sprintf("%s (%s)", w, words.Count(w.Pods, "pod")) })) + "."
	}
	fix := lo.ValueOr(churnFixes, c.Cause, "The history command lists them; find out what they have in common.")
	return Warning{CauseChurn, message, holds.Advice{Fix: fix, Command: c.command}}
}

// warning says when, and what to do before.
func (w *ExpiryWave) warning(now time.Time) Warning {
	message := fmt.Sprintf("%s expire within %s, from %s on. The budgets allow %d at a time, but do not slow expiry.",
		words.Count(w.Nodes, "node"), Roughly(w.EndTime.Sub(w.StartTime)), words.Relative(w.StartTime, now), w.Limit)
	return Warning{CauseExpiryWave, message, holds.Advice{Fix: "Check that their workloads have PodDisruptionBudgets. " +
		"To replace them at the budget's pace, drift them first, as with an annotation in the template."}}
}

// PrintTurnover warns of churn and of waves of expiries, for the first few pools.
func PrintTurnover(page *terminal.Page, lines []Line, now time.Time) {
	const maxPools = 5
	for _, line := range lo.Slice(lo.Filter(lines, func(l Line, _ int) bool { return l.Churn != nil || l.ExpiryWave != nil }), 0, maxPools) {
		for _, warning := range line.Turnover(now) {
			page.Advice("Warning: ", line.Name+": "+warning.Message+" "+warning.Fix, warning.Command)
		}
	}
}

// Warning is churn or a wave, in words.
type Warning struct {
	Cause, Message string
	holds.Advice
}

// Turnover has the pool's churn and its wave.
func (l Line) Turnover(now time.Time) (warnings []Warning) {
	if l.Churn != nil {
		warnings = append(warnings, l.Churn.warning(now))
	}
	if l.ExpiryWave != nil {
		warnings = append(warnings, l.ExpiryWave.warning(now))
	}
	return warnings
}
