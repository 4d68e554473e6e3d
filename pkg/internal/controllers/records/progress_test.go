package records

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var _ = Describe("the pods in the record of a drain that began at noon", func() {
	var d *departure
	BeforeEach(func() {
		d = &departure{}
		d.noteClaim(deletingClaim("Drifted"), cluster.Present, noon)
	})
	recordAt := func(at int, e evidence) *v1.Record {
		d.notePods(e, second(at))
		r, _ := d.describe(e, second(at))
		if d.isGone() {
			r = d.withEnd(r)
		}
		return &r
	}
	with := func(pods ...*snapshot.Pod) evidence { return evidence{pods: pods} }

	It("are not moved until they are evicted, and each has its own time", func() {
		d.stored = recordAt(0, with(running("held"), running("web")))
		Expect(d.stored.Workloads).To(ConsistOf(remaining("held"), remaining("web")))
		e := evidence{pods: []*snapshot.Pod{running("held")}, deletedPods: []deletedPod{evicted("web", time.Second)}}
		d.stored = recordAt(40, e)
		Expect(d.stored.Workloads).To(ConsistOf(remaining("held"), movedAt("web", time.Second, false)))

		d.claim.DrainDeadline = noon.Add(48 * time.Hour)
		due := 48*time.Hour - podGrace
		r := recordAt(48*3600, evidence{deletedPods: []deletedPod{deleted("held", due)}})
		Expect(r.Workloads).To(ConsistOf(movedAt("held", due, true), movedAt("web", time.Second, false)))
		Expect(r.LastTime()).To(BeTemporally("==", noon.Add(due)))
	})

	It("cost one write between the first and the last, unless the drain is held or slow", func() {
		d.stored = recordAt(0, with(running("critical"), running("web")))
		isDue := func(at int, e evidence) bool { return d.isProgressDue(d.stored, recordAt(at, e), second(at)) }
		e := evidence{pods: []*snapshot.Pod{running("critical")}, deletedPods: []deletedPod{evicted("web", 0)}}
		Expect(isDue(29, e)).To(BeFalse())
		Expect(isDue(30, e)).To(BeTrue())
		d.stored, d.isAmended = recordAt(30, e), true
		Expect(isDue(3600, e)).To(BeFalse())

		e = evidence{deletedPods: []deletedPod{evicted("critical", 35*time.Second)}}
		Expect(isDue(119, e)).To(BeFalse())
		Expect(isDue(120, e)).To(BeTrue())
		e.heldBy = []v1.RecordedHold{{Kind: v1.HoldPodDisruptionBudget, LastTime: snapshot.Stamp(second(-60))}}
		Expect(isDue(40, e)).To(BeFalse())
		e.heldBy[0].LastTime = snapshot.Stamp(second(30))
		Expect(isDue(40, e)).To(BeTrue())
	})

	It("include one that tolerates the taint, as stopped with the node, but no mirror pod", func() {
		tolerant, mirror := running("tolerant"), podOf("Node", "proxy")
		tolerant.Drainable, mirror.Drainable = false, false
		d.claim.DrainDeadline = noon
		d.stored = recordAt(0, with(tolerant, mirror))
		Expect(d.stored.Workloads).To(ConsistOf(remaining("tolerant")))
		d.claim.InstanceTerminating, d.claim.TerminationStepTime = true, second(5)
		d.noteClaim(d.claim, cluster.Deleted, second(60))
		want := movedAt("tolerant", 5*time.Second, false)
		want.Stopped = true
		Expect(recordAt(60, with(tolerant, mirror)).Workloads).To(ConsistOf(want))
	})

	It("leave out a Job that finished by itself, but not one that was evicted", func() {
		job, other := running("finished"), evicted("evicted", 0)
		job.EndsByItself, other.EndsByItself = true, true
		before := running("evicted")
		before.EndsByItself = true
		d.stored = recordAt(0, with(job, before))
		Expect(d.stored.Workloads).To(HaveLen(2))
		d.notePods(with(job), noon)
		Expect(recordAt(9, evidence{deletedPods: []deletedPod{other}}).Workloads).To(ConsistOf(movedAt("evicted", 0, false)))
	})

	Context("where the only one is a Job's,", func() {
		var job *snapshot.Pod
		BeforeEach(func() {
			job = podOf("Job", "build")
			job.EndsByItself = true
			d.stored = recordAt(0, evidence{node: &snapshot.Node{Ready: true}, pods: []*snapshot.Pod{job}})
			Expect(string(patchOf(*d.stored))).To(ContainSubstring(`"name":"build"`))
		})

		It("are taken out of the stored record once it has finished, unless some are not known", func() {
			r := recordAt(600, evidence{})
			Expect(string(patchOf(*r))).To(ContainSubstring(`"workloads":null`))
			Expect(patchOf(v1.Record{Workloads: r.Workloads, WorkloadsPartial: true})).To(MatchJSON(`{"workloadsPartial":true}`))
			Expect(patchOf(v1.Record{Unwatched: true})).To(MatchJSON(`{"unwatched":true}`))
		})

		DescribeTable("and its end shows together with the shutdown,", func(node snapshot.Node, isDrainable bool, left int) {
			job.Drainable = isDrainable
			d.claim.InstanceTerminating, d.claim.TerminationStepTime = true, second(600)
			Expect(recordAt(600, evidence{node: &node}).Workloads).To(HaveLen(left))
		},
			Entry("lack it if the drain waited for it", snapshot.Node{Ready: true}, true, 0),
			Entry("have it if it tolerates the taint", snapshot.Node{Ready: true}, false, 1),
			Entry("have it if the node had failed", snapshot.Node{NotReadySince: second(500)}, true, 1),
		)
	})

	It("get no time if the last went while no controller ran, and the record says so", func() {
		web := movedAt("web", 0, false)
		web.Pods, web.Remaining = 2, 1
		e := with(running("held"))
		e.open = &v1.Record{Workloads: []v1.Workload{web, remaining("held")}}
		e.availability = availability{watchTime: second(100)}
		web.Remaining, web.MovedTime = 0, nil
		Expect(recordAt(101, e)).To(And(
			HaveField("Unwatched", true), HaveField("Workloads", ConsistOf(web, remaining("held")))))
	})
})

