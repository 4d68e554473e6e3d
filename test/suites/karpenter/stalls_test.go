package karpenter_test

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/kubelet"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// stall is one way to hold a rollout, in a pool of its own.
type stall struct {
	pool, story string
	spec        string
	workload    func(*appsv1.Deployment)
	// nodes is 1 by default.
	nodes int32
	// neverReady says that the pool's node is not to be waited for.
	neverReady bool
	// cause runs before the edit that drifts the pool.
	cause func(pool string)
	// advice matches the fix. If that is no command, or the command only begins it, byHand does what it says.
	advice string
	byHand func(pool string)
	// takesOther says that the scene goes by the second choice, and atOnce that it asks without letting time pass.
	takesOther, atOnce bool
	first, other       suite.Choice
	// karpenterSays matches the event that is the only evidence of the hold.
	karpenterSays string

	kind    v1.HoldKind
	stage   v1.Stage
	lasting bool
	// object is what the hold must name; by default the node.
	object string
	// lead is how far the clock may run ahead until the hold is named; by default usualLead.
	lead time.Duration
}

// pastPodsComingBack is when a PodDisruptionBudget that needs all its pods has stalled a rollout.
const pastPodsComingBack = 7 * time.Minute

const unschedulable = "(?i)not all pods would schedule"

func nodeOf(pool string) string { return env.Nodes(pool)[0].Name }

