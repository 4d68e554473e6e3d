package explain

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
)

func (p *printer) subject(s *Subject) {
	name := lo.Ternary(s.Pod == "", "node/"+lo.CoalesceOrEmpty(s.Node, s.NodeClaim), "pod "+s.Pod)
	p.headline(name, terminal.Plain, s.Summary)
	causes := p.causesOf(s)
	// The evidence on a stuck node says where it stands, and a hold says what it does to the rollout.
	when := lo.Ternary(p.Verbose || len(s.Stuck) == 0, s.When, "")
	effect := lo.Ternary(p.Verbose || s.holdsUpOthers || len(causes)+len(s.Stuck) == 0, s.Effect, "")
	p.field("Status", strings.TrimSpace(when+" "+effect))
	p.list("Cause", lo.Slice(causes, 0, lo.Ternary(p.Verbose, len(causes), 1)))
	cause := lo.FirstOrEmpty(causes).Kind
	if len(s.Outages) == 0 {
		p.whyUnschedulable(cause, s.Events)
	}
	p.stuck(s.Stuck, p.Verbose || len(causes) == 0)
	if s.Pod == "" && s.IfDrifted != nil && len(causes) == 0 {
		p.field("Holds", "Found nothing that would hold the node if it drifted.")
	}
	for _, outage := range s.Outages {
		p.field("Outage", outage.Describe())
		// The fix of a hold begins with keeping up the workloads that it would let go.
		isBegun := func(a Advice) bool { return outage.Command != "" && strings.HasPrefix(a.Command, outage.Command) }
		if !slices.ContainsFunc(p.fixes, isBegun) {
			p.fix(outage.Advice)
		}
	}
	if p.Verbose {
		p.events(s.Events)
	} else {
		p.also(causes)
	}
	if p.Item != nil && (p.Verbose || len(s.Stuck) == 0) {
		p.field("Pool", p.Name+": "+p.Verdict.Summary)
		// What holds the pool matters to a node that waits for it, and has no trouble of its own.
		isAffected := s.Outdated || p.Verdict.Cause == string(v1.StateNodesNotReady)
		if p.Verbose || isAffected && len(p.fixes) == 0 && !p.Verdict.isHealthy {
			p.cause()
			cause = lo.CoalesceOrEmpty(cause, p.Verdict.Cause)
		}
		if s.Outdated && (p.Verbose || len(s.Outages) == 0) {
			p.lastChange()
			p.budget()
		}
	}
	if s.NodeClaim != "" && (p.Verbose || p.isNew(lo.CoalesceOrEmpty(s.Node, s.NodeClaim))) {
		p.field("Node", strings.TrimPrefix(s.Node+", NodeClaim "+s.NodeClaim, ", "))
	}
	p.more(cause, len(s.Stuck) > 0)
}

// causesOf has what holds the node and what would, with the pod's own first.
func (p *printer) causesOf(s *Subject) []Entry {
	own, others := lo.FilterReject(s.Entries(), func(e Entry, _ int) bool {
		isOwn := func(h *Hold) bool { return h.Message == e.Message && slices.Contains(h.Pods, s.Pod) }
		return slices.ContainsFunc(s.Holds, isOwn)
	})
	for _, item := range s.IfDrifted {
		entry := Entry{Kind: string(item.Kind), Message: item.Message, Advice: item.Advice}
		switch isTold := func(e Entry) bool { return e.Message == item.Message }; {
		case slices.ContainsFunc(own, isTold) || slices.ContainsFunc(others, isTold):
		case item.IsOf(s.Pod):
			own = append(own, entry)
		case s.Pod == "" || p.Verbose:
			entry.Message = "This would hold the node if it drifted: " + entry.Message
			others = append(others, entry)
		}
	}
	return append(own, others...)
}
