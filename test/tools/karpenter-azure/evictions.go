package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// interrupt on a NodeClaim has the cloud take its VM back. Azure tells Karpenter nothing of that.
const interrupt = "test.invalid/interrupt"

// silence keeps kwok away from a Node, and says what the node lifecycle controller would once the kubelet has gone.
const silence = `{"metadata": {"annotations": {"test.invalid/own-status": "true"}}, "status": {"conditions": [
	{"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown", "lastTransitionTime": %q}]}}`

func (m *machines) evict(ctx context.Context) {
	isEvicted := map[string]bool{}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var claims karpv1.NodeClaimList
		// This fails until the cache has started.
		_ = m.kube.List(ctx, &claims, client.UnsafeDisableDeepCopy)
		for _, claim := range claims.Items {
			if name := claim.Status.NodeName; claim.Annotations[interrupt] != "" && name != "" && !isEvicted[name] {
				isEvicted[name] = true
				if err := m.takeBack(ctx, name); err != nil {
					log.FromContext(ctx).Error(err, "evicting a VM")
				}
			}
		}
	}, 500*time.Millisecond)
}

// takeBack takes the name that a VM shares with its Node.
func (m *machines) takeBack(ctx context.Context, name string) error {
	if err := m.Delete(ctx, name); err != nil {
		return err
	}
	patch := client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, silence, time.Now().Format(time.RFC3339)))
	return m.kube.Status().Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, patch)
}
