package controller_test

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// Karpenter's conditions as they are when it lags: operatorpkg would turn this Ready to Unknown.
const karpenterConditions = `[
	{"type":"ValidationSucceeded","status":"True","reason":"ValidationSucceeded","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"},
	{"type":"Ready","status":"True","reason":"Ready","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"},
	{"type":"NodeClassReady","status":"True","reason":"NodeClassReady","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]`

type stateCase struct {
	pool, budgets, spec string
	nodes               int
	// drifted is the status of that reason, row the pool's wide line from ALLOWED to REASON.
	drifted, row string
	// rollout is the last column, unless that is Complete.
	rollout string
	events  []string
}

var stateCases = []stateCase{
	{pool: "available", budgets: `[{nodes: "50%"}]`, nodes: 3,
		drifted: `state: BudgetAvailable, blocked: false, allowed: 2, limit: 2, budgetIndex: 0`, row: "2 0 0 None BudgetAvailable"},
	{pool: "defaulted", budgets: `null`, nodes: 1,
		drifted: `state: BudgetAvailable, blocked: false, allowed: 1, limit: 1, budgetIndex: 0`, row: "1 0 0 None BudgetAvailable"},
	{pool: "disabled", budgets: `[{nodes: "0", reasons: [Empty]}, {nodes: "1"}]`, spec: `{disruption: {consolidateAfter: Never}}`, nodes: 1,
		drifted: `state: BudgetAvailable, blocked: false, allowed: 1, limit: 1, budgetIndex: 1`, row: "1 0 0 None BudgetAvailable"},
	{pool: "exhausted", budgets: `[{nodes: "1", reasons: [Drifted]}, {nodes: "2"}]`, nodes: 3,
		drifted: `state: BudgetExhausted, blocked: true, allowed: 0, limit: 1, budgetIndex: 0`, row: "0 1 1 Drifted BudgetExhausted",
		rollout: "0/1 Progressing", events: []string{"Normal ZeroDisruptionsAllowed", "Normal RolloutStarted"}},
	{pool: "frozen", budgets: `[{nodes: "10%"}, {nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}]`, nodes: 1,
		drifted: `state: ZeroBudget, blocked: true, allowed: 0, limit: 0, budgetIndex: 1, nextChangeTime: "2026-03-02T17:00:00Z"`, row: "0 0 0 All ZeroBudget",
		events: []string{"Normal ZeroDisruptionsAllowed"}},
	{pool: "invalid", budgets: `[{nodes: "1"}, {nodes: "0", schedule: "0 0 * * sat-sun", duration: 1h}]`, nodes: 1,
		drifted: `state: InvalidBudget, blocked: true, allowed: 0, limit: 0, budgetIndex: 1`, row: "0 0 0 All InvalidBudget",
		events: []string{"Warning InvalidBudget", "Warning ZeroDisruptionsAllowed"}},
	{pool: "no-nodes", budgets: `[{nodes: "10%"}]`,
		drifted: `state: NoNodes, blocked: false, allowed: 0, limit: 0, budgetIndex: 0`, row: "0 0 0 None NoNodes"},
	{pool: "not-ready", budgets: `[{nodes: "1"}]`, nodes: 2,
		drifted: `state: NodesNotReady, blocked: true, allowed: 0, limit: 1, budgetIndex: 0`, row: "0 0 0 All NodesNotReady",
		events: []string{"Warning ZeroDisruptionsAllowed"}},
	{pool: "partly", budgets: `[{nodes: "0", reasons: []}, {nodes: "1", reasons: [Empty]}]`, nodes: 2,
		drifted: `state: Unlimited, blocked: false, allowed: 2`, row: "1 0 0 None PartlyUnlimited"},
	{pool: "unlimited", budgets: `[]`, nodes: 2,
		drifted: `state: Unlimited, blocked: false, allowed: 2`, row: "2 0 0 None Unlimited"},
}

