package evaluate_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	started   = v1.EventRolloutStarted
	stalled   = v1.EventRolloutStalled
	completed = v1.EventRolloutCompleted
	// frozenUntilNoon covers the first three hours of a scene.
	frozenUntilNoon = `[{nodes: "1"}, {nodes: "0", schedule: "0 9 * * *", duration: 3h}]`
)

// stalledScene has two nodes that a PodDisruptionBudget holds for good.
func stalledScene() (*scene, *snapshot.PDB) {
	s := newScene(2, one)
	s.addPod("web-0", "Deployment")
	s.addPod("web-1", "Deployment")
	pdb := s.addPDB("checkout", true)
	s.drift()
	s.run(2 * time.Minute)
	return s, pdb
}

var _ = Describe("a rollout", func() {
	It("is Complete at first sight, with no event and no further write", func() {
		s := newScene(2, one)
		Expect(s.rollout()).To(Equal(v1.RolloutStatus{State: v1.RolloutComplete, Summary: "Complete"}))
		Expect(s.writesDuring(time.Hour)).To(BeZero())
		Expect(s.events).To(BeEmpty())
		Expect(s.last.NeedsWorkloads).To(BeFalse())
	})

	It("counts its progress, and leaves a record of where the time went", func() {
		s := rollingScene(3, frozenUntilNoon)
		Expect(s.summary()).To(Equal("0/3 Waiting"))
		Expect(s.message()).To(ContainSubstring("until 2026-03-02T12:00:00Z"))
		Expect(s.writesDuring(175*time.Minute - interval)).To(BeZero())
		s.run(interval)
		s.replace(4*time.Minute, "web-0")
		Expect(s.message()).To(Equal("1 of 3 nodes replaced, the last at 2026-03-02T12:04:00Z. The estimated end is 2026-03-02T12:12:00Z. " +
			"NodePool/web: spec.template.metadata.labels[revision] changed to r1."))
		s.replace(6*time.Minute, "web-1")
		s.replace(11*time.Minute, "web-2")
		Expect(s.message()).To(Equal("No node is outdated. The last rollout replaced 3 nodes in 3h16m, and ended at 2026-03-02T12:21:00Z. " +
			"A node took 6m. It was at the budget's limit for 9m40s, waiting for 2h55m and stalled for 0s."))
		Expect(s.events).To(Equal([]string{started, completed}))

		record := s.rollout()
		s.addNode()
		s.restart()
		s.run(time.Hour)
		Expect(s.rollout()).To(BeComparableTo(record))
	})

	It("starts its counts afresh, but at the last one's pace", func() {
		s := rollingScene(1, one)
		s.replace(4*time.Minute, "web-0")
		s.drift()
		s.pass()
		Expect(s.rollout()).To(And(HaveField("Summary", "0/1 Progressing"), HaveField("EstimatedEndTime.Time", s.now.Add(4*time.Minute))))
	})

	It("keeps its start through a second edit, which restarts the deadline", func() {
		s := rollingScene(2, one)
		start := s.now
		s.replace(time.Minute, "web-0")
		s.run(20 * time.Minute)
		s.drift()
		s.pass()
		Expect(s.rollout()).To(And(
			HaveField("Summary", "1/3 Progressing"), HaveField("StartTime.Time", BeTemporally("==", start)),
			HaveField("ProgressDeadlineTime.Time", s.now.Add(30*time.Minute)),
		))
		Expect(s.events).To(Equal([]string{started}))
	})

	DescribeTable("takes a revert for no progress", func(isSeenLive bool) {
		s := rollingScene(2, one)
		s.edit("{template: {metadata: null}}")
		s.karpenterSees()
		s.karpenterMarks()
		if !isSeenLive {
			s.restart()
		}
		s.pass()
		Expect(s.rollout()).To(And(HaveField("State", v1.RolloutComplete), HaveField("Replaced", int32(0))))
		Expect(s.message()).To(ContainSubstring("the change was undone"))
		Expect(s.events).To(Equal([]string{started, completed}))
	}, Entry("as it happens", true), Entry("after a restart", false))

	It("counts the nodes that went while the controller was down", func() {
		s := rollingScene(4, one)
		s.replace(time.Minute, "web-0")
		s.remove("web-1")
		s.now = s.now.Add(time.Hour)
		s.restart()
		Expect(s.summary()).To(Equal("2/4 Progressing"))
		Expect(s.events).To(Equal([]string{started}))
	})

	It("is the same for two leaders, who count a node once", func() {
		s := rollingScene(3, one)
		other, behind := s.state, s.snapshot()
		s.remove("web-0")
		departures := s.Departures
		s.run(time.Minute)

		By("giving the other the stored status before it sees the node go")
		behind.Pool = s.Pool
		other, _ = evaluate.Step(other.Follow(s.Pool), evaluate.Input{Snapshot: behind, Options: options}, s.now)
		s.Departures = departures
		other, _ = evaluate.Step(other, evaluate.Input{Snapshot: s.snapshot(), Options: options}, s.now)
		Expect(other.Status.Rollout).To(And(HaveField("Summary", "1/3 Progressing"), HaveField("Checkpoint", BeComparableTo(s.rollout().Checkpoint))))
	})

	It("goes on if nodes are outdated again before its end was written", func() {
		s := rollingScene(1, one)
		start := s.now
		s.run(time.Minute)
		s.addNode()
		s.remove("web-0")
		s.state, _ = evaluate.Step(s.state, evaluate.Input{Snapshot: s.snapshot(), Options: options}, s.now)
		Expect(s.summary()).To(Equal("Complete"))
		s.Departures = nil
		s.drift()
		s.pass()
		Expect(s.rollout()).To(And(HaveField("Summary", "1/2 Progressing"), HaveField("StartTime.Time", start)))
		Expect(s.events).To(Equal([]string{started}))
	})

	It("has no events or holds once the pool is being deleted", func() {
		s, _ := stalledScene()
		s.Pool.Deleting = true
		s.run(time.Hour)
		Expect(s.holds()).To(BeEmpty())
		s.remove("web-0")
		s.remove("web-1")
		s.pass()
		Expect(s.events).To(Equal([]string{started, stalled}))
	})

	DescribeTable("estimates its end a quarter of the way in, where Karpenter takes", func(atATime int, pause time.Duration) {
		s := rollingScene(24, `[{nodes: "3"}]`)
		start := s.now
		var estimate time.Time
		for i := 0; i < 24; i += atATime {
			s.run(pause)
			var wave []string
			for j := range atATime {
				wave = append(wave, fmt.Sprint("web-", i+j))
			}
			if s.replace(5*time.Minute, wave...); s.rollout().Replaced == 6 {
				estimate = s.rollout().EstimatedEndTime.Time
			}
		}
		Expect(estimate).To(BeTemporally("~", s.now, s.now.Sub(start)/20))
	},
		Entry("all that the budget allows", 3, time.Duration(0)),
		Entry("a pause between nodes", 3, 2*time.Minute),
		Entry("one node at a time", 1, time.Duration(0)),
	)

	DescribeTable("gives an end only if no hold rules it out:", func(hold func(*scene), hasEnd bool) {
		s := rollingScene(3, one)
		hold(s)
		s.replace(4*time.Minute, "web-0")
		s.run(time.Minute)
		Expect(s.rollout().EstimatedEndTime != nil).To(Equal(hasEnd))
	},
		Entry("an annotation that lapses in days", func(s *scene) {
			pod := s.addPod("web-2", "Deployment")
			pod.DoNotDisrupt, pod.DoNotDisruptUntilUnix = true, s.now.Add(96*time.Hour).Unix()
		}, false),
		Entry("one that lapses before its node's turn", func(s *scene) {
			pod := s.addPod("web-2", "Deployment")
			pod.DoNotDisrupt, pod.DoNotDisruptUntilUnix = true, s.now.Add(6*time.Minute).Unix()
		}, true),
		Entry("a Job, whose end is not known", func(s *scene) { s.addPod("web-2", "Job").DoNotDisrupt = true }, false),
		Entry("a PodDisruptionBudget that waits for a moved pod", func(s *scene) {
			s.addPod("web-2", "Deployment")
			s.addPDB("checkout", false)
		}, true),
	)
})

