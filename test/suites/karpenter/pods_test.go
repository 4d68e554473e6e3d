package karpenter_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

// startPodsSlowly plays the kubelet for a pool's pods that are slowToStart, until the calling node ends.
func startPodsSlowly(pool string, startup time.Duration) {
	ctx, cancel := context.WithCancel(ctx)
	DeferCleanup(cancel)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		// The next round makes up for a request that failed.
		var pods corev1.PodList
		_ = env.Client.List(ctx, &pods, client.MatchingLabels{"app": pool}, client.MatchingFields{"status.phase": string(corev1.PodPending)})
		for _, pod := range pods.Items {
			if pod.Spec.NodeName != "" && time.Since(pod.CreationTimestamp.Time) > startup {
				pod.Status.Phase = corev1.PodRunning
				pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
				_ = env.Client.Status().Update(ctx, &pod)
			}
		}
	}, time.Second)
}

// slowToStart keeps a new pod unready, and so its PodDisruptionBudget at 0, until startPodsSlowly acts.
func slowToStart(d *appsv1.Deployment) {
	d.Spec.Template.Annotations = map[string]string{cluster.KwokIgnores: "true"}
}
