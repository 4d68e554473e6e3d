package holds

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

const (
	// slowAfter is how long a new node may take to initialize without being named.
	slowAfter = 5 * time.Minute
	// replacementTimeout is when Karpenter gives up on a replacement, and leaves the picked node alone.
	replacementTimeout = 10 * time.Minute
)

// newNodes is what the pool's up-to-date NodeClaims tell of whether a replacement can come up.
type newNodes struct {
	// lastLaunch is when the newest with an instance was created.
	lastLaunch, lastInitialization time.Time
	// starting are those that were created since any last initialized.
	starting []*snapshot.NodeClaim
}

func (in Input) newNodes() newNodes {
	var found newNodes
	outdated := in.Outdated
	for _, member := range in.Members {
		if len(outdated) > 0 && outdated[0].Claim == member.Claim {
			outdated = outdated[1:]
			continue
		}
		if member.Claim.ProviderID != "" {
			found.lastLaunch = lo.Latest(found.lastLaunch, member.Claim.Created)
		}
		found.lastInitialization = lo.Latest(found.lastInitialization, member.Claim.InitializedTime)
		if !member.IsInitialized() {
			found.starting = append(found.starting, member.Claim)
		}
	}
	found.starting = slices.DeleteFunc(found.starting, func(c *snapshot.NodeClaim) bool { return c.Created.Before(found.lastInitialization) })
	return found
}

func (in Input) replacements(candidates []*candidate, now time.Time) []Finding {
	picked, waiting := count(candidates, v1.StagePicked), count(candidates, v1.StageDrifted)
	if picked+waiting == 0 {
		return nil
	}
	nodes := in.newNodes()
	finding := Finding{Kind: v1.HoldReplacementNotReady, Nodes: picked + waiting}
	isUnanswered := func(failure time.Time) bool { return !failure.IsZero() && !failure.Before(nodes.lastInitialization) }
	failsToInitialize, launchError := isUnanswered(in.History.failedInitialization), ""
	for _, claim := range nodes.starting {
		age := now.Sub(claim.Created)
		if age >= slowAfter || claim.LaunchError != "" {
			finding.Objects = append(finding.Objects, claim.Name)
		}
		failsToInitialize = failsToInitialize || age >= replacementTimeout && claim.ProviderID != ""
		launchError = max(launchError, claim.LaunchError)
	}

	switch failedLaunch := in.History.failedLaunch; {
	case failsToInitialize:
		finding.Detail, finding.Lasting = "New nodes do not initialize, and Karpenter has given up on one", true
	case launchError != "":
		finding.Detail, finding.Lasting = "New nodes fail to launch ("+words.Plain(launchError)+")", true
	case isUnanswered(failedLaunch) && nodes.lastLaunch.Before(failedLaunch):
		finding.Detail, finding.Lasting = "New nodes fail to launch", true
	case len(finding.Objects) > 0:
		finding.Detail = "New nodes have not initialized after five minutes"
	case isUnanswered(failedLaunch):
		// One lack of capacity is no stall, once another try has an instance.
		finding.Detail, finding.Since = "A new node failed to launch, and the next is starting", failedLaunch
	case in.lacksReplacement(candidates, now):
		finding.Detail, finding.Nodes = "Karpenter has picked nodes, but no replacement is starting", picked
	default:
		return nil
	}
	return []Finding{finding}
}

// lacksReplacement finds the marks that Karpenter leaves behind when it cannot create a NodeClaim.
func (in Input) lacksReplacement(candidates []*candidate, now time.Time) bool {
	return slices.ContainsFunc(candidates, func(c *candidate) bool {
		picked := c.Claim.CauseTime
		isForIt := func(claim *snapshot.NodeClaim) bool { return !claim.Created.Before(picked) }
		return c.stage == v1.StagePicked && !picked.IsZero() && now.Sub(picked) >= slowAfter && !slices.ContainsFunc(in.Starting, isForIt)
	})
}
