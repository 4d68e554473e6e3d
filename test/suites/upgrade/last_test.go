package upgrade_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// installation has what a controller left behind when it stopped.
type installation struct {
	stored map[string]fixtures.Pool
	events map[string][]string
	// paths has each status.disruption as the last release wrote it, so that newer fields are left out.
	paths map[string]string
}

var summaries = map[string]string{
	"done": "Complete", "moving": "1/3 Progressing", "waiting": "0/1 Waiting",
	"held": "0/1 Stalled (PodDisruptionBudget)", "overdue": "0/1 Stalled (Unknown)",
}

func storedStatus(pool string) string {
	return lo.Must(site.Kubectl("get", "nodepool", pool, "-o=jsonpath={.status.disruption}"))
}

func record() installation {
	return installation{
		stored: lo.MapValues(summaries, func(_, pool string) fixtures.Pool { return site.Pool(pool) }),
		events: lo.MapValues(summaries, func(_, pool string) []string { return site.EventReasons(pool) }),
		paths:  lo.MapValues(summaries, func(_, pool string) string { return storedStatus(pool) }),
	}
}

// expectTakenOver waits until a new controller has read the pods and come to rest, and finds each pool as it was.
func (was installation) expectTakenOver(pod *deploy.Pod) {
	GinkgoHelper()
	Eventually(pod.Metrics).Should(And(
		ContainSubstring(`disruption_status_watch_up{resource="pods"} 1`), ContainSubstring(`disruption_status_rollout_state{nodepool="held"`)))
	verdicts := func() map[string]string {
		return lo.MapValues(summaries, func(_, pool string) string { return site.Pool(pool).RolledOut().Reason })
	}
	Consistently(verdicts).Should(Equal(lo.MapValues(was.stored, func(pool fixtures.Pool, _ string) string { return pool.RolledOut().Reason })))
	expectRest()
	for name, before := range was.stored {
		// The estimate is worked out again at each write.
		loose := slices.Concat(prose, ofTheMoment, []string{"estimatedEndTime"})
		Expect(lostPaths(was.paths[name], storedStatus(name), loose...)).To(BeEmpty(), name)
		Expect(lostPaths(toJSON(before.Status.Conditions), toJSON(site.Pool(name).Status.Conditions), prose...)).To(BeEmpty(), name)
		Expect(site.Pool(name).Rollout().Summary).To(Equal(before.Rollout().Summary))
	}
}

// stallAtDeadline spares the minute that a lasting hold takes to stall a rollout.
func stallAtDeadline(pools ...string) {
	kubectl(slices.Concat([]string{"annotate", "nodepools"}, pools, []string{v1.AnnotationProgressDeadline + "=1s"})...)
	for _, pool := range pools {
		Eventually(site.Poll(pool), 2*time.Minute).Should(HaveField("Rollout().Summary", summaries[pool]))
	}
}

