package upgrade_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// format names a folder of testdata with what a release has stored, and the NodePool in it. The files are never edited.
type format string

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// restored is a format's data in the cluster.
type restored struct {
	format
	// shift moves every stored time. The API server dates the objects itself, and the status must fit those dates.
	shift time.Duration
	// status is the NodePool's, in JSON.
	status string
	// lastWrite is the latest time that the release had seen.
	lastWrite time.Time
}

func (f format) pool() string { return string(f) }

// read returns a file as JSON, with its times shifted.
func (f format) read(name string, shift time.Duration) []byte {
	text := lo.Must(yaml.YAMLToJSON(lo.Must(os.ReadFile(filepath.Join("testdata", string(f), name)))))
	return timestamp.ReplaceAllFunc(text, func(stored []byte) []byte {
		return lo.Must(time.Parse(time.RFC3339, string(stored))).Add(shift).AppendFormat(nil, time.RFC3339)
	})
}

// restore puts the extension and the NodePool with its two nodes into the cluster, until the spec ends.
func (f format) restore() restored {
	f.restoreExtension()
	var stored fixtures.Pool
	lo.Must0(json.Unmarshal(f.read("nodepool.yaml", 0), &stored))
	createAnew(f.read("nodepool.yaml", 0))
	DeferCleanup(func() {
		site.DeletePool(f.pool())
		deleteMachinesAndPods()
		site.DeleteRecords()
		kubectl("delete", "--raw", "/api/v1/namespaces/default/events")
	})
	nodes := []string{f.pool() + "-1", f.pool() + "-2"}
	var created time.Time
	for _, node := range nodes {
		machine := fixtures.NewMachine(f.pool(), node)
		site.CreateMachine(machine)
		created = machine.Claim.CreationTimestamp.Time
		site.SetClaimCondition(node, karpv1.ConditionTypeDrifted, "NodePoolDrifted", created)
	}
	protect(f.pool(), nodes...)

	// The stored pool was made in the same second as its NodeClaims.
	r := restored{format: f, shift: created.Sub(stored.CreationTimestamp.Time)}
	updated := lo.FromPtr(stored.Rollout().LastUpdateTime).Time
	r.lastWrite = lo.Latest(stored.Condition().LastTransitionTime.Time, updated).Add(r.shift)
	var pool struct{ Status json.RawMessage }
	lo.Must0(json.Unmarshal(f.read("nodepool.yaml", r.shift), &pool))
	r.status = string(pool.Status)
	// For a moment, the server can still prune by the schema from before.
	Eventually(site.Kubectl).WithArguments("patch", "nodepool", f.pool(), "--subresource=status", "--type=merge",
		"--field-manager="+v1.Reporter, "-p", fmt.Sprintf(`{"status": %s}`, r.status), "-o=jsonpath={.status}").
		Should(MatchJSON(r.status))
	return r
}

func (f format) restoreExtension() {
	var extension struct {
		AdditionalPrinterColumns []apiextensionsv1.CustomResourceColumnDefinition
		Disruption               apiextensionsv1.JSONSchemaProps
	}
	lo.Must0(json.Unmarshal(f.read("extension.yaml", 0), &extension))
	crd := site.CRD()
	DeferCleanup(setCRD, *crd.Spec.DeepCopy())
	crd.Spec.Versions[0].AdditionalPrinterColumns = extension.AdditionalPrinterColumns
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties["disruption"] = extension.Disruption
	setCRD(crd.Spec)
}

func setCRD(spec apiextensionsv1.CustomResourceDefinitionSpec) {
	Eventually(func() error {
		crd := site.CRD()
		crd.Spec = spec
		return site.Client.Update(ctx, crd)
	}).Should(Succeed())
}

// createAnew stores an object that was read from another cluster.
func createAnew(stored []byte) *unstructured.Unstructured {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	Expect(object.UnmarshalJSON(stored)).To(Succeed())
	object.SetResourceVersion("")
	Expect(site.Client.Create(ctx, object)).To(Succeed())
	return object
}
