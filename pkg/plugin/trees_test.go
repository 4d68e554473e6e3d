package plugin_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"
)

var _ = Describe("A tree", func() {
	good, bad := pool(`{nodes: "1"}`), pool(during("0", "0 0 * * 7", "1h"))
	blockStyle := "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: NAME\nspec:\n  disruption:\n    budgets:\n    - nodes: NODES\n" +
		"  template:\n    spec:\n      expireAfter: LIFE\n      requirements: []\n      nodeClassRef:\n        name: CLASS\n"
	filled := func(pairs ...string) string {
		return strings.NewReplacer(append(pairs, "NAME", "api", "NODES", `"1"`, "LIFE", "720h", "CLASS", "main")...).Replace(blockStyle)
	}
	heredoc := func(text string) string {
		return "resource \"kubectl_manifest\" \"a\" {\n\tyaml_body = <<-EOT\n\t\t" + strings.ReplaceAll(text, "\n", "\n\t\t") + "EOT\n}\n"
	}
	beside := func(name, text string, flags ...string) []string {
		return append(flags, "-R", "-f", tree(map[string]string{"good.yaml": good, name: text}))
	}

	DescribeTable("passes even with --strict beside", func(name, text string) {
		expectLint(beside(name, text, "--strict"), 0)
	},
		Entry("binary data", "a.json", "\x00\xff\x00 karpenter"),
		Entry("a file past the size limit", "a.json", strings.Repeat(" ", 16<<20+1)),
		Entry("a missing separator", "a.yaml", "kind: Role\nkind: Service\nname: karpenter\n"),
		Entry("a template of Karpenter's CRD", "crd.yaml", "{{- if .x }}\n"+string(karpenterapis.NodePoolCRD)[len("---\n"):]),
		Entry("the CRD itself", "crd.yaml", string(karpenterapis.NodePoolCRD)),
		Entry("a template of a NodeClass", "class.yaml", "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\n{{- if .x }}\n"),
		Entry("references to pools", "a.yaml", "- {kind: NodePool, path: spec/x}\n---\nkind: NodeClaim\napiVersion: karpenter.sh/v1\n"+
			"metadata: {ownerReferences: [{apiVersion: karpenter.sh/v1, kind: NodePool, name: web}]}\n"),
		Entry("Terraform for other things", "main.tf", `resource "helm_release" "karpenter" {}`),
		Entry("Terraform that looks pools up", "main.tf", "data \"kubernetes_resources\" \"a\" {\n api_version = \"karpenter.sh/v1\"\n kind = \"NodePool\"\n}"),
		Entry("a heredoc that is not YAML", "main.tf", heredoc("echo karpenter: [\n")),
		Entry("a list of CRDs in a string", "a.yaml", "crds: |\n  - {kind: NodePool, version: v1, name: nodepools.karpenter.sh}\n"),
		Entry("a reference in a string", "a.yaml", "checks: |\n  - {apiVersion: karpenter.sh/v1, kind: NodePool, name: web}\n"),
		Entry("a chart's examples", "Chart.yaml", "annotations:\n  artifacthub.io/crdsExamples: |\n    "+strings.ReplaceAll(bad, "\n", "\n    ")),
		Entry("a module that Terraform downloaded", ".terraform/modules/pool.yaml", bad),
		Entry("Helm's placeholders where they have no bearing", "a.yaml", filled("NAME", "{{ .Values.name }}", "CLASS", `{{ include "x" . }}`)),
		Entry("a variable where it has no bearing", "a.yaml", filled("CLASS", "${CLASS}")),
		Entry("a patch that sets part of the template", "a.yaml", poolWith("{template: {spec: {expireAfter: 1h}}, disruption: {budgets: []}}")),
		Entry("a patch that replaces the list", "a.yaml", poolWith(`{disruption: {budgets: [{$patch: replace}, {nodes: "1"}]}}`)),
	)

	DescribeTable("says how to check", func(name, text, advice string) {
		expectLint(beside(name, text), 0, "^skipped: .*"+advice)
		expectLint(beside(name, text, "--strict"), 1, "^skipped: ")
	},
		Entry("a Helm template", "a.yaml", "{{- if .Values.on }}\n"+good+"{{- end }}\n", "helm template"),
		Entry("Helm values with budgets alone", "values.yaml", "pools: {web: {disruptionBudgets: [{nodes: 10%}]}}", "helm template CHART -f VALUES"),
		Entry("Helm values in a string", "a.yaml", "kind: Application\nspec:\n  values: |\n    disruption:\n      budgets: []\n", "Helm values"),
		Entry("a variable in a budget", "a b.yaml", filled("NODES", "${NODES}"), "envsubst < '.*a b.yaml'"),
		Entry("a variable without braces", "a.yaml", filled("NODES", "$NODES"), "envsubst"),
		Entry("a variable of kustomize", "a.yaml", filled("NODES", "$(NODES)"), "lint -k"),
		Entry("a JSON patch", "a.json", `[{"op": "remove", "path": "/spec/disruption/budgets/0"}]`, "lint -k"),
		Entry("a patch in Flux", "a.yaml", "kind: Kustomization\nspec: {patches: [{target: {kind: NodePool}, patch: x}]}", "flux build"),
		Entry("Terraform's own syntax", "a.tf", "manifest = {\n apiVersion = \"karpenter.sh/v1\"\n kind = \"NodePool\"\n}", "terraform show"),
		Entry("a template for Terraform", "a.yaml.tpl", filled("NODES", "${nodes}"), "terraform show"),
		Entry("a heredoc with a variable in a budget", "a.tf", heredoc(filled("NODES", "${var.nodes}")), "terraform show"),
		Entry("a heredoc with a directive", "a.tf", heredoc(filled("    budgets:", "    %{ if var.a }\n    budgets:")), "terraform show"),
		Entry("a heredoc that is refused beside a variable", "a.tf", heredoc(filled("NODES", "1", "NAME", "${var.name}")), "terraform show"),
		Entry("a heredoc in a comment", "a.tf", "/*\n"+heredoc(bad)+"*/\n", "terraform show"),
		Entry("a heredoc without an end", "a.tf", "a = <<EOT\n"+bad, "terraform show"),
		Entry("a whole pool in a string", "a.yaml", "extra: |\n  apiVersion: karpenter.sh/v1\n  kind: NodePool\n  spec: {weight: 1}\n", "Helm values"),
		Entry("a template for Helm", "_pool.tpl", `{{- define "pool" }}`+"\n"+good, "helm template"),
		Entry("Terraform that also waits for the CRD", "a.tf", "kind = \"CustomResourceDefinition\"\n"+good, "terraform show"),
		Entry("another group's wrapper", "a.yaml", filled("karpenter.sh/v1", "platform.example.com/v1"), "its own tool"),
		Entry("Jsonnet", "a.jsonnet", "{apiVersion: 'karpenter.sh/v1', kind: 'NodePool'}", "Jsonnet"),
		Entry("a pool in a file past the size limit", "a.yaml", strings.Repeat("#", 16<<20)+"\n"+good, "larger than the limit"),
	)

	DescribeTable("checks a pool that parses as it stands, at its own line, in", func(name, text, line string) {
		args := beside(name, text)
		expectLint(args, 1, "^AlwaysBlocked")
		Expect(run("", append([]string{"lint"}, args...)...).out).To(ContainSubstring(name + ":" + line + ":"))
	},
		Entry("a heredoc", "a.tf", heredoc(filled("NODES", `"0"`, "NAME", "${var.name}")), "3"),
		Entry("a heredoc that is not indented", "a.tofu", "a = yamldecode(<<YAML\n"+filled("NODES", `"0"`)+"YAML\n)\n", "2"),
		Entry("a second document of a second heredoc", "a.hcl", heredoc("a: b\n")+heredoc("a: b\n---\n"+filled("NODES", `"0"`)), "10"),
		Entry("a template for Terraform", "a.tftpl", filled("NODES", `"0"`, "CLASS", "${class}"), "1"),
		Entry("a template for Jinja", "a.j2", filled("NODES", `"0"`, "NAME", "{{ name }}"), "1"),
	)

	It("checks one heredoc, refuses a second and reports the rest of their file", func() {
		expectLint(beside("a.tf", heredoc(bad)+heredoc(filled("NODES", "1"))+"a = {apiVersion = \"karpenter.sh/v1\", kind = \"NodePool\"}\n"),
			2, "^InvalidBudget", "^error: .*unquoted number", "^skipped: this is Terraform")
	})

	It("checks the rest of a pool whose lifetime is a placeholder", func() {
		expectLint(beside("a.yaml", filled("LIFE", "${LIFE}", "NODES", `"0"`)), 1, "^AlwaysBlocked", "^skipped: .*expireAfter")
	})

	It("fails for a broken pool, and still checks the other documents of its file", func() {
		expectLint(beside("a.yaml", good+"\tx: y\n---\n"+bad), 2, "^InvalidBudget", "^error: .*indented with a tab")
	})

	It("passes over a link that leads nowhere", func() {
		dir := tree(map[string]string{"good.yaml": good})
		Expect(os.Symlink("absent", filepath.Join(dir, "link.yaml"))).To(Succeed())
		expectLint([]string{"--strict", "-f", dir}, 0)
	})

	DescribeTable("leaves out what --exclude matches", func(glob string, code int) {
		GinkgoT().Chdir(tree(map[string]string{"repo/good.yaml": good, "repo/env/old/bad.yaml": bad}))
		for _, path := range []string{"repo", ".", "repo/good.yaml,repo/env/old/bad.yaml"} {
			Expect(run("", "lint", "-R", "-f", path, "--exclude", glob).code).To(Equal(code), path)
		}
	},
		Entry(nil, "old", 0), Entry(nil, "old/", 0), Entry(nil, "bad.*", 0), Entry(nil, "./repo/env", 0),
		Entry(nil, "env/**/*.yaml", 0), Entry(nil, "{new,old}", 0), Entry(nil, "ol", 1), Entry(nil, "env/bad.yaml", 1),
	)

	It("reads every line of one -f", func() {
		dir := tree(map[string]string{"good.yaml": good, "bad.yaml": bad})
		expectLint([]string{"-f", dir + "/good.yaml\r\n" + dir + "/bad.yaml\n"}, 1, "^InvalidBudget")
	})

	It("annotates the line of the budget for GitHub", func() {
		GinkgoT().Chdir(tree(map[string]string{"a,b.yaml": filled("NODES", `"0%"`), "c.yaml": filled("NODES", "1"), "d.tf": good}))
		o := run("", "lint", "-f", ".", "-o", "github")
		Expect(strings.Split(o.out, "\n")).To(HaveExactElements(
			HavePrefix("::error file=c.yaml,line=8,title=Refused::"),
			MatchRegexp(`^::warning file=a%2Cb.yaml,line=8,title=AlwaysBlocked::NodePool "api": .*%0AFix: `),
			HavePrefix("::notice file=d.tf,line=2,title=Not checked::"),
			"1 finding in 1 NodePool; 1 error; 1 not checked.", "",
		))
		Expect(o.code).To(Equal(2))
	})

	It("is read by the other commands too, which warn of what they leave out", func() {
		o := run("", "timeline", "-R", "-f", "testdata/inputs/03-merge-patch", "-f", "testdata/inputs/02-embedded/prod", "-o", "json")
		Expect(decode[timeline](o).Items).To(HaveLen(1))
		Expect(o.err).To(And(ContainSubstring("slower.yaml"), ContainSubstring("release.yaml")))
		Expect(run(good+"---\n"+filled("NODES", "${NODES}"), "timeline", "-f", "-")).To(refusal("unrendered template"))
	})
})

