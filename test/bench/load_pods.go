package main

import (
	"crypto/sha256"
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const (
	// Each pool has so many apps, each with a pod on every node and a PodDisruptionBudget that allows nothing.
	appsPerPool = 10
	// An app has a Deployment for each so many nodes, which are as many as the budgets let go at once.
	podsPerDeployment = nodesPerPool / 5
)

func namespaceOf(pool int) string { return fmt.Sprint("team-", pool) }

func (b *bench) loadWorkloads() {
	pools := b.loaded.pools
	b.progress("loading %d pods and %d PodDisruptionBudgets", b.loaded.nodes*appsPerPool, pools*appsPerPool)
	b.loaded.pods, b.loaded.nodeNames = make([][]*corev1.Pod, pools), make([][]string, pools)
	inParallel(0, pools, func(pool int) {
		namespace := namespaceOf(pool)
		Expect(b.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})).To(Succeed())
		claims := b.NodeClaims(poolName(pool))
		nodes := lo.Map(claims, func(c karpv1.NodeClaim, _ int) string { return c.Status.NodeName })
		b.loaded.nodeNames[pool] = nodes
		for app := range appsPerPool {
			name := fmt.Sprint("service-", app)
			pdb := b.addBlockingPDB(namespace, name)
			b.setAllowed(pdb, len(nodes), 0)
			b.loaded.pods[pool] = append(b.loaded.pods[pool], b.addPod(namespace, name, nodes[0]))
			store(b, podsFolder, lo.Times(len(nodes), func(node int) *corev1.Pod { return b.replica(pool, app, node) }))
		}
	})
}

// replica returns the pod that an app has on a node, as it was loaded.
func (b *bench) replica(pool, app, node int) *corev1.Pod {
	pod := b.loaded.pods[pool][app].DeepCopy()
	pod.Spec.NodeName = b.loaded.nodeNames[pool][node]
	pod.Name = pod.GenerateName + pod.Spec.NodeName
	deployment := fmt.Sprint("service-", app, "-", node/podsPerDeployment)
	pod.Labels["example.com/label-0"] = deployment
	pod.OwnerReferences[0].Name = deployment + "-" + pod.Labels["pod-template-hash"]
	pod.UID = types.UID(fmt.Sprintf("%s%012d", pod.UID[:24], node))
	pod.Status.HostIP = fmt.Sprintf("10.%d.%d.250", pool, node)
	pod.Status.PodIP = fmt.Sprintf("10.%d.%d.%d", pool, node, app+1)
	pod.Status.HostIPs[0].IP, pod.Status.PodIPs[0].IP = pod.Status.HostIP, pod.Status.PodIP
	for i := range pod.Status.ContainerStatuses {
		pod.Status.ContainerStatuses[i].ContainerID = containerID(fmt.Sprint(pod.UID, i))
	}
	return pod
}

func containerID(seed string) string {
	return fmt.Sprintf("containerd://%x", sha256.Sum256([]byte(seed)))
}

// addPod has the API server admit a pod and its status, each from its usual field manager.
func (b *bench) addPod(namespace, app, node string) *corev1.Pod {
	pod := realPod(namespace, app, node)
	Expect(b.Client.Create(ctx, pod, client.FieldOwner("kube-controller-manager"))).To(Succeed())
	setRunning(pod)
	Expect(b.Client.Status().Update(ctx, pod, client.FieldOwner("kubelet"))).To(Succeed())
	return pod
}

// realPod is a Deployment's pod with a sidecar: 8 labels, 4 annotations, 24 variables, probes and 4 volumes.
func realPod(namespace, app, node string) *corev1.Pod {
	const hash = "7d9f8b6c5d"
	replicaSet := app + "-" + hash
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, GenerateName: replicaSet + "-", Name: replicaSet + "-" + node,
			Annotations: map[string]string{},
			Labels:      map[string]string{"app.kubernetes.io/name": app, "pod-template-hash": hash},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: "apps/v1", Kind: "ReplicaSet", Name: replicaSet, UID: uuid.NewUUID(), Controller: new(true),
			}},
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
	requests := corev1.ResourceList{"cpu": resource.MustParse("250m"), "memory": resource.MustParse("512Mi")}
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{
		HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)},
	}}
	variables := lo.Times(12, func(i int) corev1.EnvVar {
		address := fmt.Sprintf("https://backend-%d.%s.svc.cluster.local:8443", i, namespace)
		return corev1.EnvVar{Name: fmt.Sprint("SERVICE_SETTING_", i), Value: address}
	})
	for _, name := range []string{"app", "proxy"} {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name: name, Image: "images.example.com/platform/team/" + app + "-" + name + ":v1.23.4",
			Env: variables, Resources: corev1.ResourceRequirements{Requests: requests, Limits: requests},
			VolumeMounts: mounts, LivenessProbe: probe, ReadinessProbe: probe,
		})
	}
	return pod
}

