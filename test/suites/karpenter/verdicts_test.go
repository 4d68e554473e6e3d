package karpenter_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

func firstHold(pool fixtures.Pool) v1.Hold { return lo.FirstOrEmpty(pool.Disruption().Holds) }

func isHeldFirstBy(kind v1.HoldKind, details ...OmegaMatcher) OmegaMatcher {
	return WithTransform(firstHold, And(append(details, HaveField("Kind", kind))...))
}

func isStalledOn(cause string) OmegaMatcher {
	return And(HaveField("RolledOut().Reason", "Stalled"), HaveField("Rollout().Summary", HaveSuffix(" Stalled ("+cause+")")))
}

func rolloutEvents(pool string) []string {
	return lo.Filter(env.EventReasons(pool), func(reason string, _ int) bool { return strings.HasPrefix(reason, "Rollout") })
}

// expectComplete waits at the gate, as a pipeline would, and checks that it has let no old node through.
func expectComplete(pool string) {
	GinkgoHelper()
	Expect(env.old[pool]).NotTo(BeEmpty(), "no NodeClaim of "+pool+" was drifted")
	kubectl("wait", "nodepool/"+pool, "--for=condition=RolledOut", "--timeout=4m")
	Expect(lo.Intersect(claimNames(pool), env.old[pool])).To(BeEmpty(), "old NodeClaims of "+pool)
	Expect(env.Pool(pool).Rollout()).To(And(HaveField("State", v1.RolloutComplete), HaveField("Outdated", BeZero()), HaveField("EndTime", Not(BeNil()))))
	Eventually(func() string { return lo.LastOrEmpty(rolloutEvents(pool)) }).Should(Equal(v1.EventRolloutCompleted))
}

func expectCured(pool string) {
	GinkgoHelper()
	expectComplete(pool)
	Expect(env.Pool(pool).Disruption().Holds).To(BeEmpty())
	Expect(lo.FindDuplicates(rolloutEvents(pool))).To(BeEmpty())
}

// firstSeen returns the first version of a pool that matches. The history's watch can trail a read of the pool.
func firstSeen(history *suite.History, pool string, matcher OmegaMatcher) suite.Version {
	GinkgoHelper()
	var matching []suite.Version
	Eventually(history.Of).WithArguments(pool).Should(ContainElement(HaveField("Pool", matcher), &matching))
	return matching[0]
}
