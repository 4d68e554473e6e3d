package faults_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

type properties = map[string]apiextensionsv1.JSONSchemaProps

func controlPlaneSpecs() {
	DescribeTable("writes what the schema can hold, rests, and logs the cure once,", restsOnPartialSchema,
		Entry("without the rollout", false, "--extend-crd is off", func(field properties) {
			delete(field, "rollout")
			delete(field, "holds")
		}),
		Entry("without fields deep in the schema", true, "It has been edited", func(field properties) {
			delete(field["rollout"].Properties, "progressDeadlineTime")
			delete(field["nodeClaims"].Items.Schema.Properties, "nodeName")
		}),
	)

	It("sends events that kubectl puts in order", func() {
		pool := newPool(`[{nodes: "0"}]`)
		earlier := metav1.NewTime(time.Now().Add(-time.Minute))
		Expect(env.Client.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "z-" + pool},
			InvolvedObject: corev1.ObjectReference{APIVersion: "karpenter.sh/v1", Kind: "NodePool", Name: pool, UID: env.Pool(pool).UID},
			Reason:         "KarpenterWasFirst", FirstTimestamp: earlier, LastTimestamp: earlier,
		})).To(Succeed())
		env.RunController(user)
		env.AwaitCurrent(pool)
		env.SetBudgets(pool, `[]`)
		Eventually(env.Events).WithArguments(pool).Should(HaveLen(2))

		inOrder := MatchRegexp(`(?s)KarpenterWasFirst.*ZeroDisruptionsAllowed.*DisruptionUnblocked`)
		Expect(env.Kubectl("describe", "nodepool", pool)).To(inOrder)
		Expect(env.Kubectl("get", "events", "--field-selector=involvedObject.name="+pool, "--sort-by=.lastTimestamp")).To(inOrder)
	})

	It("runs if it may create events in the core group only, and logs no error without the optional permissions", func() {
		pool := newPool(`[{nodes: "0"}]`)
		addDriftedMachine(pool)
		process := env.RunController(env.NewUser(fixtures.ReportingPermissions, fixtures.CRDPermissions("get", "list", "watch", "patch")), "--interval=1s")
		Eventually(env.EventReasons).WithArguments(pool).Should(Equal([]string{v1.EventZeroDisruptionsAllowed, v1.EventRolloutStarted}))
		Eventually(env.Poll(pool)).Should(HaveField("RolledOut().Message", ContainSubstring("pods (forbidden)")))
		Expect(strings.Count(process.Log(), `"resource":"pods"`)).To(Equal(1))
		Expect(process.Log()).NotTo(ContainSubstring("ERROR"))
	})

	It("puts the extension and the status back after etcd is restored from an older copy", func() {
		stripCRD()
		pool := newPool(`[{nodes: "0"}]`)
		backup, err := env.BackUpEtcd()
		Expect(err).NotTo(HaveOccurred())
		By("going far beyond the versions that the restored cluster will reach")
		for weight := range 300 {
			env.EditPool(pool, fmt.Sprintf("{weight: %d}", weight%2+1))
		}
		env.CreateMachines(pool, 2)
		env.RunController(user, "--interval=1s")
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(2)))

		env.Restore(backup)
		Eventually(env.Kubectl).WithArguments("get", "nodepool", pool, "-o=jsonpath={.status.disruption.observedGeneration},{.status.disruption.nodes}").
			Should(Equal("1,0"))
		Expect(readCRD().Spec).To(BeComparableTo(extendedCRD))
		By("seeing that the watches deliver again")
		addDriftedMachine(pool)
		Eventually(env.Poll(pool)).Should(HaveField("Disruption()", And(HaveField("Nodes", int32(1)), HaveField("Drifted", int32(1)))))
	})
}

func restsOnPartialSchema(extend bool, cure string, trim func(properties)) {
	partial := *extendedCRD.DeepCopy()
	trim(partial.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties["disruption"].Properties)
	setCRD(partial)
	DeferCleanup(setCRD, extendedCRD)
	pool, writer := newPool(`[{nodes: "1"}]`), env.ControllerUser()
	machine := addDriftedMachine(pool)
	env.SetClaimCondition(machine, karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now())

	process := env.RunController(writer, "--interval=1s", fmt.Sprint("--extend-crd=", extend))
	Eventually(env.EventReasons).WithArguments(pool).Should(HaveLen(2))
	Expect(env.Pool(pool)).To(And(HaveField("Disruption().Drifted", int32(1)), HaveField("RolledOut().Reason", "Progressing")))
	Eventually(func() time.Duration { return time.Since(lo.LastOrEmpty(env.Writes(writer.Name)).Finished) }).Should(BeNumerically(">", 3*interval))
	Expect(process.Stop()).To(BeZero())
	Expect(strings.Count(process.Log(), cure)).To(Equal(1))
	Expect(process.Log()).NotTo(ContainSubstring("ERROR"))

	By("counting passes as successful, and following the rollout to its end after a restart")
	suite.EmbedController(writer.Config, controller.WithInterval(interval), controller.WithExtendCRD(extend))
	lastSuccess := func() float64 { return metric("last_successful_pass_timestamp_seconds", "").GetGauge().GetValue() }
	Eventually(lastSuccess).Should(BeNumerically(">", time.Now().Add(2*interval).Unix()))
	env.DeleteMachine(machine)
	Eventually(env.EventReasons).WithArguments(pool).
		Should(ConsistOf(v1.EventZeroDisruptionsAllowed, v1.EventRolloutStarted, v1.EventDisruptionUnblocked, v1.EventRolloutCompleted))
}

func addDriftedMachine(pool string) string {
	env.CreateMachines(pool, 1)
	env.SetClaimCondition(pool+"-0", karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now())
	return pool + "-0"
}
