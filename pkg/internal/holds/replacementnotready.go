package holds

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// slowToStart is how long a new node may take to initialize without being named.
const slowToStart = 5 * time.Minute

var replacementNotReady = &kind{
	name: v1.HoldReplacementNotReady,
	find: func(s *search) {
		if f, isFailing := s.failingReplacements(); isFailing {
			s.addToAll(f, v1.StagePicked, v1.StageDrifted)
		} else {
			s.findMissingReplacements()
			s.findAwaitedNodes()
		}
	},
	listAfter: defaultListAfter,
	reads: func(stage v1.Stage) []snapshot.Source {
		return lo.Ternary(stage == v1.StageDrifted, []snapshot.Source{snapshot.SourceEvents}, nil)
	},
	message: func(g Group) string {
		return fmt.Sprintf("%s%s, which holds %s.", g.first().Detail, inParentheses(g.names()), g.held())
	},
	advice: warning(func(g Group, _ Situation) Advice {
		describe := onFirst("describe", "nodeclaim", lo.Slice(g.Objects, 0, 1))
		return Advice{
			Fix: "See what a new NodeClaim waits for. Fix the image, the NodeClass or a startup taint, " +
				"or undo the edit. A larger budget does not help.",
			Command: cmp.Or(describe, shell.Kubectl("get", "nodeclaims")),
		}
	}),
}

func (s *search) failingReplacements() (Finding, bool) {
	var f Finding
	var launchError string
	var timeout time.Time
	for _, member := range s.starting() {
		claim := member.Claim
		if s.now.Sub(claim.Created) < slowToStart && claim.LaunchError == "" {
			continue
		}
		f.Objects, f.Since = append(f.Objects, claim.Name), budget.Earliest(f.Since, claim.Created)
		launchError = max(launchError, claim.LaunchError)
		// A node that has registered can take any time to initialize.
		if member.Node == nil {
			timeout = budget.Earliest(timeout, timeoutOf(claim))
		}
	}
	failures := lo.FromPtr(s.Failures)
	lastingTime := budget.Earliest(timeout, lo.FromPtr(failures.LastingTime).Time)
	f.Since = budget.Earliest(f.Since, failures.LastTime.Time)
	if !lastingTime.IsZero() {
		f = f.lastingFrom(lastingTime, s.now)
	}

	switch {
	case launchError != "":
		f.Detail = "New nodes fail to launch (" + words.Plain(launchError) + ")"
	case f.Lasting && s.Failures != nil && !failures.Launched:
		f.Detail = "New nodes fail to launch"
	case f.Lasting:
		f.Detail = "New nodes do not initialize"
	case len(f.Objects) > 0:
		f.Detail = "New nodes have not initialized after five minutes"
	case s.Failures != nil:
		f.Detail = "A new node has failed to start, and none has initialized since"
	}
	return f, f.Detail != ""
}

// starting returns the up-to-date members that are starting, and were created since any node last initialized.
func (s *search) starting() (starting []snapshot.Member) {
	since := lastInitialization(s.Members)
	for member := range s.upToDate {
		if !member.IsInitialized() && !member.IsDeleting() && !member.Claim.Created.Before(since) {
			starting = append(starting, member)
		}
	}
	return starting
}

// findMissingReplacements finds the marks that Karpenter leaves behind when it cannot create a NodeClaim.
func (s *search) findMissingReplacements() {
	for c := range s.at(v1.StagePicked) {
		picked := c.Claim.CauseTime
		isForIt := func(claim *snapshot.NodeClaim) bool {
			return !claim.Created.Before(picked) && claim.IsManagedWith(s.Pool)
		}
		if !picked.IsZero() && s.now.Sub(picked) >= slowToStart && !slices.ContainsFunc(s.Starting, isForIt) {
			s.add(c, Finding{Since: picked, Detail: "Karpenter has picked nodes, but no replacement is starting"})
		}
	}
}

// findAwaitedNodes finds the nodes that Karpenter does not pick because their pods would fit on one that is starting,
// in any pool. It launches no replacement then, however long that one takes.
func (s *search) findAwaitedNodes() {
	if s.Drift.Allowed == 0 || s.isUnderWay() {
		return
	}
	for c, newest := range s.events(karpenter.CauseAwaitsNode) {
		// A pool with older drift starts one node after another, and this one would have to wait its turn anyway.
		if len(s.poolsAheadOf(c.Claim.DriftTime)) > 0 {
			continue
		}
		// Each further node that it waits for has an event of its own.
		since := newest.First
		for _, event := range s.Workloads.Events[c.Claim.Name] {
			if event.Cause == karpenter.CauseAwaitsNode && !event.Last.Before(s.evidenceTime) {
				since = lo.Earliest(since, event.First)
			}
		}
		if since = lo.Latest(since, s.evidenceTime); newest.Awaited != "" && newest.Last.Sub(since) >= slowToStart {
			s.add(c, Finding{
				Stage: c.stage, Objects: []string{newest.Awaited}, Since: since,
				Detail: "Karpenter waits for a node that is starting and has room for the pods",
			})
		}
	}
}

// CountFailures adds to the failures so far, which can be nil, the given up-to-date members that were deleted before
// they had initialized. It passes over those that it has counted before, and all from before clearTime or the last
// initialization. They are lasting at two in a row, or at one that Karpenter has timed out.
func CountFailures(failures *v1.Failures, failed []snapshot.Departure, s snapshot.Snapshot, clearTime time.Time) *v1.Failures {
	if failures == nil && len(failed) == 0 {
		return nil
	}
	clearTime = lo.Latest(clearTime, lastInitialization(s.Members)).Truncate(time.Second)
	if failures != nil && (!failures.LastTime.After(clearTime) || restsOnRefusal(failures, s)) {
		failures = nil
	}
	for _, gone := range slices.SortedFunc(slices.Values(failed), func(a, b snapshot.Departure) int { return a.Time.Compare(b.Time) }) {
		next, claim, at := lo.FromPtr(failures), gone.Claim, metav1.NewTime(gone.Time.UTC().Truncate(time.Second))
		if !at.After(lo.Latest(next.LastTime.Time, clearTime)) || wasRefused(claim, s.Workloads) {
			continue
		}
		// Nodes that start side by side can fail together, as when a cloud takes back spot capacity.
		if !claim.Created.Before(next.LastTime.Time) {
			next.Count++
		}
		if next.LastingTime == nil && (next.Count >= 2 || !at.Time.Before(timeoutOf(claim))) {
			next.LastingTime = &at
		}
		next.LastTime, next.Launched = at, claim.ProviderID != ""
		failures = &next
	}
	return failures
}

// timeoutOf is when Karpenter gives up on a NodeClaim that has no node.
func timeoutOf(claim *snapshot.NodeClaim) time.Time {
	if claim.ProviderID == "" {
		return claim.Created.Add(karpenter.LaunchTimeout)
	}
	return claim.Created.Add(karpenter.RegistrationTimeout)
}

func lastInitialization(members []snapshot.Member) (last time.Time) {
	for _, member := range members {
		last = lo.Latest(last, member.Claim.InitializedTime)
	}
	return last
}
