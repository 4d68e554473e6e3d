package main

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Each pool has so many Deployments, each with a pod on every node and a PodDisruptionBudget that allows nothing.
const appsPerPool = 10

func namespaceOf(pool int) string { return fmt.Sprint("team-", pool) }

// loadWorkloads fills the nodes of the first so many pools.
func (b *bench) loadWorkloads(pools int) {
	progress("loading %d pods and %d PodDisruptionBudgets", pools*nodesPerPool*appsPerPool, pools*appsPerPool)
	claims := &karpv1.NodeClaimList{}
	Expect(b.Client.List(ctx, claims)).To(Succeed())
	byPool := lo.GroupBy(claims.Items, func(claim karpv1.NodeClaim) string { return claim.Labels[karpv1.NodePoolLabelKey] })
	inParallel(0, pools, func(pool int) {
		Expect(b.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespaceOf(pool)}})).To(Succeed())
		for i := range appsPerPool {
			app := fmt.Sprint("service-", i)
			Expect(b.Client.Create(ctx, blockingPDB(namespaceOf(pool), app))).To(Succeed())
			for _, claim := range byPool[poolName(pool)] {
				Expect(b.Client.Create(ctx, realPod(namespaceOf(pool), app, claim.Status.NodeName))).To(Succeed())
			}
		}
	})
}

func blockingPDB(namespace, app string) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: app},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromInt32(0)),
			Selector:       &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": app}},
		},
	}
}

// realPod is a Deployment's pod with a sidecar: 8 labels, 4 annotations, 24 variables, probes and 4 volumes.
func realPod(namespace, app, node string) *corev1.Pod {
	const hash = "7d9f8b6c5d"
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: app + "-" + hash + "-" + node, Annotations: map[string]string{},
			Labels: map[string]string{"app.kubernetes.io/name": app, "pod-template-hash": hash},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app + "-" + hash, UID: types.UID(namespace + app), Controller: new(true)},
			},
		},
		Spec: corev1.PodSpec{NodeName: node},
	}
	for i := range 6 {
		pod.Labels[fmt.Sprint("example.com/label-", i)] = fmt.Sprint(namespace, "-", i)
	}
	var mounts []corev1.VolumeMount
	for i := range 4 {
		name := fmt.Sprint("config-", i)
		pod.Annotations["checksum.example.com/"+name] = strings.Repeat("0123456789abcdef", 4)
		source := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: app + "-" + name}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		mounts = append(mounts, corev1.VolumeMount{Name: name, MountPath: "/etc/" + name, ReadOnly: true})
	}
	size := corev1.ResourceList{"cpu": resource.MustParse("250m"), "memory": resource.MustParse("512Mi")}
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)}}}
	for _, name := range []string{"app", "proxy"} {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name: name, Image: "images.example.com/platform/team/" + app + "-" + name + ":v1.23.4",
			Env: lo.Times(12, func(i int) corev1.EnvVar {
				return corev1.EnvVar{Name: fmt.Sprint("SERVICE_SETTING_", i), Value: fmt.Sprintf("https://backend-%d.%s.svc.cluster.local:8443", i, namespace)}
			}),
			Resources: corev1.ResourceRequirements{Requests: size, Limits: size}, VolumeMounts: mounts, LivenessProbe: probe, ReadinessProbe: probe,
		})
	}
	return pod
}

// markHeld does what Karpenter would to the nodes of a pool: it marks each Drifted, and says on it why it stays.
func (b *bench) markHeld(pool int) {
	for _, claim := range b.NodeClaims(poolName(pool)) {
		patch := fmt.Sprintf(`[{"op": "add", "path": "/status/conditions/-", "value": {"type": "Drifted", "status": "True",
			"reason": "NodePoolDrifted", "message": "", "lastTransitionTime": %q}}]`, metav1.Now().ToUnstructured())
		Expect(b.Client.Status().Patch(ctx, &claim, client.RawPatch(types.JSONPatchType, []byte(patch)))).To(Succeed())
		Expect(b.Client.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: claim.Name + ".blocked"},
			InvolvedObject: corev1.ObjectReference{APIVersion: "karpenter.sh/v1", Kind: "NodeClaim", Name: claim.Name},
			Type:           corev1.EventTypeNormal, Reason: "DisruptionBlocked", Source: corev1.EventSource{Component: "karpenter"},
			Message:        "Pdb prevents pod evictions (PodDisruptionBudget=[" + namespaceOf(pool) + "/service-0])",
			FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(),
		})).To(Succeed())
	}
}
