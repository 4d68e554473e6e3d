package deploy

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// CRD reads the NodePool CRD.
func (s Site) CRD() *apiextensionsv1.CustomResourceDefinition {
	GinkgoHelper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	Expect(s.Client.Get(context.Background(), client.ObjectKey{Name: fixtures.CRDName}, crd)).To(Succeed())
	return crd
}

// Admitted returns what the server would store in place of the CRD that it has.
func (s Site) Admitted(given *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	GinkgoHelper()
	outcome := given.DeepCopy()
	// A controller may be writing to the CRD too.
	Expect(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		outcome.ResourceVersion = s.CRD().ResourceVersion
		return s.Client.Update(context.Background(), outcome, client.DryRunAll)
	})).To(Succeed())
	return outcome
}

// Mentions reports whether the product's name is anywhere in an object, as in a mark or a field manager.
func Mentions(object any) bool {
	text, err := json.Marshal(object)
	Expect(err).NotTo(HaveOccurred())
	return bytes.Contains(text, []byte(Name))
}

// HelmKarpenterCRDs installs or upgrades a release of Karpenter's CRDs as its karpenter-crd chart does:
// as templates, which Helm applies on the server.
func (s Site) HelmKarpenterCRDs(release string) {
	GinkgoHelper()
	chart := GinkgoT().TempDir()
	Expect(os.CopyFS(filepath.Join(chart, "templates"), os.DirFS(KarpenterCRDs(release)))).To(Succeed())
	Expect(os.Remove(filepath.Join(chart, "templates", ".done"))).To(Succeed())
	Expect(os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: karpenter-crd, version: "+release[1:]+"}"), 0o600)).To(Succeed())
	Expect(cluster.Output(s.HelmCommand("upgrade", "--install", "karpenter-crd", chart, "--server-side=true"))).To(ContainSubstring("STATUS: deployed"))
}

// ApplyKarpenterCRDs installs or upgrades them with `kubectl apply --server-side`, without force.
func (s Site) ApplyKarpenterCRDs(release string) {
	GinkgoHelper()
	Expect(s.Kubectl("apply", "--server-side", "-f", KarpenterCRDs(release))).To(ContainSubstring(fixtures.CRDName + " serverside-applied"))
}

// KarpenterCRDs is the folder with the CRDs of a release.
func KarpenterCRDs(release string) string {
	GinkgoHelper()
	dir, err := tools.KarpenterCRDs(release)
	Expect(err).NotTo(HaveOccurred())
	return dir
}
