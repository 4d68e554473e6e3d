package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// newForGone explains a node that is no longer there. Its pool may not be either, so there is no item.
func newForGone(view fleet.View, r v1.Record) *Report {
	s := &Subject{Node: r.NodeName, NodeClaim: r.NodeClaim, NodePool: r.NodePool, Record: &r}
	s.Summary = fmt.Sprintf("gone. It went %s ago as %s", words.Span(view.At.Sub(r.LastTime())), past.Why(r))
	s.When = "It began to go " + words.Relative(r.Start(), view.At) + "."
	if r.Lifetime != "" {
		s.When += " It was " + r.Lifetime + " old then."
	}
	if r.Cause == v1.CauseDeleted {
		s.When += " Nothing showed another cause than that somebody or something deleted it."
	}
	for _, hold := range r.HeldBy {
		s.When += fmt.Sprintf(" %s held it for at least %s.", strings.TrimSpace(string(hold.Kind)+" "+hold.Object), words.Span(time.Duration(hold.Seconds)*time.Second))
	}
	if r.Change != nil {
		s.When += " " + rollout.DescribeChange(*r.Change)
	}
	s.Effect = describeMoves(r)
	down := lo.FilterMap(r.Workloads, func(w v1.Workload, _ int) (string, bool) {
		if w.Outage == nil {
			return "", false
		}
		return w.String() + " (" + past.DescribeDowntime(w.Outage, view.At) + ")", true
	})
	if len(down) > 0 {
		s.Effect += " It took down " + words.Some(down) + "."
	}
	switch {
	case view.Past.IsFromEvents(r):
		s.Effect += " This is from Karpenter's events, since it has no DisruptionRecord."
	case r.Unwatched || r.EndTime == nil:
		s.Effect += " Its record is not complete, so an outage or a forced pod may be missing, and times may be off."
	}
	return newReport(view, s)
}

func describeMoves(r v1.Record) string {
	var sentences []string
	forced, evicted := lo.FilterReject(r.Workloads, func(w v1.Workload, _ int) bool { return w.Forced })
	stopped, evicted := lo.FilterReject(evicted, func(w v1.Workload, _ int) bool { return w.Stopped })
	names := func(workloads []v1.Workload) string {
		return words.Some(lo.Map(workloads, func(w v1.Workload, _ int) string { return w.String() }))
	}
	if len(forced) > 0 {
		sentences = append(sentences, "The grace period forced out "+names(forced)+".")
	}
	if len(stopped) > 0 {
		sentences = append(sentences, "It stopped "+names(stopped)+" without an eviction.")
	}
	if len(evicted) > 0 {
		// Karpenter does not drain a node whose instance is gone.
		verb := lo.Ternary(r.Cause == v1.CauseInstanceLost, "It lost the pods of ", "It evicted ")
		sentences = append(sentences, verb+names(evicted)+".")
	}
	switch {
	case r.WorkloadsPartial:
		sentences = append(sentences, "Not all of its pods are known.")
	case len(sentences) == 0:
		sentences = append(sentences, "It had no pod to move.")
	}
	return strings.Join(sentences, " ")
}

// causeOf tells from a plain deletion what only an event shows: an interruption and, before v1.2, the reason of a pick.
func (p *pool) causeOf(member snapshot.Member, shown v1.Cause) (cause v1.Cause, detail string) {
	if shown != v1.CauseDeleted || p.Workloads == nil {
		return shown, ""
	}
	switch cause, detail = disruption.CauseOf(member.Claim, p.Workloads.Events[member.Claim.Name]); cause {
	case v1.CauseFailedToStart:
		return shown, ""
	case v1.CauseInterrupted:
		return cause, detail
	default:
		return cause, ""
	}
}
