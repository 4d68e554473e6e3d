package explain

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// NodeClaim is one that uses up budget, or that budgets do not count.
type NodeClaim struct {
	v1.NodeClaimStatus
	Step snapshot.Step `json:"step,omitempty"`
	// Detail is the cloud's word for an interruption.
	Detail string `json:"detail,omitempty"`
	// Deadline is when Karpenter deletes the pods that are left.
	Deadline    time.Time `json:"deadline,omitzero"`
	LaunchError string    `json:"launchError,omitempty"`
}

func (p *pool) stepOf(member snapshot.Member) snapshot.Step {
	return holds.EvidenceOf(member, p.Workloads, p.now).Step
}

func (p *pool) consumers() []NodeClaim {
	members := lo.KeyBy(p.Members, func(m snapshot.Member) string { return m.Claim.Name })
	return lo.Map(p.Tally.Consumers, func(consumer v1.NodeClaimStatus, _ int) NodeClaim {
		claim := NodeClaim{NodeClaimStatus: consumer}
		if member, isKnown := members[consumer.Name]; isKnown {
			claim.Step, claim.Deadline = p.stepOf(member), member.Claim.DrainDeadline
			claim.Cause, claim.Detail = p.causeOf(member, claim.Cause)
		}
		return claim
	})
}

func (p *pool) uncounted() (claims []NodeClaim) {
	for _, member := range p.Members {
		if member.Counted {
			continue
		}
		claim := NodeClaim{Step: p.stepOf(member), LaunchError: member.Claim.LaunchError}
		claim.Name, claim.NodeName = member.Claim.Name, member.NodeName()
		claim.Cause, claim.Detail = p.causeOf(member, member.Claim.Cause)
		claim.StartTime = &metav1.Time{Time: cmp.Or(member.Claim.TerminationStepTime, member.Claim.Deleted, member.Claim.Created)}
		claims = append(claims, claim)
	}
	slices.SortStableFunc(claims, func(a, b NodeClaim) int { return a.StartTime.Compare(b.StartTime.Time) })
	return claims
}

// Drift is one reason for which NodeClaims are outdated.
type Drift struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Nodes   int    `json:"nodes"`
	// Unmarked are those of the nodes that Karpenter has not marked Drifted. Since is when it marked the first.
	Unmarked int       `json:"unmarked"`
	Since    time.Time `json:"since,omitzero"`
}

func (p *pool) drift() (reasons []Drift) {
	if p.Assessment == nil {
		return nil
	}
	for _, alike := range lo.PartitionBy(p.Assessment.Outdated, func(o drift.Outdated) string { return o.Reason }) {
		d := Drift{Reason: alike[0].Reason, Message: lo.ValueOr(driftMessages, alike[0].Reason, "the cloud provider reports a change"), Nodes: len(alike)}
		if key := p.Assessment.Template.UnmetKey(alike[0].Claim); d.Reason == drift.ReasonRequirements && key != "" {
			d.Message += " (" + key + ")"
		}
		for _, outdated := range alike {
			if d.Since = budget.Earliest(d.Since, outdated.Claim.DriftTime); !outdated.Claim.Drifted {
				d.Unmarked++
			}
		}
		reasons = append(reasons, d)
	}
	slices.SortStableFunc(reasons, func(a, b Drift) int { return b.Nodes - a.Nodes })
	return reasons
}

var driftMessages = map[string]string{
	drift.ReasonHash:           "the pool's template was edited",
	drift.ReasonRequirements:   "the pool's requirements no longer fit the labels",
	karpenter.DriftNodeClass:   "the NodeClass was edited",
	karpenter.DriftAMI:         "the NodeClass has another image",
	karpenter.DriftImage:       "the NodeClass has another image",
	karpenter.DriftVersion:     "the cluster has another version of Kubernetes",
	"InstanceTypeNotFound":     "the instance type is no longer offered",
	"SecurityGroupDrift":       "the instances' security groups are not those that the NodeClass selects",
	"SubnetDrift":              "the NodeClass no longer selects the instances' subnets",
	"CapacityReservationDrift": "the NodeClass no longer selects the instances' capacity reservations",
	"PlacementGroupDrift":      "the NodeClass selects another placement group",
}
