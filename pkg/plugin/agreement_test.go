package plugin_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// lease adds the controller's Lease, as last renewed at the given time.
func (w *world) lease(renewed time.Time) {
	w.add("leases", &coordinationv1.Lease{
		TypeMeta: servedKinds["leases"], ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: v1.Reporter},
		Spec: coordinationv1.LeaseSpec{HolderIdentity: new("leader"), LeaseDurationSeconds: new(int32(60)), RenewTime: new(metav1.NewMicroTime(renewed))},
	})
}

var _ = Describe("the plugin's verdict", func() {
	var w *world
	var web *karpv1.NodePool
	BeforeEach(func() {
		w = newWorld()
		web = w.pool("web", "{}")
	})

	Context("on a pool that has only its conditions, and has passed its deadline,", func() {
		BeforeEach(func() {
			w.machine(web, 1).drifted().pod("web")
			storeConditions(web, v1.RolloutStalled)
		})

		It("is Stalled in every command, as on the NodePool", func() {
			w.lease(time.Now())
			Expect(w.onMonday("status --check")).To(And(HaveField("Code()", 1), HaveField("Text()", And(MatchRegexp(`web +Stalled`), Not(ContainSubstring("live objects"))))))
			Expect(w.onMonday("explain web").opening()).To(HavePrefix("web: Stalled"))
			Expect(w.run("", "wait web --for=rolled-out --fail-on-stall --settle=0s --timeout=30s").err).To(ContainSubstring("the rollout is stalled"))
		})

		It("is the plugin's own once the Lease has expired, and says so", func() {
			w.lease(ago(time.Hour).Time)
			Expect(w.onMonday("status").Text()).To(And(MatchRegexp(`web +Progressing`), ContainSubstring("live objects, since the controller's Lease has expired")))
		})
	})

	It("fails no wait in the minute after an edit, though Karpenter has yet to see it", func() {
		w.machine(web, 1).claim.Annotations = hashOf("before the edit")
		storeConditions(web, v1.RolloutComplete)
		w.lease(time.Now())
		web.Generation, web.ManagedFields[0].Time = 2, new(metav1.Now())
		o := w.run("", "wait web --for=rolled-out --fail-on-stall --settle=0s --timeout=1s")
		Expect(o.err).To(And(ContainSubstring("timed out"), Not(MatchRegexp(`(?i)stalled`))))
	})

	It("names the PodDisruptionBudget that holds the most nodes, in the cause and in the command", func() {
		w.pdb("many-pods", "crowd", 0, 5, 5)
		w.pdb("many-nodes", "spread", 0, 2, 2)
		crowded := w.machine(web, 1).drifted()
		for n := range 5 {
			crowded.pod("crowd").Name = fmt.Sprint("crowd-", n)
		}
		for n, pod := range w.objects["pods"] {
			pod.SetUID(types.UID(fmt.Sprint(n)))
		}
		w.machine(web, 2).drifted().pod("spread")
		w.machine(web, 3).drifted().pod("spread")
		Expect(w.onMonday("explain web").prose()).To(And(
			ContainSubstring("Cause: PodDisruptionBudget shop/many-nodes allows"),
			ContainSubstring(`kubectl patch pdb/many-nodes -n shop -p '{"spec":{"maxUnavailable":1}}' Also: 1 more`)))
	})

	It("holds a node under a hold on its whole pool", func() {
		web.Spec.Replicas, web.Spec.Limits = new(int64(2)), karpv1.Limits{"nodes": resource.MustParse("2")}
		w.machine(web, 1).drifted()
		w.machine(web, 2).drifted()
		Expect(w.onMonday("explain node/ip-web-1").prose()).To(And(
			HavePrefix("node/ip-web-1: outdated (NodePoolDrifted), and held (NodePoolLimits)"), Not(ContainSubstring("as soon as the budget has room"))))
	})

	It("is given beside an event that has no message", func() {
		w.machine(web, 1).drifted().event("DisruptionBlocked", "", time.Minute)
		Expect(w.onMonday("explain web").opening()).To(HavePrefix("web: Progressing"))
	})
})
