package oracle_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// stage is the cluster with all its scenarios.
type stage struct {
	*suite.Env
	*witness
	scenarios []*scenario
	edited    []*pool
}

var _ = Describe("beside the real Karpenter", Ordered, ContinueOnFailure, func() {
	if !releaseIs(withProgram) {
		return
	}
	random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
	included, leftOut := lo.FilterReject(scenarios(random), func(s *scenario, _ int) bool { return s.needs == "" || releaseIs(s.needs) })
	on := &stage{scenarios: included}
	edge := newScheduleEdge(random)
	forEach := func(text string, body func(s *scenario)) {
		for _, s := range included {
			It(text+" when "+s.story, func() { body(s) })
		}
	}

	BeforeAll(func() {
		AddReportEntry("left out, since "+*karpenterRelease+" lacks them", lo.Map(leftOut, func(s *scenario, _ int) string { return s.name }))
		on.start(append(slices.Clone(included), edge.scenario))
	})
	JustAfterEach(func() {
		if CurrentSpecReport().Failed() {
			AddReportEntry("to repeat", fmt.Sprintf("go test ./test/suites/oracle -karpenter=%s -kubernetes=%s -ginkgo.seed=%d", *karpenterRelease, *kubernetesRelease, GinkgoRandomSeed()))
		}
	})

	forEach("the status settles", (*scenario).awaitSettled)

	Context("while annotations hold Karpenter back", func() {
		var fresh gauges
		BeforeAll(func() { fresh = awaitIdleRound(on.Env) })
		forEach("the status agrees with its gauges", func(s *scenario) { fresh.expectAgreement(s.pool) })
	})

	Context("once Karpenter is let go", func() {
		promised := map[string]int{}
		var released time.Time
		BeforeAll(func() {
			released = time.Now()
			for _, s := range included {
				promised[s.name] = int(on.Pool(s.name).Reason(s.reason).Allowed)
				s.shield(false)
			}
			AddReportEntry("allowed", promised)
		})
		forEach("it starts as many as were allowed", func(s *scenario) { on.awaitPicks(s.pool, released, promised[s.name]) })

		Context("and has found nothing more to do", func() {
			var fresh gauges
			BeforeAll(func() { fresh = awaitIdleRound(on.Env) })
			forEach("it has started no more, and the status names each", func(s *scenario) {
				on.expectSpent(s.pool, s.reason, released, promised[s.name])
				fresh.expectAgreement(s.pool)
			})
		})
	})

	Context("while more pools come up", func() {
		BeforeAll(on.launchEditedPools)
		edge.specs(on)
		if releaseIs(withBudgetedRepair) {
			rebootSpecs(on)
		}

		// A node that is starting when Karpenter is killed would never register.
		Context("and once they are up,", func() {
			BeforeAll(on.awaitEditedPools)
			restartSpecs(on)
			editSpecs(on, random)
		})
	})

	AfterAll(func() {
		if on.witness != nil {
			AddReportEntry("longest time from a taint to its reason", on.longestUnexplainedTaint().Round(time.Millisecond))
		}
	})
})

func (on *stage) start(all []*scenario) {
	repair := releaseIs(withBudgetedRepair)
	on.Env = suite.Start(cluster.Options{
		Kubernetes: *kubernetesRelease, Karpenter: *karpenterRelease, RunKarpenter: true,
		KarpenterEnv: []string{fmt.Sprint("FEATURE_GATES=StaticCapacity=true,NodeRepair=", repair)},
	})
	DeferCleanup(func() { GinkgoWriter.Print(on.KarpenterLog()) })
	AddReportEntry("Kubernetes", lo.Must(on.Kubectl("version")))
	on.RunController(on.ControllerUser(), "--interval=1s", fmt.Sprint("--budgeted-repair=", repair))
	on.witness = newWitness(on.Env)
	for _, s := range all {
		s.Env = on.Env
		s.create(s.budgets, lo.Compact([]string{s.spec})...)
		if !s.static {
			s.addPods(0, s.size)
		}
	}
	awaitUp(lo.Map(all, func(s *scenario, _ int) *pool { return s.pool })...)
	for _, s := range all {
		s.arrange(s.pool)
	}
}

func (on *stage) pool(name string) *pool {
	return on.scenarios[slices.IndexFunc(on.scenarios, func(s *scenario) bool { return s.name == name })].pool
}

func (s *scenario) awaitSettled() {
	Eventually(func(g Gomega) {
		if s.arrived != nil {
			s.arrived(g, s.pool)
		}
		stored := s.Pool(s.name)
		status := stored.Disruption()
		g.Expect(status.ObservedGeneration).To(Equal(stored.Generation))
		g.Expect(status.Nodes).To(BeEquivalentTo(s.size + s.extraNodes))
		g.Expect(lo.Map(status.NodeClaims, func(c v1.NodeClaimStatus, _ int) v1.Cause { return c.Cause })).To(HaveExactElements(s.causes))
		g.Expect(stored.Reason(s.reason).State).To(Equal(s.state))
		if s.reason == v1.ReasonDrifted {
			g.Expect(status.Drifted).To(BeNumerically(">=", int(status.Nodes)-len(s.causes)))
		}
	}, 2*time.Minute).Should(Succeed())
}

func (on *stage) awaitPicks(p *pool, since time.Time, count int) {
	GinkgoHelper()
	Eventually(func() int { return len(on.picksIn(p.name, since)) }, 2*time.Minute).Should(BeNumerically(">=", count))
}

// expectSpent checks that Karpenter has started so many disruptions, all for the reason, and that the
// status names each and allows no more.
func (on *stage) expectSpent(p *pool, reason v1.Reason, since time.Time, count int) {
	GinkgoHelper()
	picks := on.picksIn(p.name, since)
	Expect(picks).To(HaveLen(count))
	Eventually(func(g Gomega) {
		stored := p.Pool(p.name)
		g.Expect(stored.Reason(reason).Allowed).To(BeZero())
		for _, pick := range picks {
			g.Expect(pick.Reason).To(Equal(reason))
			g.Expect(stored.Disruption().NodeClaims).To(ContainElement(And(
				HaveField("Name", pick.Claim), HaveField("NodeName", pick.Node), HaveField("Cause", v1.Cause(reason)),
			)))
		}
	}, 20*time.Second).Should(Succeed())
}
