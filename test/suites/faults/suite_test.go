// Package faults_test plays one seeded workload clean and under each fault, and compares the outcomes.
package faults_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/rand"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

var (
	ctx  = context.Background()
	env  *suite.Env
	user cluster.User
	// chosen has the specs that the focus leaves, so that only their trials are started.
	chosen = map[string]bool{}
)

func TestFaults(t *testing.T) {
	for _, spec := range PreviewSpecs("Faults").SpecReports.WithState(types.SpecStatePassed) {
		chosen[spec.LeafNodeText] = true
	}
	suite.Run(t, "Faults")
}

type fault struct {
	name   string
	inject func(*trial)
}

// midway brings a fault on after two rounds.
func midway(inject func(*trial)) func(*trial) {
	return func(t *trial) {
		t.start()
		t.play(2)
		inject(t)
	}
}

// The workload comes last, since the other specs' controllers would see its many pools.
var _ = Describe("under faults,", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		// No other cluster should have to wait for a compiler.
		pluginPath()
		env = suite.Start(cluster.Options{Records: true})
		user = env.ControllerUser()
		stockCRD = readCRD().Spec
		extendCRD()
	})
	Describe("the controller", controlPlaneSpecs)
	Describe("the controller, during a stall,", podWatchSpecs)
	Describe("the history", historySpecs)
	Describe("the plugin's wait", waitSpecs)
	Describe("the plugin's status -w", watchSpecs)
	Context("with the workload played many times over,", workloadSpecs)
})

// newPool creates a pool that goes when the calling node ends.
func newPool(budgets string) string {
	name := "pool-" + rand.String(8)
	env.CreatePool(name, budgets)
	DeferCleanup(env.DeletePool, name)
	return name
}

func workloadSpecs() {
	sideBySide := slices.Concat(writeFaults(), cacheFaults(), worldFaults, webhookFaults)
	trials := make([]*trial, len(sideBySide))
	var clean *trial
	var group sync.WaitGroup

	BeforeAll(func() {
		extendCRD()
		run := func(into **trial, name string, inject func(*trial)) {
			group.Go(func() {
				defer GinkgoRecover()
				*into = runTrial(name, inject)
			})
		}
		DeferCleanup(group.Wait)
		for i, f := range sideBySide {
			if chosen["despite "+f.name] {
				run(&trials[i], fmt.Sprint("fault", i), f.inject)
			}
		}
		run(&clean, "clean", (*trial).start)
	})
	Describe("the plugin's wait", proxiedWaitSpecs)

	Describe("it ends as it does in a clean run", func() {
		BeforeAll(func() {
			group.Wait()
			// The checker falls behind so many trials, and would skip its backlog at the first change of the CRD.
			env.ExpectInvariants()
			expectSuccess(clean)
			Expect(lo.Uniq(env.EventReasons(clean.batch))).To(HaveLen(3), "the workload must call for every kind of event")
			Expect(env.EventReasons(clean.fleet)).To(ContainElements(v1.EventRolloutStarted, v1.EventRolloutCompleted))
			Expect(env.Pool(clean.fleet).Rollout().Replaced).To(BeEquivalentTo(1))
		})

		expectClean := func(t *trial) {
			GinkgoHelper()
			expectSuccess(t)
			Expect(t.end).To(MatchYAML(clean.end), howToRepeat())
		}
		for i, f := range sideBySide {
			It("despite "+f.name, func() { expectClean(trials[i]) })
		}
		// These touch what all controllers share.
		for i, f := range append(crdFaults, throttledWatch, restart) {
			It("despite "+f.name, func() { expectClean(runTrial(fmt.Sprint("alone", i), f.inject)) })
		}
	})
}

func expectSuccess(t *trial) {
	GinkgoHelper()
	if t.failure != "" {
		GinkgoWriter.Print(string(t.log.Contents()))
		Fail(howToRepeat() + "\n" + string(t.failure))
	}
}

func howToRepeat() string {
	return fmt.Sprintf("Repeat with: go test ./test/suites/faults -ginkgo.seed=%d", GinkgoRandomSeed())
}
