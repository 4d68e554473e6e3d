package plugin_test

import (
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// aliasedNodeClass has one scalar of a length, and so many aliases of it.
func aliasedNodeClass(length, aliases int) string {
	return "apiVersion: example.com/v1\nkind: TestNodeClass\nmetadata: {name: main}\nspec:\n" +
		"  userData: &a " + strings.Repeat("x", length) + "\n  copies: [" + strings.Repeat("*a,", aliases) + "]\n"
}

var _ = Describe("Aliases of a long value", func() {
	const cause = "aliases expand to more than the limit of 16 MiB"
	isRefused := And(HaveField("Code()", 2), HaveField("Text()", ContainSubstring(cause)))
	tooMany, half := aliasedNodeClass(100_000, 200), aliasedNodeClass(100_000, 100)
	inline := func(patch string) string { return "- patch: " + strconv.Quote(patch) + "\n" }

	DescribeTable("are refused past the limit", func(line, text string) {
		Expect(run(text, strings.Fields(line)...)).To(isRefused)
	},
		Entry(nil, "lint -f -", aliasedNodeClass(100_000, 50_000)),
		Entry(nil, "plan -f -", tooMany),
		Entry(nil, "status --snapshot -", tooMany),
		Entry("in several documents together", "lint -f -", half+"---\n"+half),
	)

	DescribeTable("are refused before kustomize expands them", func(kustomization string) {
		dir := tree(map[string]string{
			"kustomization.yaml": kustomization, "class.yaml": tooMany, "class.txt": tooMany,
			"plugin.yaml": "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\npatch: " + strconv.Quote(tooMany),
		})
		Expect(run("", "lint", "-k", dir)).To(isRefused)
	},
		Entry("in a resource", "resources: [class.yaml]"),
		Entry("in a resource of any name", "resources: [class.txt]"),
		Entry("in an inline patch", "patches:\n"+inline(tooMany)),
		Entry("in several together", "patches:\n"+inline(half)+inline(half)),
		Entry("in a plugin's patch", "transformers: [plugin.yaml]"),
	)

	It("are read within the limit, and a script is not taken for them", func() {
		const script = "cd /tmp && rm *"
		dir := tree(map[string]string{
			"kustomization.yaml": "resources: [all.yaml]\n" +
				"configMapGenerator: [{name: a, files: [run.sh], literals: ['b=" + script + "']}]",
			"all.yaml": pool(`{nodes: 10%}`) + "---\n" + aliasedNodeClass(16_000, 100), "run.sh": script,
		})
		Expect(run("", "lint", "-k", dir).Text()).To(Equal("No findings in 1 NodePool."))
	})
})
