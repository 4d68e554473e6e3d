package records

import (
	"fmt"
	"time"
	"unique"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func second(n int) time.Time { return noon.Add(time.Duration(n) * time.Second) }

// webPod is a pod of shop/web that was created and became Ready at these seconds after noon.
func webPod(name, node string, created, ready int) *snapshot.Pod {
	return &snapshot.Pod{
		Name: name, Node: node, Drainable: true, Ready: true, Since: second(created), ReadyChangeTime: second(ready),
		Workload: unique.Make(snapshot.Workload{Namespace: "shop", Kind: "Deployment", Name: "web", Revision: "r1"}),
	}
}

func oldPod() *snapshot.Pod { return webPod("old", "node-a", -900, -890) }

func deletedAt(pod snapshot.Pod, at int, isEvicted bool) *snapshot.Pod {
	pod.DeletionTime, pod.DeletionGracePeriodSeconds, pod.IsEvicted = second(at).Add(podGrace), uint32(podGrace.Seconds()), isEvicted
	return &pod
}

func unreadyAt(pod snapshot.Pod, at int) *snapshot.Pod {
	pod.Ready, pod.NotReady, pod.HasLostReadiness, pod.ReadyChangeTime = false, true, true, second(at)
	return &pod
}

// outageIn gives "5-31" for one from second 5 to second 31.
func outageIn(workloads []v1.Workload) string {
	switch o := lo.FirstOrEmpty(workloads).Outage; {
	case o == nil:
		return "none"
	case o.EndTime == nil:
		return fmt.Sprint(o.StartTime.Sub(noon).Seconds(), "-")
	default:
		return fmt.Sprint(o.StartTime.Sub(noon).Seconds(), "-", o.EndTime.Sub(noon).Seconds())
	}
}

var _ = Describe("the outage in the record of a node that began to go at noon", func() {
	var (
		d        *departure
		memory   outages
		e        evidence
		replicas []*snapshot.Pod
	)
	BeforeEach(func() {
		d, memory, replicas = &departure{}, newOutages(), nil
		d.noteClaim(deletingClaim("Drifted"), cluster.Present, noon)
		e = evidence{node: &snapshot.Node{Ready: true}, availability: availability{
			node: "node-a", watchTime: second(-3600), replicasOf: func(snapshot.WorkloadKey) []*snapshot.Pod { return replicas },
			outagesOf: func(key snapshot.WorkloadKey) []outage { return lo.FromSlicePtr(memory.byWorkload[key]) },
		}}
	})
	down := func(pod *snapshot.Pod, terminating ...*snapshot.Pod) {
		memory.see(cluster.Availability{Pod: pod, Terminating: terminating}, noon)
	}
	up := func(pod *snapshot.Pod) {
		replicas = []*snapshot.Pod{pod}
		memory.see(cluster.Availability{Pod: pod, IsUp: true}, pod.ReadyChangeTime)
	}
	recordAt := func(at int) string {
		e.availability.now, e.availability.onNode = second(at), lo.FromSlicePtr(memory.byNode["node-a"])
		d.notePods(e, second(at))
		r, _ := d.describe(e, second(at))
		d.stored = &r
		return outageIn(r.Workloads)
	}

	It("lasts from the eviction to the first Ready pod, though that is evicted too before anyone looks", func() {
		down(deletedAt(*oldPod(), 5, true))
		Expect(recordAt(6)).To(Equal("5-"))
		next := webPod("next", "node-b", 5, 31)
		up(next)
		down(deletedAt(*next, 31, true))
		up(webPod("third", "node-c", 31, 60))
		Expect(recordAt(70)).To(Equal("5-31"))
	})

	It("begins with the last pod, also if that is on another node", func() {
		down(deletedAt(*webPod("other", "node-b", -900, -890), 9, true), deletedAt(*oldPod(), 5, true))
		Expect(recordAt(10)).To(Equal("9-"))
	})

	It("goes on while a pod is Ready only between its crashes", func() {
		down(deletedAt(*oldPod(), 5, true))
		next := webPod("next", "node-b", 5, 7)
		up(next)
		Expect(recordAt(8)).To(Equal("5-7"))
		replicas = nil
		down(unreadyAt(*next, 9))
		next = webPod("next", "node-b", 5, 20)
		next.Failure = &snapshot.PodFailure{}
		up(next)
		Expect(recordAt(21)).To(Equal("5-"))
		Expect(recordAt(80)).To(Equal("5-20"))
	})

	It("begins when the node failed, long before it went, and is remembered until then", func() {
		e.node = &snapshot.Node{NotReadySince: second(-1800)}
		down(unreadyAt(*oldPod(), -1799))
		up(webPod("next", "node-b", -1500, -1490))
		memory.forgetOld(nil, func(string) bool { return true }, second(3600))
		Expect(recordAt(1)).To(Equal("-1799--1490"))
		memory.forgetOld(nil, func(string) bool { return false }, second(3600))
		Expect(memory).To(Equal(newOutages()))
	})

	It("begins when the node was gone, for a pod that is never evicted", func() {
		pod := oldPod()
		pod.Drainable, e.pods, replicas = false, []*snapshot.Pod{pod}, []*snapshot.Pod{pod}
		d.noteClaim(d.claim, cluster.Deleted, second(20))
		Expect(recordAt(20)).To(Equal("none"))
		Expect(d.awaitsOutages(nil, e, second(60))).To(BeTrue())
		memory.see(cluster.Availability{Pod: pod}, second(70))
		up(webPod("next", "node-b", 70, 75))
		Expect(recordAt(76)).To(Equal("20-75"))
	})

	It("is still awaited while a lagging watch shows the node's pod terminating, and another one Ready", func() {
		own, other := deletedAt(*oldPod(), 5, true), webPod("other", "node-b", -900, -890)
		e.pods, replicas = []*snapshot.Pod{own}, []*snapshot.Pod{own, other}
		d.noteClaim(d.claim, cluster.Deleted, second(20))
		Expect(recordAt(20)).To(Equal("none"))
		Expect(d.awaitsOutages(nil, e, second(30))).To(BeTrue())
		down(deletedAt(*other, 6, true), own)
		e.pods = nil
		up(webPod("next", "node-c", 6, 25))
		Expect(recordAt(40)).To(Equal("6-25"))
		Expect(d.awaitsOutages(nil, e, second(40))).To(BeFalse())
	})

	DescribeTable("is none for", func(pod *snapshot.Pod) {
		down(pod)
		Expect(recordAt(10)).To(Equal("none"))
	},
		Entry("a workload that was down before", unreadyAt(*oldPod(), -5)),
		Entry("one that crashes while the node waits", unreadyAt(*oldPod(), 5)),
		Entry("one that is scaled to nothing meanwhile", deletedAt(*oldPod(), 5, false)),
		Entry("an eviction from before", deletedAt(*oldPod(), -5, true)),
	)

	DescribeTable("is worked out after a restart", func(revision, want string, pods ...*snapshot.Pod) {
		replicas, e.availability.watchTime = pods, second(100)
		e.open = &v1.Record{StartTime: snapshot.Stamp(noon), Workloads: []v1.Workload{moved("web", false)}}
		e.open.Workloads[0].Revision = revision
		Expect(recordAt(101)).To(Equal(want))
		Expect(outageIn(e.availability.revise(e.open))).To(Equal(want))
	},
		Entry("from the pod that took over", "r1", "5-31", webPod("next", "node-b", 5, 31)),
		Entry("from one that still terminates", "r1", "5-", deletedAt(*oldPod(), 5, true)),
		Entry("from the last of two", "r1", "9-31", webPod("a", "node-b", 5, 31), webPod("b", "node-b", 9, 35)),
		Entry("not for pods that moved in turn", "r1", "none", webPod("a", "node-b", 5, 31), webPod("b", "node-b", 31, 57)),
		Entry("not if a pod stayed", "r1", "none", webPod("a", "node-b", 5, 31), webPod("b", "node-c", -900, -890)),
		Entry("not if that has restarted since", "r1", "none",
			webPod("a", "node-b", 5, 31), webPod("b", "node-c", -900, 70)),
		Entry("not if it is no longer Ready", "r1", "none",
			webPod("a", "node-b", 5, 31), unreadyAt(*webPod("b", "node-c", -900, 0), 70)),
		Entry("not if it was deleted since", "r1", "none",
			webPod("a", "node-b", 5, 31), deletedAt(*webPod("b", "node-c", -900, -890), 70, false)),
		Entry("not for a rolling update", "r0", "none", webPod("next", "node-b", 5, 31)),
		Entry("not for a workload that was down", v1.NoRevision, "none", webPod("next", "node-b", 5, 31)),
		Entry("not for what the watch has seen", "r1", "none", webPod("next", "node-b", 105, 131)),
	)

	It("is not worked out days later, when a pod that stayed may be gone", func() {
		replicas = []*snapshot.Pod{webPod("next", "node-b", 5, 31)}
		e.availability.watchTime, e.availability.now = second(100), noon.Add(72*time.Hour)
		open := &v1.Record{StartTime: snapshot.Stamp(noon), Workloads: []v1.Workload{moved("web", false)}}
		open.Workloads[0].Revision = "r1"
		Expect(outageIn(e.availability.revise(open))).To(Equal("none"))
	})

	DescribeTable("comes with the revision", func(pod *snapshot.Pod, mayLackPods bool, want string) {
		e.pods, e.node, d.mayLackPods = []*snapshot.Pod{pod}, &snapshot.Node{Deleted: noon}, mayLackPods
		recordAt(10)
		Expect(d.stored.Workloads).To(ConsistOf(HaveField("Revision", want)))
	},
		Entry("of a Ready pod", oldPod(), false, "r1"),
		Entry("of one that was Ready after noon", unreadyAt(*oldPod(), 5), false, "r1"),
		Entry("none, if no pod was", unreadyAt(*oldPod(), -5), false, v1.NoRevision),
		Entry("unknown, if one may have gone unseen", unreadyAt(*oldPod(), -5), true, ""),
	)
})

var _ = DescribeTable("the change in a record", func(cause v1.Cause, reason, want string) {
	change := func(object, field string, at int) v1.Change {
		return v1.Change{Object: object, Field: field, After: fmt.Sprint(field, at), Time: snapshot.Stamp(second(at))}
	}
	const pool, class, label = "NodePool/web", "EC2NodeClass/web", "spec.template.metadata.labels[a]"
	claim, d := deletingClaim(cause), &departure{}
	claim.DriftReason, claim.DriftTime = reason, second(-100)
	d.noteClaim(claim, cluster.Present, noon)
	r, _ := d.describe(evidence{changes: []v1.Change{
		change(class, "kubernetesVersion", -7200), change(pool, label, -900), change(pool, label, -101),
		change(class, "image", -101), change(class, "spec.userData", -101), change(pool, label, -50),
	}}, noon)
	Expect(lo.FromPtr(r.Change).After).To(HaveSuffix(want))
	Expect(r.Change == nil).To(Equal(want == ""))
},
	Entry("is the last edit of the template before the mark", v1.Cause("Drifted"), "NodePoolDrifted", "[a]-101"),
	Entry("is the image", v1.Cause("Drifted"), "AMIDrift", "image-101"),
	Entry("is the NodeClass's field", v1.Cause("Drifted"), "NodeClassDrift", "userData-101"),
	Entry("is none from before the node's launch", v1.Cause("Drifted"), "K8sVersionDrift", ""),
	Entry("is none that does not fit", v1.Cause("Drifted"), "RequirementsDrifted", ""),
	Entry("is none for a node that went for another cause", v1.CauseExpired, "AMIDrift", ""),
)
