package blockers

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Blocker is one thing to change.
type Blocker struct {
	Kind    v1.HoldKind `json:"kind"`
	Lasting bool        `json:"lasting"`
	// Namespace and Workload are absent where the cause lies with a pool or a node.
	Namespace string   `json:"namespace,omitempty"`
	Workload  string   `json:"workload,omitempty"`
	Objects   []string `json:"objects"`
	// Forced says that Karpenter ends the wait by deleting the pods. It is absent if the NodeClaims could not be read.
	Forced *bool `json:"forced,omitempty"`
}

// Item is a blocker with all the nodes that it would hold in the same way.
type Item struct {
	Blocker
	// NodePools is absent if they could not be read.
	NodePools []string `json:"nodePools,omitempty"`
	// Nodes has the name of the NodeClaim for one that has never had a Node.
	Nodes   []string `json:"nodes"`
	Message string   `json:"message"`
	holds.Advice

	findings []holds.Finding
}

// effect is what a blocker does to a node, the worst first.
type effect int

const (
	blocks effect = iota
	forces
	delays
	noEffect
)

func (b Blocker) effect() effect {
	switch {
	case !b.Lasting:
		return delays
	case lo.FromPtr(b.Forced):
		return forces
	default:
		return blocks
	}
}

// IsOf reports whether the pod, given as "namespace/name", is among those behind the item.
func (i Item) IsOf(pod string) bool {
	return slices.ContainsFunc(i.findings, func(f holds.Finding) bool { return f.Pod != nil && f.Pod.Key() == pod })
}

// itemsOf gathers the causes of a workload from all pools.
func itemsOf(found []cause, now time.Time) []Item {
	items := []Item{}
	for _, alike := range lo.PartitionBy(found, cause.owner) {
		causes := lo.KeyBy(alike, func(c cause) *snapshot.NodeClaim { return c.Member.Claim })
		for _, group := range groupsOf(lo.Map(alike, func(c cause, _ int) holds.Finding { return *c.Finding }), now) {
			items = append(items, newItem(group, causes, now))
		}
	}
	slices.SortStableFunc(items, func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.effect(), b.effect()), len(b.Nodes)-len(a.Nodes), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Workload, b.Workload))
	})
	return items
}

func (c cause) owner() string {
	switch {
	case c.Pod != nil:
		return c.Pod.Owner()
	case len(c.PDBs) > 0:
		return c.PDBs[0].Key()
	default:
		return c.pool.Pool.Name
	}
}

// groupsOf has each PodDisruptionBudget and annotation however young, and of the rest what a healthy pool does not show.
func groupsOf(findings []holds.Finding, now time.Time) (groups []holds.Group) {
	for _, group := range holds.All(findings) {
		if group.HasCauses() {
			groups = append(groups, group.Causes()...)
		} else {
			groups = append(groups, holds.List(group.Findings, now)...)
		}
	}
	return groups
}

func newItem(g holds.Group, causes map[*snapshot.NodeClaim]cause, now time.Time) Item {
	first := g.Findings[0]
	pool := causes[first.Member.Claim].pool
	item := Item{
		Blocker: Blocker{
			Kind: g.Kind, Lasting: g.Lasting, Namespace: cause{Finding: &first}.namespace(),
			Objects: sortedSet(lo.FlatMap(g.Findings, func(f holds.Finding, _ int) []string { return f.ObjectNames() })),
		},
		Nodes:   sortedSet(lo.Map(g.Findings, func(f holds.Finding, _ int) string { return nameOf(f.Member) })),
		Message: g.Message, findings: g.Findings,
	}
	// A drain that is stuck with no pod to blame has no end in sight, so somebody must act.
	isStuck := func(f holds.Finding) bool { return slices.Contains(pool.Assessment.Held.StuckMembers, f.Member) }
	if g.Kind == v1.HoldUnknown || g.Kind == v1.HoldVolumeAttached && slices.ContainsFunc(g.Findings, isStuck) {
		item.Lasting = true
	}
	if first.Pod != nil {
		item.Workload = first.Pod.Owner()
	}
	if g.HasCauses() {
		item.Message = g.Foresee(now)
	}
	if !first.Member.Claim.IsPlaceholder() {
		item.Forced = new(lo.EveryBy(g.Findings, forecast.IsForced))
		item.NodePools = sortedSet(lo.Map(g.Findings, func(f holds.Finding, _ int) string { return causes[f.Member.Claim].pool.Pool.Name }))
	}
	// An annotation that will lapse has kept nobody waiting before its node is to go.
	isToGo := first.Member.Claim.Drifted || first.Member.IsDisrupting()
	in := pool.Situation((g.LapseTime().IsZero() || isToGo) && pool.IsOverdue(g.Since))
	in.IsForeseen = !isToGo
	item.Advice = g.Advice(in)
	return item
}

func nameOf(member snapshot.Member) string { return cmp.Or(member.NodeName(), member.Claim.Name) }

func sortedSet(names []string) []string {
	slices.Sort(names)
	return append([]string{}, slices.Compact(names)...)
}
