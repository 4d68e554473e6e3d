package plugin_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

var _ = Describe("A budget's unknown fields", func() {
	const unknown = `topologyKey: zone, sequential: true, scope: {most: 3, zones: [a, "b: #\e\u202e"]}, "on": "1", "a: b": null`
	const window, freeze = "window web --start=1am --end=2am", "freeze web --from=2036-01-01 --to=2036-01-02"
	manifest := pool(`{nodes: "1", ` + unknown + `}`)
	budgets := func(o outcome) (texts []string) {
		GinkgoHelper()
		Expect(o.code).To(BeZero(), o.err)
		var patch struct {
			Spec struct{ Disruption struct{ Budgets []any } }
		}
		Expect(yaml.Unmarshal([]byte(o.out), &patch)).To(Succeed())
		return lo.Map(patch.Spec.Disruption.Budgets, func(budget any, _ int) string { return string(lo.Must(yaml.Marshal(budget))) })
	}

	DescribeTable("are kept, from a file or a cluster and in every format, by", func(line, want string) {
		w, live := newWorld(), &unstructured.Unstructured{}
		Expect(yaml.Unmarshal([]byte(manifest), live)).To(Succeed())
		w.objects["nodepools"] = []metav1.Object{live}
		for _, flags := range []string{"", " -o json", " -o yaml"} {
			for _, o := range []outcome{run(manifest, strings.Fields(line+flags+" -f -")...), w.run("", line+flags)} {
				Expect(budgets(o)[0]).To(MatchYAML("{" + want + ", " + unknown + "}"))
				Expect(o.Text()).To(And(ContainSubstring(`budgets[0] keeps the field "topologyKey"`), Not(MatchRegexp("\x1b|\u202e"))))
			}
		}
	},
		Entry("window", window, `nodes: "1"`),
		Entry("window --replace", window+" --replace --nodes=5", `nodes: "1", reasons: [Empty, Underutilized]`),
		Entry("freeze", freeze, `nodes: "1"`),
	)

	It("may narrow a freeze, which then does not stand in for the one that was asked for", func() {
		const frozen = `nodes: "0", schedule: "0 0 1 1 *", duration: 48h`
		Expect(budgets(run(pool("{"+frozen+", topologyKey: zone}"), strings.Fields(freeze+" -f -")...))).
			To(HaveExactElements(ContainSubstring("topologyKey"), MatchYAML("{"+frozen+"}")))
	})
})
