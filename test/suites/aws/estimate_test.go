package aws_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

var _ = Describe("where instances take minutes to shut down,", func() {
	if !*isLong {
		return
	}
	It("the end that is estimated a quarter of the way in is within 25% of the real duration", func() {
		start()
		env.RunController(env.ControllerUser())
		s := &scene{
			name: "paced", nodes: 20, spec: `{disruption: {budgets: [{nodes: "10%"}]}}`,
			prepare: func(s *scene) { env.SetCloud(s.name, fixtures.Cloud{ShutdownTime: 2 * time.Minute}) },
			arrange: func(s *scene) {
				env.SetCloud(s.name, fixtures.Cloud{BootTime: 10 * time.Second, ShutdownTime: 2 * time.Minute})
			},
		}
		play([]*scene{s})
		Eventually(env.Poll(s.name), 20*time.Minute, time.Second).Should(HaveField("Rollout().Replaced", s.nodes))
		s.expectComplete()
		s.expectNeverStalled()

		final := env.Pool(s.name).Rollout()
		took := final.EndTime.Sub(final.StartTime.Time)
		early := lo.LastOrEmpty(lo.Filter(history.Of(s.name), func(v suite.Version, _ int) bool { return v.Seen.Before(final.StartTime.Add(took / 4)) })).Rollout()
		Expect(early.EstimatedEndTime).NotTo(BeNil())
		estimated := early.EstimatedEndTime.Sub(final.StartTime.Time)
		AddReportEntry("estimate", fmt.Sprintf("%s, and it took %s", estimated, took))
		Expect(estimated).To(BeNumerically("~", took, took/4), s.describe)
	})
})
