package install_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
)

const everyKnob = "--values=testdata/every-knob.yaml"

var _ = Describe("the chart", func() {
	It("passes helm lint, with no values and with all", func() {
		Expect(helmOffline("lint", "--strict", deploy.Chart())).To(ContainSubstring("0 chart(s) failed"))
		Expect(helmOffline("lint", "--strict", deploy.Chart(), everyKnob)).To(ContainSubstring("0 chart(s) failed"))
	})

	DescribeTable("refuses a bad value by name", func(setting, name string) {
		_, err := helmOffline("template", deploy.Chart(), "--set", setting)
		Expect(err).To(HaveOccurred())
		// The error's first line is the command.
		_, message, _ := strings.Cut(err.Error(), "\n")
		Expect(message).To(ContainSubstring(name))
	},
		Entry(nil, "extendCrd=false", "extendCrd"),
		Entry(nil, "extendCRD=no", "extendCRD"),
		Entry(nil, "columns=wide", "columns"),
		Entry(nil, "replicas=-1", "replicas"),
		Entry(nil, "readPods=no", "readPods"),
		Entry(nil, "readPods=null", "readPods"),
		Entry(nil, "readNodeClasses=null", "readNodeClasses"),
		Entry(nil, "history.installCRD=null", "installCRD"),
		Entry(nil, "interval=500ms", `interval is "500ms", but must be a duration from 1s to 5m`),
		Entry(nil, "interval=10", `interval is "10", but must be a duration`),
		Entry(nil, "interval=5m1s", `interval is "5m1s", but must be a duration from 1s to 5m`),
		Entry(nil, "progressDeadline=30", `progressDeadline is "30", but must be a duration`),
		Entry(nil, "progressDeadline=-5m", `progressDeadline is "-5m", but must be a duration`),
		Entry(nil, "serviceMonitor.interval=2m1s", `serviceMonitor.interval is "2m1s", but must be a duration from 1s to 2m`),
		Entry(nil, "image.repository=team/app:1.0", `image.repository is "team/app:1.0", but must be`),
		Entry(nil, "image.tag=a@b", `image.tag is "a@b", but must be`),
		Entry(nil, "image.digest=abc", `image.digest is "abc", but must be`),
		Entry(nil, "image.pullPolicy=always", "pullPolicy"),
		Entry(nil, "resources.limits.memory=128MB", `resources.limits.memory is "128MB", but must be a Kubernetes quantity`),
		Entry(nil, "extraArgs=--log-level=debug", "extraArgs"),
		Entry(nil, "ports.health=8080", "ports.health"),
		Entry(nil, "prometheusRule.disabledAlerts={Stuck}", "disabledAlerts"),
		Entry(nil, "prometheusRule.runbookBaseURL=wiki/docs", `runbookBaseURL is "wiki/docs", but must be`),
		Entry(nil, "prometheusRule.runbookBaseURL=https://example.com/{{.}}", "runbookBaseURL"),
	)

	It("admits the versions of managed clusters, and none that is too old for Karpenter", func() {
		for _, version := range []string{"v1.25.0", "v1.33.1-eks-abc123", "v1.33.1-gke.1", "v1.33.1+k3s1"} {
			Expect(helmOffline("template", deploy.Chart(), "--kube-version="+version)).To(ContainSubstring("kind: Deployment"))
		}
		Expect(helmOffline("template", deploy.Chart(), "--kube-version=v1.24.17-eks-abc123")).Error().
			To(MatchError(ContainSubstring("requires kubeVersion")))
	})

	It("has a role for readers that only lists and watches, and that nothing binds or aggregates", func() {
		role := rendered[rbacv1.ClusterRole]("reader.yaml", "--set=readNodeClasses=false,extraNodeClasses={gcenodeclasses.karpenter.k8s.gcp}")
		Expect(role.Labels).NotTo(HaveKey(ContainSubstring("aggregate")))
		Expect(role.Rules).To(HaveEach(HaveField("Verbs", HaveEach(BeElementOf("list", "watch")))))
		Expect(lo.FlatMap(role.Rules, func(rule rbacv1.PolicyRule, _ int) []string { return rule.Resources })).To(
			ContainElements("ec2nodeclasses", "aksnodeclasses", "nodeclasses", "kwoknodeclasses", "gcenodeclasses"))
		Expect(strings.Count(lo.Must(helmOffline("template", deploy.Chart(), everyKnob)), role.Name)).To(Equal(1))
	})

	DescribeTable("passes a duration to the controller", func(setting, want string) {
		Expect(rendered[appsv1.Deployment]("deployment.yaml", "--set", setting).Spec.Template.Spec.Containers[0].Args).To(ContainElement(want))
	},
		Entry(nil, "interval=1m30s", "--interval=1m30s"),
		Entry(nil, "interval=1.5s", "--interval=1.5s"),
		Entry(nil, "interval=5m0s", "--interval=5m0s"),
		Entry(nil, "progressDeadline=1h30m", "--progress-deadline=1h30m"),
		Entry(nil, "progressDeadline=4d", "--progress-deadline=4d"),
		Entry(nil, "history.retention=1d12h", "--history-retention=1d12h"),
		Entry(nil, "progressDeadline=0", "--progress-deadline=0"),
	)

	It("leaves the progress deadline to the controller by default", func() {
		Expect(helmOffline("template", deploy.Chart())).NotTo(ContainSubstring("--progress-deadline"))
	})

	It("has no CRD but its own, and nothing that holds up its own node", func() {
		manifests := lo.Must(helmOffline("template", deploy.Chart(), "--include-crds", everyKnob))
		Expect(strings.Count(manifests, "kind: CustomResourceDefinition")).To(Equal(1))
		Expect(manifests).To(And(ContainSubstring("name: disruptionrecords."),
			Not(MatchRegexp(`kind: PodDisruptionBudget|karpenter.sh/do-not-disrupt`))))
	})

	It("names the image after the app's version by default", func() {
		var chart struct{ AppVersion string }
		Expect(yaml.Unmarshal(lo.Must(os.ReadFile(filepath.Join(deploy.Chart(), "Chart.yaml"))), &chart)).To(Succeed())
		Expect(rendered[appsv1.Deployment]("deployment.yaml").Spec.Template.Spec.Containers).To(
			ConsistOf(HaveField("Image", "disruption-status:"+chart.AppVersion)))
	})

	It("passes each knob to the pod", func() {
		deployment := rendered[appsv1.Deployment]("deployment.yaml", everyKnob)
		pod := deployment.Spec.Template
		Expect(deployment.Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
		Expect(pod.Labels).To(And(HaveKeyWithValue("team", "platform"), HaveKeyWithValue("tier", "1"),
			HaveKeyWithValue("app.kubernetes.io/name", deploy.Name)))
		Expect(pod.Annotations).To(HaveKeyWithValue("note", "{{ text }}: stays"))
		Expect(pod.Spec).To(And(
			HaveField("PriorityClassName", "system-cluster-critical"),
			HaveField("NodeSelector", HaveKeyWithValue("pool", "system")),
			HaveField("Tolerations", ConsistOf(HaveField("Key", "CriticalAddonsOnly"))),
			HaveField("Affinity.PodAntiAffinity", Not(BeNil())),
			HaveField("TopologySpreadConstraints", HaveLen(1)),
			HaveField("ImagePullSecrets", ConsistOf(HaveField("Name", "pull"))),
		))
		Expect(pod.Spec.Containers[0]).To(And(
			HaveField("Image", "team/disruption-status:1.0@sha256:"+strings.Repeat("a", 64)),
			HaveField("Args", ContainElements("--interval=1s", "--interval=2s", "--budgeted-repair=true", "--log-level=debug",
				"--metrics-bind-address=:9090", "--health-probe-bind-address=:9091")),
			HaveField("Env", ConsistOf(corev1.EnvVar{Name: "GOMEMLIMIT", Value: "200MiB"})),
			HaveField("Resources.Limits", HaveKey(corev1.ResourceMemory)),
		))
	})

	DescribeTable("has the admission policy at the newest version that is served", func(want string, served ...string) {
		args := lo.Map(served, func(version string, _ int) string {
			return "--api-versions=admissionregistration.k8s.io/" + version + "/MutatingAdmissionPolicy"
		})
		text, err := helmOffline(append([]string{"template", deploy.Chart()}, args...)...)
		Expect(err).NotTo(HaveOccurred())
		versions := lo.Map(regexp.MustCompile(`/(\w+)\nkind: MutatingAdmissionPolicy`).FindAllStringSubmatch(text, -1), func(match []string, _ int) string {
			return match[1]
		})
		Expect(strings.Join(versions, " ")).To(Equal(want))
	},
		Entry(nil, ""),
		Entry(nil, "v1alpha1 v1alpha1", "v1alpha1"),
		Entry(nil, "v1beta1 v1beta1", "v1alpha1", "v1beta1"),
		Entry(nil, "v1 v1", "v1", "v1beta1"),
	)

	It("has the dashboard in a ConfigMap for Grafana's sidecar, on request", func() {
		Expect(helmOffline("template", deploy.Chart())).NotTo(ContainSubstring("kind: ConfigMap"))
		file := lo.Must(os.ReadFile(filepath.Join(deploy.Chart(), "files", "dashboard.json")))
		Expect(rendered[corev1.ConfigMap]("dashboard.yaml", everyKnob)).To(And(
			HaveField("Namespace", "monitoring"),
			HaveField("Labels", And(HaveKeyWithValue("grafana_dashboard", "1"), HaveKeyWithValue("release", "grafana"))),
			HaveField("Annotations", HaveKeyWithValue("grafana_folder", "Karpenter")),
			HaveField("Data", Equal(map[string]string{"disruption-status.json": string(file)})),
		))
	})

	It("documents every value in its README", func() {
		var values map[string]any
		Expect(yaml.Unmarshal(lo.Must(os.ReadFile(filepath.Join(deploy.Chart(), "values.yaml"))), &values)).To(Succeed())
		manual := string(lo.Must(os.ReadFile(filepath.Join(deploy.Chart(), "README.md"))))
		for key, value := range values {
			names := []string{key}
			if nested, _ := value.(map[string]any); len(nested) > 0 && key != "resources" && key != "nodeSelector" {
				names = lo.Map(slices.Collect(maps.Keys(nested)), func(name string, _ int) string { return key + "." + name })
			}
			for _, name := range names {
				Expect(manual).To(MatchRegexp("(?m)^\\| [^|]*`"+regexp.QuoteMeta(name)+"`"), name)
			}
		}
	})
})

func readManual(page string) string {
	return string(lo.Must(os.ReadFile(filepath.Join(deploy.Chart(), "..", "..", "docs", page))))
}
