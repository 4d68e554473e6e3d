package karpenter_test

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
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
	cause, cure func(pool string)

	kind    v1.HoldKind
	stage   v1.Stage
	lasting bool
	// object is what the hold must name; by default the node.
	object string
	// lead is how far the clock may run ahead until the hold is named; by default usualLead.
	lead time.Duration
}

func nodeOf(pool string) string { return env.Nodes(pool)[0].Name }

var stalls = []*stall{
	{
		pool: "pdb", story: "a PodDisruptionBudget can never allow an eviction", nodes: 2,
		kind: v1.HoldPodDisruptionBudget, stage: v1.StageDrifted, lasting: true, object: "default/checkout",
		cause: func(pool string) { applyPDB("checkout", pool, 0) },
		cure:  func(pool string) { applyPDB("checkout", pool, 1) },
	},
	{
		pool: "overlap", story: "two PodDisruptionBudgets select a pod",
		kind: v1.HoldOverlappingPodDisruptionBudgets, stage: v1.StageDrifted, lasting: true, object: "default/team",
		cause: func(pool string) { applyPDB("team", pool, 1); applyPDB("platform", pool, 1) },
		cure:  func(string) { kubectl("delete", "pdb", "team") },
	},
	{
		pool: "pod-annotation", story: "a pod has do-not-disrupt",
		kind: v1.HoldPodDoNotDisrupt, stage: v1.StageDrifted, lasting: true, object: "Deployment default/pod-annotation",
		workload: doNotDisrupt,
		cure:     func(pool string) { kubectl("annotate", "pod", "-l", "app="+pool, karpv1.DoNotDisruptAnnotationKey+"-") },
	},
	{
		pool: "node-annotation", story: "a node has do-not-disrupt", spec: graceOfAnHour,
		kind: v1.HoldNodeDoNotDisrupt, stage: v1.StageDrifted, lasting: true,
		cause: func(pool string) { kubectl("annotate", "node", nodeOf(pool), karpv1.DoNotDisruptAnnotationKey+"=true") },
		cure:  func(pool string) { kubectl("annotate", "node", nodeOf(pool), karpv1.DoNotDisruptAnnotationKey+"-") },
	},
	{
		pool: "limits", story: "the limits are below the usage",
		kind: v1.HoldNodePoolLimits, lasting: true, object: "limits",
		cause: func(pool string) { env.EditPool(pool, "{limits: {cpu: 1}}") },
		cure:  func(pool string) { env.EditPool(pool, "{limits: null}") },
	},
	{
		pool: "static", story: "a static pool has no room above its replicas", spec: "{replicas: 1}",
		kind: v1.HoldNodePoolLimits, lasting: true, object: "static",
		cause: func(pool string) { env.EditPool(pool, "{limits: {nodes: 1}}") },
		cure:  func(pool string) { env.EditPool(pool, "{limits: {nodes: 2}}") },
	},
	{
		pool: "no-fit", story: "the pods select a label that the edit removed", spec: "{template: {metadata: {labels: {test.invalid/tier: old}}}}",
		kind: v1.HoldPodsUnschedulable, stage: v1.StageDrifted, lasting: true, object: "Deployment default/no-fit",
		workload: func(d *appsv1.Deployment) { d.Spec.Template.Spec.NodeSelector["test.invalid/tier"] = "old" },
		cause:    func(pool string) { env.EditPool(pool, "{template: {metadata: {labels: {test.invalid/tier: new}}}}") },
		cure: func(pool string) {
			kubectl("patch", "deployment", pool, "-p", `{"spec": {"template": {"spec": {"nodeSelector": {"test.invalid/tier": "new"}}}}}`)
		},
	},
	{
		pool: "not-ready", story: "the NodeClass does not exist",
		kind: v1.HoldNodePoolNotReady, lasting: true, object: "not-ready",
		cause: func(pool string) { useNodeClass(pool, "missing") },
		cure:  func(string) { applyNodeClass("missing", "0s") },
	},
	{
		pool: "starting", story: "an outdated node has never initialized", neverReady: true,
		spec: "{template: {spec: {startupTaints: [{key: test.invalid/hold, effect: NoSchedule}]}}}",
		kind: v1.HoldNodeNotInitialized, stage: v1.StageStarting,
		cause: func(pool string) { env.EditPool(pool, "{template: {spec: {startupTaints: null}}}") },
		cure:  func(pool string) { kubectl("taint", "node", nodeOf(pool), "test.invalid/hold-") },
	},
	{
		pool: "slow-stop", story: "a pod takes an hour to stop",
		kind: v1.HoldPodTerminating, stage: v1.StageDraining, object: "Deployment default/slow-stop",
		workload: func(d *appsv1.Deployment) { d.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(3600)) },
		cause:    func(pool string) { kubectl("annotate", "pod", "-l", "app="+pool, cluster.KwokIgnores+"=true") },
		cure:     func(pool string) { kubectl("delete", "pod", "-l", "app="+pool, "--force") },
	},
	{
		pool: "volume", story: "a volume does not detach",
		kind: v1.HoldVolumeAttached, stage: v1.StageDraining,
		cause: func(pool string) {
			applyf(`{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: data},
				spec: {attacher: test.invalid, nodeName: %s, source: {persistentVolumeName: data}}}`, nodeOf(pool))
		},
		cure: func(string) { kubectl("delete", "volumeattachment", "data") },
	},
	{
		pool: "instance", story: "the instance does not end",
		kind: v1.HoldInstanceTerminating, stage: v1.StageDraining, lead: 16 * time.Minute,
		// The kwok provider ends an instance at once, so a finalizer keeps the NodeClaim at that step.
		cause: func(pool string) {
			kubectl("patch", "nodeclaim", claimNames(pool)[0], "--type=json", "-p", `[{"op": "add", "path": "/metadata/finalizers/-", "value": "test.invalid/slow"}]`)
		},
		cure: func(pool string) {
			Eventually(env.NodeClaims, 3*time.Minute).WithArguments(pool, karpv1.ConditionTypeInstanceTerminating).ShouldNot(BeEmpty())
			for _, claim := range env.NodeClaims(pool, karpv1.ConditionTypeInstanceTerminating) {
				kubectl("patch", "nodeclaim", claim.Name, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
			}
		},
	},
}

