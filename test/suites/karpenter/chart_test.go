package karpenter_test

import (
	"os"
	"path/filepath"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
)

func site() deploy.Site { return deploy.Site{Env: env.Env} }

// installChart starts no controller, since kwok only pretends to run the pod.
func installChart() {
	// The limit leaves Karpenter no room for a second node.
	env.CreatePool("system", one, "{limits: {cpu: 2}}")
	site().Install(deploy.Chart(), "--set=interval=1s")
	Eventually(site().Deployment, 3*time.Minute).Should(HaveField("Status.ReadyReplicas", BeEquivalentTo(1)))
}

func expectNodeForChart() {
	Expect(env.Nodes("system")).To(HaveLen(1))
	Expect(site().HookPod().Affinity).To(Equal(site().Deployment().Spec.Template.Spec.Affinity), "the hook's pod must get a node too")
}

// startChartPod runs the controller as the chart's pod, and Prometheus, until the calling node ends.
func startChartPod() prometheus {
	// The plugin would take an expired Lease for that of the controllers that follow.
	DeferCleanup(func() { kubectl("delete", "lease", "--namespace", deploy.Namespace, deploy.Name, "--ignore-not-found") })
	return startPrometheus(site().StartReplica(env.RaceBinary()), "system", "quick", "scheduled", "pdb")
}

func alertQueries() []string {
	type rule struct{ Expr string }
	var file struct{ Groups []struct{ Rules []rule } }
	lo.Must0(yaml.Unmarshal(lo.Must(os.ReadFile(filepath.Join(deploy.Chart(), "files", "alerts.yaml"))), &file))
	return lo.Map(file.Groups[0].Rules, func(r rule, _ int) string { return r.Expr })
}

// monitoringSpecs look at a rollout, a freeze and a stall.
func monitoringSpecs(server *prometheus) {
	var panels map[string]panel

	BeforeAll(func() {
		panels = dashboardPanels()
		Eventually(env.Poll("pdb"), 5*time.Minute).Should(HaveField("Rollout().Summary", "0/2 Stalled (PodDisruptionBudget)"))
		expectComplete("quick")
		Eventually(server.now, 5*time.Minute).WithArguments(`max by (nodepool, state) (disruption_status_rollout_state)`).Should(And(
			HaveKey(`{nodepool="quick", state="Complete"}`), HaveKey(`{nodepool="pdb", state="Stalled"}`)))
	})

	It("names the hold with the chart's RBAC permissions", func() {
		Expect(env.Pool("pdb").RolledOut().Message).To(ContainSubstring("default/checkout"))
		Expect(env.Requests(deploy.Username(deploy.Name))).To(And(
			ContainElement(HaveField("ObjectRef.Resource", "pods")), Not(ContainElement(HaveField("Status.Code", 403)))))
	})

	It("has the alert for a stall under way for the stalled pool alone, and none for the freeze", func() {
		Eventually(server.lately).WithArguments(`max by (nodepool, cause) (ALERTS{alertname="NodePoolRolloutStalled"})`).
			Should(And(HaveLen(1), HaveKey(`{cause="PodDisruptionBudget", nodepool="pdb"}`)))
		Expect(server.lately(`ALERTS{nodepool="scheduled"}`)).To(BeEmpty())
	})

	It("counts the held nodes of a namespace", func() {
		Eventually(server.now).WithArguments(`max by (namespace) (disruption_status_nodes_held_by_namespace{kind="PodDisruptionBudget", lasting="true"})`).
			Should(And(HaveLen(1), HaveKeyWithValue(`{namespace="default"}`, BeNumerically(">=", 2))))
	})

	It("has each metric that an alert or a panel reads", func() {
		queries := alertQueries()
		for _, p := range panels {
			queries = append(queries, lo.Map(p.Targets, func(t target, _ int) string { return t.Expr })...)
		}
		for _, query := range queries {
			for _, name := range regexp.MustCompile(`disruption_status_\w+`).FindAllString(query, -1) {
				// No pool churns here. The faults suite has one that does.
				if name != "disruption_status_churning" {
					Eventually(server.lately).WithArguments(name).ShouldNot(BeEmpty(), name)
				}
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
			`{nodepool="pdb", problem="The rollout is stalled: PodDisruptionBudget"}`: 1,
		}))
		Expect(server.now(query("NodePools by rollout state", ""))).To(Equal(map[string]float64{
			`{state="Complete"}`: 2, `{state="Waiting"}`: 1, `{state="Stalled"}`: 1,
		}))
		Expect(server.now(query("Rollout progress", "quick"))).To(ConsistOf(1.0))
		Expect(server.now(query("Held nodes", "pdb"))).To(Equal(map[string]float64{`{kind="PodDisruptionBudget"}`: 2}))
		Expect(server.now(query("Time that a node takes", "quick"))).To(HaveKeyWithValue(`{cause="Drifted"}`, BeNumerically(">", 0)))
		Expect(server.now(query("Where the waiting went", "scheduled"))).To(HaveKey(`{reason="Drifted", state="ZeroBudget"}`))
		for pool, state := range map[string]string{"quick": "Complete", "scheduled": "Waiting", "pdb": "Stalled"} {
			Expect(server.now(query("State over time", pool))).To(ConsistOf(WithTransform(panels["State over time"].shown, Equal(state))))
		}
	})
}
