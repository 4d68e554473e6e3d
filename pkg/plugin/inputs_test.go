package plugin_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
)

// savedForms are ways in which editors and people save the same file.
var savedForms = map[string]func(name, text string) (string, string){
	"as they are":            func(name, text string) (string, string) { return name, text },
	"with CRLF":              func(name, text string) (string, string) { return name, strings.ReplaceAll(text, "\n", "\r\n") },
	"with a byte-order mark": func(name, text string) (string, string) { return name, "\uFEFF" + text },
	"with comments": func(name, text string) (string, string) {
		return name, "# Was kind: NodePool of karpenter.sh/v1, {{ or ${so} }}\n" + strings.ReplaceAll(text, "spec:\n", "spec: # reviewed\n")
	},
	"in other letter case": func(name, text string) (string, string) {
		// kustomize finds its files by their exact names.
		if !strings.HasPrefix(name, "02") && !strings.HasPrefix(name, "03") {
			name = strings.TrimSuffix(name, filepath.Ext(name)) + strings.ToUpper(filepath.Ext(name))
		}
		return name, strings.NewReplacer("sat", "SAT", "sun", "Sun", "mon-fri", "MON-FRI", "thu", "Thu").Replace(text)
	},
}

// brief gives each finding, error and skip of a report as one line.
func (r lintReport) brief() (lines []string) {
	for _, f := range r.Findings {
		lines = append(lines, f.Code+": "+f.Message)
	}
	for _, e := range r.Errors {
		lines = append(lines, "error: "+e.Message)
	}
	for _, skip := range r.Skipped {
		lines = append(lines, "skipped: "+skip.Why)
	}
	return lines
}

// expectLint matches each line of the report with a regular expression.
func expectLint(args []string, code int, want ...string) {
	GinkgoHelper()
	o := run("", append([]string{"lint", "-o", "json", "--at", monday}, args...)...)
	Expect(decode[lintReport](o).brief()).To(HaveExactElements(lo.Map(want, func(pattern string, _ int) any { return MatchRegexp(pattern) })...))
	Expect(o.code).To(Equal(code))
}

// tree writes files into a new directory.
func tree(files map[string]string) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	for name, text := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
	}
	return dir
}

var _ = Describe("The inputs of testdata", func() {
	for formName, form := range savedForms {
		DescribeTable(formName, func(flag, pattern string, code int, want ...string) {
			inputs, files := os.DirFS("testdata/inputs"), map[string]string{}
			Expect(fs.WalkDir(inputs, ".", func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && strings.HasPrefix(path, pattern[:2]) {
					name, text := form(path, string(lo.Must(fs.ReadFile(inputs, path))))
					files[name] = text
				}
				return err
			})).To(Succeed())
			dir := tree(files)
			paths := lo.Must(filepath.Glob(filepath.Join(dir, pattern)))
			Expect(paths).To(HaveLen(1))
			expectLint([]string{"-R", flag, paths[0]}, code, want...)
			if flag == "-f" {
				By("finding the same by a walk")
				expectLint([]string{"-R", "-f", dir}, code, want...)
			}
		},
			Entry(nil, "-f", "01*", 1, "^InvalidBudget"),
			Entry(nil, "-f", "02*", 0, "^skipped: an inline patch .* lint -k .*02-embedded/prod", "^skipped: Helm values .*helm template"),
			Entry(nil, "-k", "02*/prod", 1, `^InvalidBudget: budgets\[1\]`),
			Entry(nil, "-f", "03*", 0),
			Entry(nil, "-k", "03*/prod", 0),
			Entry(nil, "-f", "04*", 0),
			Entry(nil, "-f", "05*", 0),
			Entry(nil, "-f", "06*", 2, "^error: no NodePool was checked", "^skipped: this is Terraform.* not checked.*terraform show"),
			Entry(nil, "-f", "07*", 1, "^StaticPoolAtLimit"),
			Entry(nil, "-f", "08*", 1, "^WindowRestarts: .* the freeze lasts until 24:00"),
			Entry(nil, "-f", "09*", 2, `"days".*expireAfter.*"336h"`, `"days".*terminationGracePeriod.*"24h"`,
				`"shallow".*expireAfter.*under spec.template.spec`, `"shallow".*terminationGracePeriod.*under spec.template.spec`,
				`"deep".*consolidateAfter.*under spec.disruption`, `"deep".*consolidationPolicy.*under spec.disruption`),
			Entry(nil, "-f", "10*", 0, `^GraceOutlastsWindow: .*\(12h\).*\(3h\)`),
			Entry(nil, "-f", "11*", 0, `^ExpiryDuringFreeze: .*\(24h\).* 2d from Sat 2026-03-07 00:00`),
			Entry(nil, "-f", "12*", 1, "^TemplateDoNotDisrupt"),
			Entry(nil, "-f", "13*", 2, "^InvalidBudget", `^error: NodePool "old".*v1beta1`),
			Entry(nil, "-f", "14*", 1, "^DayFieldsCombined: .* starts on 10 days.* freezes on 24 days"),
			Entry(nil, "-f", "15*", 1, "^NoBudget"),
		)
	}

	It("gives a static pool at its limit no finish time", func() {
		o := run("", "estimate", "-f", "testdata/inputs/07-static-at-limit.yaml", "--per-node=1m", "-o", "json")
		Expect(o.out).To(ContainSubstring(`"finishTime": null`))
	})

	It("shows an error beside another pool's finding as text too", func() {
		o := run("", "lint", "-f", "testdata/inputs/13-one-bad-pool")
		Expect(o.out).To(And(ContainSubstring("InvalidBudget"), HaveSuffix("1 finding in 1 NodePool; 1 error.\n")))
		Expect(o.err).To(ContainSubstring("old.yaml:1"))
		Expect(o.code).To(Equal(2))
	})
})
