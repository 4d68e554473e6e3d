package budget_test

import (
	"encoding/json"
	"os"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"sigs.k8s.io/yaml"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// disruption has no UnmarshalJSON, which would take over the struct that embeds it.
type disruption snapshot.Disruption

var _ = Describe("the manual's page on states", func() {
	It("shows, for every state, what the model really gives", func() {
		sections := regexp.MustCompile("(?s)\n## (\\w+)\n.*?```yaml\n(.*?)```").FindAllSubmatch(lo.Must(os.ReadFile("../../../docs/states.md")), -1)
		Expect(sections).To(HaveLen(8))
		for _, section := range sections {
			var example struct {
				disruption
				Tally   budget.Tally
				Status  v1.ReasonStatus
				Message string
			}
			Expect(yaml.UnmarshalStrict(section[2], &example)).To(Succeed())
			result := budget.NewPolicy(snapshot.Spec{Disruption: snapshot.Disruption(example.disruption)}, 1, false).Evaluate(&example.Tally, instant(mondayNoon))
			verdict, _ := lo.Find(result.Verdicts, func(v budget.Verdict) bool { return v.Reason == example.Status.Reason })

			Expect(verdict.State).To(BeEquivalentTo(section[1]))
			Expect(json.Marshal(verdict.ReasonStatus)).To(MatchJSON(lo.Must(json.Marshal(example.Status))))
			Expect(verdict.Why).To(Equal(example.Message))
		}
	})
})
