package evaluate_test

import (
	"runtime"
	"time"
	"weak"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
)

var _ = It("the state of a stalled pool keeps none of the evidence in memory", func() {
	s := rollingScene(1, one)
	s.addPod("web-0", "Deployment").DoNotDisrupt = true
	in := evaluate.Input{Snapshot: s.snapshot(), Options: options}
	state, assessment := evaluate.Step(s.state, in, s.now.Add(time.Hour))
	findings := weak.Make(&assessment.Held.Findings[0])

	runtime.GC()
	Expect(findings.Value()).To(BeNil())
	Expect(state.Status.Rollout.State).To(Equal(v1.RolloutStalled))
})
