package admission_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/admission"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// FuzzRead checks that a refusal names the file, and that an admitted pool has the budgets that
// Kubernetes' own decoder finds in the same text.
func FuzzRead(f *testing.F) {
	const pool = `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: web}
spec:
  disruption:
    consolidateAfter: 1m
    budgets:
    - &first {nodes: 10%, reasons: [Empty]} # a comment
    - {<<: *first, nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}
    - nodes: '3'
      reasons: []
`
	f.Add(pool)
	f.Add("\ufeff" + strings.ReplaceAll(pool+"---\nkind: Other\n", "\n", "\r\n"))
	f.Add(`{"apiVersion":"karpenter.sh/v1","kind":"NodePool","metadata":{"name":"a"},"spec":{"disruption":{"consolidateAfter":"Never","budgets":[{"nodes":"1"}]}}}`)
	f.Add(`{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"karpenter.sh/v1","kind":"NodePool","metadata":{"name":"a"},"spec":{"replicas":2}}]}`)
	f.Add("kind: {{ .Values.kind }}\n\tspec: &a [*a]")

	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		file, err := manifest.Read(manifest.Stdin, strings.NewReader(text))
		if err != nil {
			return
		}
		contents := admission.Files{}.ReadFile(file)
		if problems := append(contents.Errors, contents.Skipped...); len(problems) > 0 {
			g.Expect(problems).To(HaveEach(HaveField("File", "standard input")))
			return
		}
		pools := contents.Pools
		var first struct {
			Kind string        `json:"kind"`
			Spec snapshot.Spec `json:"spec"`
		}
		if len(pools) == 1 && !strings.Contains(text, "$patch") &&
			yaml.Unmarshal(file.Text, &first) == nil && first.Kind == "NodePool" && first.Spec.Disruption.Budgets != nil {
			g.Expect(pools[0].Spec.Disruption.Budgets).To(HaveExactElements(first.Spec.Disruption.Budgets))
		}
	})
}