var knownStalls = []stall{
	{
		pool: "pdb", story: "a PodDisruptionBudget can never allow an eviction", nodes: 2,
		kind: v1.HoldPodDisruptionBudget, stage: v1.StageDrifted, lasting: true, object: "default/checkout",
		cause:  func(pool string) { applyPDB("checkout", pool, 0) },
		advice: "^Give default/checkout a maxUnavailable of 1",
	},
	{
		pool: "all-needed", story: "a PodDisruptionBudget has a minAvailable of all its pods", nodes: 2,
		kind: v1.HoldPodDisruptionBudget, stage: v1.StageDrifted, lasting: true, object: "default/all-needed",
		lead: pastPodsComingBack, workload: startsSlowly,
		cause:  func(pool string) { requireAvailable(pool, 2) },
		advice: "in place of its minAvailable",
	},
	{
		pool: "single", story: "a PodDisruptionBudget protects a single replica",
		kind: v1.HoldPodDisruptionBudget, stage: v1.StageDrifted, lasting: true, object: "default/single",
		workload: startsSlowly,
		cause:    func(pool string) { applyPDB(pool, pool, 0) },
		advice:   "^Give Deployment default/single a second replica",
	},
	{
		pool: "operated", story: "a PodDisruptionBudget protects the only pod that an operator wants",
		kind: v1.HoldPodDisruptionBudget, stage: v1.StageDrifted, lasting: true, object: "default/operated",
		lead: pastPodsComingBack,
		workload: func(d *appsv1.Deployment) {
			startsSlowly(d)
			d.Spec.Template.Labels["app.kubernetes.io/managed-by"] = "some-operator"
		},
		cause:  func(pool string) { requireAvailable(pool, 1) },
		advice: "^No fix keeps Deployment default/operated up", takesOther: true,
	},
	{
		pool: "crashing", story: "a pod that crashes on a reverted image keeps its PodDisruptionBudget closed",
		spec: "{template: {metadata: {labels: {" + kubelet.ImageLabel + ": bad}}}}", neverReady: true,
		kind: v1.HoldPodDisruptionBudget, stage: v1.StageDrifted, object: "default/crashing",
		workload: func(d *appsv1.Deployment) {
			kubelet.Script{"bad": {CrashFor: kubelet.Forever}}.Apply(&d.Spec.Template.ObjectMeta)
		},
		cause: func(pool string) {
			applyPDB(pool, pool, 1)
			Eventually(env.Kubectl, time.Minute).WithArguments("get", "pods", "-l", "app="+pool,
				"-o=jsonpath={.items[*].status.containerStatuses[*].restartCount}").Should(MatchRegexp("^[2-9]"))
			env.EditPool(pool, "{template: {metadata: {labels: {"+kubelet.ImageLabel+": good}}}}")
		},
		advice: "^Pod default/crashing-.* is crash-looping", atOnce: true,
	},
	{
		pool: "overlap", story: "two PodDisruptionBudgets select a pod",
		kind: v1.HoldOverlappingPodDisruptionBudgets, stage: v1.StageDrifted, lasting: true, object: "default/team",
		cause:  func(pool string) { applyPDB("team", pool, 1); applyPDB("platform", pool, 1) },
		advice: "Then keep default/platform, and delete team",
	},
	{
		pool: "pod-annotation", story: "a pod has do-not-disrupt",
		kind: v1.HoldPodDoNotDisrupt, stage: v1.StageDrifted, lasting: true, object: "Deployment default/pod-annotation",
		workload: doNotDisrupt,
		advice:   "Then remove karpenter.sh/do-not-disrupt from the pods",
	},
	{
		pool: "node-annotation", story: "a node has do-not-disrupt", spec: graceOfAnHour,
		kind: v1.HoldNodeDoNotDisrupt, stage: v1.StageDrifted, lasting: true,
		cause:  func(pool string) { kubectl("annotate", "node", nodeOf(pool), karpv1.DoNotDisruptAnnotationKey+"=true") },
		advice: "Then remove the annotation karpenter.sh/do-not-disrupt from the nodes",
	},
	{
		pool: "limits", story: "the limits are below the usage",
		kind: v1.HoldNodePoolLimits, lasting: true, object: "limits", karpenterSays: unschedulable,
		cause:  func(pool string) { env.EditPool(pool, "{limits: {cpu: 1}}") },
		advice: "Then raise spec.limits",
	},
	{
		pool: "static", story: "a static pool has no room above its replicas", spec: "{replicas: 1}",
		kind: v1.HoldNodePoolLimits, lasting: true, object: "static",
		cause:  func(pool string) { env.EditPool(pool, "{limits: {nodes: 1}}") },
		advice: "^Raise spec.limits.nodes",
	},
	{
		pool: "no-fit", story: "the pods select a label that the edit removed", spec: "{template: {metadata: {labels: {test.invalid/tier: old}}}}",
		kind: v1.HoldPodsUnschedulable, stage: v1.StageDrifted, lasting: true, object: "Deployment default/no-fit",
		karpenterSays: unschedulable,
		workload:      func(d *appsv1.Deployment) { d.Spec.Template.Spec.NodeSelector["test.invalid/tier"] = "old" },
		cause: func(pool string) {
			env.EditPool(pool, "{template: {metadata: {labels: {test.invalid/tier: new}}}}")
		},
		advice: "^Make the pods' node selectors",
		byHand: func(pool string) {
			kubectl("patch", "deployment", pool, "-p", `{"spec": {"template": {"spec": {"nodeSelector": {"test.invalid/tier": "new"}}}}}`)
		},
	},
	{
		pool: "not-ready", story: "the NodeClass does not exist",
		kind: v1.HoldNodePoolNotReady, lasting: true, object: "not-ready",
		cause:  func(pool string) { useNodeClass(pool, "missing") },
		advice: `^Create the NodeClass "missing"`,
		byHand: func(string) { applyNodeClass("missing", "0s") },
	},
	{
		pool: "starting", story: "an outdated node has never initialized", neverReady: true,
		spec: "{template: {spec: {startupTaints: [{key: test.invalid/hold, effect: NoSchedule}]}}}",
		kind: v1.HoldNodeNotInitialized, stage: v1.StageStarting,
		cause:  func(pool string) { env.EditPool(pool, "{template: {spec: {startupTaints: null}}}") },
		advice: "^See what the NodeClaim waits for", takesOther: true,
	},
	{
		pool: "slow-stop", story: "a pod takes an hour to stop",
		kind: v1.HoldPodTerminating, stage: v1.StageDraining, object: "Deployment default/slow-stop",
		workload: func(d *appsv1.Deployment) { d.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(3600)) },
		cause:    func(pool string) { kubectl("annotate", "pod", "-l", "app="+pool, cluster.KwokIgnores+"=true") },
		// The wait ends when the kubelet, whose part this plays, has stopped the pod.
		advice: "^Wait",
		byHand: func(pool string) {
			for _, claim := range env.NodeClaims(pool, karpv1.ConditionTypeDisruptionReason) {
				kubectl("delete", "pod", "-l", "app="+pool, "--field-selector=spec.nodeName="+claim.Status.NodeName, "--force")
			}
		},
	},
	{
		pool: "volume", story: "a volume does not detach",
		kind: v1.HoldVolumeAttached, stage: v1.StageDraining,
		cause: func(pool string) {
			applyf(`{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: data},
				spec: {attacher: test.invalid, nodeName: %s, source: {persistentVolumeName: data}}}`, nodeOf(pool))
		},
		advice: "delete the VolumeAttachment",
		byHand: func(string) { kubectl("delete", "volumeattachment", "data") },
	},
	{
		pool: "instance", story: "the instance does not end",
		kind: v1.HoldInstanceTerminating, stage: v1.StageDraining, lead: 16 * time.Minute,
		// The kwok provider ends an instance at once, so a finalizer keeps the NodeClaim at that step.
		cause: func(pool string) {
			kubectl("patch", "nodeclaim", claimNames(pool)[0], "--type=json", "-p", `[{"op": "add", "path": "/metadata/finalizers/-", "value": "test.invalid/slow"}]`)
		},
		advice: "instance at the cloud provider",
		byHand: func(pool string) {
			Eventually(env.NodeClaims, 3*time.Minute).WithArguments(pool, karpv1.ConditionTypeInstanceTerminating).ShouldNot(BeEmpty())
			for _, claim := range env.NodeClaims(pool, karpv1.ConditionTypeInstanceTerminating) {
				kubectl("patch", "nodeclaim", claim.Name, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
			}
		},
	},
}

