package karpenter_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

const (
	graceOfAnHour   = `{template: {spec: {terminationGracePeriod: 1h}}}`
	invalidSchedule = `[{nodes: "1"}, {nodes: "0", schedule: "0 0 * * sat-sun", duration: 24h}]`
)

// launchExplained adds the pools that the plugin is asked about, besides the stalls.
func launchExplained() {
	launch("in-use", one, "", 2)
	launch("freezing", one, "", 1)
	launch("scheduled", freeze, "", 1)
	launch("invalid", invalidSchedule, "", 1)
	launch("draining", one, graceOfAnHour, 2)
	applyPDB("draining", "draining", 0)
}

func driftExplained() {
	driftAndHold("freezing", "in-use")
	drift("scheduled", "invalid", "draining")
}

func startExpiring() {
	launch("expiring", freeze, `{template: {spec: {expireAfter: 90s}}}`, 1, doNotDisrupt)
	awaitNodes("expiring")
	drift("expiring")
}

type hold struct {
	Kind, Stage                       string
	PodDisruptionBudgets, Pods, Nodes []string
	Deadline                          time.Time
}

type explanation struct {
	Name, NodesBasis string
	Disruption       *v1.DisruptionStatus
	Holds            []hold
	Events           []struct{ Reason, Message string }
	Expiry           struct{ Expiring []string }
}

func (e explanation) Drift() v1.ReasonStatus { return e.Disruption.Reasons[0] }

// explained waits until the pool's explanation matches.
func explained(pool string, matchers ...OmegaMatcher) (e explanation) {
	GinkgoHelper()
	Eventually(func() explanation {
		e = items[explanation]("explain", pool)[0]
		return e
	}, 3*time.Minute, time.Second).Should(And(matchers...))
	return e
}

func drifted(nodes int32) OmegaMatcher { return HaveField("Disruption.Drifted", nodes) }

// karpenterSays is Karpenter's own account of why it does not pick a node.
func karpenterSays(text string) OmegaMatcher {
	return HaveField("Events", ContainElement(And(HaveField("Reason", "DisruptionBlocked"), HaveField("Message", ContainSubstring(text)))))
}

func explainSpecs() {
	It("a budget that is in use, and who uses it", func() {
		e := explained("in-use", drifted(2), HaveField("Drift().State", v1.StateBudgetExhausted), HaveField("Disruption.NodeClaims", ConsistOf(HaveField("Cause", v1.Cause("Drifted")))))
		picked := env.NodeClaims("in-use", karpv1.ConditionTypeDisruptionReason)
		Expect(picked).To(HaveLen(1))
		Expect(e.Holds).To(BeEmpty())
		Expect(prose("explain", "in-use", "--verbose")).To(And(ContainSubstring("budgets[0] (1) allows 1 at a time, and 1 node is disrupting already."), MatchRegexp(picked[0].Name+` Drifted \d`)))
	})

	It("a schedule, and when it ends", func() {
		e := explained("scheduled", drifted(1), HaveField("Drift().State", v1.StateZeroBudget))
		Expect(e.Disruption.Disrupting).To(BeZero())
		Expect(e.Drift().NextChangeTime.Time).To(BeTemporally("~", time.Now().Add(150*time.Minute), time.Hour))
		Expect(prose("explain", "scheduled")).To(MatchRegexp(`budgets\[1\] .* That holds until .* then: 1 at a time`))
	})

	It("an invalid schedule, which lint finds too", func() {
		explained("invalid", drifted(1), HaveField("Drift().State", v1.StateInvalidBudget), HaveField("Disruption.Disrupting", int32(0)))
		Expect(prose("explain", "invalid")).To(ContainSubstring(`budgets[1] is invalid: schedule "0 0 * * sat-sun" does not parse`))
		lint := startPlugin("lint").Wait()
		Expect(lint.ExitCode()).To(Equal(1))
		Expect(string(lint.Out.Contents())).To(ContainSubstring("invalid: error: InvalidBudget"))
	})

	It("a PodDisruptionBudget", func() {
		e := explained("pdb", drifted(2), karpenterSays("default/checkout"))
		Expect(e.Drift().State).To(Equal(v1.StateBudgetAvailable))
		Expect(e.Holds).To(ConsistOf(And(HaveField("Kind", "PodDisruptionBudget"), HaveField("Stage", "Drifted"), HaveField("Nodes", HaveLen(2)))))
		Expect(prose("explain", "pdb")).To(MatchRegexp(`PodDisruptionBudget default/checkout allows no eviction from 2 drifted nodes .* Fix: `))
	})

	It("PodDisruptionBudgets that overlap", func() {
		e := explained("overlap", drifted(1), karpenterSays("multiple PDBs"))
		Expect(e.Holds).To(ConsistOf(HaveField("PodDisruptionBudgets", ConsistOf("default/team", "default/platform"))))
		Expect(prose("explain", "overlap")).To(ContainSubstring("overlap, so Kubernetes refuses to evict pod default/overlap-"))
	})

	It("do-not-disrupt on a pod", func() {
		e := explained("pod-annotation", drifted(1), karpenterSays("do-not-disrupt"))
		Expect(e.Holds).To(ConsistOf(HaveField("Kind", "PodDoNotDisrupt")))
		Expect(e).To(karpenterSays(e.Holds[0].Pods[0]))
		Expect(prose("explain", "pod-annotation")).To(ContainSubstring("do-not-disrupt is set on pod " + e.Holds[0].Pods[0]))
	})

	It("do-not-disrupt on a node, which no terminationGracePeriod overrides", func() {
		e := explained("node-annotation", drifted(1), karpenterSays("do-not-disrupt"), HaveField("Disruption.Disrupting", int32(0)))
		Expect(e.Holds).To(ConsistOf(hold{Kind: "NodeDoNotDisrupt", Stage: "Drifted", Nodes: []string{nodeOf("node-annotation")}}))
		Expect(prose("explain", "node-annotation")).To(ContainSubstring("even with a terminationGracePeriod"))
	})

	It("the deadline that a terminationGracePeriod sets for a drain", func() {
		e := explained("draining", HaveField("Holds", HaveExactElements(HaveField("Stage", "Draining"), HaveField("Stage", "Drifted"))))
		Eventually(env.NodeClaims).WithArguments("draining", karpv1.ConditionTypeDisruptionReason).Should(ConsistOf(
			HaveField("Annotations", HaveKeyWithValue(karpv1.NodeClaimTerminationTimestampAnnotationKey, e.Holds[0].Deadline.Format(time.RFC3339))),
		))
		Expect(prose("explain", "draining", "--verbose")).To(And(ContainSubstring("terminationGracePeriod (1h) ends the wait"), ContainSubstring("Karpenter goes ahead anyway")))
	})
}

func expectExpiryExplained() {
	explained("expiring", HaveField("Drift().State", v1.StateZeroBudget), HaveField("Expiry.Expiring", Not(BeEmpty())))
	Expect(prose("explain", "expiring", "--verbose")).To(And(MatchRegexp(`Expiry ignores the freeze\. It is taking \d node`), ContainSubstring("keeps using the budget")))
}
