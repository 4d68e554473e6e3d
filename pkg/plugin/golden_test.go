package plugin_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var update = flag.Bool("update", false, "rewrite the golden files from the present output")

// expectGolden compares a command's exit code and both its streams with testdata/golden/NAME.
func expectGolden(name string, o outcome) {
	GinkgoHelper()
	path := filepath.Join("testdata", "golden", name)
	got := fmt.Sprintf("exit code %d\n--- stdout\n%s--- stderr\n%s", o.code, o.out, o.err)
	if *update {
		Expect(os.WriteFile(path, []byte(got), 0o600)).To(Succeed())
	}
	want, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	Expect(got).To(BeComparableTo(string(want)), "if the change is intended, run: go test ./pkg/plugin -update")
}

var _ = Describe("The recorded output", func() {
	const pools = " -f testdata/pools.yaml --nodes 20 --at " + monday
	for name, line := range map[string]string{
		"explain":  "explain" + pools,
		"timeline": "timeline --days 3" + pools,
		"lint":     "lint" + pools,
		"estimate": "estimate --per-node 10m --try 5%,3" + pools,
		"window":   "window --days sat --start 02:00 --end 06:00 --timezone Europe/Berlin",
	} {
		It("of "+name+" is unchanged", func() {
			expectGolden(name+".txt", run("", strings.Fields(line)...))
			expectGolden(name+"-json.txt", run("", strings.Fields(line+" -o json")...))
		})
	}
})
