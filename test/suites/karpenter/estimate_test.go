package karpenter_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const rolloutNodes = 8

// rollout is one undisturbed replacement of all the nodes of the pool "rolling".
type rollout struct {
	edited   time.Time
	waiting  *gexec.Session
	waited   chan time.Time
	observed chan observation
	// hasty does not settle. Left gets the outdated NodeClaims that exist when it returns.
	hasty *gexec.Session
	left  chan []string
}

// observation is when Karpenter picked each old NodeClaim, and when that stopped using budget.
type observation struct {
	picked, done map[string]time.Time
	atATime      int
}

func (*rollout) launch() {
	applyNodeClass("slow", "0s")
	launchInZones("rolling", `[{nodes: "2"}]`, `{template: {spec: {nodeClassRef: {name: slow}}}}`, rolloutNodes)
}

func (r *rollout) start() {
	applyNodeClass("slow", "15s")
	claims := env.Changes(&karpv1.NodeClaimList{}, client.MatchingLabels{karpv1.NodePoolLabelKey: "rolling"})
	r.observed, r.waited = make(chan observation, 1), make(chan time.Time, 1)
	go func() { r.observed <- observe(claims) }()

	r.edited = time.Now()
	drift("rolling")
	outdated := env.old["rolling"]
	r.hasty = startPlugin("wait", "rolling", "--for=rolled-out", "--settle=0s", "--fail-on-stall")
	r.left = make(chan []string, 1)
	go func() {
		defer GinkgoRecover()
		<-r.hasty.Exited
		// It is killed if the suite ends first.
		if r.hasty.ExitCode() <= 2 {
			r.left <- lo.Intersect(outdated, claimNames("rolling"))
		}
	}()
	r.waiting = startPlugin("wait", "rolling", "--for=rolled-out", "--settle=15s")
	go func() {
		<-r.waiting.Exited
		r.waited <- time.Now()
	}()
}

func observe(claims <-chan watch.Event) observation {
	seen := observation{picked: map[string]time.Time{}, done: map[string]time.Time{}}
	for event := range claims {
		claim, ok := event.Object.(*karpv1.NodeClaim)
		if !ok || lo.HasKey(seen.done, claim.Name) {
			continue
		}
		conditions := claim.StatusConditions()
		if conditions.IsTrue(karpv1.ConditionTypeDisruptionReason) && !lo.HasKey(seen.picked, claim.Name) {
			seen.picked[claim.Name] = time.Now()
		}
		if lo.HasKey(seen.picked, claim.Name) && (event.Type == watch.Deleted || conditions.IsTrue(karpv1.ConditionTypeInstanceTerminating)) {
			seen.done[claim.Name] = time.Now()
		}
		if seen.atATime = max(seen.atATime, len(seen.picked)-len(seen.done)); len(seen.done) == rolloutNodes {
			break
		}
	}
	return seen
}

type estimate struct {
	ToReplace int
	Scenarios []struct {
		AtATime int
		Seconds float64
	}
}

func (r *rollout) specs() {
	var seen observation
	var end time.Time

	BeforeAll(func() {
		Eventually(r.observed, 8*time.Minute).Should(Receive(&seen))
		Expect(seen.done).To(HaveLen(rolloutNodes))
		end = lo.Latest(lo.Values(seen.done)...)
	})

	It("estimate gives a time that Karpenter does not beat", func() {
		perNode := lo.MapToSlice(seen.done, func(name string, done time.Time) time.Duration { return done.Sub(seen.picked[name]) })
		estimated := func(perNode time.Duration) time.Duration {
			e := items[estimate]("estimate", "rolling", "--nodes", fmt.Sprint(rolloutNodes), "--per-node", perNode.String())[0]
			Expect(e.Scenarios[0].AtATime).To(Equal(seen.atATime))
			return time.Duration(e.Scenarios[0].Seconds * float64(time.Second))
		}
		took := end.Sub(r.edited)
		Expect(took).To(BeNumerically(">=", estimated(lo.Min(perNode))))
		// Four waves of two nodes, each of which waits for a replacement that takes 15 seconds to register.
		Expect(lo.Min(perNode)).To(BeNumerically(">", 10*time.Second))
		Expect(estimated(lo.Min(perNode))).To(BeNumerically("~", 4*lo.Min(perNode), time.Millisecond))
		AddReportEntry("estimate against the rollout", fmt.Sprintf("per node %s (%s to %s); estimated %s; took %s",
			lo.Mean(perNode), lo.Min(perNode), lo.Max(perNode), estimated(lo.Mean(perNode)), took))
	})

	It("wait --for=rolled-out reports progress, and returns only after the last node", func() {
		Eventually(r.waited).Should(Receive(BeTemporally(">", end)))
		Expect(r.waiting.ExitCode()).To(BeZero())
		Expect(string(r.waiting.Err.Contents())).To(
			MatchRegexp(`(?s)rolling: \d of \d+ nodes left to replace.*making sure that it stays so for 15s`))
		Expect(string(r.waiting.Out.Contents())).To(Equal("nodepool.karpenter.sh/rolling rolled-out\n"))
	})

	It("wait --settle=0s outlasts the last old NodeClaim, and sees no stall", func() {
		Eventually(r.left).Should(Receive(BeEmpty()))
		Expect(r.hasty.ExitCode()).To(BeZero(), string(r.hasty.Err.Contents()))
	})
}

func midRolloutEstimateSpecs() {
	It("gives a node that is disrupting only the rest of its time", func() {
		explained("in-use", drifted(2), HaveField("Disruption.Disrupting", int32(1)))
		e := items[estimate]("estimate", "in-use", "--per-node=1h", "--try=2")[0]
		Expect(e.ToReplace).To(Equal(2))
		Expect(e.Scenarios[0].Seconds).To(And(BeNumerically(">", 3600), BeNumerically("<=", 7200)))
		Expect(e.Scenarios[1].Seconds).To(BeNumerically("==", 3600))
	})

	It("promises no end while a lasting hold stops it", func() {
		explained("pdb", drifted(2), HaveField("Holds", HaveLen(1)))
		Expect(prose(append([]string{"estimate", "pdb", "--per-node=1m", "--try=2"}, inTwoMinutes()...)...)).To(
			ContainSubstring("current 1 no end held by PodDisruptionBudget 2 2 no end held by PodDisruptionBudget"))
	})
}
