package aws_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

const (
	soakPools  = 52
	soakRounds = 2
	// watchLag is how far apart two watches of the test may tell of the same moment.
	watchLag = time.Second
	// reaction is how long the controller may take to answer a mark, whose time has no fractions.
	reaction = 4 * time.Second
)

// outages are the times from each kill of the controller until the next one has read the cluster.
type outages struct {
	mu    sync.Mutex
	spans [][2]time.Time
}

func (o *outages) touch(from, to time.Time) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.ContainsFunc(o.spans, func(span [2]time.Time) bool { return span[0].Before(to) && span[1].After(from) })
}

// killAtRandom runs the controller, and kills and restarts it until done is closed.
func (o *outages) killAtRandom(dice *rand.Rand, done <-chan struct{}, restart func()) {
	for {
		select {
		case <-done:
			return
		case <-time.After(between(dice, 40*time.Second, 140*time.Second)):
		}
		killed := time.Now()
		controller.Kill()
		time.Sleep(between(dice, 0, 8*time.Second))
		restart()
		Eventually(controller.Log).Should(ContainSubstring("reporting status.disruption"))
		o.mu.Lock()
		o.spans = append(o.spans, [2]time.Time{killed, time.Now().Add(reaction)})
		o.mu.Unlock()
	}
}

func between(dice *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(dice.Int64N(int64(most-least)))
}

var _ = Describe("in a hundred random rollouts,", Ordered, ContinueOnFailure, func() {
	if !*isSoak {
		return
	}
	var pools []*soakPool
	var down outages
	stuck := map[v1.HoldKind]*scene{
		v1.HoldPodDisruptionBudget: {name: "stuck-pdb", nodes: 1, arrange: func(s *scene) { s.setPDB(0, false) }},
		v1.HoldPodDoNotDisrupt:     {name: "stuck-pod", nodes: 1, arrange: func(s *scene) { s.addPod(corev1.RestartPolicyAlways, "true") }},
		v1.HoldPodsFailing:         {name: "stuck-image", nodes: 1, workload: onNewImage(crashLoop)},
		v1.HoldDriftLoop: {name: "stuck-loop", nodes: 1, arrange: func(s *scene) {
			env.SetCloud(s.name, fixtures.Cloud{ExtraGroup: "sg-extra", BootTime: 20 * time.Second})
		}},
	}

	BeforeAll(func() {
		start()
		user := env.ControllerUser()
		restart := func() {
			controller = lo.Must(env.Run(env.Command(env.Binary, "--kubeconfig", user.Kubeconfig, "--interval=2s")))
		}
		restart()
		pools = lo.Times(soakPools, newSoakPool)
		play(append(lo.Map(pools, func(p *soakPool, _ int) *scene { return p.scene }), inKeyOrder(stuck)...))
		done := make(chan struct{})
		killer := inBackground(func() { down.killAtRandom(rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), soakPools)), done, restart) })
		for _, p := range pools {
			Eventually(p.acted, 25*time.Minute).Should(BeClosed(), p.describe)
		}
		close(done)
		<-killer
		drawn := lo.CountValues(lo.FlatMap(pools, func(p *soakPool, _ int) []string { return p.drawn }))
		AddReportEntry("counts", fmt.Sprintf("seed %d: %d rollouts, %d NodeClaims gone, %d versions of pools, %d kills, %v", GinkgoRandomSeed(),
			lo.SumBy(pools, func(p *soakPool) int { return len(p.rollouts) }),
			lo.SumBy(pools, func(p *soakPool) int {
				return lo.CountBy(claims.Of(p.name), func(l suite.Life) bool { return !l.Gone.IsZero() })
			}),
			lo.SumBy(pools, func(p *soakPool) int { return len(history.Of(p.name)) }), len(down.spans), drawn))
	})

	It("none is ever Stalled", func() {
		for _, p := range pools {
			Expect(p.rollouts).To(HaveLen(soakRounds))
			p.expectNeverStalled()
			Expect(env.EventReasons(p.name)).NotTo(ContainElement(v1.EventPodsFailing), p.describe)
		}
	})

	It("RolledOut is never True of an edit while a node from before it is left", func() {
		for _, p := range pools {
			for _, v := range lo.Filter(history.Of(p.name), isTrueOfItsGeneration) {
				for _, life := range claims.Of(p.name) {
					isLeft := life.Gone.IsZero() || life.Gone.After(v.Seen.Add(watchLag))
					isOld := slices.ContainsFunc(p.edits, func(e soakEdit) bool { return e.isCoveredBy(v) && slices.Contains(e.old, life.Name) })
					isMarked := !life.Marked.IsZero() && v.Seen.Sub(life.Marked) > reaction && !down.touch(life.Marked, v.Seen)
					Expect(isLeft && (isOld || isMarked)).To(BeFalse(), "%s at %s\n%s", life.Name, v.Seen, p.describe())
				}
			}
		}
	})

	It("each start and each end is announced once, unless a kill fell on it", func() {
		lost := 0
		for _, p := range pools {
			events, versions := env.Events(p.name), history.Of(p.name)
			for _, span := range p.rollouts {
				isIn := func(at time.Time) bool { return at.After(span[0]) && at.Before(span[1]) }
				during := lo.Filter(versions, func(v suite.Version, _ int) bool { return isIn(v.Seen) })
				first, _, _ := lo.FindIndexOf(during, func(v suite.Version) bool { return v.RolledOut().Status == metav1.ConditionFalse })
				last, _ := lo.Find(during, func(v suite.Version) bool {
					return v.Seen.After(first.Seen) && v.RolledOut().Status == metav1.ConditionTrue
				})
				for reason, stored := range map[string]time.Time{v1.EventRolloutStarted: first.Seen, v1.EventRolloutCompleted: last.Seen} {
					sent := lo.CountBy(events, func(e eventsv1.Event) bool { return e.Reason == reason && isIn(e.EventTime.Time) })
					if sent == 0 && (down.touch(stored.Add(-watchLag), stored.Add(watchLag)) || first.Seen.IsZero() && down.touch(span[0], span[1])) {
						lost++
						continue
					}
					Expect(sent).To(Equal(1), "%s from %s on\n%s", reason, span[0], p.describe())
				}
			}
		}
		AddReportEntry("events lost to kills", lost)
	})

	It("each node that went has one record, with the true cause", func() {
		AddReportEntry("records", lo.SumBy(pools, func(p *soakPool) int { return p.expectRecords(inRollout) }))
	})

	It("each pool that is truly stuck is named", func() {
		for cause, s := range stuck {
			Eventually(env.Poll(s.name), 5*time.Minute).Should(isStalledOn(cause), s.describe)
		}
	})
})

func isTrueOfItsGeneration(v suite.Version, _ int) bool {
	return v.RolledOut().Status == metav1.ConditionTrue && v.RolledOut().ObservedGeneration == v.Generation
}