// nominated shows only once Karpenter has repeated its event, which can take four minutes.
var nominated = stall{
	pool: "nominated", story: "a pod that Karpenter expects on the node stays pending",
	kind: v1.HoldNodeNominated, stage: v1.StageDrifted,
	cause: func(pool string) {
		applyf(`{apiVersion: v1, kind: Pod, metadata: {name: pending},
				spec: {schedulerName: absent, nodeSelector: {%s: %s}, containers: [{name: app, image: never-pulled}]}}`, karpv1.NodePoolLabelKey, pool)
		kubectl("patch", "pod", "pending", "--subresource=status", "-p",
			`{"status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}}`)
		Eventually(env.Kubectl).WithArguments("get", "events", "--field-selector=involvedObject.name=pending").Should(ContainSubstring("Nominated"))
	},
	advice: "^Find out why the pending pods", atOnce: true,
	byHand: func(string) { kubectl("delete", "pod", "pending") },
}

// stalls are those of one cluster.
type stalls []*stall

func allStalls() stalls { return lo.ToSlicePtr(slices.Clone(knownStalls)) }

func stallsIn(pools ...string) stalls {
	return lo.Filter(allStalls(), func(s *stall, _ int) bool { return slices.Contains(pools, s.pool) })
}

func (all stalls) launch() {
	for _, s := range all {
		s.launch()
	}
}

func (all stalls) awaitNodes() {
	for _, s := range all {
		s.awaitNode()
	}
}

func (all stalls) cause() {
	for _, s := range all {
		s.drift()
	}
}

func (s *stall) size() int32 { return max(1, s.nodes) }

func (s *stall) launch() {
	switch {
	case s.pool == "static":
		env.CreatePool(s.pool, one, s.spec)
	case s.workload != nil:
		launch(s.pool, one, s.spec, s.size(), s.workload)
	default:
		launch(s.pool, one, s.spec, s.size())
	}
	if s.neverReady {
		delete(env.launching, s.pool)
	}
}

// awaitNode follows awaitLaunched, which leaves out two of the pools.
func (s *stall) awaitNode() {
	switch {
	case s.neverReady:
		Eventually(env.NodeClaims).WithArguments(s.pool, karpv1.ConditionTypeRegistered).Should(HaveLen(1))
		env.EditPool(s.pool, "{limits: null}")
	case s.pool == "static":
		Eventually(env.NodeClaims).WithArguments(s.pool, karpv1.ConditionTypeInitialized).Should(HaveLen(1))
	}
	if s.object == "" {
		s.object = nodeOf(s.pool)
	}
}

func (s *stall) drift() {
	if s.cause != nil {
		s.cause(s.pool)
	}
	drift(s.pool)
}

// awaitKarpenter waits until Karpenter has gone as far as it can. On a clock that is ahead, it would seem inactive.
func (s *stall) awaitKarpenter() {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		switch {
		case s.kind == v1.HoldInstanceTerminating:
			g.Expect(env.NodeClaims(s.pool, karpv1.ConditionTypeInstanceTerminating)).To(HaveLen(1))
		case s.stage == v1.StageDraining:
			g.Expect(env.NodeClaims(s.pool)).To(ContainElement(HaveField("DeletionTimestamp", Not(BeNil()))))
		case s.karpenterSays != "":
			g.Expect(eventsOn(s.pool)).To(ContainElement(HaveField("Message", MatchRegexp(s.karpenterSays))))
		// The pool's own condition tells of this one, whether or not Karpenter marks its node.
		case s.kind == v1.HoldNodePoolNotReady:
			g.Expect(meta.IsStatusConditionFalse(env.Pool(s.pool).Status.Conditions, "Ready")).To(BeTrue())
		default:
			g.Expect(marked(s.pool)).To(ContainElements(env.old[s.pool]))
		}
	}, 3*time.Minute, 500*time.Millisecond).Should(Succeed(), s.pool)
}

func (s *stall) verdict() verdict {
	return verdict{kind: s.kind, object: s.object, isStalled: s.lasting}
}

func (s *stall) isNamed() OmegaMatcher {
	return isHeldFirstBy(s.kind, HaveField("Stage", s.stage), HaveField("Lasting", s.lasting), HaveField("Nodes", s.size()),
		HaveField("Objects", ContainElement(s.object)))
}

func (s *stall) String() string { return fmt.Sprintf("%s when %s", s.kind, s.story) }
