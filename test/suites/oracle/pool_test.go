package oracle_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

const (
	slotLabel   = "test.invalid/slot"
	doNotRepair = "karpenter.sh/do-not-repair"
	// Karpenter's kwok provider repairs these 30 seconds after a Node's creation at the earliest.
	needsReplacing corev1.NodeConditionType = "KWOKUnhealthy"
	needsRebooting corev1.NodeConditionType = "KWOKRebootRequired"
)

var ctx = context.Background()

// pool is a NodePool that stands still for long enough to be compared. Its nodes start out shielded by
// annotations, which stop Karpenter but mean nothing to budgets. Each has a volume that never detaches,
// so a disruption, once started, uses up budget for good.
type pool struct {
	*suite.Env
	name string
	size int
	// nodes are those that the pool had when it was first up.
	nodes []corev1.Node
}

func (p *pool) create(budgets string, specPatches ...string) {
	shield := fmt.Sprintf(`{template: {metadata: {annotations: {%s: "true", %s: "true"}}}}`, karpv1.DoNotDisruptAnnotationKey, doNotRepair)
	p.CreatePool(p.name, budgets, append(specPatches, shield, instanceTypes("c-2x-amd64-linux"))...)
}

func instanceTypes(names string) string {
	return fmt.Sprintf(`{template: {spec: {requirements: [{key: %s, operator: In, values: [%s]}, {key: %s, operator: In, values: [on-demand]}, {key: %s, operator: Exists}]}}}`,
		corev1.LabelInstanceTypeStable, names, karpv1.CapacityTypeLabelKey, slotLabel)
}

// addPods has Karpenter launch a node for each slot. Were pods alike, Karpenter would see a candidate's
// pod fit on the unfinished replacement of another, and wait for that instead of using its budget.
func (p *pool) addPods(firstSlot, count int) {
	for slot := firstSlot; slot < firstSlot+count; slot++ {
		Expect(p.Client.Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceDefault, Name: fmt.Sprint(p.name, "-", slot), Labels: map[string]string{"app": p.name}},
			Spec: corev1.PodSpec{
				NodeSelector:                  map[string]string{karpv1.NodePoolLabelKey: p.name, slotLabel: fmt.Sprint(slot)},
				TerminationGracePeriodSeconds: new(int64(0)),
				Containers:                    []corev1.Container{{Name: "app", Image: "never-pulled"}},
			},
		})).To(Succeed())
	}
}

// awaitUp waits until each pool has just its size, and then attaches the volumes.
func awaitUp(pools ...*pool) {
	Eventually(func(g Gomega) {
		for _, p := range pools {
			p.deleteSpareNodes(g)
			p.nodes = p.Nodes(p.name)
			g.Expect(p.nodes).To(And(HaveLen(p.size), HaveEach(Satisfy(isInitialized))), "nodes of "+p.name)
			g.Expect(p.NodeClaims(p.name)).To(HaveLen(p.size), "NodeClaims of "+p.name)
		}
		// Karpenter may still be planning for a pod that has found its node, for the two seconds of a batch.
	}, 5*time.Minute, time.Second).MustPassRepeatedly(3).Should(Succeed())
	for _, p := range pools {
		for _, node := range p.nodes {
			Expect(p.Client.Create(ctx, volumeOn(node.Name))).To(Succeed())
		}
	}
}

// deleteSpareNodes fails while a pod is pending. Karpenter is free to launch a second node for one, which stays empty.
func (p *pool) deleteSpareNodes(g Gomega) {
	var pods corev1.PodList
	g.Expect(p.Client.List(ctx, &pods, client.MatchingLabels{"app": p.name})).To(Succeed())
	// A static pool has none, and Karpenter keeps its size.
	if len(pods.Items) == 0 {
		return
	}
	used := sets.New[string]()
	for _, pod := range pods.Items {
		g.Expect(pod.Status.Phase).NotTo(Equal(corev1.PodPending), pod.Name)
		used.Insert(pod.Spec.NodeName)
	}
	claims := p.NodeClaims(p.name)
	isUsed := func(claim karpv1.NodeClaim, _ int) bool { return used.Has(claim.Status.NodeName) }
	g.Expect(lo.Filter(claims, isUsed)).To(HaveLen(used.Len()), "NodeClaims of "+p.name+" that name their node")
	for _, spare := range lo.Reject(claims, isUsed) {
		g.Expect(client.IgnoreNotFound(p.Client.Delete(ctx, &spare))).To(Succeed())
	}
}

func isInitialized(node corev1.Node) bool {
	return node.Labels[karpv1.NodeInitializedLabelKey] == "true"
}

