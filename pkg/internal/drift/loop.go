package drift

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// LoopLength is how many new nodes in a row must drift for that to be a loop.
	LoopLength = 3
	// reasonNoInstanceType is one that Karpenter gives only to nodes that are an hour old.
	reasonNoInstanceType = "InstanceTypeNotFound"
)

// loopWindow is how soon after it has initialized a node must be marked to have drifted from the start.
func loopWindow(reason string) time.Duration {
	if reason == reasonNoInstanceType {
		return 70 * time.Minute
	}
	return 10 * time.Minute
}

// IsLoop takes nil too.
func IsLoop(chain *v1.DriftChain) bool { return chain != nil && chain.Nodes >= LoopLength }

// ExtendChain adds to a chain, which can be nil, the NodeClaims that have drifted from the start since. A new chain
// begins after the last change. It returns nil once the chain has broken off.
func ExtendChain(chain *v1.DriftChain, s snapshot.Snapshot, edits Edits, outdated []Outdated, now time.Time) *v1.DriftChain {
	var changeTime time.Time
	if chain == nil {
		changeTime = edits.changeTime()
	}
	var links []*snapshot.NodeClaim
	consider := func(claim *snapshot.NodeClaim) {
		if claim.Drifted && claim.Created.After(changeTime) && isMarkedYoung(claim) && !mayFollowChange(claim, s) {
			links = append(links, claim)
		}
	}
	for _, o := range outdated {
		consider(o.Claim)
	}
	for _, gone := range s.Departures {
		consider(gone.Claim)
	}
	slices.SortFunc(links, func(a, b *snapshot.NodeClaim) int {
		return cmp.Or(a.DriftTime.Compare(b.DriftTime), cmp.Compare(a.Name, b.Name))
	})
	for _, claim := range links {
		last := lo.FromPtr(chain)
		if claim.Created.Before(last.MarkTime.Time) || !claim.DriftTime.After(last.MarkTime.Time) {
			continue
		}
		chain = &v1.DriftChain{Reason: claim.DriftReason, Nodes: 1, MarkTime: metav1.NewTime(claim.DriftTime)}
		if last.Reason == chain.Reason {
			chain.Nodes += last.Nodes
		}
	}
	if chain == nil || hasBrokenOff(chain, s.Members, now) {
		return nil
	}
	return chain
}

func isMarkedYoung(claim *snapshot.NodeClaim) bool {
	return claim.DriftTime.Sub(lo.Latest(claim.Created, claim.InitializedTime)) <= loopWindow(claim.DriftReason)
}

// mayFollowChange covers the changes that nothing has dated: a new image, and edits of a NodeClass that cannot be seen.
func mayFollowChange(claim *snapshot.NodeClaim, s snapshot.Snapshot) bool {
	if karpenter.IsImageDrift(claim.DriftReason) {
		return HasOldImage(s.NodeClass, claim)
	}
	return claim.DriftReason == karpenter.DriftNodeClass && s.NodeClass == nil && s.Pool.Status.NodeClassGeneration == 0
}

// hasBrokenOff reports whether a newer node has stayed unmarked, or none is left that could drift or be replaced.
func hasBrokenOff(chain *v1.DriftChain, members []snapshot.Member, now time.Time) bool {
	window, mayGoOn := loopWindow(chain.Reason), false
	for _, member := range members {
		claim := member.Claim
		isNewer := !claim.Created.Before(chain.MarkTime.Time)
		if isNewer && claim.Initialized && !claim.Drifted && now.Sub(claim.InitializedTime) > window {
			return true
		}
		mayGoOn = mayGoOn || isNewer || claim.Drifted
	}
	return !mayGoOn && now.Sub(chain.MarkTime.Time) > window
}
