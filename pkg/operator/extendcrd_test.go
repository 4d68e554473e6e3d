package operator_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/operator"
	_ "github.com/disruptionstatus/disruption-status/test/seed"
)

func TestOperator(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Operator")
}

func run(stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	code = operator.Run(context.Background(), args, strings.NewReader(stdin), &out, &errOut)
	return code, out.String(), errOut.String()
}

// extend also checks that a second run changes nothing.
func extend(text string) string {
	GinkgoHelper()
	code, once, stderr := run(text, "extend-crd", "-f", "-")
	Expect(stderr).To(BeEmpty())
	Expect(code).To(BeZero())
	_, twice, _ := run(once, "extend-crd", "-f", "-")
	Expect(twice).To(Equal(once))
	return once
}

var _ = Describe("extend-crd", func() {
	stock := string(karpenterapis.NodePoolCRD)
	asJSON := func(text string) string { return string(lo.Must(yaml.YAMLToJSON([]byte(text)))) }
	indented := func(text string) string {
		return string(lo.Must(json.MarshalIndent(json.RawMessage(asJSON(text)), "", "    "))) + "\n"
	}
	asKubectlPrints := func(text string) string { return string(lo.Must(yaml.JSONToYAML([]byte(asJSON(text))))) }

	It("adds the schema and the columns to Karpenter's CRD", func() {
		var crd extension.CRD
		Expect(yaml.UnmarshalStrict([]byte(extend(stock)), &crd)).To(Succeed())
		Expect(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties).To(HaveKeyWithValue("disruption", extension.Full.Schema()))
		Expect(crd.Spec.Versions[0].AdditionalPrinterColumns).To(ContainElements(extension.Full.Columns()))
	})

	It("changes the layout of the columns either way", func() {
		_, compact, _ := run(stock, "extend-crd", "--columns=compact", "-f", "-")
		var crd extension.CRD
		Expect(yaml.UnmarshalStrict([]byte(compact), &crd)).To(Succeed())
		Expect(crd.Spec.Versions[0].AdditionalPrinterColumns).To(ContainElements(extension.Compact.Columns()))
		_, switched, _ := run(extend(stock), "extend-crd", "--columns=compact", "-f", "-")
		Expect(switched).To(MatchYAML(compact))
		Expect(extend(compact)).To(MatchYAML(extend(stock)))

		code, _, stderr := run(stock, "extend-crd", "--columns=wide", "-f", "-")
		Expect(code).To(Equal(2))
		Expect(stderr).To(ContainSubstring("use full or compact"))
	})

	DescribeTable("only adds lines, so that a diff shows the extension alone", func(text string) {
		rest := strings.Split(extend(text), "\n")
		for _, line := range strings.Split(text, "\n") {
			at := slices.Index(rest, line)
			Expect(at).To(BeNumerically(">=", 0), "lost or changed: %q", line)
			rest = rest[at+1:]
		}
	},
		Entry("as Karpenter ships it", stock),
		Entry("with comments", strings.Replace(stock, "\nspec:\n", "\n# Reviewed.\nspec: # by us\n", 1)),
		Entry("as kubectl prints it", asKubectlPrints(stock)),
		Entry("with blank lines and a folded text", strings.Replace(stock, "  annotations:\n", "\n  annotations:\n    note: >-\n      one\n      two\n\n", 1)),
	)

	It("makes the same change where it cannot just add lines", func() {
		flow := "# This makes it YAML in flow style.\n" + asJSON(stock)
		Expect(extend(flow)).To(And(MatchYAML(extend(stock)), HavePrefix("# This")))
	})

	DescribeTable("gives the same result, in the form that it was given", func(form func(string) string) {
		Expect(extend(form(stock))).To(Equal(form(extend(stock))))
	},
		Entry("with CRLF", func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }),
		Entry("as JSON on one line", asJSON),
		Entry("as indented JSON", indented),
		Entry("in a JSON List", func(text string) string {
			return indented(`{"kind": "List", "items": [{"kind": "Other"}, ` + asJSON(text) + `]}`)
		}),
		Entry("among other documents, which keep every byte", func(text string) string {
			return "# Source: a.yaml\nkind:   'Role'\nrules: [ {resourceNames: [nodepools.karpenter.sh]} ]\n\n---\n" + text + "\n" + string(karpenterapis.NodeClaimCRD) + "--- # end"
		}),
	)

	It("reads a byte-order mark and UTF-16, as PowerShell writes them", func() {
		Expect(extend("\ufeff" + stock)).To(Equal(extend(stock)))
		Expect(extend(lo.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(stock)))).To(Equal(extend(stock)))
	})

	It("leaves a status.disruption that is not ours, and says so", func() {
		foreign := strings.ReplaceAll(extend(stock), "Added by disruption-status", "Added by Karpenter")
		code, stdout, stderr := run(foreign, "extend-crd", "-f", "-")
		Expect(code).To(BeZero())
		Expect(stdout).To(Equal(foreign))
		Expect(stderr).To(ContainSubstring("has a status.disruption that is not ours"))
	})

	DescribeTable("prints nothing but the cause", func(text, cause string) {
		code, stdout, stderr := run(text, "extend-crd", "-f", "-")
		Expect(stderr).To(ContainSubstring(cause))
		Expect(stdout).To(BeEmpty())
		Expect(code).To(Equal(1))
	},
		Entry("for an empty file", "", "has no CustomResourceDefinition named nodepools.karpenter.sh"),
		Entry("for another CRD", string(karpenterapis.NodeClaimCRD), "has no CustomResourceDefinition named nodepools.karpenter.sh"),
		Entry("for a broken document after the CRD", stock+"---\na: b: c\n", fmt.Sprintf("standard input:%d: neither YAML nor JSON", strings.Count(stock, "\n")+2)),
		Entry("for a Helm template", strings.Replace(stock, "  annotations:\n", "  annotations:\n    {{- with .Values.additionalAnnotations }}\n", 1), "render it first"),
		Entry("for a placeholder that parses", strings.Replace(stock, "  annotations:\n", "  annotations:\n    a: {{ .Values.a }}\n", 1), "render it first"),
		Entry("for a CRD from before Karpenter 1.0", strings.Replace(stock, "name: v1\n", "name: v1beta1\n", 1), "has no version v1"),
		Entry("for a key that is there twice", stock+"spec: {}\n", `the key "spec" is there twice`),
		Entry("for aliases past the limit",
			stock+"a: &a "+strings.Repeat("x", 1<<20)+"\nb: ["+strings.Repeat("*a,", 17)+"]\n",
			"aliases expand to more than the limit of 16 MiB"),
		Entry("for a file past the limit", stock+strings.Repeat(" ", 16<<20), "larger than the limit of 16 MiB"),
	)

	It("ends when it is interrupted while it waits for input", func() {
		stdin, unused := io.Pipe()
		DeferCleanup(unused.Close)
		ctx, interrupt := context.WithCancel(context.Background())
		code := lo.Async(func() int { return operator.Run(ctx, []string{"extend-crd", "-f", "-"}, stdin, io.Discard, io.Discard) })
		Expect(unused.Write([]byte("kind:"))).Error().NotTo(HaveOccurred())
		interrupt()
		Eventually(code, "10s").Should(Receive(Equal(1)))
	})

	It("escapes the name of a file", func() {
		_, _, stderr := run("", "extend-crd", "-f", "a\x1b[2Jb")
		Expect(stderr).To(HavePrefix(`error: a\x1b[2Jb: `))
	})

	DescribeTable("takes exactly one file", func(args ...string) {
		code, _, stderr := run("", append([]string{"extend-crd"}, args...)...)
		Expect(stderr).To(ContainSubstring("name one file with -f"))
		Expect(code).To(Equal(2))
	},
		Entry("not none"), Entry("not one without -f", "crd.yaml"), Entry("not two", "-f", "a.yaml", "-f", "b.yaml"),
	)
})
