package plugin_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

var _ = Describe("Reading files", func() {
	const clean = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: web
spec:
  disruption:
    budgets:
    - nodes: "3"
    - nodes: "0"
      reasons: [Drifted]
      schedule: 0 9 * * *
      duration: 8h
  template:
    spec:
      nodeClassRef: {group: example.com, kind: Class, name: main}
      requirements: []
`
	asJSON := string(lo.Must(yaml.YAMLToJSON([]byte(clean))))
	edited := func(old, replacement string) string { return strings.Replace(clean, old, replacement, 1) }

	DescribeTable("gives the same result as for a clean file", func(text string) {
		item := explained(text)
		Expect(item.Disruption.BlockedSummary).To(Equal("Drifted"))
		Expect(item.Disruption).To(Equal(explained(clean).Disruption))
	},
		Entry("with CRLF", strings.ReplaceAll("---\n"+clean+"---\n", "\n", "\r\n")),
		Entry("with a byte-order mark", "\uFEFF"+clean),
		Entry("in UTF-16, as PowerShell redirects", lo.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean))),
		Entry("among comments, empty documents and other kinds", "# c\n--- # d\n---\nkind: ConfigMap\ndata: {a: '{{ $x }}', a: b}\n---\n"+clean+"...\n---\n- text\n"),
		Entry("beside another project's NodePool", "apiVersion: hypershift.openshift.io/v1beta1\nkind: NodePool\n---\n"+clean),
		Entry("as JSON", asJSON),
		Entry("as JSON with tabs and Python's escapes", "{\n\t\"status\": {\"a\": \"\\ud83d\\ude00\\/\"},\n\t"+asJSON[1:]),
		Entry("as a stream of JSON objects", `{"kind": "Node"}`+"\n"+asJSON),
		Entry("in a List", `{"apiVersion": "v1", "kind": "List", "items": [{"kind": "Node"}, `+asJSON+`]}`),
		Entry("in a bare array", "["+asJSON+"]"),
		Entry("with anchors and a merge", edited(`- nodes: "3"`+"\n"+`    - nodes: "0"`, `- &base {nodes: "3"}`+"\n    - <<: *base\n"+`      nodes: "0"`)),
	)

	DescribeTable("names the file, the pool and the cause", func(text, cause string) {
		o := run(text, "lint", "-f", "-")
		Expect(o.code).To(Equal(2))
		Expect(o.out).To(BeEmpty())
		Expect(o.err).To(MatchRegexp(`^error: standard input:\d+: NodePool "web": `))
		Expect(o.err).To(ContainSubstring(cause))
	},
		Entry("for an unquoted count", edited(`"3"`, "10"), `:8: NodePool "web": spec.disruption.budgets[0].nodes: the cluster would refuse an unquoted number; write it as a string, "10"`),
		Entry("for a fault in a later document", "a: b\n---\n"+edited(`"3"`, "10"), "input:10: "),
		Entry("for a reason in lower case", edited("Drifted", "drifted"), `did you mean "Drifted"?`),
		Entry("for a misspelt field", edited("budgets", "budget"), `unknown field "budget"; did you mean "budgets"?`),
		Entry("for a misspelt disruption", edited("disruption", "Disruption"), `did you mean "disruption"?`),
		Entry("for a disruption in the template", poolWith("{template: {spec: {disruption: {}}}}"), "it belongs directly under spec"),
		Entry("for v1beta1's place of expireAfter", poolWith("{disruption: {expireAfter: 1h}}"), "it belongs under spec.template.spec"),
		Entry("for a lifetime in days", edited("requirements: []", "expireAfter: 30d"), `write "720h"`),
		Entry("for a misspelt lifetime", edited("requirements: []", "expiresAfter: 1h"), `did you mean "expireAfter"?`),
		Entry("for one that is misplaced too", poolWith("{expiresAfter: 1h}"), "If so, it belongs under spec.template.spec"),
		Entry("for a pod's grace period", edited("requirements: []", "terminationGracePeriodSeconds: 30"), "write terminationGracePeriod,"),
		Entry("for a grace period of Never", edited("requirements: []", "terminationGracePeriod: Never"), "leave the field out"),
		Entry("for a budget's field outside the list", poolWith("{disruption: {schedule: '@daily'}}"), "it belongs in an entry of"),
		Entry("for never in lower case", poolWith("{disruption: {consolidateAfter: never}}"), `did you mean "Never"?`),
		Entry("for a duration in days", edited("8h", "2d"), "use whole hours and minutes"),
		Entry("for a schedule without a duration", edited("duration: 8h", ""), "must be set together"),
		Entry("for a missing dash", edited(`- nodes: "0"`, `  nodes: "0"`), `"nodes" is given twice`),
		Entry("for v1beta1", edited("/v1", "/v1beta1"), "convert the pool to karpenter.sh/v1"),
		Entry("for a misspelt group", edited("karpenter.sh", "karpenter.io"), `it must be "karpenter.sh/v1"`),
		Entry("for a misspelt kind", edited("NodePool", "Nodepool"), `did you mean "NodePool"?`),
		Entry("for a kind past recognition", edited("NodePool", "ＮｏｄｅＰｏｏｌ"), `did you mean "NodePool"?`),
		Entry("for a version past recognition", edited("karpenter.sh", "ｋａｒｐｅｎｔｅｒ.sh"), `it must be "karpenter.sh/v1"`),
		Entry("for a template that parses", edited(`"3"`, "{{ .Values.nodes }}"), "unrendered template"),
		Entry("for a template that does not", edited("    budgets:", "    {{- with .Values.budgets }}\n    budgets:"), "unrendered template"),
		Entry("for a template in quotes", edited("0 9 * * *", `"{{ .Values.minute }} 9 * * *"`), "unrendered template"),
		Entry("for a shell variable", edited(`"3"`, "${NODES}"), "unrendered template"),
		Entry("for one in flow style", edited(`nodes: "3"`, "{nodes: ${NODES}}"), "envsubst"),
		Entry("for an unquoted star", edited("0 9", "*/5 9"), "must be in quotes"),
		Entry("for an unquoted macro", edited("0 9 * * *", "@daily"), "must be in quotes"),
		Entry("for a tab", edited("  disruption", "\tdisruption"), "indented with a tab"),
		Entry("for Latin-1", clean+"# f\xfcr\n", "save the file as UTF-8"),
	)

	DescribeTable("never reports as clean", func(text, cause string) {
		o := run(text, "lint", "-f", "-", "-o", "json")
		Expect(o.code).To(Equal(2))
		Expect(decode[lintReport](o).Errors).To(ContainElement(HaveField("Message", ContainSubstring(cause))))
		Expect(o.err).To(ContainSubstring(cause))
	},
		Entry("empty input", "", "found no NodePool in standard input"),
		Entry("other kinds alone", "kind: Deployment", "found no NodePool"),
		Entry("a pool that a missing separator hides", clean+"---\n"+clean+"apiVersion: v1\nkind: Service\n", `is a "---" missing`),
		Entry("JSON that is cut off", asJSON+asJSON[:60], "neither YAML nor JSON"),
		Entry("a file past the size limit", clean+strings.Repeat("#", 16<<20), "larger than the limit of 16 MiB"),
		Entry("a file past the limit on documents", clean+strings.Repeat("---\n", 1e6), "limit of 50000 documents"),
		Entry("YAML past the nesting limit", strings.Repeat("[", 101)+strings.Repeat("]", 101), "limit of 100 levels"),
		Entry("YAML far past it", strings.Repeat("[", 1e6), "limit of 100 levels"),
		Entry("JSON past it", strings.Repeat(`{"a":`, 1e6), "limit of 100 levels"),
		Entry("an alias to itself", "a: &a [*a]", "limit of 100 levels"),
		Entry("aliases that multiply", "a: &a [x,x]\n"+strings.Join(lo.Times(25, func(i int) string {
			return strings.NewReplacer("P", string(rune('a'+i)), "N", string(rune('b'+i))).Replace("N: &N [*P,*P]")
		}), "\n"), "aliases expand"),
	)

	It("reads a directory's YAML and JSON files, and its subdirectories with -R", func() {
		dir := GinkgoT().TempDir()
		Expect(os.Mkdir(filepath.Join(dir, "sub"), 0o700)).To(Succeed())
		for name, text := range map[string]string{"a.YML": clean, "b.json": asJSON, "README.md": "{{", "sub/c.yaml": clean} {
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
		}
		Expect(run("", "lint", "-f", dir).out).To(Equal("No findings in 2 NodePools.\n"))
		Expect(run("", "lint", "-R", "-f", dir).out).To(Equal("No findings in 3 NodePools.\n"))
		Expect(run("", "lint", "-f", dir, "-f", filepath.Join(dir, "absent")).code).To(Equal(2))
	})

	It("escapes a name whose only oddity is that it turns text around", func() {
		o := run(edited("name: web", `name: "a\u202eb"`), "explain", "-f", "-", "-o", "yaml")
		Expect(o.out).To(ContainSubstring(`name: "a\u202eb"`))
	})

	DescribeTable("keeps a file's control sequences off the terminal", func(args ...string) {
		const hostile = `\e[2J\x9b\x7f\r\u202e%s`
		accepted := strings.Replace(pool(`{schedule: "`+hostile+` * * * *", duration: 1h}`), "web", `"`+hostile+`"`, 1)
		for _, text := range []string{accepted, poolWith(`{"` + hostile + `": 1}`)} {
			o := run(text, append(args, "-f", "-")...)
			Expect(o.out + o.err).To(ContainSubstring("[2J"))
			Expect(o.out + o.err).NotTo(Or(MatchRegexp(`[\x00-\x09\x0b-\x1f\x7f-\x9f\x{202e}]`), ContainSubstring("%!")))
		}
	},
		Entry(nil, "explain"), Entry(nil, "timeline"), Entry(nil, "lint"), Entry(nil, "estimate", "--per-node=1m"),
		Entry(nil, "explain", "-ojson"), Entry(nil, "explain", "-oyaml"),
		Entry(nil, "timeline", "-ojson"), Entry(nil, "timeline", "-oyaml"), Entry(nil, "lint", "-oyaml"), Entry(nil, "lint", "-ogithub"),
		Entry(nil, "freeze", "--from=2030-01-01", "--to=2030-01-02"),
	)
})
