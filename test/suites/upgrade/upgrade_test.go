package upgrade_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

const (
	zero      = v1.EventZeroDisruptionsAllowed
	unblocked = v1.EventDisruptionUnblocked
)

// Each spec starts a replica, which stops when the spec ends.
var _ = Describe("an installation of the last release", Ordered, func() {
	var site deploy.Site
	var release string
	var stock any
	pools, stored := []string{"open", "frozen", "invalid", "rolling"}, map[string]fixtures.Pool{}
	events := map[string][]string{"open": {}, "frozen": {zero}, "invalid": {v1.EventInvalidBudget, zero}, "rolling": {zero}}

	header := func() []string {
		table := lo.Must(site.Kubectl("get", "nodepools", "-o=wide"))
		return strings.Fields(strings.Split(table, "\n")[0])
	}
	var releasedHeader []string
	cleanup := func(args ...string) (string, error) {
		return cluster.Output(site.Command(site.Binary, append([]string{"cleanup"}, args...)...))
	}
	// A shutdown sends all events that are due.
	stopAndExpectEvents := func(pod *deploy.Pod) {
		GinkgoHelper()
		Expect(pod.Log()).NotTo(ContainSubstring("ERROR"))
		Expect(pod.Stop()).To(BeZero())
		Expect(lo.MapValues(events, func(_ []string, pool string) []string { return site.EventReasons(pool) })).To(Equal(events))
	}
	expectRest := func() {
		GinkgoHelper()
		Eventually(func() time.Duration {
			return time.Since(lo.LastOrEmpty(site.Writes(deploy.Username(deploy.Name))).Finished)
		}).
			Should(BeNumerically(">", 3*time.Second))
	}
	flip := func(budgets, event string) {
		GinkgoHelper()
		generation := site.SetBudgets("open", budgets)
		Eventually(site.Poll("open")).Should(HaveField("Disruption().ObservedGeneration", generation))
		events["open"] = append(events["open"], event)
	}

	BeforeAll(func() {
		release = lo.Must(tools.ReleasedProduct(deploy.Name))
		site = deploy.Site{Env: suite.Start(cluster.Options{AdmissionPolicy: true})}
		stock = site.CRD().Spec
		site.CreatePool("open", `[{nodes: "1"}]`)
		site.CreatePool("frozen", `[{nodes: "1"}, {nodes: "0", reasons: [Empty]}]`)
		site.CreatePool("invalid", `[{nodes: "0", schedule: "0 0 * * sat-sun", duration: 1h}]`)
		site.CreatePool("rolling", `[{nodes: "1"}]`)
		site.CreateMachines("rolling", 2)
		site.SetClaimCondition("rolling-0", karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now())
		site.SetClaimCondition("rolling-0", karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now())
		site.Install(released("charts/disruption-status"), "--set=interval=1s")
	})

	It("stores its status and extends the CRD", func() {
		pod := site.StartReplica(release)
		for _, pool := range pools {
			Eventually(site.Poll(pool)).ShouldNot(HaveField("Status.Disruption", BeNil()))
			stored[pool] = site.Pool(pool)
			Expect(stored[pool].RolledOut()).To(BeZero())
		}
		releasedHeader = header()
		stopAndExpectEvents(pod)
	})

	It("is taken over whole under its own chart and RBAC permissions, with no event repeated", func() {
		pod := site.StartReplica(site.Binary)
		for _, pool := range pools {
			Eventually(site.Poll(pool)).ShouldNot(HaveField("Disruption().Rollout", BeNil()))
			now := site.Pool(pool)
			Expect(now.Condition()).To(Equal(stored[pool].Condition()))
			now.Status.Disruption.Rollout, now.Status.Disruption.Holds = nil, nil
			Expect(now.Disruption()).To(Equal(stored[pool].Disruption()))
		}
		events["rolling"] = append(events["rolling"], v1.EventRolloutStarted)
		Eventually(header).Should(Equal(append(releasedHeader, "ROLLOUT")))
		Eventually(site.CRD).ShouldNot(HaveField("ManagedFields", ContainElement(HaveField("Manager", v1.Reporter))))
		flip(`[{nodes: "0"}]`, zero)
		expectRest()
		stopAndExpectEvents(pod)
	})

	It("is upgraded by Helm with the values that it was installed with", func() {
		Expect(cluster.Output(site.HelmCommand("upgrade", deploy.Name, deploy.Chart(), "--namespace", deploy.Namespace, "--reuse-values"))).
			To(ContainSubstring("STATUS: deployed"))
		pod := site.StartReplica(site.Binary)
		Expect(pod.Container.Args).To(ContainElement("--interval=1s"))
		flip(`[{nodes: "1"}]`, unblocked)

		By("failing the rollback step while this release runs, which repeats no event")
		_, err := cleanup("--rollout-only")
		Expect(err).To(MatchError(ContainSubstring("Roll it back first")))
		expectRest()
		stopAndExpectEvents(pod)
	})

	It("works on the newer CRD after a rollback, and the rollback step removes what it would leave stale", func() {
		crd := site.CRD()
		site.Install(released("charts/disruption-status"), "--set=interval=1s")
		pod := site.StartReplica(release)
		flip(`[{nodes: "0"}]`, zero)
		Expect(site.Pool("rolling").Rollout().Outdated).To(BeEquivalentTo(1))
		Expect(site.Pool("open").RolledOut().ObservedGeneration).To(BeNumerically("<", site.Pool("open").Generation))

		Expect(site.Kubectl("patch", "nodepool", "rolling", "--subresource=status", "--type=merge", "--field-manager="+v1.Reporter,
			"-p", `{"status": {"disruption": {"holds": [{"kind": "PodDisruptionBudget", "lasting": true, "nodes": 1}]}}}`)).To(ContainSubstring("patched"))
		Expect(cleanup("--rollout-only")).To(ContainSubstring("Removed RolledOut, the rollout and the holds from 4 NodePools."))
		for _, pool := range []string{"frozen", "invalid", "rolling"} {
			Expect(site.Pool(pool).Status).To(Equal(stored[pool].Status))
		}
		Expect(cleanup("--rollout-only")).To(ContainSubstring("nothing to remove"))
		flip(`[{nodes: "1"}]`, unblocked)
		expectRest()
		Expect(site.CRD()).To(Equal(crd))
		stopAndExpectEvents(pod)
	})

	It("is upgraded again, and then cleaned of both conditions and all columns", func() {
		site.Install(deploy.Chart(), "--set=interval=1s", "--set=admissionPolicy.enabled=false")
		pod := site.StartReplica(site.Binary)
		for _, pool := range pools {
			Eventually(site.Poll(pool)).ShouldNot(HaveField("Disruption().Rollout", BeNil()))
		}
		pod.Stop()
		Expect(cleanup()).To(ContainSubstring("Removed our status from 4 NodePools."))
		for _, pool := range pools {
			Expect(site.Pool(pool).Status).To(BeZero())
		}
		Expect(site.CRD().Spec).To(Equal(stock))
	})
})
