package karpenter_test

import (
	. "github.com/onsi/ginkgo/v2"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

var _ = Describe("with no controller,", Ordered, ContinueOnFailure, func() {
	if *isLong {
		return
	}
	held := stallsIn("pdb", "overlap", "pod-annotation", "node-annotation")
	rolling := &rollout{}

	BeforeAll(func() {
		start(cluster.Options{Records: true})
		useNewerCRD()
		rolling.launch()
		launchUnconsolidated()
		launchExplained()
		held.launch()
		awaitLaunched()
		held.awaitNodes()

		restartKarpenter(editUnconsolidated)
		awaitUnconsolidatable()

		rolling.start()
		driftExplained()
		held.cause()
	})

	Describe("explain opens with why nothing consolidates:", consolidationSpecs)
	Describe("wait", waitSpecs)
	Describe("explain names", explainSpecs)
	Describe("explain", accessSpecs)
	Describe("explain", subjectSpecs)
	Describe("estimate, in mid-rollout,", midRolloutEstimateSpecs)
	Describe("status, two minutes from now,", func() { statusSpecs(inTwoMinutes) })
	Describe("blockers, for random workloads,", blockersSpecs)
	// This comes last, since the rollout takes as long as the others.
	Describe("in an undisturbed rollout,", rolling.specs)
})
