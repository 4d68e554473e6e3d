//go:build ecosystem

package ecosystem_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

const (
	olderKarpenter = tools.DefaultKarpenter
	newerKarpenter = tools.NewerKarpenter
)

// managedCRD is Karpenter's NodePool CRD, in a folder that a GitOps tool applies.
type managedCRD struct {
	site deploy.Site
	// sync commits files, and waits until the tool reports that it has applied them.
	sync func(files)
}

const crdPath = "karpenter-crds/nodepools.yaml"

func stockCRDFile(release string) string {
	return filepath.Join(deploy.KarpenterCRDs(release), "karpenter.sh_nodepools.yaml")
}

func stockCRD(release string) string { return string(lo.Must(os.ReadFile(stockCRDFile(release)))) }

func (m managedCRD) extended(release string) string {
	return lo.Must(cluster.Output(m.site.Command(m.site.Binary, "extend-crd", "-f", stockCRDFile(release))))
}

func decodeCRD(text string) *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	lo.Must0(yaml.Unmarshal([]byte(text), crd))
	return crd
}

// awaitExtended waits until the cluster has a release's CRD with the extension.
func (m managedCRD) awaitExtended(release string) {
	GinkgoHelper()
	want := decodeCRD(m.extended(release)).Spec.Versions
	Eventually(m.site.CRD).Should(And(HaveField("Spec.Versions", want), HaveField("ManagedFields", Not(Satisfy(deploy.Mentions)))))
}

// awaitPolicy waits until the API server has loaded the admission policy.
func (m managedCRD) awaitPolicy() {
	GinkgoHelper()
	Eventually(func() (apiextensionsv1.CustomResourceDefinitionSpec, error) {
		crd := decodeCRD(stockCRD(olderKarpenter))
		crd.ResourceVersion = m.site.CRD().ResourceVersion
		err := m.site.Client.Update(ctx, crd, client.DryRunAll)
		return crd.Spec, err
	}).Should(Satisfy(deploy.Mentions))
}

// commit changes a marker too, so that the tool always has something to apply.
func (m managedCRD) commit(changes files) {
	GinkgoHelper()
	value := rand.String(8)
	m.sync(lo.Assign(changes, files{"karpenter-crds/unrelated.yaml": marker("unrelated", value)}))
	Expect(pollMarker(m.site, "unrelated")()).To(Equal(value))
}

// expectUntouchedBy expects a commit to leave the CRD's spec alone.
func (m managedCRD) expectUntouchedBy(changes files) {
	GinkgoHelper()
	generation := m.site.CRD().Generation
	m.commit(changes)
	Consistently(m.site.CRD).Should(HaveField("Generation", generation))
}

// expectUpgrade commits a release's CRD. One write means that the extension never left, and two that the controller put it back.
func (m managedCRD) expectUpgrade(release, manifest string, writes int64) {
	GinkgoHelper()
	generation := m.site.CRD().Generation
	m.commit(files{crdPath: manifest})
	m.awaitExtended(release)
	Consistently(m.site.CRD).Should(HaveField("Generation", generation+writes))
}
