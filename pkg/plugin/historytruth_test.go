package plugin_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

var _ = Describe("history says no more than it knows:", func() {
	var w *world
	var node machine
	BeforeEach(func() {
		w = newWorld()
		node = w.machine(w.pool("web", "{}"), 1)
	})
	movedAt := func(name string, since time.Duration) v1.Workload {
		workload := deployment("shop", name, false)
		workload.MovedTime = new(ago(since))
		return workload
	}
	// draining has a record of the node from two days ago, with a pod that has yet to go.
	draining := func() *v1.Record {
		held := deployment("shop", "held", false)
		held.Remaining = held.Pods
		r := w.went("web", "Drifted", 48*time.Hour, time.Hour, held, movedAt("cart", 47*time.Hour))
		r.NodeClaim, r.EndTime = node.claim.Name, nil
		return r
	}
	event := func(claim, reason, message string) {
		w.add("events", &corev1.Event{
			TypeMeta: servedKinds["events"], ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: claim + reason},
			InvolvedObject: corev1.ObjectReference{Kind: "NodeClaim", Name: claim}, Reason: reason, Message: message,
			FirstTimestamp: ago(20 * time.Minute), LastTimestamp: ago(20 * time.Minute),
		})
	}

	It("a node counts by its latest activity, and each workload by its own", func() {
		w.went("web", "Empty", time.Hour, time.Hour)
		killed := movedAt("held", time.Minute)
		killed.Forced = true
		w.went("web", "Drifted", 48*time.Hour, time.Hour, killed, movedAt("cart", 48*time.Hour)).EndTime = new(ago(0))
		Expect(w.onMonday("history -n shop").prose()).To(And(
			ContainSubstring("shop/held 2 yes 1m ago"), ContainSubstring("shop/cart 2 no 2d ago")))
		Expect(w.onMonday("history").prose()).To(MatchRegexp("Mar 02 09:00 web ip-gone-1 .* Mar 02 08:03 web ip-gone-0"))
	})

	It("a long drain whose record has no time for a pod gives none as exact", func() {
		w.went("web", "Drifted", 48*time.Hour, time.Hour, deployment("shop", "cart", false)).EndTime = new(ago(0))
		Expect(w.onMonday("history").prose()).To(ContainSubstring("shop/cart 2 no 2d ago or later"))
	})

	It("a pod that is still on its node has not moved", func() {
		draining()
		Expect(w.onMonday("history -n shop").prose()).To(And(
			ContainSubstring("draining web ip-gone-0 Drifted - shop/cart These records show no workload that lost its last Ready pod."), Not(ContainSubstring("shop/held 2")),
			ContainSubstring("Not moved: pods of Deployment shop/held are still on a node that is draining.")))
		w.expectSameFromSnapshot("", "history", "history -o json")
	})

	It("a node does not drain just because nobody has closed its record", func() {
		draining().NodeClaim = "absent"
		w.lease(ago(30 * time.Hour).Time)
		Expect(w.onMonday("history").prose()).To(And(
			Not(ContainSubstring("drain")), ContainSubstring("shop/held 2 no 2d ago or later"),
			ContainSubstring("not watching for part of the time in which 1 node went"),
			ContainSubstring("No controller has run since Sun 2026-03-01 03:00")))
	})

	It("a pod that tolerates the taint was stopped, and not evicted", func() {
		stopped := movedAt("tolerant", time.Hour)
		stopped.Stopped = true
		w.went("web", "Drifted", time.Hour, time.Hour, stopped)
		Expect(w.onMonday("history").prose()).To(And(
			ContainSubstring("shop/tolerant (stopped)"), ContainSubstring("it got no eviction")))
		Expect(w.onMonday("explain node/ip-gone-0").prose()).To(And(
			ContainSubstring("It stopped Deployment shop/tolerant without an eviction."), Not(ContainSubstring("It evicted"))))
	})

	It("explain dates a node that drained for two days by its end", func() {
		w.went("web", "Drifted", 48*time.Hour, time.Hour).EndTime = new(ago(time.Minute))
		Expect(w.onMonday("explain node/ip-gone-0").prose()).To(ContainSubstring("It went 1m ago as Drifted"))
	})

	It("explain claims no eviction from an instance that was lost", func() {
		w.went("web", v1.CauseInstanceLost, time.Hour, time.Hour, deployment("shop", "cart", false))
		Expect(w.onMonday("explain node/ip-gone-0").prose()).To(And(
			ContainSubstring("It lost the pods of Deployment shop/cart."), Not(ContainSubstring("It evicted"))))
	})

	It("explain says that a record may lack an outage, if the node was not watched to its end", func() {
		w.went("web", "Drifted", time.Hour, time.Hour)
		w.went("web", "Drifted", time.Hour, time.Hour).Unwatched = true
		w.went("web", "Drifted", time.Hour, time.Hour).EndTime = nil
		doubts := ContainSubstring("an outage or a forced pod may be missing")
		Expect(w.onMonday("explain node/ip-gone-0").prose()).To(And(ContainSubstring("as Drifted"), Not(doubts)))
		Expect(w.onMonday("explain node/ip-gone-1").prose()).To(doubts)
		Expect(w.onMonday("explain node/ip-gone-2").prose()).To(doubts)
	})

	Context("where events tell of nodes without a record,", func() {
		BeforeEach(func() {
			old := w.went("web", "Drifted", 72*time.Hour, time.Hour)
			for i := range 8 {
				event(fmt.Sprint("web-gone", i), "DisruptionTerminating", "Disrupting NodeClaim: Underutilized")
			}
			event(old.NodeClaim, "InstanceTerminating", "")
			event(node.claim.Name, "DisruptionTerminating", "Disrupting NodeClaim: Drifted")
			event("web-unlaunched", "Finalized", "")
		})

		It("it fills the gap", func() {
			Expect(w.onMonday("history").prose()).To(And(
				ContainSubstring("web 8 - 8 Underutilized"), ContainSubstring("There is no record of 8 nodes")))
			Expect(w.onMonday("explain node/web-gone3").prose()).To(ContainSubstring("since it has no DisruptionRecord"))
			w.expectSameFromSnapshot("", "history -o json")
		})

		It("it names a pool that has gone too", func() {
			event("retired-x7k2p", "DisruptionTerminating", "Disrupting NodeClaim: Empty")
			Expect(w.onMonday("history retired").prose()).To(ContainSubstring("retired retired-x7k2p Empty"))
		})

		DescribeTable("it says that there may be a gap to one who may not read", func(resource string) {
			w.forbidden = []string{resource}
			Expect(w.onMonday("history")).To(And(
				HaveField("Code()", 0), WithTransform(outcome.prose, ContainSubstring("a node may have gone without a record"))))
		},
			Entry(nil, "nodeclaims"), Entry(nil, "nodepools"),
		)
	})

	It("a record that is ahead of the clock is listed and named, unless an earlier time is asked for", func() {
		w.went("web", "Drifted", 0, time.Hour).StartTime = new(metav1.NewTime(time.Now().Add(90 * time.Second)))
		Expect(w.run("", "history").prose()).To(And(
			ContainSubstring("ip-gone-0 Drifted"), ContainSubstring("The times of gone-0 are in the future")))
		Expect(w.run("", "history --at "+monday).prose()).NotTo(ContainSubstring("gone-0"))
	})

	DescribeTable("a record that cannot be read is named, and hides no other:", func(sound, odd string) {
		w.went("web", "Drifted", time.Hour, time.Hour, deployment("shop", "cart", false))
		w.went("web", "Expired", 2*time.Hour, time.Hour)
		Expect(w.dump()).To(ContainSubstring(sound))
		file := strings.Replace(w.dump(), sound, odd, 1) + w.contents()
		Expect(fromFile(file, "history --at "+monday).prose()).To(And(
			ContainSubstring("ip-gone-1 Expired"), ContainSubstring("Not shown: DisruptionRecord gone-0, where"),
			ContainSubstring("reach back to Mon 2026-03-02 07:00")))
	},
		Entry("a lower-case t", "2026-03-02T08:03", "2026-03-02t08:03"),
		Entry("no start", `"startTime"`, `"other"`),
	)
})
