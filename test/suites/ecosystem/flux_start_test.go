//go:build ecosystem

package ecosystem_test

import (
	"fmt"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// gitRepository is the source that `flux bootstrap` makes.
const gitRepository = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: %q, ref: {branch: main}, interval: 2s}
`

type flux struct {
	site deploy.Site
	repository
}

type kustomization struct {
	Status struct {
		LastAppliedRevision string             `json:"lastAppliedRevision"`
		Conditions          []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (k kustomization) Ready() metav1.Condition {
	return lo.FromPtr(meta.FindStatusCondition(k.Status.Conditions, "Ready"))
}

// startFlux runs the source controller and the kustomize controller.
func startFlux(site deploy.Site) flux {
	GinkgoHelper()
	installCRDs(site, lo.Must(tools.FluxCRDs())...)
	kubectl(site, "create", "namespace", "flux-system")
	dir, storage := lo.Must(tools.Flux()), "127.0.0.1:"+freePort()
	for controller, args := range map[string][]string{
		"source-controller":    {"--storage-path=" + GinkgoT().TempDir(), "--storage-addr=" + storage, "--storage-adv-addr=" + storage},
		"kustomize-controller": {"--requeue-dependency=1s"},
	} {
		args = append(args, "--metrics-addr=0", "--events-addr=", "--health-addr=127.0.0.1:"+freePort())
		run(site, []string{"RUNTIME_NAMESPACE=flux-system"}, filepath.Join(dir, controller), args...)
	}
	f := flux{site: site, repository: newRepository()}
	f.commit(files{"README": ""})
	apply(site, fmt.Sprintf(gitRepository, f.url))
	return f
}

// poll returns a function, for Eventually and Consistently, that reads a Kustomization.
func (f flux) poll(name string) func() (kustomization, error) {
	return func() (kustomization, error) {
		return read[kustomization](f.site, "kustomize.toolkit.fluxcd.io/v1", "Kustomization", client.ObjectKey{Namespace: "flux-system", Name: name})
	}
}

func (f flux) awaitReady(name, revision string) {
	GinkgoHelper()
	Eventually(f.poll(name)).Should(And(HaveField("Status.LastAppliedRevision", HaveSuffix(revision)), HaveField("Ready().Status", metav1.ConditionTrue)))
}