// setRunning fills in the status as a kubelet does.
func setRunning(pod *corev1.Pod) {
	now := metav1.Now()
	pod.Status.Phase, pod.Status.StartTime, pod.Status.ObservedGeneration = corev1.PodRunning, &now, pod.Generation
	pod.Status.HostIP, pod.Status.HostIPs = "10.255.0.250", []corev1.HostIP{{IP: "10.255.0.250"}}
	pod.Status.PodIP, pod.Status.PodIPs = "10.255.0.1", []corev1.PodIP{{IP: "10.255.0.1"}}
	pod.Status.Conditions = lo.Map([]corev1.PodConditionType{
		corev1.PodReadyToStartContainers, corev1.PodInitialized,
		corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled,
	}, func(kind corev1.PodConditionType, _ int) corev1.PodCondition {
		return corev1.PodCondition{
			Type: kind, Status: corev1.ConditionTrue, ObservedGeneration: pod.Generation, LastTransitionTime: now,
		}
	})
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, ImageID: withDigest(container.Image),
			ContainerID: containerID(container.Name), Ready: true, Started: new(true),
			State:              corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
			AllocatedResources: container.Resources.Requests, Resources: &container.Resources,
			VolumeMounts: lo.Map(container.VolumeMounts, func(m corev1.VolumeMount, _ int) corev1.VolumeMountStatus {
				return corev1.VolumeMountStatus{
					Name: m.Name, MountPath: m.MountPath, ReadOnly: true,
					RecursiveReadOnly: new(corev1.RecursiveReadOnlyDisabled),
				}
			}),
		})
	}
}

// setReady changes the status as a kubelet does when a readiness probe starts to fail or to pass.
func setReady(pod *corev1.Pod, isReady bool) {
	pod.Status.ContainerStatuses[0].Ready = isReady
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == corev1.PodReady || c.Type == corev1.ContainersReady {
			c.Status, c.LastTransitionTime = corev1.ConditionTrue, metav1.Now()
			if !isReady {
				c.Status, c.Reason = corev1.ConditionFalse, "ContainersNotReady"
				c.Message = "containers with unready status: [app]"
			}
		}
	}
}

func (b *bench) addBlockingPDB(namespace, app string) *policyv1.PodDisruptionBudget {
	pdb := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: app},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromInt32(0)),
			Selector:       &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": app}},
		},
	}
	Expect(b.Client.Create(ctx, pdb)).To(Succeed())
	return pdb
}

// setAllowed writes the status of a PodDisruptionBudget as Kubernetes' disruption controller does.
func (b *bench) setAllowed(pdb *policyv1.PodDisruptionBudget, pods, allowed int) {
	pdb.Status.ObservedGeneration, pdb.Status.DisruptionsAllowed = pdb.Generation, int32(allowed)
	pdb.Status.ExpectedPods, pdb.Status.CurrentHealthy = int32(pods), int32(pods)
	pdb.Status.DesiredHealthy = int32(pods - allowed)
	meta.SetStatusCondition(&pdb.Status.Conditions, metav1.Condition{
		Type: policyv1.DisruptionAllowedCondition, ObservedGeneration: pdb.Generation,
		Status: lo.Ternary(allowed > 0, metav1.ConditionTrue, metav1.ConditionFalse),
		Reason: lo.Ternary(allowed > 0, policyv1.SufficientPodsReason, policyv1.InsufficientPodsReason),
	})
	Expect(b.Client.Status().Update(ctx, pdb)).To(Succeed())
}
