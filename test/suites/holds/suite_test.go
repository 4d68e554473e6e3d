// Package holds_test stalls rollouts of the real Karpenter in every way that a local cluster allows, checks what the
// NodePool and the plugin then say, and cures each.
package holds_test

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

const one = `[{nodes: "1"}]`

var (
	isLong = flag.Bool("long", false, "run the specs that wait for Karpenter's own time-outs, in place of the others")

	ctx     = context.Background()
	env     *suite.Env
	history *suite.History
)

func TestHolds(t *testing.T) { suite.Run(t, "Holds") }

var _ = BeforeSuite(func() {
	// A nomination lasts twice the batch, and must not lapse before Karpenter renews it.
	env = suite.Start(cluster.Options{RunKarpenter: true, KarpenterEnv: []string{"FEATURE_GATES=StaticCapacity=true", "BATCH_MAX_DURATION=12s"}})
	history = env.RecordHistory()
})

func kubectl(args ...string) string {
	GinkgoHelper()
	output, err := env.Kubectl(args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

func apply(format string, args ...any) {
	GinkgoHelper()
	command := env.KubectlCommand("apply", "-f", "-")
	command.Stdin = strings.NewReader(fmt.Sprintf(format, args...))
	Expect(cluster.Output(command)).Error().NotTo(HaveOccurred())
}

func applyPDB(name, pool string, maxUnavailable int) {
	apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {maxUnavailable: %d, selector: {matchLabels: {app: %s}}}}`,
		name, maxUnavailable, pool)
}

func applyNodeClass(name, registrationDelay string) {
	apply(`{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: %s}, spec: {nodeRegistrationDelay: %s}}`, name, registrationDelay)
}

func useNodeClass(pool, name string) {
	env.EditPool(pool, "{template: {spec: {nodeClassRef: {name: "+name+"}}}}")
}

// launch asks for a pool with one pod to a node. Until awaitNodes, a limit keeps a busy Karpenter from launching too many.
func launch(pool, budgets, spec string, nodes int32, edits ...func(*appsv1.Deployment)) {
	env.CreatePool(pool, budgets, lo.Compact([]string{spec, fmt.Sprintf("{limits: {cpu: %d}}", 2*nodes)})...)
	workload := fixtures.NewWorkload(pool, nodes)
	for _, edit := range edits {
		edit(workload)
	}
	Expect(env.Client.Create(ctx, workload)).To(Succeed())
}

func awaitNodes(pool string, nodes int32) {
	GinkgoHelper()
	env.AwaitWorkload(pool)
	Eventually(env.NodeClaims, 3*time.Minute).WithArguments(pool, karpv1.ConditionTypeInitialized).Should(HaveLen(int(nodes)), pool)
	env.EditPool(pool, "{limits: null}")
	Eventually(env.Poll(pool)).Should(And(Satisfy(fixtures.Pool.IsCurrent), HaveField("Disruption().Nodes", nodes)))
}

func claimNames(pool string) []string {
	return lo.Map(env.NodeClaims(pool), func(claim karpv1.NodeClaim, _ int) string { return claim.Name })
}

func firstHold(pool fixtures.Pool) v1.Hold { return lo.FirstOrEmpty(pool.Disruption().Holds) }

func isHeldFirstBy(kind v1.HoldKind, details ...OmegaMatcher) OmegaMatcher {
	return WithTransform(firstHold, And(append(details, HaveField("Kind", kind))...))
}

func isStalledOn(cause string) OmegaMatcher {
	return And(HaveField("RolledOut().Reason", "Stalled"), HaveField("Rollout().Summary", HaveSuffix(" Stalled ("+cause+")")))
}

func rolloutEvents(pool string) []string {
	return lo.Filter(env.EventReasons(pool), func(reason string, _ int) bool { return strings.HasPrefix(reason, "Rollout") })
}

// expectComplete waits at the gate, as a pipeline would, and checks that it has let no old node through.
func expectComplete(pool string, old []string) {
	GinkgoHelper()
	kubectl("wait", "nodepool/"+pool, "--for=condition=RolledOut", "--timeout=4m")
	Expect(lo.Intersect(claimNames(pool), old)).To(BeEmpty(), "old NodeClaims of "+pool)
	Expect(env.Pool(pool).Rollout()).To(And(HaveField("State", v1.RolloutComplete), HaveField("Outdated", BeZero()), HaveField("EndTime", Not(BeNil()))))
	Eventually(func() string { return lo.LastOrEmpty(rolloutEvents(pool)) }).Should(Equal(v1.EventRolloutCompleted))
}

// firstSeen returns the first version of a pool that matches. The history's watch can trail a read of the pool.
func firstSeen(pool string, matcher OmegaMatcher) suite.Version {
	GinkgoHelper()
	var matching []suite.Version
	Eventually(history.Of).WithArguments(pool).Should(ContainElement(HaveField("Pool", matcher), &matching))
	return matching[0]
}
