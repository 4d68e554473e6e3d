//go:build ecosystem

package ecosystem_test

import (
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
)

// Patches to the recipe's NodePool.
const (
	onKwok = `spec: {template: {spec: {nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}, requirements: [
		{key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]}, {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}`
	frozen = `spec: {disruption: {budgets: [{nodes: "0"}]}}`
	// No replacement becomes ready until the fixtures' Release removes this taint.
	held      = `spec: {template: {spec: {startupTaints: [{key: test.invalid/hold, effect: NoSchedule}]}}}`
	relabeled = `spec: {template: {metadata: {labels: {test.invalid/image: bad}}}}`
	impatient = `metadata: {annotations: {disruption-status/progress-deadline: 5s}}`
	ungated   = `metadata: {name: batch, annotations: {disruption-status/wait-for-rollout: null}}`
)

func nodePool(patches ...string) string {
	manifest := lo.Must(yaml.YAMLToJSON([]byte(recipe("gated-nodepool.yaml"))))
	for _, patch := range append([]string{onKwok}, patches...) {
		manifest = lo.Must(jsonpatch.MergePatch(manifest, lo.Must(yaml.YAMLToJSON([]byte(patch)))))
	}
	return string(lo.Must(yaml.JSONToYAML(manifest)))
}

// launchNodes gives both pools a node.
func launchNodes(site deploy.Site) {
	GinkgoHelper()
	site.CreateWorkload("web", 1)
	site.CreateWorkload("batch", 1)
	site.AwaitWorkload("web")
	site.AwaitWorkload("batch")
}

// rolloutState is the reason of a pool's RolledOut condition, if that is current.
func rolloutState(site deploy.Site, name string) string {
	pool := site.Pool(name)
	condition := pool.RolledOut()
	if condition.ObservedGeneration != pool.Generation {
		return fmt.Sprint("not reported for generation ", pool.Generation)
	}
	return condition.Reason
}

func awaitRollout(site deploy.Site, pool, state string) {
	GinkgoHelper()
	Eventually(rolloutState).WithArguments(site, pool).Should(Equal(state))
}

// finishRollout lets the replacements become ready, and expects the marker to change only once no old node is left.
func finishRollout(site deploy.Site, want string) {
	GinkgoHelper()
	Eventually(func() (string, error) {
		site.Release("web")
		return pollMarker(site, "next")()
	}).Should(Equal(want))
	Expect(site.NodeClaims("web")).To(HaveEach(HaveField("Spec.StartupTaints", Not(BeEmpty()))))
	Expect(rolloutState(site, "batch")).To(Equal("Waiting"), "the pool without the annotation, which must hold nothing back")
}

// protectNodes makes the next rollout stall.
func protectNodes(site deploy.Site) {
	GinkgoHelper()
	kubectl(site, "annotate", "nodes", "--selector", karpv1.NodePoolLabelKey+"=web", karpv1.DoNotDisruptAnnotationKey+"=true")
}
