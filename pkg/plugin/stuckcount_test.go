package plugin_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

var _ = Describe("the count of stuck nodes", func() {
	const assumed = "a progress deadline of 30m is assumed"
	var w *world
	var web *karpv1.NodePool
	var m machine
	BeforeEach(func() {
		w = newWorld()
		web = w.pool("web", `{disruption: {budgets: [{nodes: "5"}]}}`)
		m = w.machine(web, 1)
	})
	storeCount := func(count int32) { w.store(web, v1.RolloutStatus{State: v1.RolloutComplete, Stuck: count}) }
	expectStuck := func(step string) string {
		GinkgoHelper()
		o := w.onMonday("status --check")
		Expect(o).To(And(HaveField("Code()", 1), HaveField("Text()", MatchRegexp(`1 stuck .*`+step))))
		Expect(w.stuckNodes()).To(HaveExactElements(HaveField("Step", step)))
		return o.Text()
	}
	expectNone := func() string {
		GinkgoHelper()
		o := w.onMonday("status --check")
		Expect(o).To(And(HaveField("Code()", 0), HaveField("Text()", Not(MatchRegexp(`1 stuck|Unknown`)))))
		Expect(w.stuckNodes()).To(BeEmpty())
		return o.Text()
	}

	Context("with a stored 0 and a drain of 20 hours,", func() {
		BeforeEach(func() { m.draining(20 * time.Hour).pod("web") })

		It("is the plugin's where no Lease shows a controller", func() {
			storeCount(0)
			Expect(expectStuck("Draining")).To(ContainSubstring(assumed))
			Expect(w.onMonday("status -o json").out).To(ContainSubstring(`"Complete, 1 stuck"`))
		})

		It("is the plugin's where the deadline is known, and contradicts nothing", func() {
			web.Annotations[v1.AnnotationProgressDeadline] = "2h"
			storeCount(0)
			w.lease(time.Now())
			Expect(expectStuck("Draining")).NotTo(ContainSubstring("Note:"))
		})

		It("is that of a running controller, which may have a longer deadline", func() {
			storeCount(0)
			w.lease(time.Now())
			expectNone()
		})
	})

	It("says that the deadline is assumed where only conditions are stored", func() {
		m.picked(40 * time.Minute)
		storeConditions(web, v1.RolloutComplete)
		w.lease(time.Now())
		expectStuck("AwaitingReplacement")
		for _, line := range []string{"status", "explain", "explain nodeclaim/web-1"} {
			Expect(w.onMonday(line).Text()).To(
				And(ContainSubstring(assumed), ContainSubstring(v1.AnnotationProgressDeadline)), line)
		}
	})

	DescribeTable("is in the summary", func(store func(), want string) {
		m.picked(40 * time.Minute)
		store()
		Expect(w.onMonday("status -o json").out).To(MatchRegexp(`"summary": "` + want + `"`))
	},
		Entry("of a rollout that no controller has seen", func() { m.drifted() }, "1 left, Progressing, 1 stuck"),
		Entry("where only conditions are stored", func() { storeConditions(web, v1.RolloutComplete) }, "Complete, 1 stuck"),
		Entry("where the stored counts are behind", func() {
			m.drifted()
			w.store(web, v1.RolloutStatus{State: v1.RolloutProgressing, Outdated: 2, Stuck: 1})
		}, ".* Progressing, 1 stuck"),
	)

	It("does not put a stored count down to a node that has just entered its step", func() {
		m.picked(10 * time.Second)
		storeCount(1)
		expectNone()
	})

	It("keeps a stored count that a shorter deadline can explain", func() {
		m.picked(10 * time.Minute)
		storeCount(1)
		Expect(expectStuck("AwaitingReplacement")).NotTo(ContainSubstring(assumed))
	})

	It("does not put it down to a node that entered its step after the write", func() {
		m.drifted().picked(10 * time.Minute)
		w.store(web, v1.RolloutStatus{
			State: v1.RolloutProgressing, Outdated: 1, Stuck: 1, LastUpdateTime: new(ago(15 * time.Minute)),
		})
		expectNone()
	})

	DescribeTable("has a deleting NodeClaim without a Node, whatever its terminationGracePeriod", func(name string) {
		m.draining(7 * time.Hour).node.Spec.ProviderID = "test://other"
		m.node.Name, m.node.Labels, m.claim.Status.NodeName = "other", nil, name
		m.claim.Spec.TerminationGracePeriod = &metav1.Duration{Duration: 24 * time.Hour}
		expectStuck("Terminating")
		Expect(w.onMonday("explain nodeclaim/web-1").prose()).NotTo(ContainSubstring("pods are deleted"))
	}, Entry("if it never had one", ""), Entry("if that has gone", "ip-web-1"))

	Context("for a user who may not read the pods of a long drain,", func() {
		check := func() outcome { return w.run("", "status --check --at "+monday) }
		BeforeEach(func() {
			m.draining(time.Hour)
			w.forbidden = []string{"pods"}
		})

		It("leaves it out, and says why", func() {
			Expect(check()).To(And(HaveField("Code()", 0), HaveField("Text()", And(
				ContainSubstring("a long drain cannot be told from a stuck one"), Not(ContainSubstring("Unknown"))))))
		})

		It("has it if the controller does", func() {
			storeCount(1)
			Expect(check().code).To(Equal(1))
		})

		It("has it if the Node is unreachable", func() {
			m.node.Status.Conditions[0].Status = corev1.ConditionUnknown
			Expect(check().code).To(Equal(1))
		})
	})
})
