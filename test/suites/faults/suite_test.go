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
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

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
		// All trials are one user, whose requests the server would make queue behind each other.
		unqueued := map[string]string{"enable-priority-and-fairness": "false"}
		env = suite.Start(cluster.Options{Records: true, APIServerFlags: unqueued})
		user = env.ControllerUser()
		stockCRD = readCRD().Spec
		extendCRD()
	})
	Describe("the controller", controlPlaneSpecs)
	Describe("the controller, during a stall,", podWatchSpecs)
	Describe("the history", historySpecs)
	Describe("of a node's pods, its record", leavingPodSpecs)
	Describe("of an outage, the record", outageSpecs)
	Describe("of a NodeClass, the controller", nodeClassSpecs)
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
	sideBySide := slices.Concat(
		[]fault{throttledWatch, blackHole}, writeFaults(), cacheFaults(), worldFaults, webhookFaults,
	)
	trials := make([]*trial, len(sideBySide))
	var clean *trial
	var editsFailure failure
	var group sync.WaitGroup
	inBackground := func(run func()) {
		group.Go(func() {
			defer GinkgoRecover()
			run()
		})
	}

	BeforeAll(func() {
		extendCRD()
		DeferCleanup(group.Wait)
		for i, f := range sideBySide {
			if !chosen["despite "+f.name] {
				continue
			}
			inBackground(func() { trials[i] = runTrial(fmt.Sprint("fault", i), f.inject) })
			if f.name == throttledWatch.name {
				Eventually(completedPasses).ShouldNot(BeZero())
			}
		}
		inBackground(func() { clean = runTrial("clean", (*trial).start) })
		if chosen[sixtyEdits] {
			edit := prepareSixtyEdits()
			inBackground(func() { editsFailure = try(edit) })
		}
	})
	// These fill the minute for which the black hole waits.
	Describe("meanwhile,", func() {
		stage(proxiedWaits, func() { Describe("the history", linkedHistorySpecs) })
	})
	It(sixtyEdits, func() {
		group.Wait()
		Expect(editsFailure).To(BeEmpty())
	})

	Describe("it ends as it does in a clean run", func() {
		BeforeAll(func() {
			group.Wait()
			// The checker falls behind so many trials, and would skip its backlog at the first change of the CRD.
			env.ExpectInvariants()
			expectSuccess(clean)
			Expect(lo.Uniq(env.EventReasons(clean.batch))).To(HaveLen(3), "the workload must call for every kind of event")
			Expect(env.EventReasons(clean.fleet)).To(ContainElements(v1.EventRolloutStarted, v1.EventRolloutCompleted))
			Expect(env.Pool(clean.fleet).Disruption().Holds).NotTo(BeEmpty(), "the workload must end with a hold")
			// The server and the checker would read them all again at each change of the CRD.
			Expect(env.Client.DeleteAllOf(ctx, &karpv1.NodePool{})).To(Succeed())
		})

		for i, f := range sideBySide {
			It("despite "+f.name, func() { trials[i].expectEndOf(clean) })
		}
		// These touch what all controllers share.
		for i, f := range crdFaults {
			It("despite "+f.name, func() { runTrial(fmt.Sprint("alone", i), f.inject).expectEndOf(clean) })
		}
	})

	Describe("through a crash of the API server,", func() {
		var restarted *trial
		stage([]stagedSpec{waitThroughCrash, watchThroughCrash}, func() {
			// The trial brings the crash about, whichever of these specs comes first.
			BeforeEach(func() {
				if restarted == nil {
					group.Wait()
					restarted = runTrial("restart", restart)
				}
			})
			It("the controller is right within two passes, and ends as it does in a clean run", func() {
				restarted.expectEndOf(clean)
			})
		})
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
