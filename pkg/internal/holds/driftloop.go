package holds

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// It holds no node, so it makes none stuck. It holds the rollout, since each replacement is outdated in turn.
var driftLoop = &kind{
	name: v1.HoldDriftLoop,
	find: func(s *search) {
		if !drift.IsLoop(s.Chain) || len(s.Members) == 0 {
			return
		}
		members := lo.Map(s.Outdated, func(o drift.Outdated, _ int) snapshot.Member { return o.Member })
		if len(members) == 0 {
			members = append(members, lo.LatestBy(s.Members, func(m snapshot.Member) time.Time { return m.Claim.Created }))
		}
		f := Finding{Kind: v1.HoldDriftLoop, Objects: []string{s.Pool.Name}, Since: s.Chain.MarkTime.Time, Detail: words.Plain(s.Chain.Reason)}.lasting()
		if s.Chain.Reason == drift.ReasonRequirements {
			newest := lo.LatestBy(members, func(m snapshot.Member) time.Time { return m.Claim.Created })
			if key := drift.NewTemplate(s.Pool).UnmetKey(newest.Claim); key != "" {
				f.Detail += " on " + words.Plain(key)
			}
		}
		for _, f.Member = range members {
			s.findings = append(s.findings, f)
		}
	},
	reads: reading(),
	message: func(g Group) string {
		return fmt.Sprintf("Each new node drifts again (%s) with nothing changed, so the rollout will never end.", g.first().Detail)
	},
	advice: func(g Group, in Situation) Advice {
		reason, _, _ := strings.Cut(g.first().Detail, " ")
		what := lo.ValueOr(whatToCompare, reason, "a new instance with what the NodePool and its NodeClass ask for")
		return Advice{
			Fix:     "Stop the waste by freezing drift. Then compare " + what + ".",
			Command: FreezeCommand(in.Pool),
		}
	},
}

var whatToCompare = map[string]string{
	drift.ReasonRequirements: "the labels of a new NodeClaim with the pool's requirements",
	drift.ReasonHash:         "the hash annotation of a new NodeClaim with that of the NodePool",
	karpenter.DriftNodeClass: "the hash annotation of a new NodeClaim with that of its NodeClass",
	karpenter.DriftAMI:       "status.imageID of a new NodeClaim with status.amis of its NodeClass",
	karpenter.DriftImage:     "status.imageID of a new NodeClaim with status.images of its NodeClass",
	"SecurityGroupDrift":     "the security groups of a new instance with status.securityGroups of its NodeClass, and find what attaches others",
	"SubnetDrift":            "the subnet of a new instance with status.subnets of its NodeClass",
	"InstanceTypeNotFound":   "the instance type, zone and capacity type of a new node with those that the pool is offered",
}
