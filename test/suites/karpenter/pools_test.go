package karpenter_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const one = `[{nodes: "1"}]`

// freeze began within the last two hours, and has two or more to go.
var freeze = fmt.Sprintf(`[{nodes: "1"}, {nodes: "0", schedule: "0 %d * * *", duration: 4h}]`,
	time.Now().UTC().Add(-time.Hour).Hour())

func kubectl(args ...string) string {
	GinkgoHelper()
	output, err := env.Kubectl(args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

func apply(manifest string) {
	GinkgoHelper()
	command := env.KubectlCommand("apply", "-f", "-")
	command.Stdin = strings.NewReader(manifest)
	Expect(cluster.Output(command)).Error().NotTo(HaveOccurred())
}

func applyf(format string, args ...any) {
	GinkgoHelper()
	apply(fmt.Sprintf(format, args...))
}

func applyPDB(name, pool string, maxUnavailable int) {
	applyf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {maxUnavailable: %d, selector: {matchLabels: {app: %s}}}}`,
		name, maxUnavailable, pool)
}

func applyNodeClass(name, registrationDelay string) {
	applyf(`{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: %s}, spec: {nodeRegistrationDelay: %s}}`, name, registrationDelay)
}

func useNodeClass(pool, name string) {
	env.EditPool(pool, "{template: {spec: {nodeClassRef: {name: "+name+"}}}}")
}

// createLimited has a limit keep a busy Karpenter from launching too many nodes, until awaitNodes lifts it.
func createLimited(pool, budgets, spec string, nodes int32) {
	env.CreatePool(pool, budgets, lo.Compact([]string{spec, fmt.Sprintf("{limits: {cpu: %d}}", 2*nodes)})...)
	env.launching[pool] = nodes
}

// launch asks for a pool with one pod to a node.
func launch(pool, budgets, spec string, nodes int32, edits ...func(*appsv1.Deployment)) {
	createLimited(pool, budgets, spec, nodes)
	workload := fixtures.NewWorkload(pool, nodes)
	for _, edit := range edits {
		edit(workload)
	}
	Expect(env.Client.Create(ctx, workload)).To(Succeed())
}

// launchInZones is for a pool that must use a budget of two in full.
func launchInZones(pool, budgets, spec string, nodes int32) {
	createLimited(pool, budgets, spec, nodes)
	env.CreateWorkload(pool, nodes)
}

func doNotDisrupt(d *appsv1.Deployment) {
	d.Spec.Template.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}
}

func awaitNodes(pool string) {
	GinkgoHelper()
	env.AwaitWorkload(pool)
	Eventually(env.NodeClaims, 3*time.Minute).WithArguments(pool, karpv1.ConditionTypeInitialized).
		Should(HaveLen(int(env.launching[pool])), pool)
	env.EditPool(pool, "{limits: null}")
	delete(env.launching, pool)
}

func awaitLaunched() {
	for _, pool := range slices.Sorted(maps.Keys(env.launching)) {
		awaitNodes(pool)
	}
}

func drift(pools ...string) {
	for _, pool := range pools {
		env.old[pool] = claimNames(pool)
		env.Drift(pool)
	}
}

func driftAndHold(pools ...string) {
	for _, pool := range pools {
		env.old[pool] = claimNames(pool)
		env.DriftAndHold(pool)
	}
}

func releaseReplacement(pool string) {
	kubectl("taint", "node", "-l", "karpenter.sh/nodepool="+pool+",!karpenter.sh/initialized", "test.invalid/hold-")
}

// keepReleasing lets a held rollout go on, until the calling node ends.
func keepReleasing(pool string) {
	releasing, stop := context.WithCancel(ctx)
	var group wait.Group
	group.Start(func() {
		defer GinkgoRecover()
		wait.Until(func() { env.Release(pool) }, 500*time.Millisecond, releasing.Done())
	})
	DeferCleanup(func() {
		stop()
		group.Wait()
	})
}

func claimNames(pool string) []string {
	return lo.Map(env.NodeClaims(pool), func(claim karpv1.NodeClaim, _ int) string { return claim.Name })
}

func newestClaim(pool string) karpv1.NodeClaim {
	return lo.LatestBy(env.NodeClaims(pool), func(claim karpv1.NodeClaim) time.Time { return claim.CreationTimestamp.Time })
}
