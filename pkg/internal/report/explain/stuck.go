package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Stuck is a stuck node, with the evidence.
type Stuck struct {
	holds.Evidence
	Message string `json:"message"`
	// Advice is that of the first hold on the drain, if there is one.
	Advice
}

// stuck has the longest in its step first.
func (p *pool) stuck() []*Stuck {
	return lo.Map(p.StuckMembers(), func(member snapshot.Member, _ int) *Stuck {
		e := holds.EvidenceOf(member, p.Workloads, p.now)
		s := &Stuck{Evidence: e, Message: fmt.Sprintf("NodeClaim %s has been at the step %s for %s. %s",
			e.NodeClaim, e.Step, words.Span(p.now.Sub(e.Since)), p.facts(e))}
		held := holds.All(lo.Filter(p.holding(member), func(f holds.Finding, _ int) bool {
			return f.Stage == v1.StageDraining
		}))
		if len(held) == 0 || e.Step == snapshot.StepTerminating && !member.Claim.InstanceTerminating {
			s.Advice = e.Advise(p.Pool)
			return s
		}
		if s.Advice = p.adviceOn(held[0]); held[0].Kind == v1.HoldUnknown && held[0].Findings[0].Detail != "" {
			s.Message += " " + held[0].Findings[0].Detail + "."
		}
		return s
	})
}

func (p *pool) facts(e holds.Evidence) string {
	return e.Facts(func(at time.Time) string { return words.Relative(at, p.now) })
}

func (p *pool) isStuckUsingBudget() bool {
	return slices.ContainsFunc(p.StuckMembers(), func(m snapshot.Member) bool { return m.Counted })
}

// sumUpStuck adds to the summary that a node would have otherwise.
func sumUpStuck(s *Stuck, summary string, now time.Time) string {
	text := fmt.Sprintf("stuck for %s (%s)", words.Span(now.Sub(s.Since)), s.Step)
	return strings.TrimSuffix(text+", "+summary, ", "+starting)
}

// whileStarting gives the evidence on a node that is not stuck too, unless it is given below.
func (p *pool) whileStarting(member snapshot.Member) string {
	e := holds.EvidenceOf(member, p.Workloads, p.now)
	if slices.Contains(p.StuckMembers(), member) {
		return "It has not finished starting, so Karpenter neither counts nor replaces it."
	}
	return fmt.Sprintf("It has been at the step %s for %s. %s", e.Step, words.Span(p.now.Sub(e.Since)), p.facts(e))
}