var _ = Describe("the holds of a node", func() {
	const kind = v1.HoldPodDoNotDisrupt
	held := func(all nodeHolds, object string, since, from, until int) nodeHolds {
		for now := from; now <= until; now++ {
			all = all.note(kind, object, second(since), second(now))
		}
		return all
	}
	seconds := func(all nodeHolds) map[string]int64 {
		byObject := map[string]int64{}
		for _, h := range all.recorded() {
			byObject[h.Object] = h.Seconds
		}
		return byObject
	}

	It("have their own times, without those in between", func() {
		all := held(held(nil, "first", 0, 1, 34), "second", 79, 80, 118)
		Expect(seconds(all)).To(Equal(map[string]int64{"first": 34, "second": 39}))
		Expect(seconds(held(all, "first", 200, 205, 210))).To(HaveKeyWithValue("first", int64(44)))
	})

	It("go on after a restart, with no second counted twice", func() {
		stored := held(held(held(nil, "ended", 0, 0, 34), "lasting", 0, 0, 10), "lasting", 50, 50, 100).recorded()
		Expect(seconds(held(nil, "lasting", 50, 130, 140).resume(stored))).
			To(Equal(map[string]int64{"ended": 34, "lasting": 100}))
		Expect(seconds(held(nodeHolds(nil).resume(stored), "lasting", 50, 130, 140))).
			To(Equal(map[string]int64{"ended": 34, "lasting": 100}))
	})

	It("are the longest five", func() {
		var all nodeHolds
		for _, object := range []string{"a", "b", "c", "d", "e", "f"} {
			all = held(all, object, 0, 10, 10)
		}
		Expect(seconds(held(all, "long", 10, 900, 900))).To(And(HaveLen(5), HaveKey("long"), Not(HaveKey("f"))))
	})

	It("cost few writes in two days, and one more for the end", func() {
		var all nodeHolds
		var stored []v1.RecordedHold
		writes := 0
		for now := 10; now < 49*3600; now += 10 {
			if now <= 48*3600 {
				all = all.note(kind, "web", noon, second(now))
			}
			if areHoldsBehind(stored, all.recorded(), second(now-30)) {
				stored, writes = all.recorded(), writes+1
			}
		}
		Expect(writes).To(BeNumerically("<", 30))
		Expect(stored).To(ConsistOf(HaveField("Seconds", int64(48*3600))))
	})
})
