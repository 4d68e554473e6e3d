package forecast

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Obstacles are the lasting causes that rule out an end at the usual pace. The zero value is none.
type Obstacles struct {
	// Hold is the first that leaves no end at all, or nil.
	Hold *v1.Hold
	// forcedAfter is, for each node that only its terminationGracePeriod frees, how long its drain has yet to take.
	forcedAfter map[*snapshot.NodeClaim]time.Duration
	brakes
}

// ObstaclesOf takes a pool whose nodes were counted.
func ObstaclesOf(pool fleet.Pool, now time.Time) Obstacles {
	o := Obstacles{forcedAfter: map[*snapshot.NodeClaim]time.Duration{}}
	isForGood := func(g holds.Group) bool {
		return g.Lasting && (g.IsUnchecked() || !lo.EveryBy(g.Findings, IsForced))
	}
	findings := foresee(pool, now)
	if group, isHeld := lo.Find(slices.Concat(pool.Holds, holds.All(findings)), isForGood); isHeld {
		o.Hold = &group.Hold
		return o
	}
	outdated := int32(len(pool.Assessment.Outdated))
	if exceeded := ExceededLimits(pool.Pool.Status.Resources, pool.Pool.Spec.Limits); len(exceeded) > 0 && outdated > 0 {
		o.Hold = &v1.Hold{Kind: v1.HoldNodePoolLimits, Lasting: true, Nodes: outdated, Objects: []string{pool.Pool.Name}, Message: exceeded[0]}
		return o
	}
	o.brakes = brakesOf(pool, findings, now)
	for _, f := range findings {
		switch {
		case !f.Lasting:
		case f.ForcedTime().IsZero():
			o.forcedAfter[f.Member.Claim], _ = time.ParseDuration(f.GracePeriod())
		default:
			o.forcedAfter[f.Member.Claim] = f.ForcedTime().Sub(now)
		}
	}
	return o
}

// foresee takes the pods' holds on outdated nodes as blockers does, without waiting for proof that they last.
func foresee(pool fleet.Pool, now time.Time) []holds.Finding {
	outdated := pool.DriftReasons()
	in := holds.Input{
		Snapshot: pool.Snapshot, Outdated: pool.Assessment.Outdated, Deadline: pool.Deadline, Forecast: pool.Roster,
	}
	foreseen := holds.FindAt(in, func(m snapshot.Member) v1.Stage {
		return lo.Ternary(lo.HasKey(outdated, m.Claim), holds.StageOf(m, true), "")
	}, now)
	isForeseen := func(f holds.Finding, _ int) bool { return f.Pod != nil && lo.HasKey(outdated, f.Member.Claim) }
	return slices.Concat(lo.Reject(pool.Assessment.Held.Findings, isForeseen), lo.Filter(foreseen, isForeseen))
}

// IsForced reports whether Karpenter ends the wait for the finding by deleting the pods.
func IsForced(f holds.Finding) bool {
	return !f.ForcedTime().IsZero() || f.Latent && f.GracePeriod() != ""
}

// slow spreads over all the nodes the time that the forced ones take beyond the usual.
func (o Obstacles) slow(work rollout.Work) rollout.Work {
	nodes, usual := time.Duration(max(1, int(work.Waiting)+len(work.Replacing))), work.PerNode
	for _, after := range o.forcedAfter {
		work.PerNode += max(0, min(after, budget.Horizon)-usual) / nodes
	}
	return work
}

// ExceededLimits has a sentence for each limit at which Karpenter launches nothing more. It does launch at exactly the limit.
func ExceededLimits(used, limits snapshot.Resources) (sentences []string) {
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if used[name] > limits[name] {
			sentences = append(sentences, fmt.Sprintf("The pool uses %s %s, which is above its limit of %s, so no replacement may fit (%s).",
				Quantity(used[name]), name, Quantity(limits[name]), v1.HoldNodePoolLimits))
		}
	}
	return sentences
}

// Quantity writes a large value as users do, such as 64Gi.
func Quantity(value float64) string {
	if math.Mod(value, 1<<20) == 0 && math.Abs(value) < math.MaxInt64 {
		return resource.NewQuantity(int64(value), resource.BinarySI).String()
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
