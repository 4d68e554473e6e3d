//go:build ecosystem

package ecosystem_test

import (
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// onAWS makes the recipe's pool one that the AWS provider's in-memory APIs can serve.
var onAWS = "spec: " + fixtures.OnAWS("web", "m5.large")

// nodeClass is the recipe's, with the given image. Its nodes take long enough to boot for an early gate to show.
func nodeClass(image int) string {
	spec := lo.Must(jsonpatch.MergePatch(lo.Must(yaml.YAMLToJSON([]byte(recipe("gated-nodeclass.yaml")))), fixtures.EC2NodeClass("web", fixtures.ImageSpec(image))))
	return string(lo.Must(jsonpatch.MergePatch(spec, []byte(`{"metadata": {"annotations": {"test.invalid/boot-time": "10s"}}}`))))
}

// expectNodeClassGated commits a first install, then a new image alone, and then one with a change of the pool.
func expectNodeClassGated(site deploy.Site, commit func(class, pool, next string)) {
	GinkgoHelper()
	site.RunController(site.ControllerUser())
	awaitMarker := func(want string) {
		GinkgoHelper()
		Eventually(pollMarker(site, "next"), 4*time.Minute, 100*time.Millisecond).Should(Equal(want))
	}
	commit(nodeClass(1), nodePool(onAWS), marker("next", "first"))
	awaitMarker("first")
	Expect(site.Client.Create(ctx, fixtures.NewWorkload("web", 1))).To(Succeed())
	site.AwaitWorkload("web")

	commit(nodeClass(2), nodePool(onAWS), marker("next", "second"))
	awaitMarker("second")
	Expect(site.NodeClaims("web")).To(ConsistOf(HaveField("Status.ImageID", fixtures.Image(2))))

	commit(nodeClass(3), nodePool(onAWS, relabeled), marker("next", "third"))
	awaitMarker("third")
	Expect(site.NodeClaims("web")).To(ConsistOf(And(HaveField("Status.ImageID", fixtures.Image(3)), HaveField("Labels", HaveKey("test.invalid/image")))))
}

var _ = Describe("a first install and each commit that changes an EC2NodeClass are gated to their end", func() {
	It("by Argo CD", func() {
		site := start(cluster.Options{RunKarpenter: true, AWS: true})
		argo := startArgoCD(site)
		expectNodeClassGated(site, func(class, pool, next string) {
			argo.commit(files{"nodepools/class.yaml": class, "nodepools/web.yaml": pool, "nodepools/next.yaml": next})
			argo.apply("nodepools")
			argo.patch("nodepools", `{"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}`)
		})
	})

	It("by Flux", func() {
		site := start(cluster.Options{RunKarpenter: true, AWS: true})
		cd := startFlux(site)
		expectNodeClassGated(site, func(class, pool, next string) {
			cd.commit(files{"nodeclasses/web.yaml": class, "nodepools/web.yaml": pool, "workloads/next.yaml": next})
			apply(site, recipe("flux/nodepools.yaml", "retryInterval: 30s", "retryInterval: 2s"))
		})
	})
})
