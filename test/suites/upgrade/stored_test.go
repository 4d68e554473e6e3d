package upgrade_test

import (
	"encoding/json"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func storedDataSpecs() {
	BeforeAll(func() {
		kubectl("apply", "-f", tools.RecordCRD())
		kubectl("wait", "crd/"+fixtures.RecordCRDName, "--for=condition=Established")
		site.DeleteRecords()
	})

	DescribeTableSubtree("in", func(f format, newEvents []string) {
		It("loses nothing under its own extension, as when that is kept in Git", func() {
			r := f.restore()
			crd := site.CRD()
			r.expectTakenOver(newEvents, controller.WithExtendCRD(false))
			Expect(site.CRD()).To(Equal(crd))
		})

		It("loses nothing as the extension is brought up to date, and keeps its wide columns in place", func() {
			r := f.restore()
			columns := header()
			r.expectTakenOver(newEvents)
			Expect(site.CRD()).To(haveExtensionOf(site.Binary))
			Eventually(header).Should(ContainElement("ROLLOUT"))
			Eventually(narrowHeader).Should(Equal(currentNarrowHeader))
			Expect(header()[:len(columns)]).To(Equal(columns))
			Expect(site.Pool(f.pool()).Rollout().Outdated).To(BeEquivalentTo(1))
		})
	},
		Entry("format-1", format("format-1"), []string{v1.EventRolloutStarted}),
		Entry("format-2", format("format-2"), nil),
		Entry("format-3", format("format-3"), nil),
	)

	It("in a record of format-3 is shown by the plugin, and left as it is by the controller", func() {
		r := format("format-3").restore()
		stored := r.read("record.yaml", r.shift)
		name := createAnew(stored).GetName()
		r.expectTakenOver(nil)
		Expect(lostPaths(string(stored), lo.Must(site.Kubectl("get", "disruptionrecord", name, "-o=json")),
			"uid", "resourceVersion", "creationTimestamp")).To(BeEmpty())
		var shown struct{ Items []fixtures.Record }
		Expect(json.Unmarshal([]byte(r.ask("history format-3 -o json").Stdout), &shown)).To(Succeed())
		Expect(shown.Items).To(ContainElement(And(
			HaveField("NodeClaim", "format-3-0"), HaveField("Cause", "Drifted"), HaveField("Detail", "NodePoolDrifted"),
			HaveField("Workloads", ConsistOf(HaveField("Name", "queue"))),
		)))
	})
}

func (r restored) ask(line string) answer {
	GinkgoHelper()
	given := ask(checkoutPlugin(), site.Kubeconfig, line+" --at "+r.lastWrite.UTC().Format(time.RFC3339))
	Expect(given.ExitCode).To(BeZero(), given.Stderr)
	return given
}

// expectTakenOver has the plugin read the stored status, and a controller go on from it until one more node has gone.
func (r restored) expectTakenOver(newEvents []string, options ...controller.Option) {
	GinkgoHelper()
	loose := slices.Concat(prose, ofTheMoment)
	before, field := site.Pool(r.pool()), storedStatus(r.pool())
	var shown struct {
		Items []struct{ Disruption json.RawMessage }
	}
	Expect(json.Unmarshal([]byte(r.ask("status -o json "+r.pool()).Stdout), &shown)).To(Succeed())
	Expect(lostPaths(field, string(shown.Items[0].Disruption), loose...)).To(BeEmpty(), "in the plugin")

	user, clock := site.ControllerUser(), &fixtures.Clock{}
	clock.Set(r.lastWrite)
	_, stop := suite.EmbedController(user.Config,
		append(options, controller.WithInterval(time.Second), controller.WithClock(clock))...)
	Eventually(site.Requests).WithArguments(user.Name).Should(ContainElement(HaveField("ObjectRef.Resource", "pods")))
	Consistently(func(g Gomega) {
		g.Expect(lostPaths(field, storedStatus(r.pool()), loose...)).To(BeEmpty())
		// The first format lacks RolledOut.
		conditions := lo.Slice(site.Pool(r.pool()).Status.Conditions, 0, len(before.Status.Conditions))
		g.Expect(lostPaths(toJSON(before.Status.Conditions), toJSON(conditions), prose...)).To(BeEmpty())
	}, 1500*time.Millisecond).Should(Succeed())
	Eventually(site.EventReasons).WithArguments(r.pool()).Should(HaveExactElements(newEvents))

	site.DeleteMachine(r.pool() + "-1")
	Eventually(site.Poll(r.pool())).Should(And(
		HaveField("Disruption().Nodes", int32(1)), HaveField("RolledOut().Status", BeEquivalentTo("False"))))
	if was := before.Disruption().Rollout; was != nil {
		Eventually(site.Poll(r.pool())).Should(HaveField("Rollout()", And(
			HaveField("Replaced", was.Replaced+1), HaveField("StartTime", was.StartTime))))
	}
	stop()
	// A stall that follows progress is a new one.
	Expect(lo.Without(site.EventReasons(r.pool()), v1.EventRolloutStalled)).To(HaveExactElements(newEvents))
}