var _ = Describe("-k", func() {
	const overlay = "testdata/inputs/02-embedded/prod"

	DescribeTable("gives the patched pool to", func(line, want string) {
		Expect(run("", append(strings.Fields(line), "-k", overlay)...).prose()).To(ContainSubstring(want))
	},
		Entry(nil, "explain", "InvalidBudget"),
		Entry(nil, "timeline", "budgets[1] is invalid"),
		Entry(nil, "estimate --per-node=1m", "invalid"),
		Entry(nil, "window --start=1am --end=2am", "sat-sun"),
		Entry(nil, "freeze --from=2036-01-01 --to=2036-01-02", "budgets[1] is invalid"),
	)

	It("gives it to plan", func() {
		Expect(newWorld().run("", "plan -k "+overlay).out).To(ContainSubstring("InvalidBudget"))
	})

	It("checks what a walk had to skip", func() {
		expectLint([]string{"-R", "-f", "testdata/inputs/02-embedded", "-k", overlay}, 1, "^InvalidBudget", "^skipped: Helm values")
	})

	DescribeTable("fetches nothing and runs nothing", func(kustomization, cause string) {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		defer server.Close()
		dir := tree(map[string]string{
			"top/kustomization.yaml":  "resources: [../base]\ncommonAnnotations: {docs: 'https://example.com'}\n",
			"base/kustomization.yaml": strings.ReplaceAll(kustomization, "URL", server.URL),
			"base/builtin.yaml":       "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: '" + server.URL + "'}",
			"base/function.yaml": "apiVersion: a/v1\nkind: A\nmetadata:\n  name: a\n" +
				"  annotations: {config.kubernetes.io/function: 'exec: {path: ./absent}'}\n",
			"outside.yaml": pool(),
		})
		Expect(run("", "lint", "-k", filepath.Join(dir, "top"))).To(refusal(cause))
		Expect(requests.Load()).To(BeZero())
	},
		Entry("for a file by its URL", "resources: ['URL/pool.yaml']", "is remote"),
		Entry("for a repository", "Components: ['git::URL/org/repo//base']", "is remote"),
		Entry("for a patch", "patches: [{path: 'URL/patch.yaml'}]", "is remote"),
		Entry("for a generator's file", "configMapGenerator: [{name: a, files: ['key=URL/a']}]", "is remote"),
		Entry("for a built-in plugin's file", "transformers: [builtin.yaml]", "is remote"),
		Entry("for one that is inline", `transformers: ["{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: 'URL'}"]`, "is remote"),
		Entry("for a function", "generators: [function.yaml]", "external plugins disabled"),
		Entry("for a chart", "helmCharts: [{name: a, repo: 'URL'}]", "kubectl kustomize --enable-helm"),
		Entry("for a file outside its directory", "resources: [../outside.yaml]", "is not in or below"),
	)

	It("names the cause for a path that is no kustomization", func() {
		Expect(run("", "lint", "-k", "testdata")).To(refusal("kustomization.yaml"))
		Expect(run("", "lint", "-k", "testdata/pools.yaml")).To(refusal("not a local directory"))
	})
})
