package install_test

import (
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
)

var _ = Describe("a release beside the real Karpenter", Ordered, func() {
	var site deploy.Site

	BeforeAll(func() { site = start(cluster.Options{RunKarpenter: true}) })

	It("gets a node for its pods when there is no other", func() {
		site.CreatePool("system", `[{nodes: "1"}]`)
		site.Install(deploy.Chart(), everySecond)
		Eventually(site.Deployment, 3*time.Minute).Should(HaveField("Status.ReadyReplicas", BeEquivalentTo(1)))
		Expect(site.Nodes("system")).To(HaveLen(1))
		Expect(hookPod(site).Affinity).To(Equal(site.Deployment().Spec.Template.Spec.Affinity), "the hook's pod must get a node too")
	})

	Describe("and Prometheus, after a rollout, a freeze and a stall", func() {
		var server prometheus
		var panels map[string]panel

		BeforeAll(func() {
			panels = dashboardPanels()
			server = startPrometheus(site, site.StartReplica(site.Binary))
			budgets := map[string]string{"healthy": `[{nodes: "1"}]`, "frozen": `[{nodes: "0"}]`, "stuck": `[{nodes: "1"}]`}
			Expect(site.Kubectl("create", "pdb", "strict", "--selector=app=stuck", "--min-available=1")).To(ContainSubstring("created"))
			for pool, budget := range budgets {
				site.CreatePool(pool, budget)
				site.CreateWorkload(pool, 1)
			}
			for pool := range budgets {
				site.AwaitWorkload(pool)
			}
			for pool := range budgets {
				site.Drift(pool)
			}
			Eventually(site.Poll("stuck"), 5*time.Minute).Should(HaveField("Rollout().Summary", "0/1 Stalled (PodDisruptionBudget)"))
			Eventually(server.now, 5*time.Minute).WithArguments(`max by (nodepool, state) (disruption_status_rollout_state)`).Should(And(
				HaveKey(`{nodepool="healthy", state="Complete"}`), HaveKey(`{nodepool="stuck", state="Stalled"}`)))
		})

		It("names the hold with the chart's RBAC permissions", func() {
			Expect(site.Pool("stuck").RolledOut().Message).To(ContainSubstring("default/strict"))
			Expect(site.Requests(controller)).To(And(
				ContainElement(HaveField("ObjectRef.Resource", "pods")), Not(ContainElement(HaveField("Status.Code", 403)))))
		})

		It("has the alert for a stall under way for the stalled pool alone, and none for the freeze", func() {
			Eventually(server.lately).WithArguments(`max by (nodepool) (ALERTS{alertname="NodePoolRolloutStalled"})`).
				Should(And(HaveLen(1), HaveKey(`{nodepool="stuck"}`)))
			Expect(server.lately(`ALERTS{nodepool="frozen"}`)).To(BeEmpty())
		})

		It("has each metric that an alert or a panel reads", func() {
			queries := lo.Map(alertRules(), func(rule alertRule, _ int) string { return rule.Expr })
			for _, p := range panels {
				queries = append(queries, lo.Map(p.Targets, func(t target, _ int) string { return t.Expr })...)
			}
			for _, query := range queries {
				for _, name := range regexp.MustCompile(`disruption_status_\w+`).FindAllString(query, -1) {
					Eventually(server.lately).WithArguments(name).ShouldNot(BeEmpty(), name)
				}
			}
		})

		It("gets a number for each query of the dashboard", func() {
			for title, p := range panels {
				for _, t := range p.Targets {
					if t.Instant {
						Eventually(server.now).WithArguments(t.query(".*")).Should(HaveEach(BeNumerically(">=", 0)), title)
					} else {
						Eventually(server.lately).WithArguments(t.query(".*")).Should(ContainElement(ContainElement(BeNumerically(">=", 0))), title)
					}
				}
			}
		})

		It("has a dashboard that tells what happened", func() {
			query := func(title, pool string) string { return panels[title].Targets[0].query(pool) }
			Expect(server.now(query("NodePools that need attention", ""))).To(Equal(map[string]float64{
				`{nodepool="stuck", problem="The rollout is stalled: PodDisruptionBudget"}`: 1,
			}))
			Expect(server.now(query("NodePools by rollout state", ""))).To(Equal(map[string]float64{
				`{state="Complete"}`: 2, `{state="Waiting"}`: 1, `{state="Stalled"}`: 1,
			}))
			Expect(server.now(query("Rollout progress", "healthy"))).To(ConsistOf(1.0))
			Expect(server.now(query("Held nodes", "stuck"))).To(Equal(map[string]float64{`{kind="PodDisruptionBudget"}`: 1}))
			Expect(server.now(query("Time that a node takes", "healthy"))).To(HaveKeyWithValue(`{cause="Drifted"}`, BeNumerically(">", 0)))
			Expect(server.now(query("Where the waiting went", "frozen"))).To(HaveKey(`{reason="Drifted", state="ZeroBudget"}`))
			for pool, state := range map[string]string{"healthy": "Complete", "frozen": "Waiting", "stuck": "Stalled"} {
				Expect(server.now(query("State over time", pool))).To(ConsistOf(WithTransform(panels["State over time"].shown, Equal(state))))
			}
		})
	})
})
