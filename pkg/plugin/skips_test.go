package plugin_test

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("lint", func() {
	It("puts the command for a skip on its own line, whatever backticks the user has written", func() {
		unrendered := strings.Replace(pool(`{nodes: "${NODES}"}`), "name: web", "name: my `web`", 1)
		file := filepath.Join(tree(map[string]string{"a `b`.yaml": unrendered, "other.yaml": pool()}), "a `b`.yaml")
		command := "`envsubst < '" + file + "' | kubectl karpenter-budgets lint -f -` (for Flux, `flux envsubst`)"

		Expect(run("", "lint", "-f", filepath.Dir(file)).out).To(And(ContainSubstring("  NodePool \"my `web`\": "), ContainSubstring("\n  "+command+"\n")))
		Expect(decode[lintReport](run("", "lint", "-f", file, "-o", "json")).Skipped).
			To(ConsistOf(HaveField("Why", HaveSuffix("was not checked; check it with its variables set: "+command))))
	})
})
