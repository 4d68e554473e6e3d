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

	end     string
	failure failure
}

type failure string

// runTrial plays the workload under a fault, which starts the controller and may play some rounds itself.
func runTrial(name string, fault func(*trial)) (t *trial) {
	t = &trial{Link: faults.NewLink(trialLabel + "=" + name), workload: newWorkload(name), log: gbytes.NewBuffer()}
	t.Gomega = NewGomega(func(message string, _ ...int) { panic(failure(message)) })
	t.clock.Set(monday)
	var stop context.CancelFunc
	t.running, stop = context.WithCancel(ctx)
	defer t.controllers.Wait()
	defer stop()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			t.failure = cause
		default:
			panic(cause)
		}
	}()

	fault(t)
	t.playAll()
	t.Eventually(t.Unfired).Should(BeZero(), "a fault has not fired")
	t.Eventually(func(g Gomega) {
		g.Expect(t.Quiet()).To(BeNumerically(">", aPass), "the writes do not come to rest")
		pools := lo.Map(t.pools(), func(name string, _ int) fixtures.Pool { return env.Pool(name) })
		for _, pool := range pools {
			t.expectSettled(g, pool)
			t.expectOrderlyHistory(g, pool.Name)
		}
		t.end = t.endState(pools)
	}).Should(Succeed())
	return t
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
	g.Expect(counts{s.Nodes, s.Disrupting, s.NotReady, s.Drifted}).To(Equal(t.countsOf(pool.Name)))
	g.Expect(pool.Rollout().Outdated).To(Equal(t.outdated[pool.Name]), "the outdated nodes of "+pool.Name)
	// A rollout that no pass has seen is not on record.
	g.Expect(pool.Rollout().Replaced).To(BeNumerically("<=", t.replaced), "the replaced nodes of "+pool.Name)
}

// logged counts how often the trial's controllers have logged a text.
func (t *trial) logged(text string) int { return bytes.Count(t.log.Contents(), []byte(text)) }

func (t *trial) await(rule *faults.Rule) {
	t.Eventually(rule.HasFired).Should(BeTrue(), "the fault has not fired")
}
