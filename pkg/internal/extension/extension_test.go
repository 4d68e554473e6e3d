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
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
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

// narrowColumns are those that show without -o wide.
func narrowColumns(crd *extension.CRD) string {
	names := lo.FilterMap(crd.Spec.Versions[0].AdditionalPrinterColumns, func(c extension.Column, _ int) (string, bool) {
		return c.Name, c.Priority == 0
	})
	return strings.Join(names, " ")
}

func statusProperties(crd *extension.CRD) map[string]apiextensionsv1.JSONSchemaProps {
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties
}

var _ = Describe("the extension", func() {
	const extendedColumns = "NodeClass Nodes Ready Allowed Disrupting Drifted Blocked Reason Age Weight CPU Memory " +
		"Allowed-Drifted Allowed-Empty Allowed-Underutilized Next-Change Rollout"

	It("goes around Karpenter's columns once, and comes out without a trace", func() {
		extended := applied(stockCRD(), extension.Full.Add)
		Expect(columnNames(extended)).To(Equal(extendedColumns))
		Expect(extension.Inspect(extended)).To(Equal(extension.Ours))
		Expect(extension.Full.Add(extended)).To(BeEmpty())
		Expect(applied(extended, extension.Remove)).To(Equal(stockCRD()))
	})

	It("changes its layout either way, and comes out of each without a trace", func() {
		full, compact := applied(stockCRD(), extension.Full.Add), applied(stockCRD(), extension.Compact.Add)
		Expect(narrowColumns(full)).To(Equal("NodeClass Nodes Ready Allowed Disrupting Reason Age Rollout"))
		Expect(narrowColumns(compact)).To(Equal("NodeClass Nodes Ready Age Rollout"))
		Expect(columnNames(compact)).To(Equal("NodeClass Nodes Ready Age Weight CPU Memory " +
			"Allowed Disrupting Drifted Blocked Reason Allowed-Drifted Allowed-Empty Allowed-Underutilized Next-Change Rollout"))
		Expect(extension.ServedBy(compact).IsWhole()).To(BeTrue())
		Expect(extension.Compact.Add(compact)).To(BeEmpty())
		Expect(applied(full, extension.Compact.Add)).To(Equal(compact))
		Expect(applied(compact, extension.Full.Add)).To(Equal(full))
		Expect(applied(compact, extension.Remove)).To(Equal(stockCRD()))
	})

	It("leaves a column of ours that the CRD's owner has moved to -o wide", func() {
		crd := applied(stockCRD(), extension.Full.Add)
		crd.Spec.Versions[0].AdditionalPrinterColumns[3].Priority = 1
		Expect(extension.Full.Add(crd)).To(BeEmpty())
	})

	It("leaves the wrapping of its descriptions to kubectl", func() {
		Expect(json.Marshal(extension.Full.Schema())).To(And(ContainSubstring(`"not blocked\" knows nothing`), Not(ContainSubstring(`\n`))))
	})

	It("goes to the version named v1 alone", func() {
		crd := stockCRD()
		crd.Spec.Versions = append(crd.Spec.Versions, *crd.Spec.Versions[0].DeepCopy())
		crd.Spec.Versions[0].Name = "v1beta1"
		extended := applied(crd, extension.Full.Add)
		Expect(extended.Spec.Versions[0]).To(Equal(crd.Spec.Versions[0]))
		Expect(columnNames(extended)).To(Equal(extendedColumns))
	})

	It("leaves a CRD with a foreign field alone", func() {
		crd := stockCRD()
		statusProperties(crd)["disruption"] = apiextensionsv1.JSONSchemaProps{Type: "object", Description: "Karpenter's own."}
		Expect(extension.Inspect(crd)).To(Equal(extension.Foreign))
		Expect(extension.Full.Add(crd)).To(BeEmpty())
		Expect(extension.Remove(crd)).To(BeEmpty())
	})

	It("neither replaces nor removes a foreign column of the same name", func() {
		crd := stockCRD()
		crd.Spec.Versions[0].AdditionalPrinterColumns[1].Name = "DRIFTED"
		extended := applied(crd, extension.Full.Add)
		Expect(columnNames(extended)).To(HavePrefix("NodeClass DRIFTED Ready Allowed Disrupting Blocked Reason Age"))
		Expect(applied(extended, extension.Remove)).To(Equal(crd))
	})

	It("leaves a newer revision as it is, but removes it on request", func() {
		text := string(lo.Must(json.Marshal(applied(stockCRD(), extension.Full.Add))))
		text = strings.NewReplacer(fmt.Sprintf("(revision %d)", extension.Revision), "(revision 999)", `"Blocked"`, `"Renamed"`).Replace(text)
		newer := &extension.CRD{}
		Expect(json.Unmarshal([]byte(text), newer)).To(Succeed())
		Expect(extension.Inspect(newer)).To(Equal(extension.Ours))
		Expect(extension.Full.Add(newer)).To(BeEmpty())
		Expect(extension.Compact.Add(newer)).To(BeEmpty())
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
		check(extension.Full.Schema(), reflect.TypeFor[v1.DisruptionStatus]())
	})
})
