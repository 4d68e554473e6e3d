package holds

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	maxHolds   = 12
	maxObjects = 10
)

// stages has the most advanced first.
var stages = []v1.Stage{"", v1.StageDraining, v1.StagePicked, v1.StageDrifted, v1.StageStarting, v1.StageConsolidatable}

// Group is a hold with the findings behind it. It has none if only the stored status tells of it.
type Group struct {
	v1.Hold
	Findings []Finding
	// Since is when the first of them began.
	Since time.Time

	// objects is the whole of Objects.
	objects []string
	// isForeseen says that the nodes need not have drifted.
	isForeseen bool
}

// List groups the findings that the status lists.
func List(findings []Finding, now time.Time) []Group {
	return lo.Slice(groupWhere(findings, func(f Finding) bool {
		return !f.Latent && (f.Lasting || now.Sub(f.Since) >= kindOf(f.Kind).listAfter)
	}), 0, maxHolds)
}

// All groups all the findings, the young and the latent too.
func All(findings []Finding) []Group {
	return groupWhere(findings, func(Finding) bool { return true })
}

func groupWhere(findings []Finding, isWanted func(Finding) bool) []Group {
	type key struct {
		kind    v1.HoldKind
		stage   v1.Stage
		lasting bool
	}
	alike := map[key][]Finding{}
	for _, f := range findings {
		if isWanted(f) {
			k := key{f.Kind, f.Stage, f.Lasting}
			alike[k] = append(alike[k], f)
		}
	}
	groups := lo.MapToSlice(alike, func(_ key, findings []Finding) Group { return newGroup(findings) })
	slices.SortFunc(groups, compareGroups)
	return groups
}

// newGroup takes findings in which those of a node stand together.
func newGroup(findings []Finding) Group {
	type tally struct {
		nodes int
		last  *snapshot.NodeClaim
	}
	g := Group{Hold: v1.Hold{Kind: findings[0].Kind, Stage: findings[0].Stage, Lasting: findings[0].Lasting}, Findings: findings}
	tallies, claims := map[string]tally{}, sets.New[*snapshot.NodeClaim]()
	for _, f := range findings {
		claims.Insert(f.Member.Claim)
		g.Since = budget.Earliest(g.Since, f.Since)
		for _, object := range f.ObjectNames() {
			if t := tallies[object]; t.last != f.Member.Claim {
				tallies[object] = tally{t.nodes + 1, f.Member.Claim}
			}
		}
	}
	g.objects = slices.SortedFunc(maps.Keys(tallies), func(a, b string) int {
		return cmp.Or(tallies[b].nodes-tallies[a].nodes, cmp.Compare(a, b))
	})
	g.Nodes, g.Objects = int32(claims.Len()), slices.Clone(g.objects[:min(len(g.objects), maxObjects)])
	g.Message = kindOf(g.Kind).message(g) + g.forcedDeletion()
	return g
}

func compareGroups(a, b Group) int {
	switch {
	case a.Lasting == b.Lasting:
		return cmp.Or(rank(a.Kind)-rank(b.Kind), CompareStages(a.Stage, b.Stage))
	case a.Lasting:
		return -1
	default:
		return 1
	}
}

// Is reports whether the group takes the place of the hold in a list.
func (g Group) Is(hold v1.Hold) bool {
	return g.Kind == hold.Kind && g.Stage == hold.Stage && g.Lasting == hold.Lasting
}

// CompareStages puts the more advanced stage first.
func CompareStages(a, b v1.Stage) int { return slices.Index(stages, a) - slices.Index(stages, b) }

// HasCauses reports whether there is more to tell than the message.
func (g Group) HasCauses() bool {
	return kindOf(g.Kind).detail != nil && g.Stage != "" && !g.IsUnchecked()
}

// Causes splits such a group by what one change would cure, in the order of its objects.
func (g Group) Causes() []Group {
	if !g.HasCauses() {
		return nil
	}
	causes := lo.Map(lo.PartitionBy(g.Findings, func(f Finding) string {
		return fmt.Sprint(lo.Map(f.PDBs, func(pdb *snapshot.PDB, _ int) string { return pdb.Key() }), f.GracePeriod(), f.LapseTime().IsZero(), f.ForcedTime().IsZero())
	}), func(alike []Finding, _ int) Group { return newGroup(alike) })
	places := make(map[string]int, len(g.objects))
	for place, object := range g.objects {
		places[object] = place
	}
	slices.SortStableFunc(causes, func(a, b Group) int { return places[a.objects[0]] - places[b.objects[0]] })
	return causes
}
