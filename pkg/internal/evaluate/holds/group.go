package holds

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	maxHolds   = 12
	maxObjects = 10
)

// Kinds lists the kinds in the order of the status, which puts a root cause before its effects.
var Kinds = []v1.HoldKind{
	v1.HoldKarpenterInactive, v1.HoldNodeClaimNotLaunched, v1.HoldNodePoolNotReady, v1.HoldNodePoolLimits, v1.HoldReplacementNotReady,
	v1.HoldPodsUnschedulable, v1.HoldPodDisruptionBudget, v1.HoldOverlappingPodDisruptionBudgets, v1.HoldPodDoNotDisrupt,
	v1.HoldNodeDoNotDisrupt, v1.HoldNodeNotInitialized, v1.HoldPodTerminating, v1.HoldVolumeAttached, v1.HoldInstanceTerminating,
	v1.HoldNodeNominated, v1.HoldOtherNodePool, v1.HoldUnknown,
}

// Stages lists the stages, the most advanced first.
var Stages = []v1.Stage{"", v1.StageDraining, v1.StagePicked, v1.StageDrifted, v1.StageStarting, v1.StageConsolidatable}

type groupKey struct {
	kind    v1.HoldKind
	stage   v1.Stage
	lasting bool
}

// aggregate adds up the findings that share a groupKey.
type aggregate struct {
	groupKey
	detail string
	claims sets.Set[*snapshot.NodeClaim]
	// poolNodes is how many nodes a finding on the whole pool holds.
	poolNodes int32
	// weights counts the findings that name each object.
	weights map[string]int
	// until is the latest end, and hasEnd says that every finding has one.
	until  time.Time
	hasEnd bool
}

func group(findings []Finding, now time.Time) []v1.Hold {
	groups := map[groupKey]*aggregate{}
	for _, f := range findings {
		if f.Latent || !f.Lasting && now.Sub(f.Since) < listAfter {
			continue
		}
		key := groupKey{f.Kind, f.Stage, f.Lasting}
		if groups[key] == nil {
			groups[key] = &aggregate{groupKey: key, detail: f.Detail, claims: sets.New[*snapshot.NodeClaim](), weights: map[string]int{}, hasEnd: true}
		}
		groups[key].add(f)
	}
	var holds []v1.Hold
	for _, g := range lo.Slice(slices.SortedFunc(maps.Values(groups), compareGroups), 0, maxHolds) {
		holds = append(holds, g.hold())
	}
	return holds
}

func (g *aggregate) add(f Finding) {
	if f.Member.Claim != nil {
		g.claims.Insert(f.Member.Claim)
	}
	g.poolNodes = max(g.poolNodes, f.Nodes)
	g.until, g.hasEnd = lo.Latest(g.until, f.Until), g.hasEnd && !f.Until.IsZero()
	for _, object := range f.ObjectNames() {
		g.weights[object]++
	}
}

// ObjectNames names what to look at or change.
func (f Finding) ObjectNames() []string {
	switch {
	case len(f.PDBs) > 0:
		return lo.Map(f.PDBs, func(pdb *snapshot.PDB, _ int) string { return pdb.Key() })
	case f.Pod != nil:
		return []string{f.Pod.Owner()}
	case f.Stage == "" || len(f.Objects) > 0:
		return f.Objects
	default:
		return []string{cmp.Or(f.Member.NodeName(), f.Member.Claim.Name)}
	}
}

func (g *aggregate) hold() v1.Hold {
	objects := slices.SortedFunc(maps.Keys(g.weights), func(a, b string) int { return cmp.Or(g.weights[b]-g.weights[a], cmp.Compare(a, b)) })
	nodes := max(g.poolNodes, int32(g.claims.Len()))
	return v1.Hold{
		Kind: g.kind, Stage: g.stage, Lasting: g.lasting, Nodes: nodes,
		Objects: slices.Clone(objects[:min(len(objects), maxObjects)]), Message: g.message(objects, nodes),
	}
}

func compareGroups(a, b *aggregate) int {
	switch {
	case a.lasting == b.lasting:
		return cmp.Or(slices.Index(Kinds, a.kind)-slices.Index(Kinds, b.kind), slices.Index(Stages, a.stage)-slices.Index(Stages, b.stage))
	case a.lasting:
		return -1
	default:
		return 1
	}
}
