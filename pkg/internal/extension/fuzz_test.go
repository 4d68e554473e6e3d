package extension_test

import (
	"encoding/json"
	"regexp"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
)

// FuzzAddition checks, for any CRD, that the patches apply, that adding twice changes nothing, and that
// removing leaves what was there without us: the original itself, if it had nothing of ours.
func FuzzAddition(f *testing.F) {
	mark := regexp.MustCompile(extension.MarkPattern)
	crd := func(columns, properties string) string {
		return `{"spec":{"versions":[{"name":"v1beta1"},{"name":"v1","additionalPrinterColumns":[` + columns +
			`],"schema":{"openAPIV3Schema":{"properties":{"status":{"properties":{"nodes":{}` + properties + `}}}}}}]}}`
	}
	const current, newer = `"description":"Added by disruption-status (revision 1)"`, `"description":"Added by disruption-status (revision 999)"`
	f.Add(crd(``, ``))
	f.Add(crd(`{"name":"Nodes"},{"name":"AGE"},{"name":"CPU","priority":1}`, ``))
	f.Add(crd(`{"name":"allowed"},{"name":"Reason","priority":1}`, ``))
	f.Add(crd(`{"name":"Age"}`, `,"disruption":{"type":"string"}`))
	f.Add(crd(`{"name":"Gone",`+current+`},{"name":"Age"},{"name":"Blocked",`+current+`}`, ``))
	f.Add(crd(`{"name":"Drifted",`+current+`}`, `,"disruption":{`+current+`}`))
	f.Add(crd(`{"name":"Later",`+newer+`}`, `,"disruption":{`+newer+`}`))
	for _, stock := range karpapis.CRDs {
		if stock.Name == extension.CRDName {
			f.Add(string(lo.Must(json.Marshal(stock))))
		}
	}

	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		original := &extension.CRD{}
		if json.Unmarshal([]byte(text), original) != nil {
			return
		}
		apply := func(crd *extension.CRD, ops []patch.Op) *extension.CRD {
			steps, err := jsonpatch.DecodePatch(patch.Locked("1", ops...))
			g.Expect(err).NotTo(HaveOccurred())
			patched, err := steps.Apply(lo.Must(json.Marshal(crd)))
			g.Expect(err).NotTo(HaveOccurred())
			result := &extension.CRD{}
			g.Expect(json.Unmarshal(patched, result)).To(Succeed())
			return result
		}
		expectSame := func(a, b *extension.CRD) {
			g.Expect(equality.Semantic.DeepEqual(a, b)).To(BeTrue(), "%s\ndiffers from\n%s", lo.Must(json.Marshal(a)), lo.Must(json.Marshal(b)))
		}
		// The API server, too, stores a CRD as its Go type encodes it.
		original = apply(original, nil)

		added := apply(original, extension.Full.Add(original))
		g.Expect(extension.Full.Add(added)).To(BeEmpty())
		if extension.Inspect(original) == extension.Absent {
			g.Expect(extension.Inspect(added)).To(Equal(extension.Ours))
		} else {
			g.Expect(extension.Inspect(added)).To(Equal(extension.Inspect(original)))
		}

		removed := apply(added, extension.Remove(added))
		g.Expect(extension.Remove(removed)).To(BeEmpty())
		expectSame(removed, apply(original, extension.Remove(original)))
		if !mark.Match(lo.Must(json.Marshal(original))) {
			expectSame(removed, original)
		}
	})
}
