package explain

import (
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// assessed names the embedded field, so that p.Pool stays the NodePool.
type assessed = fleet.Pool

// pool is an assessed pool, indexed by NodeClaim.
type pool struct {
	assessed
	now         time.Time
	seesAllPods bool

	// taints are those of the template.
	taints       []corev1.Taint
	driftReasons map[*snapshot.NodeClaim]string
	findings     map[*snapshot.NodeClaim][]holds.Finding
}

func newPool(a fleet.Pool, view fleet.View) *pool {
	p := &pool{assessed: a, now: view.At, seesAllPods: view.SeesAllPods(), driftReasons: a.DriftReasons()}
	p.taints = taintsOf(a.Pool)
	if a.Assessment == nil {
		return p
	}
	// The assessment passes over consolidation candidates, and over disruptions that have only just begun.
	ofOutdated := lo.Filter(a.Assessment.Held.Findings, func(f holds.Finding, _ int) bool { return p.isOutdated(f.Member) })
	ofOthers := holds.FindAt(holds.Input{Snapshot: a.Snapshot, Outdated: a.Assessment.Outdated, Deadline: a.Deadline}, func(m snapshot.Member) v1.Stage {
		return lo.Ternary(p.isOutdated(m), "", p.stageOf(m))
	}, p.now)
	p.findings = lo.GroupBy(slices.Concat(ofOutdated, ofOthers), func(f holds.Finding) *snapshot.NodeClaim { return f.Member.Claim })
	return p
}

func (p *pool) isOutdated(member snapshot.Member) bool {
	return lo.HasKey(p.driftReasons, member.Claim)
}

// stageOf is empty for a node that Karpenter has no wish to remove.
func (p *pool) stageOf(member snapshot.Member) v1.Stage {
	isCandidate := member.Counted && member.Claim.Consolidatable && p.Pool.Spec.DisabledBy(v1.ReasonEmpty) == ""
	// One without a Node would be, but for that.
	isCandidate = isCandidate || member.IsInitialized() && member.Node == nil
	if isCandidate && !member.IsDisrupting() && !p.isOutdated(member) && !p.mustBeEmpty(member) {
		return v1.StageConsolidatable
	}
	return holds.StageOf(member, p.isOutdated(member))
}

func (p *pool) podsOn(member snapshot.Member) []*snapshot.Pod {
	if p.Workloads == nil || member.NodeName() == "" {
		return nil
	}
	return p.Workloads.Pods[member.NodeName()]
}

// holding returns the findings that keep a member now.
func (p *pool) holding(member snapshot.Member) []holds.Finding {
	return slices.DeleteFunc(slices.Clone(p.findings[member.Claim]), func(f holds.Finding) bool { return f.Latent })
}

func (p *pool) findingsOf(members []snapshot.Member) []holds.Finding {
	return lo.FlatMap(members, func(m snapshot.Member, _ int) []holds.Finding { return p.findings[m.Claim] })
}
