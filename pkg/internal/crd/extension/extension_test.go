package extension_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
)

func stockCRD() *extension.CRD {
	crd, _ := lo.Find(karpenterapis.CRDs, func(crd *extension.CRD) bool { return crd.Name == extension.CRDName })
	return crd.DeepCopy()
}

func applied(crd *extension.CRD, steps func(*extension.CRD) []patch.Op) *extension.CRD {
	result := &extension.CRD{}
	decoded := lo.Must(jsonpatch.DecodePatch(patch.Locked(crd.ResourceVersion, steps(crd)...)))
	Expect(json.Unmarshal(lo.Must(decoded.Apply(lo.Must(json.Marshal(crd)))), result)).To(Succeed())
	return result
}

func columnNames(crd *extension.CRD) string {
	columns := lo.LastOrEmpty(crd.Spec.Versions).AdditionalPrinterColumns
	return strings.Join(lo.Map(columns, func(column extension.Column, _ int) string { return column.Name }), " ")
}

func statusProperties(crd *extension.CRD) map[string]apiextensionsv1.JSONSchemaProps {
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties
}

var _ = Describe("the extension", func() {
	const extendedColumns = "NodeClass Nodes Ready Allowed Disrupting Drifted Blocked Reason Age Weight CPU Memory " +
		"Allowed-Drifted Allowed-Empty Allowed-Underutilized Next-Change Rollout"

	It("goes around Karpenter's columns once, and comes out without a trace", func() {
		extended := applied(stockCRD(), extension.Add)
		Expect(columnNames(extended)).To(Equal(extendedColumns))
		Expect(extension.Inspect(extended)).To(Equal(extension.Ours))
		Expect(extension.Add(extended)).To(BeEmpty())
		Expect(applied(extended, extension.Remove)).To(Equal(stockCRD()))
	})

	It("leaves the wrapping of its descriptions to kubectl", func() {
		Expect(json.Marshal(extension.Schema())).To(And(ContainSubstring(`"not blocked\" knows nothing`), Not(ContainSubstring(`\n`))))
	})

	It("goes to the version named v1 alone", func() {
		crd := stockCRD()
		crd.Spec.Versions = append(crd.Spec.Versions, *crd.Spec.Versions[0].DeepCopy())
		crd.Spec.Versions[0].Name = "v1beta1"
		extended := applied(crd, extension.Add)
		Expect(extended.Spec.Versions[0]).To(Equal(crd.Spec.Versions[0]))
		Expect(columnNames(extended)).To(Equal(extendedColumns))
	})

	It("leaves a CRD with a foreign field alone", func() {
		crd := stockCRD()
		statusProperties(crd)["disruption"] = apiextensionsv1.JSONSchemaProps{Type: "object", Description: "Karpenter's own."}
		Expect(extension.Inspect(crd)).To(Equal(extension.Foreign))
		Expect(extension.Add(crd)).To(BeEmpty())
		Expect(extension.Remove(crd)).To(BeEmpty())
	})

	It("neither replaces nor removes a foreign column of the same name", func() {
		crd := stockCRD()
		crd.Spec.Versions[0].AdditionalPrinterColumns[1].Name = "DRIFTED"
		extended := applied(crd, extension.Add)
		Expect(columnNames(extended)).To(HavePrefix("NodeClass DRIFTED Ready Allowed Disrupting Blocked Reason Age"))
		Expect(applied(extended, extension.Remove)).To(Equal(crd))
	})

	It("leaves a newer revision as it is, but removes it on request", func() {
		text := string(lo.Must(json.Marshal(applied(stockCRD(), extension.Add))))
		text = strings.NewReplacer(fmt.Sprintf("(revision %d)", extension.Revision), "(revision 999)", `"Blocked"`, `"Renamed"`).Replace(text)
		newer := &extension.CRD{}
		Expect(json.Unmarshal([]byte(text), newer)).To(Succeed())
		Expect(extension.Inspect(newer)).To(Equal(extension.Ours))
		Expect(extension.Add(newer)).To(BeEmpty())
		Expect(applied(newer, extension.Remove)).To(Equal(stockCRD()))
	})

	It("gives up our managedFields entries and no others", func() {
		crd := stockCRD()
		crd.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: v1.Reporter}, {Manager: "helm"}, {Manager: v1.Reporter}, {Manager: "kube-apiserver"}}
		Expect(applied(crd, extension.Release).ManagedFields).To(Equal([]metav1.ManagedFieldsEntry{{Manager: "helm"}, {Manager: "kube-apiserver"}}))
	})

	It("describes every field, and has no rule that a stored value could break", func() {
		var check func(schema apiextensionsv1.JSONSchemaProps, goType reflect.Type)
		check = func(schema apiextensionsv1.JSONSchemaProps, goType reflect.Type) {
			Expect(schema.Properties).To(HaveLen(goType.NumField()))
			Expect(lo.Without(schema.Required, "reason")).To(BeEmpty())
			for field := range goType.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				Expect(schema.Properties[name].Description).NotTo(BeEmpty(), name)
				Expect(schema.Properties[name].Enum).To(BeEmpty(), name)
				switch property := schema.Properties[name]; {
				case property.Type == "object":
					check(property, field.Type.Elem())
				case property.Type == "array" && property.Items.Schema.Type == "object":
					check(*property.Items.Schema, field.Type.Elem())
				}
			}
		}
		check(extension.Schema(), reflect.TypeFor[v1.DisruptionStatus]())
	})
})
