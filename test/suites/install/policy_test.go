package install_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
)

type (
	crdVersion = apiextensionsv1.CustomResourceDefinitionVersion
	column     = apiextensionsv1.CustomResourceColumnDefinition
	schema     = apiextensionsv1.JSONSchemaProps
)

// variant returns a function that copies a CRD with edits to its first version.
func variant(edits ...func(*crdVersion)) func(*crd) *crd {
	return func(original *crd) *crd {
		edited := original.DeepCopy()
		edited.APIVersion, edited.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
		for _, edit := range edits {
			edit(&edited.Spec.Versions[0])
		}
		return edited
	}
}

func withForeignField(version *crdVersion) {
	version.Schema.OpenAPIV3Schema.Properties["status"].Properties["disruption"] = schema{Type: "object", Properties: map[string]schema{"theirs": {Type: "integer"}}}
}

func withForeignColumn(version *crdVersion) {
	version.AdditionalPrinterColumns = append(version.AdditionalPrinterColumns, column{Name: "DRIFTED", Type: "integer", JSONPath: ".status.nodes"})
}

func withoutColumns(names ...string) func(*crdVersion) {
	return func(version *crdVersion) {
		version.AdditionalPrinterColumns = slices.DeleteFunc(version.AdditionalPrinterColumns, func(c column) bool {
			return len(names) == 0 || slices.Contains(names, c.Name)
		})
	}
}

func withoutField(version *crdVersion) {
	delete(version.Schema.OpenAPIV3Schema.Properties["status"].Properties, "disruption")
}

func withNewerRevision(version *crdVersion) {
	lo.Must0(json.Unmarshal([]byte(strings.ReplaceAll(string(lo.Must(json.Marshal(version))), "(revision ", "(revision 9")), version))
}

func withOlderRevision(version *crdVersion) {
	lo.Must0(json.Unmarshal(regexp.MustCompile(`revision \d+`).ReplaceAll(lo.Must(json.Marshal(version)), []byte("revision 1")), version))
}

func behindBeta(original *crd) *crd {
	edited := original.DeepCopy()
	beta := *edited.Spec.Versions[0].DeepCopy()
	beta.Name, beta.Storage = "v1beta1", false
	edited.Spec.Versions = append([]crdVersion{beta}, edited.Spec.Versions...)
	return edited
}

// policySpecs need the policy to be in force.
func policySpecs(site *deploy.Site) {
	DescribeTable("has the policy do just what the Go code does to a CRD", func(extended bool, edit func(*crd) *crd, changes bool) {
		given := stockCRD(olderKarpenter)
		if extended {
			given = decodeCRD(extendCRD(*site, nodePoolCRDFile(olderKarpenter)))
		}
		given = edit(given)
		file := filepath.Join(GinkgoT().TempDir(), "crd.json")
		Expect(os.WriteFile(file, lo.Must(json.Marshal(given)), 0o600)).To(Succeed())

		got := site.Admitted(given).Spec.Versions
		Expect(got).To(BeComparableTo(decodeCRD(extendCRD(*site, file)).Spec.Versions))
		Expect(reflect.DeepEqual(got, given.Spec.Versions)).To(Equal(!changes))
	},
		Entry("as Karpenter ships it", false, variant(), true),
		Entry("with a foreign column", false, variant(withForeignColumn), true),
		Entry("with a foreign field", false, variant(withForeignField), false),
		Entry("without an Age column", false, variant(withoutColumns("Age")), true),
		Entry("without columns", false, variant(withoutColumns()), true),
		Entry("that has the extension", true, variant(), false),
		Entry("that has lost some of our columns", true, variant(withoutColumns("Blocked", "Next-Change")), true),
		Entry("that has lost our field", true, variant(withoutField), true),
		Entry("that has an older revision", true, variant(withOlderRevision, withoutColumns("Rollout")), true),
		Entry("that has a newer revision", true, variant(withNewerRevision, withoutColumns("Blocked")), false),
	)

	It("has the policy let a CRD with two like versions pass as it is", func() {
		given := behindBeta(stockCRD(olderKarpenter))
		Expect(site.Admitted(given).Spec.Versions).To(Equal(given.Spec.Versions))
	})
}
