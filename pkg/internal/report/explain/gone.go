package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/history"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// NewForGone explains a node that is no longer there. Its pool may not be either, so there is no item.
func NewForGone(view fleet.View, r record.Record) *Report {
	report := newReport(view)
	s := &Subject{Node: r.NodeName, NodeClaim: r.NodeClaim, NodePool: r.NodePool, Record: &r}
	s.Summary = fmt.Sprintf("gone. It went %s ago as %s", words.Span(view.At.Sub(r.Start())), past.Why(r))
	s.When = "It began to go " + words.Relative(r.Start(), view.At) + "."
	if r.Lifetime != "" {
		s.When += " It was " + r.Lifetime + " old then."
	}
	if r.Cause == v1.CauseDeleted {
		s.When += " Nothing showed another cause than that somebody or something deleted it."
	}
	for _, hold := range r.HeldBy {
		s.When += fmt.Sprintf(" %s held it for %s.", strings.TrimSpace(string(hold.Kind)+" "+hold.Object), words.Span(time.Duration(hold.Seconds)*time.Second))
	}
	s.Effect = describeMoves(r)
	if view.Past.Source == past.FromEvents {
		s.Effect += " This is from Karpenter's events, since there are no DisruptionRecords."
	}
	report.Subject, report.Items = s, []*Item{}
	return report
}

func describeMoves(r record.Record) string {
	var sentences []string
	forced, evicted := lo.FilterReject(r.Workloads, func(w record.Workload, _ int) bool { return w.Forced })
	names := func(workloads []record.Workload) string {
		return words.Some(lo.Map(workloads, func(w record.Workload, _ int) string { return w.String() }))
	}
	if len(forced) > 0 {
		sentences = append(sentences, "The grace period forced out "+names(forced)+".")
	}
	if len(evicted) > 0 {
		sentences = append(sentences, "It evicted "+names(evicted)+".")
	}
	switch {
	case r.WorkloadsPartial:
		sentences = append(sentences, "Not all of its pods are known.")
	case len(sentences) == 0:
		sentences = append(sentences, "It had no pod to move.")
	}
	return strings.Join(sentences, " ")
}

// causeOf tells an interruption from a plain deletion, which the NodeClaim itself does not.
func (p *pool) causeOf(member snapshot.Member, shown v1.Cause) (cause v1.Cause, detail string) {
	if shown != v1.CauseDeleted || p.Workloads == nil {
		return shown, ""
	}
	if cause, detail = history.CauseOf(member.Claim, p.Workloads.Events[member.Claim.Name]); cause != v1.CauseInterrupted {
		return shown, ""
	}
	return cause, detail
}
