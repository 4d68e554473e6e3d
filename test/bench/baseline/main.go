// Command baseline is what the add-on is measured against: an ordinary controller-runtime program with
// default caches, whose pass lists Nodes and NodeClaims and joins them. It prints the median time of a
// pass and the number of nodes joined, and then keeps its caches up to date until it is stopped.
package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const passes = 9

func main() {
	ctrl.SetLogger(logr.Discard())
	ctx := ctrl.SetupSignalHandler()
	m := lo.Must(ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metricsserver.Options{BindAddress: "0"}}))
	go func() { lo.Must0(m.Start(ctx)) }()
	m.GetCache().WaitForCacheSync(ctx)

	// Asking for the informers fills the caches, without the copy that a list would make.
	lo.Must(m.GetCache().GetInformer(ctx, &corev1.Pod{}))
	lo.Must(m.GetCache().GetInformer(ctx, &policyv1.PodDisruptionBudget{}))
	// The first pass fills the caches, so it is not timed.
	joined := lo.Sum(lo.Values(pass(ctx, m.GetClient())))
	times := lo.Times(passes, func(int) time.Duration { return lo.Duration(func() { pass(ctx, m.GetClient()) }) })
	slices.Sort(times)
	fmt.Println(times[passes/2].Nanoseconds(), joined)
	<-ctx.Done()
}

func pass(ctx context.Context, c client.Client) (nodesByPool map[string]int) {
	var nodes corev1.NodeList
	var claims karpv1.NodeClaimList
	lo.Must0(c.List(ctx, &nodes))
	lo.Must0(c.List(ctx, &claims))
	claimed := map[string]bool{}
	for i := range claims.Items {
		claimed[claims.Items[i].Status.ProviderID] = true
	}
	nodesByPool = map[string]int{}
	for i := range nodes.Items {
		if claimed[nodes.Items[i].Spec.ProviderID] {
			nodesByPool[nodes.Items[i].Labels[karpv1.NodePoolLabelKey]]++
		}
	}
	return nodesByPool
}
