package install_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

type alertRule struct {
	Alert, Expr         string
	Labels, Annotations map[string]string
}

func alertRules(args ...string) []alertRule {
	GinkgoHelper()
	return rendered[struct {
		Spec struct{ Groups []struct{ Rules []alertRule } }
	}]("prometheusrule.yaml", append(args, "--set=prometheusRule.enabled=true")...).Spec.Groups[0].Rules
}

func promtool(stdin string, args ...string) (string, error) {
	command := exec.Command(lo.Must(tools.Promtool()), args...)
	command.Stdin = strings.NewReader(stdin)
	return cluster.Output(command)
}

// series has the values of metrics over three hours, one a minute, in promtool's notation.
type series map[string]string

// firing has the first and the last minute in which each alert fires. One with the label namespace is
// "ALERT in NAMESPACE", and one with the label cause "ALERT on CAUSE".
type firing map[string][2]int

const (
	passes     = `last_successful_pass_timestamp_seconds{pod="a"}`
	drifted    = `nodes_drifted{pod="a", nodepool="web"}`
	disrupting = `nodes_disrupting{pod="a", nodepool="web"}`
	oldest     = `oldest_disruption_start_timestamp_seconds{pod="a", nodepool="web"}`
	notReady   = `cannot_launch{pod="a", nodepool="web"}`
	starting   = `nodes_stuck_starting{pod="a", nodepool="web"}`
	queued     = `nodes_held{pod="a", nodepool="web", kind="OtherNodePool"}`
	allowed    = `allowed{pod="a", nodepool="web", reason="Drifted"}`
)

func state(name string) string {
	return `state{pod="a", nodepool="web", reason="Drifted", state="` + name + `"}`
}

func rolloutState(name string) string {
	return `rollout_state{pod="a", nodepool="web", state="` + name + `"}`
}

func stalledOn(cause string) string {
	return `rollout_stalled{pod="a", nodepool="web", cause="` + cause + `"}`
}

func churning(cause string) string {
	return `churning{pod="a", nodepool="web", cause="` + cause + `"}`
}

func onNextLeader(name string) string { return strings.Replace(name, `pod="a"`, `pod="b"`, 1) }

type object = map[string]any

// expectOfRules has promtool make the checks on the rules that the chart renders.
func expectOfRules(input series, checks object, args ...string) {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	rules := rendered[struct{ Spec json.RawMessage }]("prometheusrule.yaml", append(args, "--set=prometheusRule.enabled=true")...).Spec
	Expect(os.WriteFile(filepath.Join(dir, "rules.json"), rules, 0o600)).To(Succeed())
	checks["input_series"] = lo.MapToSlice(lo.Assign(series{passes: "0+60x180"}, input), func(name, values string) object {
		return object{"series": "disruption_status_" + name, "values": values}
	})
	test := object{"rule_files": []string{"rules.json"}, "tests": []object{checks}}
	Expect(os.WriteFile(filepath.Join(dir, "test.json"), lo.Must(json.Marshal(test)), 0o600)).To(Succeed())
	Expect(promtool("", "test", "rules", filepath.Join(dir, "test.json"))).To(ContainSubstring("SUCCESS"))
}

func expectFiring(input series, want firing, args ...string) {
	GinkgoHelper()
	asLabels := strings.NewReplacer(" in ", `", namespace="`, " on ", `", cause="`)
	minute := func(end int, extreme string) object {
		return object{
			"expr":      `sum by (alertname, namespace, cause) (` + extreme + `_over_time(timestamp(ALERTS{alertstate="firing"})[4h:1m])) / 60`,
			"eval_time": "3h",
			"exp_samples": lo.MapToSlice(want, func(alert string, minutes [2]int) object {
				return object{"labels": `{alertname="` + asLabels.Replace(alert) + `"}`, "value": minutes[end]}
			}),
		}
	}
	expectOfRules(input, object{"promql_expr_test": []object{minute(0, "min"), minute(1, "max")}}, args...)
}