func volumeOn(node string) *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: node},
		Spec:       storagev1.VolumeAttachmentSpec{Attacher: "test.invalid", NodeName: node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &node}},
	}
}

func (p *pool) empty(nodes ...corev1.Node) {
	for _, node := range nodes {
		Expect(p.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(corev1.NamespaceDefault), client.MatchingFields{"spec.nodeName": node.Name})).To(Succeed())
	}
}

// emptyAndDrift makes every node a candidate that needs no replacement.
func (p *pool) emptyAndDrift() {
	p.empty(p.nodes...)
	p.DriftAndHold(p.name)
}

// refuseScaleDown is for a static pool. Karpenter can count a replacement before it has discounted the node that it
// picked. It then deletes the replacement as one too many, gives up the pick, and leaves that budget unused.
func (p *pool) refuseScaleDown() {
	name := metav1.ObjectMeta{Name: p.name}
	Expect(p.Client.Create(ctx, &registrationv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: registrationv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &registrationv1.MatchResources{
			ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{karpv1.NodePoolLabelKey: p.name}},
			ResourceRules: []registrationv1.NamedRuleWithOperations{{RuleWithOperations: registrationv1.RuleWithOperations{
				Operations: []registrationv1.OperationType{registrationv1.Delete},
				Rule:       registrationv1.Rule{APIGroups: []string{"karpenter.sh"}, APIVersions: []string{"*"}, Resources: []string{"nodeclaims"}},
			}}},
		},
		Validations: []registrationv1.Validation{{Expression: "false"}},
	}})).To(Succeed())
	Expect(p.Client.Create(ctx, &registrationv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: registrationv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: p.name, ValidationActions: []registrationv1.ValidationAction{registrationv1.Deny},
	}})).To(Succeed())
	Eventually(p.Client.Delete).WithArguments(ctx, p.claimOf(p.nodes[0]), client.DryRunAll).Should(MatchError(ContainSubstring("denied")))
}

func (p *pool) shield(on bool) {
	for _, node := range p.nodes {
		p.editNode(node, fmt.Sprintf(`{"annotations": {%q: "%t", %q: "%[2]t"}}`, karpv1.DoNotDisruptAnnotationKey, on, doNotRepair))
	}
}

func (p *pool) editNode(node corev1.Node, metadata string) {
	Expect(p.Client.Patch(ctx, node.DeepCopy(), client.RawPatch(types.StrategicMergePatchType, []byte(`{"metadata": `+metadata+`}`)))).To(Succeed())
}

func (p *pool) makeNotReady(node corev1.Node) {
	p.editNode(node, fmt.Sprintf(`{"annotations": {%q: "true"}}`, cluster.KwokIgnores))
	p.SetNodeReady(node.Name, corev1.ConditionFalse, time.Now())
}

func (p *pool) setFault(node corev1.Node, fault corev1.NodeConditionType, status corev1.ConditionStatus) {
	patch := fmt.Sprintf(`{"status": {"conditions": [{"type": %q, "status": %q, "reason": "Test"}]}}`, fault, status)
	Expect(p.Client.Status().Patch(ctx, node.DeepCopy(), client.RawPatch(types.StrategicMergePatchType, []byte(patch)))).To(Succeed())
}

func (p *pool) claimOf(node corev1.Node) *karpv1.NodeClaim {
	claim, found := lo.Find(p.NodeClaims(p.name), func(c karpv1.NodeClaim) bool { return c.Status.ProviderID == node.Spec.ProviderID })
	Expect(found).To(BeTrue(), "no NodeClaim has the node "+node.Name)
	return &claim
}

// addExpiringNode copies a NodeClaim, since the lifetime of one that exists cannot be changed.
func (p *pool) addExpiringNode(lifetime string) {
	model := p.claimOf(p.nodes[0])
	claim := &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: p.name + "-short-lived", Labels: model.Labels, Annotations: model.Annotations, OwnerReferences: model.OwnerReferences},
		Spec:       model.Spec,
	}
	claim.Spec.ExpireAfter = karpv1.MustParseNillableDuration(lifetime)
	Expect(p.Client.Create(ctx, claim)).To(Succeed())
	Eventually(func() (bool, error) {
		err := p.Client.Get(ctx, client.ObjectKeyFromObject(claim), claim)
		return claim.StatusConditions().IsTrue(karpv1.ConditionTypeInitialized), err
	}).Should(BeTrue())
	Expect(p.Client.Create(ctx, volumeOn(claim.Status.NodeName))).To(Succeed())
}
