package seed_test

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func TestEveryGinkgoSuiteHasAFixedSeed(t *testing.T) {
	g := NewWithT(t)
	const format = `{{if eq .Name "main"}}{{.ImportPath}} {{join .Deps " "}}{{end}}`
	programs, err := exec.Command("go", "-C", tools.Root(), "list", "-test", "-f", format, "./...").Output()
	g.Expect(err).NotTo(HaveOccurred())

	var fixed, random []string
	for line := range strings.Lines(string(programs)) {
		name, imports, _ := strings.Cut(line, " ")
		dependencies := strings.Fields(imports)
		switch {
		case path.Ext(name) != ".test" || !slices.Contains(dependencies, "github.com/onsi/ginkgo/v2"):
		case slices.Contains(dependencies, "github.com/disruptionstatus/disruption-status/test/seed"):
			fixed = append(fixed, name)
		default:
			random = append(random, name)
		}
	}
	g.Expect(fixed).NotTo(BeEmpty())
	g.Expect(random).To(BeEmpty(), "these suites must import test/seed")
}
