package budget_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	officeFreeze = `{nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}`
	mondayNoon   = "2026-03-02T12:00:00Z"
)

func instant(text string) time.Time { return lo.Must(time.Parse(time.RFC3339, text)) }

func policyFrom(specYAML string) *budget.Policy {
	var spec snapshot.Spec
	Expect(yaml.UnmarshalStrict([]byte(specYAML), &spec)).To(Succeed())
	return budget.NewPolicy(spec, 4, false)
}

func atNoon(budgets string, tally budget.Tally) *budget.Result {
	return policyFrom("disruption: {consolidateAfter: 0s, budgets: ["+budgets+"]}").Evaluate(&tally, instant(mondayNoon))
}

var _ = Describe("the model", func() {
	It("gives the status and the message of the manual's example", func() {
		result := atNoon(`{nodes: "10%", reasons: [Drifted]}, {nodes: "10"}, {nodes: "0", reasons: [Underutilized], schedule: "0 9 * * mon-fri", duration: 8h0m0s}`,
			budget.Tally{Nodes: 20, Disrupting: 1, NotReady: 1, Drifted: 7, Consumers: []v1.NodeClaimStatus{
				{Name: "web-h7vd7", NodeName: "a", Cause: "Drifted", StartTime: &metav1.Time{Time: instant("2026-03-02T10:01:05Z")}},
				{Name: "web-x7k2p", NodeName: "b", Cause: "NotReady"},
			}})
		Expect(json.Marshal(result.Status)).To(MatchYAML(`
observedGeneration: 4
nodes: 20
disrupting: 1
notReady: 1
drifted: 7
allowed: 0
blockedSummary: Drifted,Underutilized
nextChangeTime: "2026-03-02T17:00:00Z"
reasons:
- {reason: Drifted, state: BudgetExhausted, blocked: true, allowed: 0, limit: 2, budgetIndex: 0}
- {reason: Empty, state: BudgetAvailable, blocked: false, allowed: 8, limit: 10, budgetIndex: 1}
- {reason: Underutilized, state: ZeroBudget, blocked: true, allowed: 0, limit: 0, budgetIndex: 2, nextChangeTime: "2026-03-02T17:00:00Z"}
nodeClaims:
- {name: web-h7vd7, nodeName: a, cause: Drifted, startTime: "2026-03-02T10:01:05Z"}
- {name: web-x7k2p, nodeName: b, cause: NotReady}`))
		Expect(result.Condition).To(Equal(metav1.Condition{
			Type: "DisruptionBlocked", Status: "True", Reason: "BudgetExhausted", ObservedGeneration: 4,
			Message: `Drifted: 0 allowed, since budgets[0] (10%) allows 2 at a time and 1 node is disrupting (since 2026-03-02T10:01:05Z) and 1 NotReady. ` +
				`Underutilized: 0 allowed by budgets[2] ("0 9 * * mon-fri" for 8h) until 2026-03-02T17:00:00Z. Empty: 8 more allowed. 7 of 20 nodes are drifted.`,
		}))
	})

	DescribeTable("puts a reason in the first state that fits",
		func(budgets string, tally budget.Tally, want string) {
			Expect(json.Marshal(atNoon(budgets, tally).Status.Reasons[0])).To(MatchYAML("{reason: Drifted, " + want + "}"))
		},
		Entry("invalid before zero, whatever reasons the broken budget names", `{nodes: "0"}, {nodes: "5", reasons: [Empty], schedule: "0 0 * * 1-7", duration: 1h}, {nodes: "5", schedule: "x x x x x", duration: 1h}`,
			budget.Tally{Nodes: 5}, "state: InvalidBudget, blocked: true, allowed: 0, limit: 0, budgetIndex: 1"),
		Entry("invalid for a duration that overflows", `{nodes: "5", schedule: "@daily", duration: 9999999h}`,
			budget.Tally{Nodes: 5}, "state: InvalidBudget, blocked: true, allowed: 0, limit: 0, budgetIndex: 0"),
		Entry("valid while an unreadable count is not active", `{nodes: "3"}, {nodes: "99999999999999999999", schedule: "@daily", duration: 1h}`,
			budget.Tally{Nodes: 5}, `state: BudgetAvailable, blocked: false, allowed: 3, limit: 3, budgetIndex: 0, nextChangeTime: "2026-03-03T00:00:00Z"`),
		Entry("zero before no nodes, naming the zero budget in a tie", `{nodes: "10%"}, {nodes: "0%"}`,
			budget.Tally{}, "state: ZeroBudget, blocked: true, allowed: 0, limit: 0, budgetIndex: 1"),
		Entry("zero for a count that wraps below zero", `{nodes: "2147483648"}`,
			budget.Tally{Nodes: 5}, "state: ZeroBudget, blocked: true, allowed: 0, limit: 0, budgetIndex: 0"),
		Entry("unlimited, less the disrupting alone", ``,
			budget.Tally{Nodes: 5, Disrupting: 1, NotReady: 2}, "state: Unlimited, blocked: false, allowed: 4"),
		Entry("unlimited before no nodes", ``, budget.Tally{}, "state: Unlimited, blocked: false, allowed: 0"),
		Entry("no nodes", `{nodes: "10%"}`, budget.Tally{}, "state: NoNodes, blocked: false, allowed: 0, limit: 0, budgetIndex: 0"),
		Entry("not ready before exhausted", `{nodes: "2"}`,
			budget.Tally{Nodes: 5, Disrupting: 2, NotReady: 2}, "state: NodesNotReady, blocked: true, allowed: 0, limit: 2, budgetIndex: 0"),
		Entry("exhausted, never below zero", `{nodes: "2"}`,
			budget.Tally{Nodes: 5, Disrupting: 3}, "state: BudgetExhausted, blocked: true, allowed: 0, limit: 2, budgetIndex: 0"),
		Entry("available, naming the first budget in a tie", `{nodes: "9"}, {nodes: "50%"}, {nodes: "3"}`,
			budget.Tally{Nodes: 5, NotReady: 1}, "state: BudgetAvailable, blocked: false, allowed: 2, limit: 3, budgetIndex: 1"),
	)

	DescribeTable("leaves disabled reasons out of the summary",
		func(spec string, disabled ...v1.Reason) {
			status := policyFrom(spec).Evaluate(&budget.Tally{Nodes: 5}, instant(mondayNoon)).Status
			Expect(lo.Filter(status.Reasons, func(r v1.ReasonStatus, _ int) bool { return r.State == v1.StateDisabled })).To(Equal(
				lo.Map(disabled, func(reason v1.Reason, _ int) v1.ReasonStatus {
					return v1.ReasonStatus{Reason: reason, State: v1.StateDisabled}
				})))
			Expect(status.Allowed).To(BeEquivalentTo(2))
			Expect(policyFrom(strings.Replace(spec, `"2"`, `"0"`, 1)).Evaluate(&budget.Tally{}, instant(mondayNoon)).Status.BlockedSummary).To(Equal("All"))
		},
		Entry("on a static pool", `{replicas: 0, disruption: {consolidateAfter: 0s, budgets: [{nodes: "2"}]}}`, v1.ReasonEmpty, v1.ReasonUnderutilized),
		Entry("with consolidateAfter: Never", `disruption: {consolidateAfter: Never, budgets: [{nodes: "2"}]}`, v1.ReasonEmpty, v1.ReasonUnderutilized),
		Entry("with WhenEmpty", `disruption: {consolidateAfter: 0s, consolidationPolicy: WhenEmpty, budgets: [{nodes: "2"}]}`, v1.ReasonUnderutilized),
	)

	It("does not charge Unhealthy for NotReady nodes", func() {
		spec := policyFrom(`disruption: {budgets: [{nodes: "2"}]}`).Spec
		reasons := budget.NewPolicy(spec, 1, true).Evaluate(&budget.Tally{Nodes: 9, Disrupting: 1, NotReady: 5}, instant(mondayNoon)).Status.Reasons
		Expect(reasons[0].State).To(Equal(v1.StateNodesNotReady))
		Expect(json.Marshal(reasons[3])).To(MatchYAML("{reason: Unhealthy, state: BudgetAvailable, blocked: false, allowed: 1, limit: 2, budgetIndex: 0}"))
	})

	It("lists no more than 20 NodeClaims", func() {
		users := lo.Times(30, func(i int) v1.NodeClaimStatus { return v1.NodeClaimStatus{Name: fmt.Sprint(i)} })
		Expect(atNoon(``, budget.Tally{Nodes: 30, Disrupting: 30, Consumers: users}).Status.NodeClaims).To(Equal(users[:20]))
	})

	DescribeTable("gives the condition the most urgent reason",
		func(budgets string, tally budget.Tally, status, reason string) {
			Expect(atNoon(budgets, tally).Condition).To(And(HaveField("Status", BeEquivalentTo(status)), HaveField("Reason", reason)))
		},
		Entry(nil, `{nodes: "1", reasons: [Empty]}, {nodes: "2"}`, budget.Tally{Nodes: 5, Disrupting: 1, NotReady: 1}, "True", "NodesNotReady"),
		Entry(nil, `{nodes: "0", reasons: [Drifted]}, {nodes: "1"}`, budget.Tally{Nodes: 5, Disrupting: 1}, "True", "BudgetExhausted"),
		Entry(nil, `{nodes: "0", reasons: [Empty]}`, budget.Tally{Nodes: 5}, "True", "ZeroBudget"),
		Entry(nil, `{nodes: "1", reasons: [Drifted]}`, budget.Tally{}, "False", "PartlyUnlimited"),
		Entry(nil, ``, budget.Tally{}, "False", "Unlimited"),
		Entry(nil, `{nodes: "1"}`, budget.Tally{}, "False", "NoNodes"),
	)

	DescribeTable(`says "until" only of the time when a block ends`,
		func(budgets string, tally budget.Tally, want string) {
			Expect(atNoon(budgets, tally).Condition.Message).To(Equal("Drifted, Empty, Underutilized: " + want + "."))
		},
		Entry("a freeze that another follows", officeFreeze+`, {nodes: "0", schedule: "0 16 * * *", duration: 4h}`, budget.Tally{Nodes: 5},
			`0 allowed by budgets[0] ("0 9 * * mon-fri" for 8h), then by other budgets, until 2026-03-02T20:00:00Z`),
		Entry("a freeze after which the budget is used up", officeFreeze+`, {nodes: "1"}`, budget.Tally{Nodes: 5, NotReady: 1},
			`0 allowed by budgets[0] ("0 9 * * mon-fri" for 8h); that ends at 2026-03-02T17:00:00Z, but the next budget allows nothing either if the nodes stay as they are`),
		Entry("a freeze that its hits keep restarting", `{nodes: "0", schedule: "* * * * *", duration: 1m}`, budget.Tally{Nodes: 5},
			`0 allowed by budgets[0] ("* * * * *" for 1m), with no end scheduled`),
		Entry("a schedule that never fires", `{nodes: "0", schedule: "0 0 30 2 *", duration: 1h}`, budget.Tally{Nodes: 5},
			`0 allowed by budgets[0] ("0 0 30 2 *" never fires, which Karpenter takes as always active), with no end scheduled`),
		Entry("a used-up budget that a schedule raises", `{nodes: "1", schedule: "0 9 * * *", duration: 3h30m}, {nodes: "4"}`, budget.Tally{Nodes: 5, Disrupting: 2},
			`0 allowed, since budgets[0] (1) allows 1 at a time and 2 nodes are disrupting, until 2026-03-02T12:30:00Z if the nodes stay as they are`),
		Entry("a used-up budget that a freeze follows", `{nodes: "1"}, {nodes: "0", schedule: "0 13 * * *", duration: 1h}`, budget.Tally{Nodes: 5, NotReady: 1},
			`0 allowed, since budgets[0] (1) allows 1 at a time and 1 node is NotReady`),
		Entry("a window meant to allow", `{nodes: "1", schedule: "0 2 * * sat", duration: 4h}`, budget.Tally{Nodes: 5},
			`unlimited, since no active budget applies; one starts at 2026-03-07T02:00:00Z`),
	)

	It("keeps a hostile schedule short and free of control characters", func() {
		schedule := "\x1b[2J%s\n * * * " + strings.Repeat("\u202e", 100000)
		spec := snapshot.Spec{Disruption: snapshot.Disruption{Budgets: []snapshot.Budget{{Nodes: "1", Schedule: &schedule, Duration: lo.ToPtr("1h")}}}}
		message := budget.NewPolicy(spec, 1, false).Evaluate(&budget.Tally{}, instant(mondayNoon)).Condition.Message
		Expect(message).To(And(ContainSubstring(`"\x1b[2J%s\n * * * \u202e`), MatchRegexp(`^[ -~]{1,1000}$`)))
	})

	Describe("looking ahead", func() {
		leapDay := `disruption: {budgets: [{nodes: "0", schedule: "0 0 29 2 *", duration: 1h}]}`

		It("sees a change within 366 days, and none beyond", func() {
			Expect(policyFrom(leapDay).Evaluate(&budget.Tally{}, instant("2027-02-28T00:00:00Z")).Status.NextChangeTime).
				To(HaveField("Time", instant("2028-02-29T00:00:00Z")))
			Expect(policyFrom(leapDay).Evaluate(&budget.Tally{}, instant("2027-02-27T23:59:59Z")).Status.NextChangeTime).To(BeNil())
		})

		It("holds a result until another budget governs, even one with the same limit, and not before its time", func() {
			result := atNoon(`{nodes: "2", schedule: "0 9 * * *", duration: 8h}, {nodes: "2"}`, budget.Tally{Nodes: 5})
			Expect(result.Status.NextChangeTime).To(BeNil())
			Expect(result.HoldsAt(instant("2026-03-02T16:59:59Z"))).To(BeTrue())
			Expect(result.HoldsAt(instant("2026-03-02T17:00:00Z"))).To(BeFalse())
			Expect(result.HoldsAt(instant("2026-03-02T11:59:59Z"))).To(BeFalse())
		})

		It("reads schedules in UTC, whatever zone the time is given in", func() {
			tokyo := instant(mondayNoon).In(time.FixedZone("JST", 9*60*60))
			Expect(policyFrom("disruption: {consolidateAfter: 0s, budgets: ["+officeFreeze+"]}").Evaluate(&budget.Tally{}, tokyo)).
				To(Equal(atNoon(officeFreeze, budget.Tally{})))
		})
	})
})
