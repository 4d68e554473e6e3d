package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var pluginPath = sync.OnceValue(func() string { return lo.Must(tools.Product("kubectl-karpenter_budgets")) })

// readerSpecs install a release of their own.
func readerSpecs(site *deploy.Site) {
	var reader cluster.User
	var replica *deploy.Pod

	ask := func(line string) *gexec.Session {
		command := site.Command(pluginPath(), append(strings.Fields(line), "--kubeconfig", reader.Kubeconfig)...)
		session := lo.Must(gexec.Start(command, GinkgoWriter, GinkgoWriter))
		DeferCleanup(func() { session.Kill().Wait() })
		return session
	}
	createPod := func(metadata metav1.ObjectMeta, node, image string, phase corev1.PodPhase) {
		pod := &corev1.Pod{ObjectMeta: metadata, Spec: site.Deployment().Spec.Template.Spec}
		pod.Spec.NodeName, pod.Spec.Containers[0].Image = node, image
		Expect(site.Client.Create(ctx, pod)).To(Succeed())
		pod.Status.Phase = phase
		Expect(site.Client.Status().Update(ctx, pod)).To(Succeed())
	}

	BeforeAll(func() {
		site.Install(deploy.Chart(), withoutPolicy, everySecond)
		var role rbacv1.ClusterRole
		Expect(site.Client.Get(ctx, client.ObjectKey{Name: "disruption-status-reader"}, &role)).To(Succeed())
		reader = site.NewUser(role.Rules)

		site.CreateNodeClass()
		site.CreatePool("held", `[{nodes: "1"}]`)
		site.CreateMachines("held", 1)
		site.SetClaimCondition("held-0", karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now())
		createPod(metav1.ObjectMeta{
			Namespace: deploy.Namespace, Name: "guarded", Annotations: map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"},
		}, "held-0", "app", corev1.PodRunning)
		createPod(besideRelease("pending", nil), "", "app", corev1.PodPending)
		replica = site.StartReplica(site.Binary)
		site.AwaitCurrent("held")
	})
	AfterAll(func() {
		replica.Stop()
		lo.Must(site.Kubectl("delete", "pods", "--all", "--force", "--namespace", deploy.Namespace))
		site.DeleteMachine("held-0")
		site.DeletePool("held")
		lo.Must(site.Kubectl("delete", "kwoknodeclass", "default"))
		uninstall(*site)
	})

	It("is refused nothing by any command", func() {
		manifests := filepath.Join(GinkgoT().TempDir(), "live.yaml")
		live := lo.Must(site.Kubectl("get", "nodepool/held", "kwoknodeclass/default", "-o=yaml"))
		Expect(os.WriteFile(manifests, []byte(live), 0o600)).To(Succeed())
		for _, line := range []string{
			"status", "explain", "explain node/held-0", "explain pod/guarded -n " + deploy.Namespace, "explain pod/pending -n " + deploy.Namespace,
			"blockers", "history", "plan -f " + manifests, "estimate --per-node=1m", "timeline", "lint", "snapshot", "version",
		} {
			Expect(ask(line).Wait(time.Minute).ExitCode()).To(BeNumerically("<", 2), line)
		}
		Expect(ask("explain held").Wait(time.Minute).Out).To(gbytes.Say(deploy.Namespace + "/guarded"))

		ask("status -w")
		ask("wait held --for=rolled-out")
		requests := func() []string {
			return lo.Map(lo.Must(site.Requests(reader.Name)), func(r cluster.Request, _ int) string {
				return fmt.Sprint(r.Verb, " ", r.ObjectRef.Resource, lo.Ternary(r.Status.Code == 403, " refused", ""))
			})
		}
		Eventually(requests).Should(ContainElements("list disruptionrecords", "watch nodepools", "watch nodeclaims", "watch nodes",
			"watch kwoknodeclasses", "watch leases", "watch pods", "watch poddisruptionbudgets", "watch events"))
		Expect(requests()).NotTo(ContainElement(HaveSuffix("refused")))
	})

	It("can list no other Lease, and nothing secret", func() {
		for _, kind := range []string{"leases", "secrets", "configmaps"} {
			Expect(site.Kubectl("get", kind, "-A", "--as", reader.Name)).Error().To(MatchError(ContainSubstring("forbidden")))
		}
	})

	It("is told the versions of the controller's running pods", func() {
		labels := site.Deployment().Spec.Template.Labels
		createPod(besideRelease("old", labels), "", "localhost:5000/disruption-status:0.2.0", corev1.PodRunning)
		createPod(besideRelease("new", labels), "", "disruption-status:0.3.0@sha256:"+strings.Repeat("a", 64), corev1.PodRunning)
		createPod(besideRelease("not-pulled", labels), "", "disruption-status:9.9.9", corev1.PodPending)
		session := ask("version").Wait(time.Minute)
		Expect(session.ExitCode()).To(BeZero())
		Expect(string(session.Out.Contents())).To(MatchRegexp(`^kubectl karpenter-budgets version \S+\n$`))
		Expect(string(session.Err.Contents())).To(Equal("disruption-status controller version 0.2.0, 0.3.0\n"))
	})
}

func besideRelease(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: deploy.Namespace, Name: name, Labels: labels}
}
