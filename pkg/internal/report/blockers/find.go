package blockers

import (
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// cause is a finding that lies with one workload, one PodDisruptionBudget or one pool.
type cause struct {
	*holds.Finding
	pool *fleet.Pool
}

func (c cause) namespace() string {
	switch {
	case c.Pod != nil:
		return c.Pod.Namespace()
	case len(c.PDBs) > 0:
		return c.PDBs[0].Namespace
	default:
		return ""
	}
}

// find asks the table of holds about some members of a pool, as if each had drifted.
func find(pool *fleet.Pool, members []snapshot.Member, now time.Time) (found []cause) {
	// Karpenter's events tell only of nodes that have drifted, and the assessment has weighed those.
	workloads := *pool.Workloads
	workloads.Events = nil
	in := holds.Input{Snapshot: pool.Snapshot, Outdated: pool.Assessment.Outdated, Deadline: pool.Deadline, BehindAnnotations: true}
	in.Workloads, in.Forecast = &workloads, pool.Roster
	asked := lo.Keyify(lo.Map(members, func(m snapshot.Member, _ int) *snapshot.NodeClaim { return m.Claim }))
	foreseen := holds.FindAt(in, func(m snapshot.Member) v1.Stage {
		return lo.Ternary(lo.HasKey(asked, m.Claim), holds.StageOf(m, true), "")
	}, now)

	// The assessment knows more of an outdated node, but not of its pods.
	outdated := pool.DriftReasons()
	findings := slices.DeleteFunc(foreseen, func(f holds.Finding) bool { return f.Pod == nil && lo.HasKey(outdated, f.Member.Claim) })
	for _, f := range pool.Assessment.Held.Findings {
		if f.Pod == nil && lo.HasKey(outdated, f.Member.Claim) && lo.HasKey(asked, f.Member.Claim) {
			findings = append(findings, f)
		}
	}
	findings = append(findings, overLimits(pool, members, findings)...)
	for i := range findings {
		for _, f := range split(&findings[i]) {
			found = append(found, cause{f, pool})
		}
	}
	return found
}

// overLimits foresees what Karpenter says only once it has tried. A node without a pod to move needs no replacement.
func overLimits(pool *fleet.Pool, members []snapshot.Member, known []holds.Finding) []holds.Finding {
	if len(forecast.ExceededLimits(pool.Pool.Status.Resources, pool.Pool.Spec.Limits)) == 0 {
		return nil
	}
	isKnown := lo.Keyify(lo.FilterMap(known, func(f holds.Finding, _ int) (*snapshot.NodeClaim, bool) {
		return f.Member.Claim, f.Kind == v1.HoldNodePoolLimits
	}))
	return lo.FilterMap(members, func(m snapshot.Member, _ int) (holds.Finding, bool) {
		mustMove := !pool.Workloads.HasAll(snapshot.SourcePods) ||
			slices.ContainsFunc(pool.Workloads.Pods[m.NodeName()], func(pod *snapshot.Pod) bool { return pod.Reschedulable })
		f := holds.Finding{Kind: v1.HoldNodePoolLimits, Member: m, Objects: []string{pool.Pool.Name}, Detail: "the pool is above them", Lasting: true}
		return f, mustMove && holds.StageOf(m, true) == v1.StageDrifted && !lo.HasKey(isKnown, m.Claim)
	})
}

// split gives each team its own part of a finding that can name several.
func split(f *holds.Finding) (parts []*holds.Finding) {
	if f.Pod != nil || len(f.Unfit)+len(f.PDBs) == 0 {
		return []*holds.Finding{f}
	}
	for _, pod := range f.Unfit {
		part := *f
		part.Pod, parts = pod, append(parts, &part)
	}
	for _, pdb := range f.PDBs {
		part := *f
		part.PDBs, parts = []*snapshot.PDB{pdb}, append(parts, &part)
	}
	return parts
}

// AssumeNodes stands in for the pools that a user may not read: one without a name, with a plain node for each that a pod names.
func AssumeNodes(workloads *snapshot.Workloads) sizing.Sized {
	members := lo.Map(slices.Sorted(maps.Keys(workloads.Pods)), func(name string, _ int) snapshot.Member {
		return snapshot.Member{
			Claim: &snapshot.NodeClaim{NodeName: name, Shape: unique.Make(snapshot.Shape{}), Launched: true, Initialized: true},
			Node:  &snapshot.Node{Name: name, Ready: true, Registered: true, Initialized: true},
		}
	})
	return sizing.Options{}.Count(snapshot.Snapshot{Pool: &snapshot.Pool{}, Members: members})
}
