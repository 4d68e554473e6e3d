package plugin_test

import (
	"fmt"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"
)

// edited is a manifest whose spec is baseSpec with a merge patch.
func edited(name, patch string) string {
	spec := lo.Must(jsonpatch.MergePatch(lo.Must(yaml.YAMLToJSON([]byte(baseSpec))), lo.Must(yaml.YAMLToJSON([]byte(patch)))))
	return fmt.Sprintf("---\napiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: %s}\nspec: %s\n", name, spec)
}

const relabel = `template: {metadata: {labels: {revision: "2"}}}`

// fourNodes has a pool "web" with two nodes in each of two zones.
func fourNodes(patch string) (*world, []machine) {
	w := newWorld()
	web := w.pool("web", patch)
	return w, lo.Times(4, func(n int) machine { return w.machine(web, n) })
}

func (w *world) plan(manifests string) outcome { return w.run(manifests, "plan -f - --at "+monday) }

var _ = Describe("plan", func() {
	DescribeTable("tells", func(patch string, code int, want ...string) {
		w, _ := fourNodes("{}")
		o := w.plan(edited("web", patch))
		Expect(o.code).To(Equal(code), o.err)
		for _, text := range want {
			Expect(o.prose()).To(ContainSubstring(text))
		}
	},
		Entry("that a default left out changes nothing", `{template: {spec: {expireAfter: null}}}`, 0, "no node would be replaced"),
		Entry("which field outdates how many nodes",
			`{limits: {memory: 64Gi}, template: {spec: {requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-0]}]}}}`, 1,
			"2 of 4 nodes would be replaced", "Outdates 2 nodes: `spec.template.spec.requirements[topology.kubernetes.io/zone]`",
			"Outdates no additional nodes: `spec.limits[memory]` - before: not set - after: `\"64Gi\"`"),
		Entry("when the rollout would start and end", `{`+relabel+`, disruption: {budgets: [{nodes: "2"}, {nodes: "0", schedule: "0 8 * * *", duration: 3h}]}}`, 1,
			"Budgets before: `1` (for drift, right now: 1 at a time)", "Budgets after (for drift, right now: frozen)",
			"Start: Mon 2026-03-02 11:00 UTC (in 2h)", "End: Mon 2026-03-02 11:20 UTC", "(assumed; set --per-node)"),
		Entry("that a freeze never ends", `{`+relabel+`, disruption: {budgets: [{nodes: "0"}]}}`, 1,
			"Start: none is scheduled", "Lint warning AlwaysBlocked"),
		Entry("loudly that 100% takes the whole pool", `{`+relabel+`, disruption: {budgets: [{nodes: 100%}]}}`, 1, "**WARNING: the whole pool"),
		Entry("loudly that there is no limit outside a schedule", `{`+relabel+`, disruption: {budgets: [{nodes: "1", schedule: "0 2 * * sat", duration: 1h}]}}`, 1,
			"**WARNING: the whole pool", "UnlimitedOutsideWindow"),
		Entry("a weight", `{weight: 7}`, 0, "Outdates no additional nodes: `spec.weight`"),
		Entry("a value as text", "{template: {metadata: {annotations: {note: \"`**x**`\\e\"}}}}", 1, "`\"\\u0060**x**\\u0060\\u001b\"`"),
	)

	It("exits 0 for nodes that are outdated already, and for a revert", func() {
		w, machines := fourNodes("{" + relabel + "}")
		original := newWorld().pool("web", "{}").Hash()
		for _, m := range machines {
			m.drifted().claim.Annotations = hashOf(original)
		}
		again := w.plan(edited("web", `{template: {metadata: {labels: {revision: "3"}}}}`))
		Expect(again.out).To(HavePrefix("NodePool web: no more nodes would be replaced; 4 of 4 are outdated already"))
		revert := w.plan(edited("web", "{}"))
		Expect(revert.prose()).To(And(HavePrefix("NodePool web: no node would be replaced"), ContainSubstring("4 outdated nodes would be up to date again")))
		Expect([]int{again.code, revert.code}).To(HaveEach(BeZero()))
	})

	It("keeps the drift that the cloud provider has reported", func() {
		w, machines := fourNodes("{}")
		machines[0].with(karpv1.ConditionTypeDrifted, "AMIDrift", time.Hour)
		Expect(w.plan(edited("web", "{"+relabel+"}")).out).To(HavePrefix("NodePool web: 4 of 4 nodes would be replaced; 1 is outdated already"))
		Expect(w.plan(edited("web", "{}")).out).To(ContainSubstring("1 of 4 is outdated already"))
	})

	It("names what would hold the rollout, and promises it no end", func() {
		w, machines := fourNodes("{}")
		w.pdb("checkout", "checkout", 0, 1, 1)
		machines[0].pod("checkout")
		// The nodes keep the terminationGracePeriod that they were launched with, which is none.
		Expect(w.plan(edited("web", `{template: {spec: {terminationGracePeriod: 1h}}}`)).prose()).To(
			ContainSubstring("End: none in sight (held by PodDisruptionBudget). - Hold: PodDisruptionBudget shop/checkout allows no eviction"))
	})

	It("holds a static pool against the limit in the file", func() {
		w, _ := fourNodes(`{replicas: 4}`)
		Expect(w.plan(edited("web", `{`+relabel+`, replicas: 4, limits: {nodes: 4}}`)).prose()).To(ContainSubstring("held by NodePoolLimits"))
	})

	It("takes a pool to be new, even in a cluster that has none", func() {
		o := newWorld().plan(edited("web", "{}"))
		Expect(o.code).To(BeZero(), o.err)
		Expect(o.prose()).To(HavePrefix("NodePool web: is new"))
	})

	DescribeTable("exits 2 and names the cause", func(manifests, cause string) {
		w, _ := fourNodes("{}")
		o := w.plan(manifests)
		Expect(o.code).To(Equal(2))
		Expect(o.err).To(ContainSubstring(cause))
	},
		Entry("for a patch", edited("web", "{template: null}"), "needs the whole NodePool"),
		Entry("for two versions of a pool", edited("web", "{}")+edited("web", "{"+relabel+"}"), "plan one version at a time"),
		Entry("for a label that is no string", edited("web", `{template: {metadata: {labels: {revision: 2}}}}`), "the cluster would refuse"),
		Entry("for a placeholder of any style", edited("web", `{template: {metadata: {labels: {size: __SIZE__}}}}`),
			`the cluster would refuse "__SIZE__" in spec.template.metadata.labels["size"]: should match`),
		Entry("for a name", edited("'${NAME}'", "{}"), "the cluster would refuse metadata: name: Invalid value"),
		Entry("for a field that the cluster lacks", edited("web", `{template: {spec: {futureField: 1}}}`), `["futureField"]: unknown field`),
		Entry("with lint's advice", edited("web", `{template: {spec: {expireAfter: 14d}}}`), `days are not a unit; write "336h"`),
		Entry("for line ends of which kubectl reads only one document", strings.ReplaceAll(edited("a", "{}")+edited("b", "{}"), "\n", "\r")[4:], "not with CR alone"),
		Entry("for half a schedule", edited("web", `{disruption: {budgets: [{nodes: "1", schedule: "@daily"}]}}`), "must be set together"),
	)

	const templated = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: web\nspec:\n  {{- toYaml .Values.spec }}\n"
	DescribeTable("beside a pool that it can judge, in a directory,", func(name, text string, code int) {
		w, _ := fourNodes("{}")
		dir := tree(map[string]string{"new.yaml": edited("new", "{}"), name: text})
		Expect(w.run("", "plan -f "+dir)).To(And(HaveField("Code()", code), HaveField("Text()", ContainSubstring(name))))
		Expect(w.run("", "plan -f "+dir+" --exclude "+name).code).To(BeZero())
	},
		Entry("exits 2 for one that does not parse", "web.yaml", templated, 2),
		Entry("exits 2 for the same in a template's file", "web.tpl", templated, 2),
		Entry("exits 2 for one in Terraform's syntax", "web.tf", `manifest = {apiVersion = "karpenter.sh/v1", kind = "NodePool"}`, 2),
		Entry("only warns of Helm values", "values.yaml", "disruption: {budgets: [{nodes: '1'}]}", 0),
		Entry("only warns of a Provisioner", "old.yaml", "apiVersion: karpenter.sh/v1alpha5\nkind: Provisioner\n", 0),
	)

	DescribeTable("with a label that neither the file nor kubectl's annotation has,", func(manager string, isInFile bool, code int) {
		w := newWorld()
		web, applied := w.pool("web", "{"+relabel+"}"), lo.Must(yaml.YAMLToJSON([]byte(edited("web", "{}"))))
		w.machine(web, 0)
		web.Annotations[corev1.LastAppliedConfigAnnotation] = string(applied)
		web.ManagedFields[0].Manager = manager
		web.ManagedFields[0].FieldsV1.Raw = fmt.Appendf(nil, `{"f:spec": {}, "f:metadata": {"f:annotations": {"f:%s": {}}}}`,
			corev1.LastAppliedConfigAnnotation)
		file := edited("web", "{}")
		if isInFile {
			metadata := fmt.Sprintf("{name: web, annotations: {%s: %q}}", corev1.LastAppliedConfigAnnotation, applied)
			file = strings.Replace(file, "{name: web}", metadata, 1)
		}
		o := w.plan(file)
		Expect(o.code).To(Equal(code), o.Text())
	},
		Entry("keeps it for a tool that writes that annotation", "argocd-controller", false, 0),
		Entry("keeps it for kubectl, even if the file was exported", "kubectl-client-side-apply", true, 0),
		Entry("removes it for a tool that only copies the annotation from an exported file", "helm", true, 1),
	)

	It("takes the defaults from the served schema", func() {
		w, line := recorded("auto-mode-default"), "plan -f testdata/clusters/auto-mode-default.manifest.yaml"
		Expect(w.run("", line).code).To(Equal(1))
		w.documents = documentsOf("nodepools", strings.Replace(poolSchema(), `"default":"720h"`, `"default":"336h"`, 1))
		Expect(w.run("", line)).To(Equal(outcome{out: "NodePool apps: no node would be replaced\n"}))
	})

	It("tells that a field of a later Karpenter may outdate every node", func() {
		w, _ := fourNodes("{}")
		w.documents = documentsOf("nodepools", strings.Replace(poolSchema(), `"expireAfter":{`, `"futureField":{"type":"integer"},"expireAfter":{`, 1))
		Expect(w.plan(edited("web", `{template: {spec: {futureField: 1}}}`))).To(And(HaveField("Code()", 1),
			HaveField("Text()", MatchRegexp("up to 4 of 4 nodes.*futureField.*upper bound"))))
	})

	It("tells of a workload that spans pools once", func() {
		w := newWorld()
		var manifests string
		for _, name := range []string{"a", "b"} {
			w.machine(w.pool(name, "{}"), 0).pod("api")
			manifests += edited(name, "{"+relabel+"}")
		}
		Expect(strings.Count(w.plan(manifests).prose(), "shop/api would go down")).To(Equal(1))
	})

	It("exits 2 where it cannot count the nodes", func() {
		w, _ := fourNodes("{}")
		w.forbidden = []string{"nodeclaims"}
		Expect(w.plan(edited("web", "{}")).code).To(Equal(2))
	})

	It("prints what was recorded", func() {
		manifests := edited("pdb", "{}") + edited("new", "{}") + edited("done", `{`+relabel+`, disruption: {budgets: [{nodes: 10%, reasons: [Drifted]}]}}`)
		expectGolden("plan.txt", fleet().plan(manifests))
		expectGolden("plan-json.txt", fleet().run(manifests, "plan -f - -o json --at "+monday))
	})
})