// Each spec starts a replica, which stops when the spec ends.
func lastReleaseSpecs() {
	var released installation
	var releasedHeader []string
	var stock *apiextensionsv1.CustomResourceDefinition
	var hasReleasedExtension, hasCurrentExtension types.GomegaMatcher

	BeforeAll(func() {
		stock = site.CRD()
		hasReleasedExtension = haveExtensionOf(releasedProgram(deploy.Name))
		hasCurrentExtension = haveExtensionOf(site.Binary)
		createPools()
	})
	Describe("before it starts", func() { clusterAnswerSpecs(2 * time.Minute) })

	It("stores a rollout in each state", func() {
		site.Install(releasedChart(), everySecond)
		pod := startReplica()
		Eventually(site.Poll("moving")).Should(HaveField("Rollout().Summary", "0/3 Progressing"))
		site.DeleteMachine("moving-0")
		site.SetClaimCondition("moving-1", karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now())
		Eventually(site.Poll("moving")).Should(And(HaveField("Rollout().Replaced", int32(1)), HaveField("Disruption().Disrupting", int32(1))))
		stallAtDeadline("held", "overdue")
		kubectl("annotate", "nodepool", "held", v1.AnnotationProgressDeadline+"-")
		for _, pool := range []string{"held", "moving"} {
			Eventually(site.Poll(pool)).Should(HaveField("Rollout().ProgressDeadlineTime", HaveField("Time", BeTemporally(">", time.Now()))))
		}
		releasedHeader = header()
		Expect(pod.Stop()).To(BeZero())

		released = record()
		Expect(lo.MapValues(released.stored, func(pool fixtures.Pool, _ string) string { return pool.Rollout().Summary })).To(Equal(summaries))
		Expect(released.events["held"]).To(ContainElements(v1.EventRolloutStarted, v1.EventRolloutStalled))
	})

	Describe("after an upgrade by Helm,", func() {
		var pod *deploy.Pod
		var before *appsv1.Deployment
		var releasedCRD *apiextensionsv1.CustomResourceDefinition
		BeforeAll(func() {
			before, releasedCRD = site.Deployment(), site.CRD()
			Expect(helm("upgrade", deploy.Name, deploy.Chart(), "--reuse-values")).To(ContainSubstring("REVISION: 2"))
			pod = startReplica()
		})

		It("runs the new image with the values that it was installed with", func() {
			Expect(pod.Container.Image).To(And(
				Equal(defaultImage(deploy.Chart())), Not(Equal(before.Spec.Template.Spec.Containers[0].Image))))
			Expect(pod.Container.Args).To(ContainElement("--interval=1s"))
		})
		It("has a policy that turns the released extension into the current one", func() {
			Expect(releasedCRD).To(hasReleasedExtension)
			Eventually(site.Admitted).WithArguments(releasedCRD).Should(hasCurrentExtension)
		})
		It("has the same verdicts, counts, start times, deadlines and wide columns", func() {
			Eventually(site.CRD).Should(hasCurrentExtension)
			released.expectTakenOver(pod)
			Eventually(narrowHeader).Should(Equal(currentNarrowHeader))
			Expect(header()[:len(releasedHeader)]).To(Equal(releasedHeader))
		})
		clusterAnswerSpecs(0)
		It("fails a pipeline on a stall, as the released plugin does", func() {
			expectSameAnswer(site.Kubeconfig, "wait held --for=rolled-out --fail-on-stall --timeout=2m", 1)
			Expect(ask(checkoutPlugin(), site.Kubeconfig, "wait held --for=rolled-out --fail-on-stall --timeout=2m").Stderr).To(ContainSubstring("is stalled"))
		})
		It("has repeated no event", func() { stopAndExpectEvents(pod, released.events) })
	})

	It("goes on with the rollouts on the newer CRD, after a rollback", func() {
		Expect(helm("rollback", deploy.Name, "1")).To(ContainSubstring("success"))
		crd := site.CRD()
		Eventually(site.Admitted).WithArguments(stock).Should(hasReleasedExtension)
		Expect(site.Admitted(crd)).To(hasCurrentExtension, "the released policy must leave the current extension alone")
		pod := startReplica()
		Expect(pod.Container.Image).To(Equal(defaultImage(releasedChart())))
		released.expectTakenOver(pod)

		site.DeleteMachine("moving-1")
		Eventually(site.Poll("moving")).Should(HaveField("Rollout().Summary", "2/3 Progressing"))
		released.events["moving"] = append(released.events["moving"], v1.EventDisruptionUnblocked)
		expectRest()
		Expect(site.CRD()).To(Equal(crd))
		Expect(narrowHeader()).To(Equal(currentNarrowHeader))
		stopAndExpectEvents(pod, released.events)
	})

	It("has its rollout counted to the end by the checkout, under the released chart and RBAC permissions", func() {
		before := record()
		pod := site.StartReplica(site.Binary)
		site.SetBudgets("done", `[{nodes: "2"}]`)
		site.AwaitCurrent("done")
		site.DeleteMachine("moving-2")
		Eventually(site.Poll("moving")).Should(HaveField("Rollout()", And(
			HaveField("State", v1.RolloutComplete), HaveField("Replaced", int32(3)), HaveField("StartTime", before.stored["moving"].Rollout().StartTime),
		)))
		before.events["moving"] = append(before.events["moving"], v1.EventRolloutCompleted)
		Eventually(site.Records).WithArguments("moving").Should(HaveLen(3))
		stopAndExpectEvents(pod, before.events)
	})

	It("is upgraded again as the manual says, and once removed leaves only its records", func() {
		Expect(helm("upgrade", deploy.Name, deploy.Chart(), "--reset-then-reuse-values")).To(ContainSubstring("deployed"))
		Expect(site.Deployment().Spec.Template.Spec.Containers).To(ConsistOf(And(
			HaveField("Image", defaultImage(deploy.Chart())), HaveField("Args", ContainElement("--interval=1s")))))
		uninstall()
		Expect(site.CRD().Spec).To(Equal(stock.Spec))
		Expect(site.Records("moving")).To(HaveLen(3))
	})
}
