package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

func (p printer) drift() {
	if len(p.Drift) == 0 {
		return
	}
	p.heading("Why nodes are outdated")
	p.list(lo.Map(p.Drift, func(d Drift, _ int) Entry {
		text := fmt.Sprintf("%s, %s: %s.", d.Reason, words.Count(d.Nodes, "node"), d.Message)
		if !d.Since.IsZero() {
			text += " Drifted since " + words.Relative(d.Since, p.now) + "."
		}
		if d.Unmarked > 0 {
			text += fmt.Sprintf(" Karpenter has not marked %d of them.", d.Unmarked)
		}
		return Entry{Kind: d.Reason, Message: text}
	}))
}

func (p printer) changes() {
	r := p.Disruption.Rollout
	if len(r.Changes) == 0 {
		return
	}
	p.heading(lo.Ternary(r.State == v1.RolloutComplete, "What changed in the last rollout", "What changed"))
	for _, change := range r.Changes {
		text := rollout.DescribeChange(change)
		if change.Time != nil {
			text += " That was " + words.Relative(change.Time.Time, p.now) + "."
		}
		p.page.Prose("    - ", text)
	}
	isOfPool := func(c v1.Change) bool { return c.Object == "NodePool/"+p.Name }
	if !slices.ContainsFunc(r.Changes, isOfPool) && len(r.Changes) < snapshot.MaxChanges {
		p.page.Prose("    - ", "The pool's template was not edited.")
	}
}

// rollout says where the time of the present or the last rollout went, which only the controller can know.
func (p printer) rollout() {
	r, spent := p.Disruption.Rollout, p.TimeSpent
	if spent == nil {
		return
	}
	span := func(seconds int64) string { return words.Span(time.Duration(seconds) * time.Second) }
	text := "It started " + words.Relative(r.StartTime.Time, p.now) + "."
	if r.State == v1.RolloutComplete {
		p.heading("The last rollout")
		text += fmt.Sprintf(" It replaced %s in %s.", words.Count(r.Replaced, "node"), words.Span(r.EndTime.Sub(r.StartTime.Time)))
	} else {
		p.heading("This rollout")
	}
	if r.LastProgressTime != nil && r.State != v1.RolloutComplete {
		text += " A node was last replaced " + words.Span(p.now.Sub(r.LastProgressTime.Time)) + " ago."
	}
	if r.ProgressDeadlineTime != nil {
		text += " Its progress deadline is " + words.Relative(r.ProgressDeadlineTime.Time, p.now) + "."
	}
	if r.SecondsPerNode > 0 {
		text += " The time per node is " + span(r.SecondsPerNode) + "."
	}
	p.page.Prose("    ", text+fmt.Sprintf(" It spent %s at the budget's limit, %s waiting for a window and %s stalled.",
		span(spent.SecondsAtLimit), span(spent.SecondsWaiting), span(spent.SecondsStalled)))
}

// turnover tells what the verdict has not.
func (p printer) turnover() {
	for _, warning := range (fleet.Line{Churn: p.Churn, ExpiryWave: p.ExpiryWave}).Turnover(p.now) {
		if warning.Cause != p.Verdict.Cause {
			p.heading(lo.Ternary(warning.Cause == fleet.CauseChurn, "Nodes are replaced all the time", "Many nodes will expire together"))
			p.list([]Entry{{Message: warning.Message, Advice: warning.Advice}})
		}
	}
}

func (p printer) nodeClaims(heading string, claims []NodeClaim) {
	if len(claims) == 0 {
		return
	}
	p.heading(heading)
	rows := [][]string{{"NODECLAIM", "CAUSE", "FOR", "NOW", "NODE"}}
	for _, claim := range lo.Slice(claims, 0, maxRows) {
		since, step := "unknown", lo.CoalesceOrEmpty(claim.Step.Phrase(), "-")
		if claim.StartTime != nil {
			since = words.Span(p.now.Sub(claim.StartTime.Time))
		}
		if claim.Deadline.After(p.now) {
			step += ", for at most " + words.Span(claim.Deadline.Sub(p.now)) + " more"
		}
		if claim.LaunchError != "" {
			step += " (" + claim.LaunchError + ")"
		}
		rows = append(rows, []string{claim.Name, lo.CoalesceOrEmpty(string(claim.Cause), "-"), since, step, claim.NodeName})
	}
	p.page.Table("    ", rows)
	p.more(len(claims) - maxRows)
}

func (p printer) expiry() {
	e := p.Expiry
	if e == nil {
		return
	}
	p.heading("Expiry ignores the freeze")
	if len(e.Expiring) > 0 {
		p.page.Prose("    ", fmt.Sprintf("It is taking %s now: %s.", words.Count(len(e.Expiring), "node"), words.Some(e.Expiring)))
	}
	if len(e.Due) > 0 {
		during := "before the freeze ends"
		if e.FreezeEndTime.IsZero() {
			during = "if the freeze goes on"
		}
		p.page.Prose("    ", fmt.Sprintf("It will take %s %s, from %s on.",
			words.Count(len(e.Due), "node"), during, words.Relative(e.NextTime, p.now)))
	}
	if len(e.Expiring)+len(e.Due) == 0 {
		p.page.Prose("    ", fmt.Sprintf("Each node is still drained when it is %.20s old (expireAfter).", e.ExpireAfter))
	}
}
