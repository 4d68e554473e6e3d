package install_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var _ = Describe("a release", Ordered, afterOfflineSpecs, func() {
	var site deploy.Site
	var stock *crd

	can := func(request string) bool {
		answer, _ := site.Kubectl(append([]string{"auth", "can-i", "--as", controller}, strings.Fields(request)...)...)
		Expect(answer).To(MatchRegexp("^(yes|no)"), request)
		return answer == "yes\n"
	}
	const patchCRD = "patch customresourcedefinitions/" + fixtures.CRDName

	BeforeAll(func() {
		// No other cluster should have to wait for a compiler.
		pluginPath()
		site = start(cluster.Options{})
		stock = site.CRD()
		site.CreatePool("web", `[{nodes: "1"}]`)
		site.CreateMachines("web", 3)
		site.SetClaimCondition("web-0", karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now())
	})

	Describe("with no values set", func() {
		var pod *deploy.Pod

		BeforeAll(func() {
			Expect(site.Install(deploy.Chart())).To(ContainSubstring("kubectl get nodepools"))
			pod = site.StartReplica(site.Binary)
		})

		It("reports the field, the columns and the events, and is live", func() {
			Eventually(site.Kubectl).WithArguments("get", "nodepools").Should(MatchRegexp(`ALLOWED .*\nweb .* 0 +1 +BudgetExhausted `))
			Eventually(site.EventReasons).WithArguments("web").Should(ConsistOf(v1.EventZeroDisruptionsAllowed))
			Expect(pod.Probe(pod.Container.LivenessProbe)).To(Equal("ok"))
			Expect(site.Requests(controller)).NotTo(ContainElement(HaveField("Status.Code", 403)))
		})

		It("serves well-formed metrics", func() {
			scrape := lo.Must(pod.Metrics())
			ours := regexp.MustCompile(`(?m)^(# \w+ )?disruption_status_.*\n`).FindAllString(scrape, -1)
			Expect(ours).NotTo(BeEmpty())
			Expect(promtool(strings.Join(ours, ""), "check", "metrics")).To(BeEmpty())
		})

		It("may patch the NodePool CRD, and harm nothing else", func() {
			Expect(can(patchCRD)).To(BeTrue())
			Expect(lo.Filter([]string{
				"patch nodepools", "update nodepools", "delete nodepools",
				"patch nodes", "patch nodes --subresource=status", "delete nodes",
				"patch nodeclaims", "patch nodeclaims --subresource=status", "delete nodeclaims",
				"get secrets -n " + deploy.Namespace, "list secrets -n default", "list events -n kube-system",
				"get pods --subresource=log", "create pods --subresource=eviction", "patch pods", "delete pods", "patch poddisruptionbudgets",
				"delete clusterrolebindings/" + deploy.Name,
				"patch customresourcedefinitions/nodeclaims.karpenter.sh", "delete customresourcedefinitions/" + fixtures.CRDName,
				"update leases/karpenter-leader-election -n " + deploy.Namespace,
			}, func(request string, _ int) bool { return can(request) })).To(BeEmpty())
		})

		It("has pods that the restricted Pod Security level admits", func() {
			Expect(site.Kubectl("label", "namespace", deploy.Namespace, "pod-security.kubernetes.io/enforce=restricted")).NotTo(BeEmpty())
			admit := func(spec corev1.PodSpec) error {
				pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: deploy.Namespace, Name: "trial"}, Spec: spec}
				return site.Client.Create(ctx, pod, client.DryRunAll)
			}
			unguarded := site.Deployment().Spec.Template.Spec
			unguarded.SecurityContext = nil
			Eventually(admit).WithArguments(unguarded).Should(MatchError(ContainSubstring("violates PodSecurity")))

			for _, spec := range []corev1.PodSpec{site.Deployment().Spec.Template.Spec, site.HookPod()} {
				Expect(admit(spec)).To(Succeed())
				Expect(spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem).To(HaveValue(BeTrue()))
			}
		})

		It("refuses a second release", func() {
			Expect(cluster.Output(site.HelmCommand("install", "second", deploy.Chart()))).Error().
				To(MatchError(ContainSubstring("cannot be imported into the current release")))
		})

		It("goes without a trace, though its pod is still running", func() {
			Expect(uninstall(site)).To(ContainSubstring("Removed our status from 1 NodePool."))
			Expect(site.CRD()).To(And(HaveField("Spec", stock.Spec), Not(Satisfy(deploy.Mentions))))
			expectCleanPools(site)
		})
	})

	Describe("has a role for readers, whose user", func() { readerSpecs(&site) })

	It("keeps the records when it goes, adopts them when it comes again, and deletes them only on request", func() {
		site.CreateRecord("web", "earlier", "Drifted", time.Now())
		site.Install(deploy.Chart(), withoutPolicy, everySecond)
		pod := site.StartReplica(site.Binary)
		site.CreateMachine(fixtures.NewMachine("web", "web-3"))
		Eventually(site.Poll("web")).Should(HaveField("Disruption().Nodes", int32(4)))
		site.DeleteMachine("web-3")
		Eventually(site.Records).WithArguments("web").Should(HaveLen(2))
		pod.Stop()
		uninstall(site)
		Expect(site.Records("web")).To(HaveLen(2))

		Expect(cleanup(site, "--delete-history")).To(ContainSubstring("Deleted the DisruptionRecords"))
		Eventually(site.Kubectl).WithArguments("get", "crds").ShouldNot(ContainSubstring(fixtures.RecordCRDName))

		By("working without the CRD, and saying so")
		site.Install(deploy.Chart(), withoutPolicy, "--set=history.installCRD=false")
		pod = site.StartReplica(site.Binary)
		site.AwaitCurrent("web")
		Eventually(pod.Log).Should(ContainSubstring("keeping no history"))
		pod.Stop()
		uninstall(site)
	})

	It("upgrades the records' CRD that a release of another name has left, before a field is lost", func() {
		lo.Must(site.Kubectl("create", "-f", tools.RecordCRD()))
		lo.Must(site.Kubectl("annotate", "crd", fixtures.RecordCRDName, "meta.helm.sh/release-name=former",
			"meta.helm.sh/release-namespace="+deploy.Namespace))
		spec := func() (string, error) {
			return site.Kubectl("get", "crd", fixtures.RecordCRDName, "-o=jsonpath={.spec}")
		}
		current := lo.Must(spec())
		lo.Must(site.Kubectl("patch", "crd", fixtures.RecordCRDName, "--type=json", "-p",
			`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/nodeName"}]`))
		site.Install(deploy.Chart(), withoutPolicy, everySecond)
		pod := site.StartReplica(site.Binary)
		site.CreateMachine(fixtures.NewMachine("web", "web-4"))
		Eventually(site.Poll("web")).Should(HaveField("Disruption().Nodes", int32(4)))
		site.DeleteMachine("web-4")
		Eventually(site.Records).WithArguments("web").Should(ConsistOf(HaveField("NodeName", "web-4")))
		Expect(spec()).To(Equal(current))
		pod.Stop()
		uninstall(site)
		lo.Must(site.Kubectl("delete", "crd", fixtures.RecordCRDName))
	})

	It("has one of two replicas write, and the other take over", func() {
		site.Install(deploy.Chart(), everyKnob, withoutPolicy, "--set=serviceMonitor.enabled=false,prometheusRule.enabled=false,dashboard.enabled=false")
		leader := site.StartReplica(site.Binary)
		site.AwaitCurrent("web")
		standby := site.StartReplica(site.Binary)
		const wrote = `"level":"DEBUG","msg":"wrote the status"`

		site.SetBudgets("web", `[{nodes: "2"}]`)
		Expect(site.AwaitCurrent("web").Reason(v1.ReasonUnhealthy).Limit).To(HaveValue(BeEquivalentTo(2)))
		Expect(leader.Metrics()).To(ContainSubstring(`disruption_status_nodes{nodepool="web"} 3`))
		Expect(leader.Log()).To(ContainSubstring(wrote))
		Expect(standby.Probe(standby.Container.LivenessProbe)).To(Equal("ok"))
		Expect(standby.Metrics()).NotTo(ContainSubstring("disruption_status_"))
		Expect(standby.Log()).NotTo(ContainSubstring(wrote))

		Expect(leader.Stop()).To(BeZero())
		site.SetBudgets("web", `[{nodes: "1"}]`)
		site.AwaitCurrent("web")
		Eventually(standby.Log).Should(ContainSubstring(wrote))
		Expect(standby.Metrics()).To(ContainSubstring(`disruption_status_nodes{nodepool="web"} 3`))

		By("cleanup noticing the controller that still runs")
		_, err := cleanup(site, "--keep-crd")
		Expect(err).To(MatchError(ContainSubstring("a disruption-status controller is still running")))
		standby.Stop()
		uninstall(site)
	})

	It("with extendCRD off, reports the condition and events, comes to rest and never touches the CRD", func() {
		before := site.CRD()
		site.CreatePool("batch", `[{nodes: "0"}]`)
		site.Install(deploy.Chart(), "--set=extendCRD=false", everySecond)
		Expect(can(patchCRD)).To(BeFalse())
		pod := site.StartReplica(site.Binary)
		site.AwaitCurrent("web")
		Expect(site.AwaitCurrent("batch")).To(And(HaveField("Condition().Reason", "ZeroBudget"), HaveField("Status.Disruption", BeNil())))
		site.SetBudgets("batch", `[{nodes: "1"}]`)
		Eventually(site.EventReasons).WithArguments("batch").Should(Equal([]string{v1.EventZeroDisruptionsAllowed, v1.EventDisruptionUnblocked}))
		Expect(pod.Metrics()).To(ContainSubstring("disruption_status_field_available 0"))

		// The audit log can be a moment behind what it records.
		idleFrom := time.Now()
		Consistently(site.Writes).WithArguments(controller).ShouldNot(ContainElement(HaveField("Received", BeTemporally(">", idleFrom))))

		Expect(uninstall(site)).To(ContainSubstring("Removed our status from 2 NodePools."))
		Expect(site.CRD().ResourceVersion).To(Equal(before.ResourceVersion))
		expectCleanPools(site)
	})

	It("with extendCRD off, fills in a CRD that came from extend-crd, and leaves that to its owner", func() {
		extended := lo.Must(extendCRD(site, nodePoolCRDFile(olderKarpenter)))
		Expect(site.KubectlWith(extended, "apply", "--server-side", "--force-conflicts")).To(ContainSubstring("serverside-applied"))
		before := site.CRD()
		site.Install(deploy.Chart(), "--set=extendCRD=false")
		site.StartReplica(site.Binary)
		Eventually(site.Poll("web")).Should(HaveField("Disruption().Nodes", BeEquivalentTo(3)))

		uninstall(site)
		Expect(site.CRD().ResourceVersion).To(Equal(before.ResourceVersion))
		expectCleanPools(site)
	})

	It("stays when its hook fails, with the Job for its log, and goes at the next try", func() {
		site.Install(deploy.Chart(), withoutPolicy)
		Expect(site.Uninstall("false").ExitCode).To(Equal(1))
		Expect(site.Leftovers()).To(ContainElements("job.batch/"+deploy.HookName, "deployment.apps/"+deploy.Name))
		Expect(can(patchCRD)).To(BeTrue())
		uninstall(site)
	})

	It("may read pods only with readPods, and leaves no permission behind without its hook", func() {
		site.Install(deploy.Chart(), withoutPolicy, "--set=readPods=false")
		Eventually(can).WithArguments("watch poddisruptionbudgets -A").Should(BeTrue())
		Expect(can("list pods -A")).To(BeFalse())
		site.Install(deploy.Chart(), withoutPolicy)
		Eventually(can).WithArguments("list pods -A").Should(BeTrue())

		Expect(cluster.Output(site.HelmCommand("uninstall", deploy.Name, "--namespace", deploy.Namespace, "--no-hooks"))).To(ContainSubstring("uninstalled"))
		Expect(site.Leftovers()).To(BeEmpty())
	})

	It("is not removed by its own hook when kubectl applies the output of helm template", func() {
		manifests := lo.Must(helmOffline("template", deploy.Name, deploy.Chart(), "--namespace", deploy.Namespace))
		Expect(site.KubectlWith(manifests, "apply")).To(ContainSubstring("job.batch/" + deploy.HookName + " created"))
		var job batchv1.Job
		Expect(site.Client.Get(ctx, deploy.Key(deploy.HookName), &job)).To(Succeed())
		Eventually(func() ([]byte, error) {
			return site.ContainerCommand(site.Binary, job.Spec.Template.Spec).CombinedOutput()
		}).
			Should(ContainSubstring("Nothing was removed"))
		Expect(can(patchCRD)).To(BeTrue())
		Expect(site.KubectlWith(manifests, "delete")).To(ContainSubstring("deleted"))
	})

	It("is cleaned up by hand but for a field and a column that are not ours", func() {
		foreign := variant(withForeignField, withForeignColumn)(decodeCRD(extendCRD(site, nodePoolCRDFile(olderKarpenter))))
		Expect(site.KubectlWith(string(lo.Must(json.Marshal(foreign))), "replace")).To(ContainSubstring("replaced"))
		Eventually(site.Kubectl).WithArguments("patch", "nodepool", "web", "--subresource=status", "--type=merge",
			"-p", `{"status":{"disruption":{"theirs":7}}}`, "-o=jsonpath={.status.disruption}").Should(Equal(`{"theirs":7}`))

		Expect(cleanup(site)).To(ContainSubstring("from the NodePool CRD"))
		Expect(site.CRD().Spec).To(Equal(variant(withForeignField, withForeignColumn)(stock).Spec))
		Expect(site.Kubectl("get", "nodepool", "web", "-o=jsonpath={.status.disruption}")).To(Equal(`{"theirs":7}`))
	})

	Describe("embedded in Karpenter's operator", func() { embeddingSpecs(&site) })
})
