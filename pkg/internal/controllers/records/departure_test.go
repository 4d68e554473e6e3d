package records

import (
	"time"
	"unique"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const podGrace = 30 * time.Second

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

func deletingClaim(cause v1.Cause) *snapshot.NodeClaim {
	return &snapshot.NodeClaim{
		Name: "web-a", Pool: "web", NodeName: "node-a", ProviderID: "id", UIDHash: 7, Shape: unique.Make(snapshot.Shape{}),
		Initialized: true, Created: noon.Add(-time.Hour), Cause: cause, CauseTime: noon, Deleted: noon,
	}
}

func podOf(kind, owner string) *snapshot.Pod {
	return &snapshot.Pod{Name: owner + "-1", Node: "node-a", Drainable: true, Workload: unique.Make(snapshot.Workload{
		Namespace: "shop", Kind: kind, Name: owner, TerminationGracePeriod: podGrace,
	})}
}

func running(owner string) *snapshot.Pod { return podOf("Deployment", owner) }

func deleted(owner string, afterNoon time.Duration) deletedPod {
	pod := running(owner)
	pod.DeletionTime, pod.DeletionGracePeriodSeconds = noon.Add(afterNoon+podGrace), uint32(podGrace.Seconds())
	return deletedPod{pod, noon.Add(afterNoon)}
}

func evicted(owner string, afterNoon time.Duration) deletedPod {
	pod := deleted(owner, afterNoon)
	pod.IsEvicted = true
	return pod
}

func moved(owner string, isForced bool) v1.Workload {
	return v1.Workload{
		Namespace: "shop", Kind: "Deployment", Name: owner, Pods: 1, Forced: isForced, Revision: v1.NoRevision,
	}
}

func movedAt(owner string, afterNoon time.Duration, isForced bool) v1.Workload {
	w := moved(owner, isForced)
	w.MovedTime = snapshot.Stamp(noon.Add(afterNoon))
	return w
}

func remaining(owner string) v1.Workload {
	w := moved(owner, false)
	w.Remaining = 1
	return w
}

func interruption(uidHash uint32) []*snapshot.Event {
	return []*snapshot.Event{
		{UIDHash: uidHash, Last: noon, Reading: karpenter.Read("SpotInterrupted", "")},
		{UIDHash: uidHash, Last: noon, Reading: karpenter.Read("TerminatingOnInterruption", "")},
	}
}

var _ = Describe("a departure", func() {
	var d *departure
	BeforeEach(func() { d = &departure{} })
	described := func(e evidence) v1.Record {
		GinkgoHelper()
		d.notePods(e, noon)
		r, isKnown := d.describe(e, noon.Add(eventDelay))
		Expect(isKnown).To(BeTrue())
		return r
	}
	waits := func(e evidence, now time.Time) bool {
		_, isKnown := d.describe(e, now)
		return !isKnown
	}

	DescribeTable("begins", func(claim snapshot.NodeClaim, presence cluster.Presence, begins bool) {
		Expect(isDeparting(&claim, presence)).To(Equal(begins))
	},
		Entry("with a pick", snapshot.NodeClaim{ProviderID: "id", Cause: "Drifted"}, cluster.Present, true),
		Entry("with a NodeClaim that a list lacks", snapshot.NodeClaim{ProviderID: "id"}, cluster.Missing, true),
		Entry("not with a reboot", snapshot.NodeClaim{ProviderID: "id", Cause: v1.CauseRebooting}, cluster.Present, false),
		Entry("not without an instance", snapshot.NodeClaim{Deleted: noon}, cluster.Deleted, false),
	)

	It("has the pods that an expiry evicted before it showed, but no DaemonSet's, and none that went earlier", func() {
		d.noteClaim(deletingClaim(v1.CauseExpired), cluster.Present, noon)
		Expect(described(evidence{
			pods:        []*snapshot.Pod{running("slow"), podOf("DaemonSet", "agent")},
			deletedPods: []deletedPod{deleted("scaled-down", -time.Second), evicted("quick", 0)},
		})).To(And(
			HaveField("Cause", v1.CauseExpired), HaveField("WorkloadsPartial", false),
			HaveField("Workloads", []v1.Workload{movedAt("quick", 0, false), remaining("slow")}),
		))
	})

	It("begins with its Node, where that was deleted first", func() {
		d.noteClaim(deletingClaim(v1.CauseDeleted), cluster.Present, noon)
		node := &snapshot.Node{Deleted: noon.Add(-time.Minute)}
		e := evidence{node: node, deletedPods: []deletedPod{deleted("web", -time.Second)}}
		Expect(described(e).Workloads).To(ConsistOf(movedAt("web", -time.Second, false)))
	})

	It("counts each pod once, and adds one that a lagging watch shows only after the record was created", func() {
		d.noteClaim(deletingClaim(v1.CauseExpired), cluster.Present, noon)
		d.stored = new(described(evidence{pods: []*snapshot.Pod{running("web")}}))
		Expect(described(evidence{deletedPods: []deletedPod{evicted("web", 0), evicted("late", 0)}}).Workloads).
			To(ConsistOf(movedAt("web", 0, false), movedAt("late", 0, false)))
	})

	It("tells a pod that was forced at the deadline from one that was evicted then, or deleted before", func() {
		claim, due := deletingClaim("Drifted"), 10*time.Minute-podGrace
		claim.DrainDeadline = noon.Add(10 * time.Minute)
		d.noteClaim(claim, cluster.Deleted, claim.DrainDeadline)
		r := described(evidence{
			// The kubelet's own deletion has moved this one's time.
			pods: []*snapshot.Pod{deleted("by-hand", due).Pod},
			deletedPods: []deletedPod{
				deleted("by-hand", due-podGrace), evicted("just-in-time", due), deleted("held", due),
			},
		})
		Expect(d.withEnd(r)).To(And(
			HaveField("Workloads", []v1.Workload{
				movedAt("held", due, true), movedAt("by-hand", due-podGrace, false), movedAt("just-in-time", due, false),
			}),
			HaveField("EndTime.Time", BeTemporally("==", claim.DrainDeadline)),
		))
	})

	DescribeTable("that began before the pods were known", func(cause v1.Cause, e evidence, isPartial bool) {
		d.mayLackPods = true
		d.noteClaim(deletingClaim(cause), cluster.Present, noon)
		Expect(waits(evidence{podsGap: &snapshot.Unread{Loading: true}}, noon.Add(time.Minute))).To(BeTrue())
		Expect(described(e).WorkloadsPartial).To(Equal(isPartial))
	},
		Entry("is whole if its drain has not begun", v1.CauseExpired, evidence{node: &snapshot.Node{}}, false),
		Entry("is whole if it was empty", v1.Cause("Empty"), evidence{}, false),
		Entry("is partial if its drain has begun", v1.CauseExpired,
			evidence{node: &snapshot.Node{Deleted: noon}}, true),
		Entry("is partial if they may not be read", v1.CauseExpired,
			evidence{node: &snapshot.Node{}, podsGap: &snapshot.Unread{Forbidden: true}}, true),
	)

	It("waits for the event that explains a deletion, and takes none of an earlier NodeClaim of its name", func() {
		d.noteClaim(deletingClaim(v1.CauseDeleted), cluster.Present, noon)
		Expect(waits(evidence{}, noon.Add(time.Second))).To(BeTrue())
		Expect(waits(evidence{areEventsLoading: true}, noon.Add(time.Minute))).To(BeTrue())
		Expect(described(evidence{events: interruption(6)}).Cause).To(Equal(v1.CauseDeleted))
		Expect(described(evidence{events: interruption(7)}).Cause).To(Equal(v1.CauseInterrupted))
	})

	It("takes the cause from an event that comes after the node is gone, and waits two minutes for one", func() {
		d.noteClaim(deletingClaim(v1.CauseDeleted), cluster.Deleted, noon)
		d.stored, d.isEndStored = new(d.withEnd(described(evidence{}))), true
		Expect(d.awaitsCause(d.stored, noon.Add(time.Minute))).To(BeTrue())
		Expect(d.awaitsCause(d.stored, noon.Add(2*time.Minute))).To(BeFalse())

		late := d.withEnd(described(evidence{events: interruption(7)}))
		Expect(late).To(And(HaveField("Cause", v1.CauseInterrupted), HaveField("EndTime", d.stored.EndTime)))
		Expect(d.stored.Cause).To(Equal(v1.CauseDeleted), "the difference is what causes the write")
		Expect(d.awaitsCause(&late, noon.Add(time.Minute))).To(BeFalse())
	})

	It("goes on from an earlier leader's record, corrects its cause, and dates no end that it did not see", func() {
		claim := deletingClaim(v1.CauseDeleted)
		claim.DrainDeadline = noon.Add(time.Minute)
		d.noteClaim(claim, cluster.Missing, noon.Add(time.Hour))
		open := &v1.Record{Cause: v1.CauseDeleted, Workloads: []v1.Workload{moved("web", false)}}
		Expect(d.withEnd(described(evidence{open: open, events: interruption(7)}))).To(Equal(v1.Record{
			Cause: v1.CauseInterrupted, Detail: "SpotInterrupted", Workloads: open.Workloads, WorkloadsPartial: true,
			GoneByTime: snapshot.Stamp(noon.Add(time.Hour)),
		}))
	})
})

var _ = Describe("the memory of deleted pods", func() {
	var pods *deletedPods
	claim := deletingClaim(v1.CauseExpired)
	isLeaving := func(answer bool) func(string) bool { return func(string) bool { return answer } }
	BeforeEach(func() { pods = &deletedPods{byNode: map[string][]deletedPod{}} })

	It("lasts while their node is leaving, and then owns up to what it has forgotten", func() {
		pods.add(evicted("web", 0).Pod, noon)
		pods.forgetOld(isLeaving(false), noon.Add(podMemory))
		pods.forgetOld(isLeaving(true), noon.Add(time.Hour))
		Expect(pods.byNode["node-a"]).To(HaveLen(1))
		Expect(pods.mayLack(claim)).To(BeFalse())

		pods.forgetOld(isLeaving(false), noon.Add(time.Hour))
		Expect(pods.byNode).To(BeEmpty())
		Expect(pods.mayLack(claim)).To(BeTrue())
		Expect(pods.mayLack(&snapshot.NodeClaim{Deleted: noon.Add(time.Second)})).To(BeFalse())
	})

	It("cannot date a pod that went unseen", func() {
		pods.add(running("web"), noon)
		Expect(pods.mayLack(claim)).To(BeTrue())
		Expect(pods.mayLack(&snapshot.NodeClaim{NodeName: "node-b", Deleted: noon})).To(BeFalse())
	})
})
