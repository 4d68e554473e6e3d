package plugin_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

var _ = Describe("With a newer Karpenter", func() {
	const caveat = `does not know "spec.disruption.paused", so the counts may be wrong.`
	withDisruption := func(fields string) string {
		return poolWith("{" + template("") + `, disruption: {budgets: [{nodes: "1"}], ` + fields + "}}")
	}
	cluster := func(manifest string) *world {
		w, live := newWorld(), &unstructured.Unstructured{}
		Expect(yaml.Unmarshal([]byte(manifest), live)).To(Succeed())
		w.add("nodepools", live)
		return w
	}

	DescribeTable("an unknown field is named, and the exit code stays, in", func(line string) {
		plain, newer := cluster(withDisruption("")).run("", line), cluster(withDisruption("paused: true")).run("", line)
		Expect(plain.code).To(BeZero(), plain.err)
		Expect(plain.Text()).NotTo(ContainSubstring("does not know"))
		Expect(newer.code).To(BeZero(), newer.err)
		Expect(newer.Text()).To(ContainSubstring(caveat))
		Expect(strings.Count(newer.err, "Warning: web: ")).To(BeNumerically("<=", 1))
	},
		Entry(nil, "status --check"), Entry(nil, "status -o json"), Entry(nil, "explain web"), Entry(nil, "timeline"),
		Entry(nil, "estimate web --per-node=5m"), Entry(nil, "blockers"), Entry(nil, "lint --strict"),
		Entry(nil, "wait web --for=allowed=Drifted --settle=0 --timeout=20s"),
	)

	It("an unknown field in a file is named too", func() {
		for _, command := range []string{"lint", "timeline"} {
			Expect(run(withDisruption("paused: true"), command, "-f", "-")).To(And(HaveField("Code()", 0),
				HaveField("Text()", MatchRegexp(`"spec.disruption.paused" is not a field .*so the counts may be wrong`))))
		}
	})

	It("another program's RolledOut is not taken for the verdict", func() {
		w := newWorld()
		web := w.pool("web", "{}")
		w.machine(web, 1)
		theirs := condition("RolledOut", "Paused", time.Hour)
		theirs.Status = metav1.ConditionFalse
		web.Status.Conditions = append(web.Status.Conditions, theirs)
		Expect(w.onMonday("status").Text()).To(And(
			ContainSubstring("Complete"), ContainSubstring("since another program writes RolledOut"),
			Not(ContainSubstring("Paused"))))
	})
})

var _ = Describe("lint, for a provider,", func() {
	autoMode := func(fields string, budgets ...string) string {
		return strings.Replace(lasting(fields, append(budgets, "{nodes: 10%}")...), "example.com", "eks.amazonaws.com", 1)
	}

	DescribeTable("holds a lifetime against Auto Mode's 21 days", func(fields string, want ...string) {
		Expect(codes(lint(autoMode(fields)))).To(ConsistOf(want))
		Expect(lint(lasting(fields, "{nodes: 10%}"))).To(BeEmpty(), "another provider has no such limit")
	},
		Entry(nil, "expireAfter: 720h", "LifetimeTooLong"),
		Entry(nil, "expireAfter: Never", "LifetimeTooLong"),
		Entry(nil, "expireAfter: 480h, terminationGracePeriod: 25h", "LifetimeTooLong"),
		Entry(nil, "terminationGracePeriod: 169h", "LifetimeTooLong"),
		Entry(nil, "expireAfter: 480h, terminationGracePeriod: 24h"),
		Entry(nil, "terminationGracePeriod: 168h"),
		Entry("by default", ""),
	)

	It("knows Auto Mode's defaults, and advises no lifetime that it refuses", func() {
		Expect(lint(autoMode("", during("0", "0 0 15 12 *", "400h")))).To(ConsistOf(And(
			HaveField("Message", HavePrefix("expireAfter (336h) is shorter")), HaveField("Fix", Not(ContainSubstring("Never"))))))
		Expect(lint(autoMode("", during("0", "0 5 * * *", "21h")))).To(ConsistOf(
			HaveField("Message", HavePrefix("terminationGracePeriod (24h) is longer"))))
	})

	It("sends kubelet to the NodeClass", func() {
		Expect(run(lasting("kubelet: {maxPods: 50}"), "lint", "-f", "-")).To(And(HaveField("Code()", 2), HaveField("Text()",
			ContainSubstring(`unknown field "kubelet"; it is from v1beta1, and now belongs under spec in the NodeClass`))))
	})
})
