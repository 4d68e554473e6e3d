package explanation

import (
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// assessed names the embedded field, so that p.Pool stays the NodePool.
type assessed = fleet.Pool

// pool is an assessed pool, indexed by NodeClaim.
type pool struct {
	assessed
	now         time.Time
	seesAllPods bool

	driftReasons map[*snapshot.NodeClaim]string
	findings     map[*snapshot.NodeClaim][]holds.Finding
	// onCluster stops all disruption, in every pool.
	onCluster []holds.Finding
}

func newPool(a fleet.Pool, view fleet.View) *pool {
	p := &pool{
		assessed: a, now: view.At, seesAllPods: view.SeesAllPods(),
		driftReasons: map[*snapshot.NodeClaim]string{}, findings: map[*snapshot.NodeClaim][]holds.Finding{},
	}
	if a.Assessment == nil {
		return p
	}
	for _, outdated := range a.Assessment.Outdated {
		p.driftReasons[outdated.Claim] = outdated.Reason
	}
	for _, finding := range a.Assessment.Findings {
		p.findings[finding.Member.Claim] = append(p.findings[finding.Member.Claim], finding)
	}
	// The assessment passes over consolidation candidates, and over disruptions that have only just begun.
	for _, member := range a.Members {
		if !p.isOutdated(member) {
			p.findings[member.Claim] = holds.OfMember(member, p.stageOf(member), a.Workloads, p.now)
		}
	}
	p.onCluster = holds.OfCluster(a.Snapshot, p.now)
	return p
}

func (p *pool) isOutdated(member snapshot.Member) bool {
	_, isOutdated := p.driftReasons[member.Claim]
	return isOutdated
}

// stageOf is empty for a node that Karpenter has no wish to remove.
func (p *pool) stageOf(member snapshot.Member) v1.Stage {
	isCandidate := member.Counted && member.Claim.Consolidatable && p.Pool.Spec.DisabledBy(v1.ReasonEmpty) == ""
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

func (p *pool) isHeldBy(member snapshot.Member, kind v1.HoldKind) bool {
	return slices.ContainsFunc(p.findings[member.Claim], func(f holds.Finding) bool { return f.Kind == kind && !f.Latent })
}
