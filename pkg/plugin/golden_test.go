package plugin_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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

	for name, line := range map[string]string{
		"explain-cluster":  "explain --at " + monday,
		"explain-pod":      "explain pod/queue-on-grace-1 -n shop --at " + monday,
		"status":           "status pdb frozen grace done --at " + monday,
		"estimate-cluster": "estimate in-use frozen done --per-node 10m --try 2 --at " + monday,
		"wait":             "wait done --for=rolled-out --settle=0s",
		"wait-timeout":     "wait pdb in-use --for=rolled-out --settle=0s --timeout=0",
		"wait-frozen":      "wait in-use --for=frozen --timeout=0",
	} {
		It("of "+name+" is unchanged", func() {
			for suffix, flags := range map[string]string{".txt": "", "-json.txt": " -o json"} {
				o := fleet().run("", line+flags)
				o.err = timeOfDay.ReplaceAllString(o.err, "HH:MM:SSZ ")
				o.out = observedTime.ReplaceAllString(o.out, `"observedTime": "NOW"`)
				expectGolden(name+suffix, o)
			}
		})
	}

	It("of explain --verbose is unchanged", func() {
		expectGolden("explain-verbose.txt", fleet().onMonday("explain annotated grace frozen done --verbose"))
	})

	It("of the help is unchanged", func() { expectGolden("help.txt", run("", "--help")) })
})

var (
	timeOfDay    = regexp.MustCompile(`(?m)^\d\d:\d\d:\d\dZ `)
	observedTime = regexp.MustCompile(`"observedTime": "[^"]+"`)
)
