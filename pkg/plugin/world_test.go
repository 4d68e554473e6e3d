package plugin_test

import (
	"fmt"
	"time"

	"github.com/awslabs/operatorpkg/status"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"
)

const baseSpec = `
disruption: {consolidateAfter: 1h, consolidationPolicy: WhenEmptyOrUnderutilized, budgets: [{nodes: "1"}]}
template:
  spec:
    expireAfter: 720h
    nodeClassRef: {group: example.com, kind: Class, name: main}
    requirements: []
`

// world builds the objects of a replay as they stand on that Monday morning.
type world struct{ replay }

func newWorld() *world { return &world{replay{objects: map[string][]metav1.Object{}}} }

func ago(d time.Duration) metav1.Time {
	return metav1.NewTime(lo.Must(time.Parse(time.RFC3339, monday)).Add(-d))
}

func condition(conditionType, reason string, age time.Duration) status.Condition {
	return status.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: reason, ObservedGeneration: 1, LastTransitionTime: ago(age)}
}

func (w *world) add(resource string, object metav1.Object) {
	object.SetResourceVersion("1")
	object.SetUID(types.UID(resource + "-" + object.GetName()))
	w.objects[resource] = append(w.objects[resource], object)
}

func hashOf(hash string) map[string]string {
	return map[string]string{karpv1.NodePoolHashAnnotationKey: hash, karpv1.NodePoolHashVersionAnnotationKey: karpv1.NodePoolHashVersion}
}

// pool adds a Ready pool, whose spec is baseSpec with a merge patch.
func (w *world) pool(name, patch string) *karpv1.NodePool {
	pool := &karpv1.NodePool{TypeMeta: servedKinds["nodepools"], ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 1}}
	spec := lo.Must(jsonpatch.MergePatch(lo.Must(yaml.YAMLToJSON([]byte(baseSpec))), lo.Must(yaml.YAMLToJSON([]byte(patch)))))
	lo.Must0(yaml.Unmarshal(spec, &pool.Spec))
	pool.Annotations = hashOf(pool.Hash())
	pool.ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(ago(3 * time.Hour)), FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:spec": {}}`)}}}
	for _, conditionType := range []string{karpv1.ConditionTypeValidationSucceeded, karpv1.ConditionTypeNodeClassReady, status.ConditionReady} {
		pool.Status.Conditions = append(pool.Status.Conditions, condition(conditionType, conditionType, 100*time.Hour))
	}
	w.add("nodepools", pool)
	return pool
}

// machine is a NodeClaim with its Node.
type machine struct {
	*world
	claim *karpv1.NodeClaim
	node  *corev1.Node
}

// machine adds an up-to-date node, whose NodeClaim is POOL-N and whose Node is ip-POOL-N.
func (w *world) machine(pool *karpv1.NodePool, n int) machine {
	name := fmt.Sprint(pool.Name, "-", n)
	claim := &karpv1.NodeClaim{TypeMeta: servedKinds["nodeclaims"], ObjectMeta: metav1.ObjectMeta{
		Name: name, CreationTimestamp: ago(50 * time.Hour), Annotations: hashOf(pool.Hash()),
		Labels: map[string]string{karpv1.NodePoolLabelKey: pool.Name, corev1.LabelTopologyZone: fmt.Sprint("zone-", n%2)},
	}}
	claim.Spec.ExpireAfter, claim.Spec.TerminationGracePeriod = pool.Spec.Template.Spec.ExpireAfter, pool.Spec.Template.Spec.TerminationGracePeriod
	claim.Status = karpv1.NodeClaimStatus{ProviderID: "test://" + name, NodeName: "ip-" + name}
	node := &corev1.Node{TypeMeta: servedKinds["nodes"], Spec: corev1.NodeSpec{ProviderID: claim.Status.ProviderID}, ObjectMeta: metav1.ObjectMeta{
		Name:   claim.Status.NodeName,
		Labels: map[string]string{karpv1.NodePoolLabelKey: pool.Name, karpv1.NodeRegisteredLabelKey: "true", karpv1.NodeInitializedLabelKey: "true"},
	}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	w.add("nodeclaims", claim)
	w.add("nodes", node)
	m := machine{w, claim, node}
	for _, conditionType := range []string{karpv1.ConditionTypeLaunched, karpv1.ConditionTypeRegistered, karpv1.ConditionTypeInitialized} {
		m.with(conditionType, conditionType, 50*time.Hour)
	}
	return m
}

func (m machine) with(conditionType, reason string, age time.Duration) machine {
	m.claim.Status.Conditions = append(m.claim.Status.Conditions, condition(conditionType, reason, age))
	return m
}

func (m machine) drifted() machine {
	m.claim.Annotations = hashOf("1")
	return m.with(karpv1.ConditionTypeDrifted, "NodePoolDrifted", 3*time.Hour)
}

func (m machine) picked(age time.Duration) machine {
	m.node.Spec.Taints = []corev1.Taint{karpv1.DisruptedNoScheduleTaint}
	return m.with(karpv1.ConditionTypeDisruptionReason, "Drifted", age)
}

func (m machine) draining(age time.Duration) machine {
	m.claim.DeletionTimestamp = new(ago(age))
	return m.picked(age + time.Minute)
}

// pod adds a pod of the Deployment shop/APP.
func (m machine) pod(app string) *corev1.Pod {
	pod := &corev1.Pod{TypeMeta: servedKinds["pods"], Spec: corev1.PodSpec{NodeName: m.node.Name}, ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: app + "-on-" + m.claim.Name, CreationTimestamp: ago(40 * time.Hour),
		Labels:          map[string]string{"app": app, "pod-template-hash": "5d8f"},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app + "-5d8f", Controller: new(true)}},
	}}
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &pod.CreationTimestamp}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	m.add("pods", pod)
	return pod
}