func heldIn(labels string) string {
	return `nodes_held_by_namespace{pod="a", kind="PodDisruptionBudget", ` + labels + `}`
}

const (
	withNamespaceAlert = "--set=prometheusRule.namespaceAlert=true"
	runbook            = "https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#"
)

// changingCauses is a stall whose cause changes twice before the alert is due, and twice after.
var changingCauses = series{
	rolloutState("Stalled"): "1x180", stalledOn("NodePoolLimits"): "1x2 stale", stalledOn("PodDoNotDisrupt"): "_x3 1x2 stale _x23 1x29 stale",
	stalledOn("PodsFailing"): "_x6 1x23 stale",
}

var _ = Describe("the alerts", func() {
	DescribeTable("as promtool evaluates them", func(input series, want firing) {
		expectFiring(input, want)
	},
		Entry("are silent through a planned freeze with drifted nodes",
			series{state("ZeroBudget"): "1x180", rolloutState("Waiting"): "1x180", drifted: "7x180", allowed: "0x180", disrupting: "0x180"}, firing{}),
		Entry("are silent through a healthy rollout that always uses its whole budget",
			series{
				state("BudgetExhausted"): "1x180", rolloutState("Progressing"): "1x180",
				drifted: "200-1x180", allowed: "0x180", disrupting: "2x180", oldest: "-600+60x180",
			}, firing{}),
		Entry("are silent through a rollout too quick for a scrape to see a node disrupting",
			series{drifted: "200-1x180", allowed: "2x180", disrupting: "0x180"}, firing{}),
		Entry("are silent while a rollout waits for that of another pool",
			series{rolloutState("Progressing"): "1x180", queued: "_x2 7x177", drifted: "7x180", allowed: "2x180", disrupting: "0x180"}, firing{}),
		Entry("are silent when a freeze ends and the rollout starts",
			series{drifted: "7x129 6 5 4 3 2 1 0x44", allowed: "0x119 2x4 0x11 2x43", disrupting: "0x124 2x11 0x43"}, firing{}),
		Entry("are silent for nodes that are NotReady for 14 minutes", series{state("NodesNotReady"): "1x13 stale"}, firing{}),
		Entry("are silent for a disruption that ends after 59 minutes", series{oldest: "0x58 stale"}, firing{}),
		Entry("are silent for a stall that ends within five minutes", series{rolloutState("Stalled"): "1x4 stale"}, firing{}),
		Entry("are silent while the cloud hides an offering, a runner's pod ends or an operator heals its data",
			series{rolloutState("Progressing"): "1x25 stale", drifted: "2x20 1x4 0x155", allowed: "1x180", disrupting: "0x15 1x9 0x155"}, firing{}),
		Entry("are silent while instances take minutes to shut down",
			series{rolloutState("Progressing"): "1x14 stale", drifted: "0x180", allowed: "1x180", disrupting: "0x180"}, firing{}),
		Entry("are silent while moved pods take long to start", series{rolloutState("AwaitingPods"): "1x25 stale"}, firing{}),
		Entry("are silent through a change of leader",
			series{passes: "0+60x59 stale", onNextLeader(passes): "_x62 0 3780+60x117"}, firing{}),

		Entry("fire for a stalled rollout, until it is cured",
			series{rolloutState("Stalled"): "1x29 stale"}, firing{"NodePoolRolloutStalled on Unknown": {8, 31}}),
		Entry("fire for a bad image, whose retries keep the budget in use and no disruption old",
			series{
				rolloutState("Stalled"): "_x10 1x170", state("BudgetExhausted"): "1x180",
				drifted: "7x180", allowed: "0x180", disrupting: "1x180", oldest: "-300+60x180",
			}, firing{"NodePoolRolloutStalled on Unknown": {18, 180}}),
		Entry("fire for pods that fail once no node is outdated",
			series{rolloutState("AwaitingPods"): "1x2 stale", rolloutState("Stalled"): "_x3 1x177", drifted: "0x180", disrupting: "0x180"},
			firing{"NodePoolRolloutStalled on Unknown": {11, 180}}),
		Entry("fire for a stall, across a change of leader",
			series{rolloutState("Stalled"): "1x3 stale", onNextLeader(rolloutState("Stalled")): "_x5 1x175"}, firing{"NodePoolRolloutStalled on Unknown": {8, 180}}),
		Entry("fire once and on time for a stall whose cause keeps changing", changingCauses,
			firing{"NodePoolRolloutStalled on NodePoolLimits": {8, 180}}),
		Entry("fire once and on time for a stall whose cause is found late",
			series{rolloutState("Stalled"): "1x180", stalledOn("PodsFailing"): "_x5 1x175"}, firing{"NodePoolRolloutStalled on Unknown": {8, 180}}),
		Entry("fire once and on time for a stall whose cause changes with the leader",
			series{
				rolloutState("Stalled"): "1x3 stale", onNextLeader(rolloutState("Stalled")): "_x5 1x175",
				stalledOn("PodsFailing"): "1x3 stale", onNextLeader(stalledOn("DriftLoop")): "_x6 1x174",
			}, firing{"NodePoolRolloutStalled on PodsFailing": {8, 180}}),
		Entry("fire once while two leaders are scraped",
			series{
				rolloutState("Stalled"): "1x20 stale", onNextLeader(rolloutState("Stalled")): "1x180",
				stalledOn("PodsFailing"): "1x20 stale", onNextLeader(stalledOn("PodsFailing")): "1x180",
			}, firing{"NodePoolRolloutStalled on PodsFailing": {8, 180}}),
		Entry("fire for a later stall with its own cause",
			series{rolloutState("Stalled"): "1x29 stale _x3 1x146", stalledOn("DriftLoop"): "1x29 stale", stalledOn("PodsFailing"): "_x34 1x146"},
			firing{"NodePoolRolloutStalled on DriftLoop": {8, 31}, "NodePoolRolloutStalled on PodsFailing": {42, 180}}),
		Entry("fire for pools of one name in two clusters, each with its cause",
			series{
				`rollout_state{cluster="a", nodepool="web", state="Stalled"}`: "1x180", `rollout_stalled{cluster="a", nodepool="web", cause="DriftLoop"}`: "1x180",
				`rollout_state{cluster="b", nodepool="web", state="Stalled"}`: "_x9 1x171", `rollout_stalled{cluster="b", nodepool="web", cause="PodsFailing"}`: "_x9 1x171",
			}, firing{"NodePoolRolloutStalled on DriftLoop": {8, 180}, "NodePoolRolloutStalled on PodsFailing": {17, 180}}),
		Entry("are silent for a node that starts a little after the deadline", series{starting: "0x9 1x13 0x156"}, firing{}),
		Entry("fire for a node that is stuck starting, across a change of leader",
			series{starting: "1x9 stale", onNextLeader(starting): "_x11 1x48 0x120"}, firing{"NodePoolNodeStuckStarting": {15, 59}}),
		Entry("fire once for a rollout that is stalled on such a node",
			series{starting: "1x180", rolloutState("Stalled"): "1x180", stalledOn("ReplacementNotReady"): "1x180"},
			firing{"NodePoolRolloutStalled on ReplacementNotReady": {8, 180}}),
		Entry("fire for a stall that comes long after such a node",
			series{starting: "1x180", rolloutState("Stalled"): "_x60 1x120", stalledOn("PodsFailing"): "_x60 1x120"},
			firing{"NodePoolNodeStuckStarting": {15, 67}, "NodePoolRolloutStalled on PodsFailing": {68, 180}}),
		Entry("are silent for a pool that is Ready again within five minutes", series{notReady: "0x9 1x3 0x166"},
			firing{}),
		Entry("fire for a pool that can launch nothing until it is Ready, across a change of leader",
			series{notReady: "0x9 1x1 stale", onNextLeader(notReady): "_x13 1x16 0x150"},
			firing{"NodePoolNotReady": {15, 29}}),
		Entry("fire once for a rollout that is stalled on such a pool",
			series{
				rolloutState("Stalled"): "_ 1x179", notReady: "0x1 1x178", drifted: "7x180", allowed: "2x180",
				disrupting: "0x180",
			}, firing{"NodePoolNotReady": {7, 180}}),
		Entry("fire for an invalid budget until it is mended",
			series{state("InvalidBudget"): "1x29 stale"}, firing{"NodePoolBudgetInvalid": {5, 31}}),
		Entry("fire for NotReady nodes that use up the budget, across a change of leader",
			series{state("NodesNotReady"): "1x9 stale", onNextLeader(state("NodesNotReady")): "_x11 1x169"},
			firing{"NodePoolBudgetUsedByNotReadyNodes": {18, 180}}),
		Entry("fire for a disruption that is older than an hour",
			series{oldest: "0x89 stale"}, firing{"NodePoolDisruptionStuck": {61, 92}}),
		Entry("fire for drifted nodes that wait with budget available, until one starts",
			series{drifted: "7x180", allowed: "2x180", disrupting: "0x89 1x90"}, firing{"NodePoolDriftStalled": {60, 89}}),
		Entry("fire once for a stall that leaves the budget unused",
			series{rolloutState("Stalled"): "1x180", drifted: "7x180", allowed: "2x180", disrupting: "0x180"}, firing{"NodePoolRolloutStalled on Unknown": {8, 180}}),
		Entry("fire once for a stall in a drain, and not again at its cure",
			series{rolloutState("Stalled"): "1x89 stale", oldest: "0x89 stale"}, firing{"NodePoolRolloutStalled on Unknown": {8, 91}}),
		Entry("fire once for a drain that is Stalled only at a long deadline",
			series{rolloutState("Stalled"): "_x120 1x60", oldest: "0x180"}, firing{"NodePoolDisruptionStuck": {61, 180}}),
		Entry("fire for failing pods, though an old drain has raised an alert already",
			series{rolloutState("Stalled"): "_x120 1x60", stalledOn("PodsFailing"): "_x120 1x60", oldest: "0x180"},
			firing{"NodePoolDisruptionStuck": {61, 127}, "NodePoolRolloutStalled on PodsFailing": {128, 180}}),
		Entry("fire once for a stall on an invalid budget",
			series{rolloutState("Stalled"): "_ 1x179", state("InvalidBudget"): "1x180"}, firing{"NodePoolBudgetInvalid": {5, 180}}),
		Entry("fire once for a stall on NotReady nodes",
			series{rolloutState("Stalled"): "_x6 1x174", state("NodesNotReady"): "1x180"}, firing{"NodePoolRolloutStalled on Unknown": {14, 180}}),
		Entry("are silent for churn that ends within half an hour", series{churning("Underutilized"): "1x25 stale"}, firing{}),
		Entry("fire once for churn whose main cause changes",
			series{churning("Underutilized"): "1x19 stale", churning("Interrupted"): "_x20 1x39 stale"}, firing{"NodePoolChurning": {30, 61}}),
		Entry("fire for a leader that completes no pass", series{passes: "0+60x30 1800x149"}, firing{"DisruptionStatusStale": {46, 180}}),
		Entry("fire for a controller that is gone", series{passes: "0+60x29 stale"}, firing{"DisruptionStatusAbsent": {45, 180}}),
	)

	It("keep the cause of a stall where the values give every alert a cluster", func() {
		expectFiring(changingCauses, firing{"NodePoolRolloutStalled on NodePoolLimits": {8, 180}}, "--set=prometheusRule.alertLabels.cluster=prod")
	})

	DescribeTable("give a stall's cause and the next command", func(input series, news string) {
		expectOfRules(input, object{"alert_rule_test": []object{{
			"alertname": "NodePoolRolloutStalled", "eval_time": "10m",
			"exp_alerts": []object{{
				"exp_labels": object{"nodepool": "web", "cause": "NodePoolLimits", "severity": "warning"},
				"exp_annotations": object{
					"summary": "The rollout of NodePool web has stalled, with the cause NodePoolLimits.",
					"description": news + "Run `kubectl karpenter-budgets explain web` for what is at fault and the command that fixes it. " +
						"There can be several causes, so run it again after each fix. " +
						"If the cause is PodsFailing, Karpenter is still replacing nodes, so first stop the rollout with the command that it prints.",
					"runbook_url": runbook + "nodepoolrolloutstalled",
				},
			}},
		}}})
	},
		Entry("while it stays", series{rolloutState("Stalled"): "1x180", stalledOn("NodePoolLimits"): "1x180"}, ""),
		Entry("and the present cause once it has changed", changingCauses, "The cause has since changed to PodsFailing. "),
	)

	const ofShop = `lasting="true", namespace="shop"`

	It("has none for a namespace unless it is asked for", func() { expectFiring(series{heldIn(ofShop): "2x180"}, firing{}) })

	DescribeTable("for a namespace", func(input series, want firing) { expectFiring(input, want, withNamespaceAlert) },
		Entry("are silent for holds that end by themselves, or within 15 minutes",
			series{heldIn(`lasting="false", namespace="ml"`): "2x180", heldIn(ofShop): "2x13 stale"}, firing{}),
		Entry("fire for each until it is cured, across a change of leader",
			series{heldIn(ofShop): "2x9 stale", onNextLeader(heldIn(ofShop)): "_x11 2x169", heldIn(`lasting="true", namespace="ml"`): "1x59 stale"},
			firing{"NamespaceHoldsNodes in shop": {18, 180}, "NamespaceHoldsNodes in ml": {18, 61}}),
		Entry("name it even where the scrape has put the controller's own in its place",
			series{heldIn(`lasting="true", namespace="kube-system", exported_namespace="shop"`): "2x180"}, firing{"NamespaceHoldsNodes in shop": {18, 180}}),
	)

	It("can be left out and relabelled", func() {
		Expect(alertRules(everyKnob)).To(And(
			HaveLen(len(alertRules())-1), Not(ContainElement(HaveField("Alert", "NodePoolDriftStalled"))),
			HaveEach(HaveField("Labels", HaveKeyWithValue("severity", "ticket")))))
	})

	It("each have a command to run, and a runbook whose anchor one heading has", func() {
		headings := lo.Map(regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(readManual("on-call.md"), -1),
			func(match []string, _ int) string { return strings.ToLower(match[1]) })
		for _, rule := range alertRules(withNamespaceAlert) {
			anchor := strings.ToLower(rule.Alert)
			Expect(rule.Annotations).To(And(
				HaveKeyWithValue("description", ContainSubstring("`kubectl ")), HaveKeyWithValue("runbook_url", runbook+anchor)))
			Expect(lo.Count(headings, anchor)).To(Equal(1), anchor)
		}
	})

	DescribeTable("take the base of their runbooks from the values", func(base, want string) {
		for _, rule := range alertRules(withNamespaceAlert, "--set=prometheusRule.runbookBaseURL="+base) {
			Expect(rule.Annotations).To(HaveKeyWithValue("runbook_url", want+strings.ToLower(rule.Alert)))
		}
	},
		Entry(nil, "https://example.com/docs", "https://example.com/docs/on-call.md#"),
		Entry(nil, "https://example.com/docs/", "https://example.com/docs/on-call.md#"),
		Entry("or from the plain rule files, as after an upgrade with --reuse-values", "null", runbook),
	)

	It("each have a name that the values accept", func() {
		names := lo.Map(alertRules(withNamespaceAlert), func(rule alertRule, _ int) string { return rule.Alert })
		Expect(alertRules(withNamespaceAlert, "--set=prometheusRule.disabledAlerts={"+strings.Join(names, ",")+"}")).To(BeEmpty())
	})
})
