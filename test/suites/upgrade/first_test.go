package upgrade_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const (
	zero      = v1.EventZeroDisruptionsAllowed
	unblocked = v1.EventDisruptionUnblocked
)

// Each spec starts a replica, which stops when the spec ends.
func firstReleaseSpecs() {
	var release string
	var stock any
	pools, stored := []string{"open", "frozen", "invalid", "rolling"}, map[string]fixtures.Pool{}
	paths := map[string]string{}
	events := map[string][]string{"open": {}, "frozen": {zero}, "invalid": {v1.EventInvalidBudget, zero}, "rolling": {zero}}

	var releasedHeader []string
	cleanup := func(args ...string) (string, error) {
		return cluster.Output(site.Command(site.Binary, append([]string{"cleanup"}, args...)...))
	}
	flip := func(budgets, event string) {
		GinkgoHelper()
		generation := site.SetBudgets("open", budgets)
		Eventually(site.Poll("open")).Should(HaveField("Disruption().ObservedGeneration", generation))
		events["open"] = append(events["open"], event)
	}

	BeforeAll(func() {
		release = program(first, deploy.Name)
		stock = site.CRD().Spec
		site.CreatePool("open", `[{nodes: "1"}]`)
		site.CreatePool("frozen", `[{nodes: "1"}, {nodes: "0", reasons: [Empty]}]`)
		site.CreatePool("invalid", `[{nodes: "0", schedule: "0 0 * * sat-sun", duration: 1h}]`)
		site.CreatePool("rolling", `[{nodes: "1"}]`)
		site.CreateMachines("rolling", 2)
		site.SetClaimCondition("rolling-0", karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now())
		site.SetClaimCondition("rolling-0", karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now())
		site.Install(chartOf(first), everySecond)
	})

	It("stores its status and extends the CRD", func() {
		pod := site.StartReplica(release)
		for _, pool := range pools {
			Eventually(site.Poll(pool)).ShouldNot(HaveField("Status.Disruption", BeNil()))
			stored[pool], paths[pool] = site.Pool(pool), storedStatus(pool)
			Expect(stored[pool].RolledOut()).To(BeZero())
		}
		releasedHeader = header()
		stopAndExpectEvents(pod, events)
	})

	It("is taken over whole under its own chart and RBAC permissions, with no event repeated", func() {
		pod := site.StartReplica(site.Binary)
		for _, pool := range pools {
			Eventually(site.Poll(pool)).ShouldNot(HaveField("Disruption().Rollout", BeNil()))
			now := site.Pool(pool)
			Expect(now.Condition()).To(Equal(stored[pool].Condition()))
			Expect(lostPaths(paths[pool], storedStatus(pool))).To(BeEmpty())
		}
		events["rolling"] = append(events["rolling"], v1.EventRolloutStarted)
		Eventually(header).Should(Equal(append(releasedHeader, "ROLLOUT")))
		Eventually(site.CRD).ShouldNot(HaveField("ManagedFields", ContainElement(HaveField("Manager", v1.Reporter))))
		flip(`[{nodes: "0"}]`, zero)
		expectRest()
		stopAndExpectEvents(pod, events)
	})

	It("is upgraded by Helm with the values that it was installed with", func() {
		Expect(helm("upgrade", deploy.Name, deploy.Chart(), "--reuse-values")).To(ContainSubstring("STATUS: deployed"))
		pod := site.StartReplica(site.Binary)
		Expect(pod.Container.Args).To(ContainElement("--interval=1s"))
		flip(`[{nodes: "1"}]`, unblocked)

		By("failing the rollback step while this release runs, which repeats no event")
		_, err := cleanup("--rollout-only")
		Expect(err).To(MatchError(ContainSubstring("Roll it back first")))
		expectRest()
		stopAndExpectEvents(pod, events)
	})

	It("works on the newer CRD after a rollback, and the rollback step removes what it would leave stale", func() {
		crd := site.CRD()
		site.Install(chartOf(first), everySecond)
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
		stopAndExpectEvents(pod, events)
	})

	It("is upgraded again, and then cleaned of both conditions and all columns", func() {
		site.Install(deploy.Chart(), everySecond, "--set=admissionPolicy.enabled=false")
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
}