// event records one of Karpenter's events, on the NodeClaim and on the Node.
func (m machine) event(reason, message string, age time.Duration) machine {
	return m.eventSince(reason, message, age+10*time.Minute, age)
}

func (m machine) eventSince(reason, message string, first, age time.Duration) machine {
	for _, object := range []corev1.ObjectReference{{Kind: "NodeClaim", Name: m.claim.Name}, {Kind: "Node", Name: m.node.Name}} {
		m.add("events", &corev1.Event{
			TypeMeta: servedKinds["events"], ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint(object.Name, ".", len(m.objects["events"]))},
			InvolvedObject: object, Source: corev1.EventSource{Component: "karpenter"}, Type: corev1.EventTypeNormal,
			Reason: reason, Message: message, FirstTimestamp: ago(first), LastTimestamp: ago(age),
		})
	}
	return m
}

// pdb adds a PodDisruptionBudget for an app that has so many pods, of which so many are healthy.
func (w *world) pdb(name, app string, maxUnavailable, pods, healthy int32) *policyv1.PodDisruptionBudget {
	pdb := &policyv1.PodDisruptionBudget{TypeMeta: servedKinds["poddisruptionbudgets"], ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	pdb.Spec = policyv1.PodDisruptionBudgetSpec{
		MaxUnavailable: new(intstr.FromInt32(maxUnavailable)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}},
	}
	desired := pods - maxUnavailable
	pdb.Status = policyv1.PodDisruptionBudgetStatus{ExpectedPods: pods, CurrentHealthy: healthy, DesiredHealthy: desired, DisruptionsAllowed: max(0, healthy-desired)}
	if healthy <= desired {
		pdb.Status.Conditions = []metav1.Condition{{
			Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason, LastTransitionTime: ago(5 * time.Hour),
		}}
	}
	w.add("poddisruptionbudgets", pdb)
	return pdb
}

// fleet has a pool for each thing that the first release could explain.
func fleet() *world {
	w := newWorld()
	doNotDisrupt := map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}

	w.machine(w.pool("done", "{}"), 1).pod("done")

	inUse := w.pool("in-use", "{}")
	w.machine(inUse, 1).drifted().picked(time.Minute).pod("web")
	w.machine(inUse, 2).drifted().pod("web")

	frozen := w.pool("frozen", `{template: {spec: {expireAfter: 52h}}, disruption: {budgets: [{nodes: "1"}, {nodes: "0", schedule: "0 8 * * mon", duration: 9h}]}}`)
	w.machine(frozen, 1).drifted().pod("web")

	pdb := w.pool("pdb", "{}")
	w.pdb("checkout", "checkout", 0, 2, 2)
	for n := range 2 {
		w.machine(pdb, n+1).drifted().event("DisruptionBlocked", "Pdb prevents pod evictions (PodDisruptionBudget=[shop/checkout])", time.Minute).pod("checkout")
	}

	grace := w.pool("grace", "{template: {spec: {terminationGracePeriod: 1h}}}")
	w.pdb("queue", "queue", 0, 2, 2)
	w.machine(grace, 1).drifted().draining(10 * time.Minute).pod("queue")
	w.machine(grace, 2).drifted().pod("queue")

	w.pdb("cache-a", "cache", 1, 2, 2)
	w.pdb("cache-b", "cache", 1, 2, 2)
	w.machine(w.pool("overlap", "{}"), 1).drifted().pod("cache")

	annotated := w.pool("annotated", "{}")
	w.machine(annotated, 1).drifted().pod("train").Annotations = doNotDisrupt
	w.machine(annotated, 2).drifted().node.Annotations = doNotDisrupt

	w.machine(w.pool("candidate", "{}"), 1).with(karpv1.ConditionTypeConsolidatable, "Consolidatable", time.Hour).pod("notebook").Annotations = doNotDisrupt
	return w
}