var _ = Describe("a stall", func() {
	It("comes a minute after lasting causes hold all, warns once and then causes no write", func() {
		s := newScene(1, one)
		s.addPod("web-0", "Deployment")
		s.addPDB("checkout", true)
		s.drift()
		s.pass()
		s.run(50 * time.Second)
		Expect(s.summary()).To(Equal("0/1 Progressing"))
		s.run(interval)
		Expect(s.summary()).To(Equal("0/1 Stalled (PodDisruptionBudget)"))
		Expect(s.message()).To(HavePrefix("0 of 1 node replaced. PodDisruptionBudget shop/checkout allows no eviction even with all its pods healthy, and holds 1 node. NodePool/web:"))
		s.writes = 0
		s.restart()
		s.run(3 * time.Hour)
		Expect(s.writes).To(BeZero())
		Expect(s.events).To(Equal([]string{started, stalled}))
	})

	It("ends when it is cured, though the deadline has long passed", func() {
		s, pdb := stalledScene()
		s.run(2 * time.Hour)
		pdb.Allowed = 1
		s.run(10 * time.Minute)
		Expect(s.rollout()).To(And(HaveField("Summary", "0/2 Progressing"), HaveField("SecondsStalled", BeNumerically("~", 2*3600+60, 10))))
		Expect(s.events).To(Equal([]string{started, stalled}))
	})

	It("warns again after progress or for another cause, but not after a freeze", func() {
		s, pdb := stalledScene()
		for _, budgets := range []string{`[{nodes: "0"}]`, one} {
			s.edit("{disruption: {budgets: " + budgets + "}}")
			s.karpenterSees()
			s.run(5 * time.Minute)
		}
		Expect(s.events).To(Equal([]string{started, stalled}))
		s.remove("web-0")
		s.run(2 * time.Minute)
		Expect(s.events).To(Equal([]string{started, stalled, stalled}))
		pdb.Allowed = 1
		s.Workloads.Pods["node-web-1"][0].DoNotDisrupt = true
		s.run(2 * time.Minute)
		Expect(s.summary()).To(Equal("1/2 Stalled (PodDoNotDisrupt)"))
		Expect(s.events).To(Equal([]string{started, stalled, stalled, stalled}))
	})

	It("does not come while any outdated node can move", func() {
		s := rollingScene(2, one)
		s.addPod("web-0", "Deployment").DoNotDisrupt = true
		s.run(29 * time.Minute)
		Expect(s.summary()).To(Equal("0/2 Progressing"))
		Expect(s.rollout().EstimatedEndTime).To(BeNil())
	})

	It("comes when a stuck drain has the whole budget", func() {
		s := rollingScene(3, one)
		s.addPod("web-0", "Deployment").DoNotDisrupt = true
		s.drain("web-0")
		s.run(2 * time.Minute)
		Expect(s.summary()).To(Equal("0/3 Stalled (PodDoNotDisrupt)"))
	})

	DescribeTable("names the budgets when they are at fault", func(budgets, cause string) {
		s := rollingScene(2, budgets)
		s.change("web-0", func(m *snapshot.Member) { m.Node = &snapshot.Node{Name: m.Node.Name, NotReadySince: s.now} })
		s.run(6 * time.Minute)
		Expect(s.summary()).To(Equal("0/2 Stalled (" + cause + ")"))
		Expect(s.message()).To(ContainSubstring("Drifted: 0 allowed"))
		Expect(s.holds()).To(BeEmpty())
	},
		Entry(nil, `[{nodes: "1", schedule: "0 0 * * sat-sun", duration: 1h}]`, "InvalidBudget"),
		Entry(nil, one, "NodesNotReady"),
	)

	DescribeTable("causes few writes under a PodDisruptionBudget that flips every 3 seconds", func(stalledFor time.Duration) {
		s, pdb := stalledScene()
		s.run(stalledFor)
		s.writes = 0
		for second := range 120 {
			s.setAllowed(pdb, int32(second/3%2))
			s.now = s.now.Add(time.Second)
			s.pass()
		}
		Expect(s.writes).To(BeNumerically("<=", 2))
		Expect(s.events).To(Equal([]string{started, stalled}))
	}, Entry("before the deadline", time.Duration(0)), Entry("after it", time.Hour))
})

