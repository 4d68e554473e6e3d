package plugin_test

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

var _ = Describe("The file of --snapshot", func() {
	asYAML := func(text string) string { return string(lo.Must(yaml.JSONToYAML([]byte(text)))) }
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(text string) string {
		return lo.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(text)))
	}
	itemsOf := func(dump string) []string {
		var list struct{ Items []json.RawMessage }
		lo.Must0(json.Unmarshal([]byte(dump), &list))
		return lo.Map(list.Items, func(item json.RawMessage, _ int) string { return string(item) })
	}
	// longYAML has several batches' worth of another kind in the middle of its List.
	longYAML := func(dump string) string {
		filler := "- apiVersion: v1\n  kind: ConfigMap\n  data:\n    text: |\n" +
			strings.Repeat("      - items:\n", 1000)
		return strings.Replace(asYAML(dump), "\n- apiVersion: v1\n",
			"\n"+strings.Repeat(filler, 100)+"- apiVersion: v1\n", 1)
	}

	DescribeTable("gives the same answer", func(save func(dump string) string) {
		dump := fleet().dump()
		want := fromFile(dump, "explain -o json")
		Expect(want.out).To(ContainSubstring("shop/checkout"), want.err)
		Expect(fromFile(save(dump), "explain -o json")).To(Equal(want))
	},
		Entry("as YAML", asYAML),
		Entry("as a long List of YAML", longYAML),
		Entry("with indented items", func(dump string) string {
			items, _, _ := strings.Cut(strings.SplitN(longYAML(dump), "items:", 2)[1], "\nkind: List")
			return "kind: List\nitems: # all" + strings.ReplaceAll(items, "\n", "\n  ")
		}),
		Entry("with CRLF and a byte-order mark", func(dump string) string { return "\ufeff" + crlf(longYAML(dump)) }),
		Entry("as PowerShell saves JSON", utf16),
		Entry("as PowerShell saves YAML", func(dump string) string { return utf16(asYAML(dump)) }),
		Entry("on one line", func(dump string) string { return string(lo.Must(json.Marshal(json.RawMessage(dump)))) }),
		Entry("between comments", func(dump string) string { return "# prod\n\n---\n" + dump + "# end\n...\n" }),
		Entry("as a stream of objects", func(dump string) string { return strings.Join(itemsOf(dump), " ") }),
		Entry("as an array", func(dump string) string { return "[\n" + strings.Join(itemsOf(dump), ",") + "]" }),
		Entry("as an array of Lists", func(dump string) string { return "[" + dump + "]" }),
		Entry("as documents", func(dump string) string {
			return strings.Join(lo.Map(itemsOf(dump), func(item string, _ int) string { return asYAML(item) }),
				"--- # next\n")
		}),
		Entry("with only CR between lines", func(dump string) string {
			return strings.ReplaceAll("{apiVersion: v1, kind: Secret}\n---\n"+asYAML(dump), "\n", "\r")
		}),
		Entry("with every object twice", func(dump string) string { return asYAML(dump) + "---\n" + dump }),
	)

	const node = "apiVersion: v1\nkind: Node\nmetadata: {name: a}\n"
	DescribeTable("is refused, with the place", func(text, cause string) {
		Expect(fromFile(text, "status")).To(refusal(cause))
	},
		Entry("if empty", "", "has no object with a timestamp"),
		Entry("as a table", "NAME   READY\nweb    True\n", ":1: this is not a Kubernetes object"),
		Entry("with a bad comma", "{\"items\": [\n{\"kind\": \"Node\",\n,}]}", ":3: not JSON"),
		Entry("if JSON is cut short", "{\"items\": [\n{\"kind\":", ":2: the file ends in the middle"),
		Entry("if YAML is cut short", "apiVersion: v1\nitems:\n- {apiVersion: v1, kind: Secret}\n",
			":3: the file ends in the middle"),
		Entry("with bad YAML", node+"---\n"+node+"\tspec: {}\n", ":8: neither YAML nor JSON"),
		Entry("without a separator", node+node, `:4: "apiVersion" is given twice`),
		Entry("with a wrong type", "# a\n"+node+"spec: {providerID: 3}",
			`:2: Node "a": spec.providerID cannot be of the type number`),
		Entry("with a wrong time", strings.Replace(node, "a}", "a, creationTimestamp: noon}", 1),
			`:1: Node "a": "noon" is not a time`),
		Entry("with a wrong item", "{\"items\": [\n\n{\"apiVersion\": \"v1\",\n\"kind\": \"Node\"}]}",
			":3: Node: metadata.name is missing"),
		Entry("with a name that a shell would run", strings.Replace(node, "a}", "a;reboot}", 1),
			"no cluster would take it"),
		Entry("with such a pool", strings.Replace(node, "a}", "a, labels: {karpenter.sh/nodepool: a;b}}", 1),
			"no cluster would take"),
		Entry("with an old API", "{apiVersion: karpenter.sh/v1beta1, kind: NodePool}",
			"apiVersion must be karpenter.sh/v1"),
		Entry("if compressed", "\x1f\x8b\x08\x00\x00", "save the file as UTF-8 text"),
		Entry("with two snapshots", newWorld().contents()+"\n"+newWorld().contents(),
			":2: Snapshot: the file has two snapshots"),
		Entry("with deep nesting", "a: "+strings.Repeat("[", 200)+strings.Repeat("]", 200), "limit of 100 levels"),
	)

	It("names the line far into a long List", func() {
		text := strings.Replace(longYAML(fleet().dump()), "- apiVersion: policy/v1\n", "- apiVersion: policy/v2\n", 1)
		line := 1 + strings.Count(text[:strings.Index(text, "policy/v2")], "\n")
		Expect(fromFile(text, "status")).To(refusal(fmt.Sprintf(":%d: PodDisruptionBudget", line)))
	})

	DescribeTable("is refused past a limit", func(start, repeated string, times int, cause string) {
		Expect(fromFile(start+strings.Repeat(repeated, times), "status")).To(refusal(cause))
	},
		Entry("on an object of JSON", `{"a": "`, "a", 17<<20, "larger than the limit of 16 MiB"),
		Entry("on an object of YAML", "a:\n", "- "+strings.Repeat("a", 1<<10)+"\n", 17<<10,
			"larger than the limit of 16 MiB"),
		Entry("on objects", `{"items": [`, `{"apiVersion":"v1","kind":"A"},`, 500_001, "limit of 500000 objects"),
	)
})
