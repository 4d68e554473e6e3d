package faults_test

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/samber/lo"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/faults"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const (
	interval = time.Second
	// aPass is long enough for a regular pass to come.
	aPass = interval * 3 / 2
)

// trial is one run of the workload, with pools and controllers of its own. Its assertions fail the
// trial alone, so that trials can run side by side.
type trial struct {
	Gomega
	*workload
	*faults.Link
	clock fixtures.Clock
	// changesCRD excuses what the server's pruning causes: writes without effect, and unnoticed transitions.
	changesCRD bool

	running     context.Context
	controllers sync.WaitGroup
	log         *gbytes.Buffer

	// budgetsAtEnd and verdicts are what each pool shows after the last round, and once every deadline has passed.
	budgetsAtEnd, verdicts map[string]string
	failure                failure
}

type failure string

// try runs assertions that fail no spec, and returns the first that does not hold.
func try(assertions func(Gomega)) (first failure) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			first = cause
		default:
			panic(cause)
		}
	}()
	g := NewGomega(func(message string, _ ...int) { panic(failure(message)) })
	// Forty controllers that start at once take their time on a busy machine.
	g.SetDefaultEventuallyTimeout(3 * time.Minute)
	assertions(g)
	return ""
}

// runTrial plays the workload under a fault, which starts the controller and may play some rounds itself.
func runTrial(name string, fault func(*trial)) *trial {
	t := &trial{workload: newWorkload(name), log: gbytes.NewBuffer()}
	t.Link = faults.NewLink(trialLabel+"="+name, t.pools()...)
	t.clock.Set(monday)
	var stop context.CancelFunc
	t.running, stop = context.WithCancel(ctx)
	defer t.controllers.Wait()
	defer stop()
	t.failure = try(func(g Gomega) {
		t.Gomega = g
		fault(t)
		t.finish()
	})
	return t
}

func (t *trial) finish() {
	t.playAll()
	t.Eventually(t.Unfired).Should(BeZero(), "a fault has not fired")
	t.budgetsAtEnd = t.describe(t.awaitRest(), budgetsOf)
	t.outlastDeadlines()
	t.verdicts = t.describe(t.awaitRest(), verdictOf)
}

// awaitRest returns the pools once their status is right and the writes have ended.
func (t *trial) awaitRest() (pools []fixtures.Pool) {
	t.Eventually(func(g Gomega) {
		g.Expect(t.Quiet()).To(BeNumerically(">", aPass), "the writes do not come to rest")
		pools = lo.Map(t.pools(), func(name string, _ int) fixtures.Pool { return env.Pool(name) })
		for _, pool := range pools {
			t.expectSettled(g, pool)
			t.expectOrderlyHistory(g, pool.Name)
		}
	}).Should(Succeed())
	return pools
}

// outlastDeadlines begins a second rollout of fleet, and goes so far into the future that neither a state nor a hold
// depends any more on how long the trial took.
func (t *trial) outlastDeadlines() {
	t.requireInstanceType("c-4x-amd64-linux", 1)
	t.replaced[t.fleet] = 0
	t.settle()
	// The second jump is for the holds, which are written only once they have lasted.
	for _, now := range []time.Time{distantMonday, distantMonday.Add(week)} {
		t.clock.Set(now)
		t.Eventually(t.written).WithArguments(t.batch).
			Should(HaveField("Condition().Message", ContainSubstring("until "+now.Format(time.DateOnly))))
	}
}

// start starts a controller, and another whenever that one crashes.
func (t *trial) start() {
	running, crash := context.WithCancel(t.running)
	config := lo.Must(t.Connect(user.Config, crash))
	log := funcr.New(func(_, line string) { _, _ = fmt.Fprintln(t.log, line) }, funcr.Options{LogTimestamp: true, Verbosity: 1})
	m := lo.Must(manager.New(config, manager.Options{Logger: log, Metrics: metricsserver.Options{BindAddress: "0"}}))
	Expect(controller.New(controller.WithInterval(interval), controller.WithClock(&t.clock)).Register(running, m)).To(Succeed())
	t.controllers.Go(func() {
		defer GinkgoRecover()
		Expect(m.Start(running)).To(Succeed())
	})
	t.controllers.Go(func() {
		defer GinkgoRecover()
		if <-running.Done(); t.running.Err() == nil {
			t.start()
		}
	})
}

// play applies so many rounds, and waits for the status after each.
func (t *trial) play(rounds int) {
	t.settle()
	for range rounds {
		t.apply()
		t.settle()
	}
}

func (t *trial) playAll() { t.play(len(t.rounds)) }

func (t *trial) settle() {
	t.Eventually(func(g Gomega) {
		for _, pool := range t.pools() {
			t.expectSettled(g, t.written(pool))
		}
	}).Should(Succeed())
}

// written returns a pool as the last write left it, which costs the server nothing.
func (t *trial) written(pool string) fixtures.Pool { return lo.LastOrEmpty(t.Writes(pool)).Pool }

func (t *trial) expectSettled(g Gomega, pool fixtures.Pool) {
	s := pool.Disruption()
	g.Expect(pool.Status.Disruption).NotTo(BeNil(), "a pool has no status")
	g.Expect(s.ObservedGeneration).To(Equal(t.generations[pool.Name]), "the generation of "+pool.Name)
	g.Expect(counts{s.Nodes, s.Disrupting, s.NotReady, s.Drifted}).To(Equal(*t.counts[pool.Name]))
	g.Expect(pool.Rollout().Outdated).To(Equal(t.outdated[pool.Name]), "the outdated nodes of "+pool.Name)
	// A rollout that no pass has seen is not on record.
	comparison := lo.Ternary(t.isHurried && pool.Name == t.fleet, "<=", "==")
	g.Expect(pool.Rollout().Replaced).
		To(BeNumerically(comparison, t.replaced[pool.Name]), "the replaced nodes of "+pool.Name)
}

// logged counts how often the trial's controllers have logged a text.
func (t *trial) logged(text string) int { return bytes.Count(t.log.Contents(), []byte(text)) }

func (t *trial) await(rule *faults.Rule) {
	t.Eventually(rule.HasFired).Should(BeTrue(), "the fault has not fired")
}