// nominated shows only once Karpenter has repeated its event, which can take four minutes.
var nominated = &stall{
	pool: "nominated", story: "a pod that Karpenter expects on the node stays pending",
	kind: v1.HoldNodeNominated, stage: v1.StageDrifted,
	cause: func(pool string) {
		applyf(`{apiVersion: v1, kind: Pod, metadata: {name: pending},
				spec: {schedulerName: absent, nodeSelector: {%s: %s}, containers: [{name: app, image: never-pulled}]}}`, karpv1.NodePoolLabelKey, pool)
		kubectl("patch", "pod", "pending", "--subresource=status", "-p",
			`{"status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}}`)
		Eventually(env.Kubectl).WithArguments("get", "events", "--field-selector=involvedObject.name=pending").Should(ContainSubstring("Nominated"))
	},
	cure: func(string) { kubectl("delete", "pod", "pending") },
}

func launchStalls() {
	for _, s := range stalls {
		s.launch()
	}
}

func awaitStalls() {
	for _, s := range stalls {
		s.awaitNode()
	}
}

func causeStalls() {
	for _, s := range stalls {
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
		delete(launching, s.pool)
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

func (s *stall) isNamed() OmegaMatcher {
	return isHeldFirstBy(s.kind, HaveField("Stage", s.stage), HaveField("Lasting", s.lasting), HaveField("Nodes", s.size()),
		HaveField("Objects", ContainElement(s.object)))
}

func (s *stall) String() string { return fmt.Sprintf("%s when %s", s.kind, s.story) }