var _ = Describe("the progress deadline", func() {
	It("stalls a rollout with no known cause, which a new pick does not end", func() {
		s := rollingScene(2, one)
		s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods, Forbidden: true}}
		s.run(30*time.Minute - interval)
		Expect(s.summary()).To(Equal("0/2 Progressing"))
		s.run(interval)
		Expect(s.holds()).To(Equal([]string{"Unknown  false 2 []"}))
		Expect(s.message()).To(And(ContainSubstring("deadline passed at 2026-03-02T09:35:00Z"), ContainSubstring("pods (forbidden) could not be read")))
		s.pick("web-0")
		s.run(time.Minute)
		Expect(s.summary()).To(Equal("0/2 Stalled (Unknown)"))
		s.remove("web-0")
		s.pass()
		Expect(s.summary()).To(Equal("1/2 Progressing"))
		Expect(s.events).To(Equal([]string{started, stalled}))
	})

	DescribeTable("follows the pool's annotation", func(annotation, after time.Duration, want string) {
		s := rollingScene(1, one)
		s.Pool.Annotations[v1.AnnotationProgressDeadline] = annotation.String()
		s.run(after)
		Expect(s.summary()).To(Equal(want))
	},
		Entry(nil, 5*time.Minute, 6*time.Minute, "0/1 Stalled (Unknown)"),
		Entry(nil, 2*time.Hour, 119*time.Minute, "0/1 Progressing"),
		Entry(nil, 2*time.Hour, 2*time.Hour, "0/1 Stalled (Unknown)"),
		Entry(nil, time.Duration(0), 5*time.Hour, "0/1 Progressing"),
	)

	It("says that it ignores an annotation that is no duration", func() {
		s := rollingScene(1, one)
		s.Pool.Annotations[v1.AnnotationProgressDeadline] = "2 hours"
		s.run(30 * time.Minute)
		Expect(s.message()).To(And(ContainSubstring("deadline passed"), ContainSubstring("is ignored")))
	})

	It("pauses through a freeze, and goes on with what was left", func() {
		s := rollingScene(1, `[{nodes: "1"}, {nodes: "0", schedule: "20 9 * * *", duration: 1h}]`)
		s.run(time.Hour)
		Expect(s.rollout()).To(And(HaveField("State", v1.RolloutWaiting), HaveField("ProgressDeadlineTime", BeNil())))
		s.run(20 * time.Minute)
		Expect(s.rollout().ProgressDeadlineTime.Time).To(BeTemporally("==", monday.Add(95*time.Minute)))
	})

	It("pauses for a hold that gets a known end just as the deadline is lowered, and leaves time after it", func() {
		s := rollingScene(1, one)
		pod := s.addPod("web-0", "Job")
		pod.DoNotDisrupt = true
		s.run(20 * time.Minute)
		pod.Since, pod.DoNotDisruptUntilUnix = s.now, s.now.Add(96*time.Hour).Unix()
		s.Pool.Annotations[v1.AnnotationProgressDeadline] = "5m"
		s.run(3 * time.Minute)
		s.now = pod.DoNotDisruptUntil()
		s.run(4 * time.Minute)
		Expect(s.events).To(Equal([]string{started}))
		s.run(2 * time.Minute)
		Expect(s.summary()).To(Equal("0/1 Stalled (Unknown)"))
	})

	It("does not say that no cause was found beside a hold", func() {
		s := rollingScene(1, one)
		s.run(27 * time.Minute)
		s.addPod("web-0", "Job").DoNotDisrupt = true
		s.run(4 * time.Minute)
		Expect(s.holds()).To(HaveExactElements(HavePrefix("PodDoNotDisrupt"), HavePrefix("Unknown")))
		Expect(s.message()).To(And(ContainSubstring("began too late"), Not(ContainSubstring("No cause"))))
	})

	DescribeTable("that passes while the pods are", func(hide func(*scene), want string) {
		s := rollingScene(1, one)
		hide(s)
		s.run(31 * time.Minute)
		Expect(s.verdict()).To(Equal(want))
		s.pending, s.Workloads.Unread = false, nil
		s.pass()
		Expect(s.verdict()).To(HavePrefix("Stalled"))
	},
		Entry("loading waits for them", func(s *scene) { s.pending = true }, "Progressing"),
		Entry("failing waits for them", func(s *scene) { s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods}} }, "Progressing"),
		Entry("failing waits, though a lasting hold was listed that may have gone", func(s *scene) {
			s.addNode()
			s.mark("web-1", "SubnetDrift")
			s.addPod("web-0", "Deployment").DoNotDisrupt = true
			s.run(time.Minute)
			s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods}}
		}, "Progressing"),
		Entry("forbidden does not", func(s *scene) {
			s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods, Forbidden: true}}
		}, "Stalled Unknown"),
	)

	It("pauses through a drain whose hold ends by itself, also across a restart", func() {
		s := rollingScene(2, one)
		pod := s.addPod("web-0", "Deployment")
		pod.DeletionTime, pod.DeletionGracePeriodSeconds = s.now.Add(2*time.Hour), 7200
		s.run(10 * time.Minute)
		s.drain("web-0")
		s.run(time.Hour)
		s.restart()
		s.run(40 * time.Minute)
		Expect(s.rollout()).To(And(HaveField("Summary", "0/2 Progressing"), HaveField("ProgressDeadlineTime", BeNil())))
		Expect(s.message()).To(ContainSubstring("until 2026-03-02T11:06:00Z at the latest"))
		s.run(11 * time.Minute)
		Expect(s.rollout().ProgressDeadlineTime.Time).To(BeTemporally("~", s.now.Add(20*time.Minute), interval))
	})
})

