package holds

import (
	"iter"
	"slices"
	"time"
	"unique"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// search is one run through all kinds. Each sees what those before it have found.
type search struct {
	Input
	now        time.Time
	candidates []*candidate
	findings   []Finding

	kind v1.HoldKind
	// evidenceTime is before when Karpenter's events say nothing of the present.
	evidenceTime  time.Time
	isNotReady    bool
	isDrainUnread bool
	pdbsOf        map[unique.Handle[snapshot.Workload]][]*snapshot.PDB
}

func runSearch(in Input, candidates []*candidate, now time.Time) *search {
	s := &search{Input: in, now: now, candidates: candidates, pdbsOf: map[unique.Handle[snapshot.Workload]][]*snapshot.PDB{}}
	s.evidenceTime = lo.Latest(in.TemplateTime, in.TakeoverTime, s.readyTime(), s.lastActivity()).Truncate(time.Second)
	_, s.isNotReady = s.notReady()
	s.isDrainUnread = in.hasUnreadDrain()
	for _, k := range kinds {
		if s.kind = k.name; !k.byElimination || !s.Workloads.IsBehind() {
			k.find(s)
		}
	}
	return s
}

// at yields the candidates at the given stages.
func (s *search) at(stages ...v1.Stage) iter.Seq[*candidate] {
	return func(yield func(*candidate) bool) {
		for _, c := range s.candidates {
			if slices.Contains(stages, c.stage) && !yield(c) {
				return
			}
		}
	}
}

// onNode starts a finding whose cause lies with the node.
func (s *search) onNode(c *candidate) Finding {
	return Finding{Stage: c.stage, Since: s.stageTime(c)}
}

// add notes that the finding holds the candidate.
func (s *search) add(c *candidate, f Finding) {
	f.Kind, f.Member, f.isPastDeadline = s.kind, c.Member, hasMissedDeadline(c.Claim, s.now)
	c.note(f, s.stageTime(c))
	s.findings = append(s.findings, f)
}

// addToAll notes that the finding holds every candidate at the given stages.
func (s *search) addToAll(f Finding, stages ...v1.Stage) {
	for c := range s.at(stages...) {
		s.add(c, f)
	}
}

// stageTime is since when the candidate has been at its stage.
func (s *search) stageTime(c *candidate) time.Time {
	switch claim := c.Claim; {
	case c.stage == v1.StageDraining:
		return lo.Latest(claim.Deleted, claim.TerminationStepTime)
	case c.stage == v1.StagePicked:
		return claim.CauseTime
	case c.stage == v1.StageStarting:
		return claim.Created
	case claim.Drifted:
		return lo.Latest(claim.DriftTime, claim.InitializedTime)
	default:
		return lo.Latest(s.TemplateTime, claim.InitializedTime)
	}
}

// lastActivity is when Karpenter last picked or drained one of the outdated nodes.
func (s *search) lastActivity() time.Time {
	last := s.LastProgressTime
	for _, outdated := range s.Outdated {
		if outdated.Claim.Cause == v1.Cause(v1.ReasonDrifted) {
			last = lo.Latest(last, outdated.Claim.CauseTime)
		}
	}
	return last
}

// isUnderWay reports whether Karpenter has picked a candidate, or is draining one.
func (s *search) isUnderWay() bool {
	return slices.ContainsFunc(s.candidates, func(c *candidate) bool { return c.IsDisrupting() && !c.Claim.InstanceTerminating })
}

// upToDate yields the members that are not outdated.
func (s *search) upToDate(yield func(snapshot.Member) bool) {
	outdated := s.Outdated
	for _, member := range s.Members {
		if len(outdated) > 0 && outdated[0].Claim == member.Claim {
			outdated = outdated[1:]
		} else if !yield(member) {
			return
		}
	}
}
