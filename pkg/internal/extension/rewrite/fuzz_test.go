package rewrite_test

import (
	"encoding/json"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension/rewrite"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
)

// FuzzExtend checks that a second run changes nothing, and that Kubernetes' own decoder finds in the
// output the CRD that it finds in the input, with the CRD extension.
func FuzzExtend(f *testing.F) {
	const crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodepools.karpenter.sh # a comment
spec:
  group: karpenter.sh
  versions:
    - name: v1
      additionalPrinterColumns:
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: |-
            Two
            lines
          properties:
            status:
              properties:
                nodes: {type: integer}
`
	f.Add(crd)
	f.Add(strings.ReplaceAll("---\n"+crd+"--- # next\nkind: Other\n", "\n", "\r\n"))
	f.Add(string(lo.Must(yaml.ToJSON([]byte(crd)))))
	f.Add(`{"apiVersion": "v1", "kind": "List", "items": [` + string(lo.Must(yaml.ToJSON([]byte(crd)))) + "]}")

	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		once, err := rewrite.Extend(manifest.File{Name: "in", Text: []byte(text)}, extension.Full)
		if err != nil {
			return
		}
		twice, err := rewrite.Extend(manifest.File{Name: "out", Text: once.Text}, extension.Full)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(twice.Text)).To(Equal(string(once.Text)))

		var before, after extension.CRD
		if yaml.UnmarshalStrict([]byte(text), &before) != nil || before.Name != extension.CRDName || before.Kind != "CustomResourceDefinition" ||
			before.APIVersion != "apiextensions.k8s.io/v1" || extension.Inspect(&before) != extension.Absent {
			return
		}
		g.Expect(yaml.UnmarshalStrict(once.Text, &after)).To(Succeed())
		steps := lo.Must(jsonpatch.DecodePatch(lo.Must(json.Marshal(extension.Full.Add(&before)))))
		g.Expect(json.Marshal(after)).To(MatchJSON(lo.Must(steps.Apply(lo.Must(json.Marshal(before))))))
	})
}