var _ = Describe("where only conditions can be stored, a rollout", func() {
	It("is remembered until a restart", func() {
		s := newScene(2, one)
		s.onlyConditions = true
		s.drift()
		s.pass()
		s.replace(time.Minute, "web-0")
		Expect(s.writesDuring(10 * time.Minute)).To(BeZero())
		s.replace(time.Minute, "web-1")
		Expect(s.message()).To(ContainSubstring("replaced 2 nodes in 12m"))
		s.restart()
		Expect(s.message()).To(Equal("No node is outdated."))
		Expect(s.events).To(Equal([]string{started, completed}))
	})

	It("takes no event from before the last progress for a stall after a restart, until Karpenter repeats it", func() {
		s := newScene(2, one)
		s.onlyConditions = true
		s.drift()
		s.run(interval)
		unschedulable("web")(s)
		s.run(interval)
		s.replace(interval, "web-1")
		s.restart()
		s.run(3 * time.Minute)
		Expect(s.state.RolledOut.Reason).To(Equal("Progressing"))
		s.Workloads.Events["web-0"][0].Last = s.now
		s.run(2 * time.Minute)
		Expect(s.state.RolledOut.Reason).To(Equal("Stalled"))
	})

	DescribeTable("stays Stalled through a restart, and repeats no event", func(stall func() *scene, cause string) {
		s := stall()
		s.onlyConditions = true
		s.pass()
		s.restart()
		for range 10 {
			Expect(s.state.RolledOut.Reason).To(Equal("Stalled"))
			s.run(interval)
		}
		Expect(s.message()).To(And(HavePrefix("2 nodes are outdated."), ContainSubstring(cause)))
		Expect(s.events).To(Equal([]string{started, stalled}))
	},
		Entry("by a hold", func() *scene { s, _ := stalledScene(); return s }, "shop/checkout"),
		Entry("by the deadline", func() *scene { s := rollingScene(2, one); s.run(time.Hour); return s }, "No cause was found"),
	)
})
