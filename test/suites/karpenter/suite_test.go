// Package karpenter_test checks what the NodePool, the plugin and the dashboard say of the real Karpenter's rollouts.
// Each scene has a pool of its own in the one cluster, so that their waits overlap.
package karpenter_test

import (
	"context"
	"flag"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var (
	isLong = flag.Bool("long", false, "run the specs that wait for Karpenter's own time-outs, in place of the others")

	ctx     = context.Background()
	env     *suite.Env
	history *suite.History
)

func TestKarpenter(t *testing.T) { suite.Run(t, "Karpenter") }

// The order is that of time. A spec that waits for something comes after those that can run meanwhile.
var _ = Describe("beside the real Karpenter,", Ordered, ContinueOnFailure, func() {
	if *isLong {
		return
	}
	BeforeAll(func() {
		start()
		// The plugin reads files as this CRD would. Karpenter's upgrades also bring the CRD first.
		Expect(kubectl("replace", "-f", filepath.Join(deploy.KarpenterCRDs(tools.NewerKarpenter), "karpenter.sh_nodepools.yaml"))).To(ContainSubstring("replaced"))
		installChart()
	})
	It("the chart gets a node for its pods when there is no other", expectNodeForChart)
	Describe("blockers, for random workloads,", blockersSpecs)

	Context("with all pools up,", func() {
		BeforeAll(setScenes)

		Context("before any controller has run,", func() {
			Describe("explain opens with why nothing consolidates:", consolidationSpecs)
			Describe("wait", waitSpecs)
			Describe("explain names", explainSpecs)
			Describe("explain", accessSpecs)
			Describe("explain", subjectSpecs)
			Describe("estimate, in mid-rollout,", midRolloutEstimateSpecs)
			Describe("status, two minutes from now,", func() { statusSpecs(inTwoMinutes) })
		})
		Context("in real time,", realTimeSpecs)
		Context("once the controller has stopped,", func() {
			Describe("explain", stoppedControllerSpecs)
			Describe("wait", stalledWaitSpecs)
		})
		// Under a clock that is ahead, healthy rollouts would look stuck. They have ended by now.
		Context("on a clock that jumps, the status", clockSpecs)
	})
})

func start(karpenterEnv ...string) {
	env = suite.Start(cluster.Options{RunKarpenter: true, KarpenterEnv: append(karpenterEnv, "FEATURE_GATES=StaticCapacity=true")})
}

func setScenes() {
	launchRolling()
	launchUnconsolidated()
	launchStalls()
	launchExplained()
	launchRealTime()
	launchClockPools()
	launchPlanned()
	awaitLaunched()
	awaitStalls()
	awaitPlanned()

	// Karpenter sends one event in minutes for a node, and has spent it on saying that the node was new.
	env.KillKarpenter()
	editUnconsolidated()
	Expect(env.StartKarpenter()).To(Succeed())
	awaitUnconsolidatable()

	startRolling()
	driftExplained()
	causeStalls()
	startExpiring()
}