func stateSpecs() {
	var user cluster.User

	BeforeAll(func() {
		for _, c := range stateCases {
			env.CreatePool(c.pool, c.budgets, lo.Compact([]string{c.spec})...)
			Expect(env.Kubectl("patch", "nodepool", c.pool, "--subresource=status", "--type=merge", "-p", `{"status":{"conditions":`+karpenterConditions+`}}`)).NotTo(BeEmpty())
			env.CreateMachines(c.pool, c.nodes)
		}
		env.SetClaimCondition("exhausted-0", karpv1.ConditionTypeDrifted, "NodePoolDrifted", mondayNoon)
		env.SetClaimCondition("exhausted-0", karpv1.ConditionTypeDisruptionReason, "Drifted", mondayNoon)
		env.SetNodeReady("not-ready-0", corev1.ConditionUnknown, mondayNoon)
		user = env.ControllerUser()
		options := []controller.Option{controller.WithInterval(time.Second), controller.WithClock(clockAt(mondayNoon))}
		_, stop := suite.EmbedController(user.Config, options...)
		for _, c := range stateCases {
			Eventually(env.Poll(c.pool)).ShouldNot(HaveField("Status.Disruption", BeNil()))
		}
		// A shutdown sends all events that are due, so the specs can tell that one is absent.
		stop()
		suite.EmbedController(user.Config, options...)
	})

	for _, c := range stateCases {
		It("reports the pool that is "+c.pool+", and leaves Karpenter's conditions as they were", func() {
			Eventually(func() ([]byte, error) { return json.Marshal(env.Pool(c.pool).Reason(v1.ReasonDrifted)) }).Should(MatchYAML("{reason: Drifted, " + c.drifted + "}"))
			Expect(env.Kubectl("get", "nodepool", c.pool, "-o=wide")).To(MatchRegexp(
				`True +` + strings.ReplaceAll(c.row, " ", " +") + ` +\d.*  ` + cmp.Or(c.rollout, "Complete") + `\n`))
			events := lo.Map(env.Events(c.pool), func(event eventsv1.Event, _ int) string { return event.Type + " " + event.Reason })
			Expect(events).To(HaveExactElements(c.events))

			conditions := env.Pool(c.pool).Status.Conditions
			Expect(meta.RemoveStatusCondition(&conditions, v1.ConditionTypeDisruptionBlocked)).To(BeTrue())
			Expect(meta.RemoveStatusCondition(&conditions, v1.ConditionTypeRolledOut)).To(BeTrue())
			Expect(json.Marshal(conditions)).To(MatchJSON(karpenterConditions))
		})
	}

	It("stores the state Disabled, and zeros too", func() {
		Expect(env.Kubectl("get", "nodepool", "disabled", "-o=jsonpath={.status.disruption.reasons[1]}")).
			To(MatchJSON(`{"reason":"Empty","state":"Disabled","blocked":false,"allowed":0}`))
	})

	It("adds the wide columns", func() {
		Expect(env.Kubectl("get", "nodepool", "frozen", "-o=wide")).To(MatchRegexp(
			`NAME +NODECLASS +NODES +READY +ALLOWED +DISRUPTING +DRIFTED +BLOCKED +REASON +AGE +WEIGHT +CPU +MEMORY ` +
				`+ALLOWED-DRIFTED +ALLOWED-EMPTY +ALLOWED-UNDERUTILIZED +NEXT-CHANGE +ROLLOUT\n.* 0 +0 +0 +2026-03-02T17:00:00Z +Complete\n`))
	})

	It("serves kubectl explain and kubectl wait", func() {
		Eventually(env.Kubectl).WithArguments("explain", "nodepool.status.disruption").Should(ContainSubstring("It speaks of budgets"))
		Expect(env.Kubectl("wait", "nodepool/exhausted", `--for=jsonpath={.status.disruption.reasons[?(@.reason=="Empty")].blocked}=false`)).To(ContainSubstring("condition met"))
	})

	It("has given up its ownership of the CRD", func() {
		Expect(readCRD().ManagedFields).NotTo(ContainElement(HaveField("Manager", v1.Reporter)))
	})

	It("sends no request at all while the cluster is idle and kubelets report", func() {
		expectRest(user, func() { env.SetNodeReady("available-0", corev1.ConditionTrue, mondayNoon) })
	})

	It("follows the nodes", func() {
		env.DeleteMachine("exhausted-0")
		Eventually(env.Poll("exhausted")).Should(And(haveCondition("False", "BudgetAvailable"), HaveField("Disruption().NodeClaims", BeEmpty())))
		Eventually(env.Events).WithArguments("exhausted").Should(HaveExactElements(
			HaveField("Note", HavePrefix("Drifted: 0 allowed, since budgets[0] (1) allows 1 at a time")),
			HaveField("Note", HavePrefix("1 node is outdated: 1 NodePoolDrifted. NodePool/exhausted: spec.template")),
			HaveField("Note", "Drifted: 1 more allowed."),
			HaveField("Note", HavePrefix("The last rollout replaced 1 node in ")),
		))
	})
}
