package faults_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/faults"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// startLinked runs a controller whose requests can be made to fail, and which sees nothing of the trials.
func startLinked(pool string, options ...controller.Option) (link *faults.Link, stop func()) {
	link = faults.NewLink("!"+trialLabel, pool)
	_, stop = suite.EmbedController(lo.Must(link.Connect(user.Config, func() {})), append(options, controller.WithInterval(interval))...)
	return link, stop
}

func recordedClaims(pool string) []string {
	return lo.Map(env.Records(pool), func(r fixtures.Record, _ int) string { return r.NodeClaim })
}

func history(pool string) string {
	return lo.Must(cluster.Output(env.Command(pluginPath(), "history", pool)))
}

// linkedHistorySpecs touch only their own pool and its records, so trials can run meanwhile.
func linkedHistorySpecs() {
	var pool string
	BeforeEach(func() { pool = newPool(`[{nodes: "1"}]`) })

	DescribeTable("holds up neither the status nor its events, and is whole afterwards, where its writes are", func(effect faults.Effect) {
		link, _ := startLinked(pool)
		env.AwaitCurrent(pool)
		rule := link.InjectAlways(faults.RecordWrite, effect)
		// More than there are workers to write them.
		nodes := lo.Times(7, func(i int) string { return fmt.Sprint(pool, "-", i) })
		env.CreateMachines(pool, len(nodes))
		for _, node := range nodes {
			env.SetClaimCondition(node, karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now())
			env.SetClaimCondition(node, karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now())
		}
		Eventually(env.Poll(pool)).Should(HaveField("Rollout().Summary", "0/7 Progressing"))
		for _, node := range nodes[1:] {
			env.DeleteMachine(node)
		}
		Eventually(rule.Hits).Should(BeNumerically(">=", 4))
		env.DeleteMachine(nodes[0])
		Eventually(env.EventReasons).WithArguments(pool).Should(ContainElement(v1.EventRolloutCompleted))
		Expect(env.Pool(pool).Rollout().Replaced).To(BeEquivalentTo(len(nodes)))
		Expect(env.Records(pool)).To(BeEmpty())

		rule.Lift()
		Eventually(recordedClaims).WithArguments(pool).Should(ConsistOf(nodes))
		Expect(env.Records(pool)).To(HaveEach(And(HaveField("Cause", "Drifted"), HaveField("EndTime", Not(BeNil())))))
	},
		Entry("forbidden, as over a quota", faults.Refuse(http.StatusForbidden)),
		Entry("refused", faults.Refuse(http.StatusInternalServerError)),
		Entry("never answered", faults.Effect(faults.Hang)),
	)

	DescribeTable("corrects the cause of a node whose event comes late", func(restarts bool) {
		_, stop := startLinked(pool)
		node := pool + "-0"
		env.CreateMachines(pool, 1)
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(1)))
		setFinalizers := func(list string) {
			lo.Must(env.Kubectl("patch", "nodeclaim", node, "--type=merge", "-p", `{"metadata": {"finalizers": `+list+`}}`))
		}
		setFinalizers(`["test.invalid/hold"]`)
		env.DeleteMachine(node)
		Eventually(env.Records).WithArguments(pool).Should(ConsistOf(HaveField("Cause", "Deleted")))

		sendInterruption(node)
		if restarts {
			stop()
			startLinked(pool)
		}
		Consistently(env.Records, 2*time.Second).WithArguments(pool).Should(ConsistOf(HaveField("EndTime", BeNil())))
		setFinalizers("null")
		Eventually(env.Records).WithArguments(pool).Should(ConsistOf(And(HaveField("Cause", "Interrupted"), HaveField("Detail", "SpotInterrupted"))))
	},
		Entry("under one controller", false),
		Entry("across a restart", true),
	)

	It("keeps to its retention and its limit, also after a burst, and deletes nothing with a retention of 0", func() {
		for hours := range 4 {
			env.CreateRecord(pool, fmt.Sprint("hours-", hours), "Drifted", time.Now().Add(-time.Duration(hours)*time.Hour-time.Minute))
		}
		link, stop := startLinked(pool, controller.WithHistory(0, 1))
		writes := link.InjectAlways(faults.RecordWrite, (*faults.Call).Forward)
		env.CreateMachines(pool, 1)
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(1)))
		env.DeleteMachine(pool + "-0")
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(0)))
		Consistently(writes.Hits).Should(BeZero())
		stop()

		startLinked(pool, controller.WithHistory(2*time.Hour, 20))
		Eventually(recordedClaims).WithArguments(pool).Should(ConsistOf("hours-0", "hours-1"))
		env.CreateMachines(pool, 30)
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(30)))
		for i := range 30 {
			env.DeleteMachine(fmt.Sprint(pool, "-", i))
		}
		isAtLimit := And(HaveLen(20), HaveEach(HavePrefix(pool)))
		Eventually(recordedClaims).WithArguments(pool).Should(isAtLimit)
		Consistently(recordedClaims, 2*time.Second).WithArguments(pool).Should(isAtLimit)
	})
}

func historySpecs() {
	var pool string
	BeforeEach(func() {
		pool = newPool(`[{nodes: "1"}]`)
		DeferCleanup(env.DeleteRecords)
	})

	It("opens stored records whole, and tells their churn in a metric", func() {
		for i := range 8 {
			env.CreateRecord(pool, fmt.Sprint("gone-", i), "Underutilized", time.Now().Add(-time.Duration(i)*6*time.Minute))
		}
		env.CreateMachines(pool, 1)
		DeferCleanup(env.DeleteMachine, pool+"-0")
		startLinked(pool)
		Eventually(metric).WithArguments("churning", "Underutilized").Should(HaveField("GetGauge().GetValue()", 1.0))

		var told struct{ Items []map[string]any }
		var stored map[string]any
		Expect(json.Unmarshal([]byte(lo.Must(cluster.Output(env.Command(pluginPath(), "history", pool, "-o", "json")))), &told)).To(Succeed())
		Expect(json.Unmarshal([]byte(lo.Must(env.Kubectl("get", "disruptionrecord", "gone-0-0000abcd", "-o=json"))), &stored)).To(Succeed())
		Expect(told.Items[0]).To(And(HaveLen(17), Equal(lo.OmitByKeys(stored, []string{"apiVersion", "kind", "metadata"}))))
		Expect(env.Kubectl("get", "disruptionrecords")).To(MatchRegexp(`NODEPOOL +NODE +CAUSE +LIFETIME +AGE\n\S+ +` + pool + ` +ip-gone-0 +Underutilized +9m +\d+s`))
	})

	It("goes on beside records that cannot be deleted or read", func() {
		for i, name := range []string{"refused", "finalized", "old"} {
			env.CreateRecord(pool, name, "Drifted", time.Now().Add(time.Duration(i-9)*time.Hour))
		}
		env.CreateRecord(pool, "odd", "Drifted", time.Now())
		patch := func(name, body string) {
			lo.Must(env.Kubectl("patch", "disruptionrecord", name+"-0000abcd", "--type=merge", "-p", body))
		}
		patch("odd", `{"startTime": "2026-03-02t09:00:00Z"}`)
		patch("finalized", `{"metadata": {"finalizers": ["test.invalid/hold"]}}`)
		DeferCleanup(patch, "finalized", `{"metadata": {"finalizers": null}}`)
		link := faults.NewLink("!"+trialLabel, pool)
		isDeletionOf := func(name string) faults.Match {
			return func(c *faults.Call) bool { return c.Method == http.MethodDelete && strings.Contains(c.URL.Path, name) }
		}
		refused := link.InjectAlways(isDeletionOf("refused"), faults.Refuse(http.StatusForbidden))
		finalized := link.InjectAlways(isDeletionOf("finalized"), (*faults.Call).Forward)
		suite.EmbedController(lo.Must(link.Connect(user.Config, func() {})),
			controller.WithInterval(interval), controller.WithHistory(time.Hour, 20))
		env.CreateMachines(pool, 1)
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(1)))
		env.DeleteMachine(pool + "-0")

		claims := func() []string {
			return strings.Fields(lo.Must(env.Kubectl("get", "disruptionrecords", "-o=jsonpath={.items[*].nodeClaim}")))
		}
		Eventually(claims).Should(ConsistOf("refused", "finalized", "odd", pool+"-0"))
		Consistently(func() []int { return []int{refused.Hits(), finalized.Hits()} }, 2*time.Second).Should(HaveEach(1))
		Expect(history(pool)).To(And(ContainSubstring(pool+"-0"), ContainSubstring("DisruptionRecord odd-0000abcd")))
	})

	It("gets a node that came and went while no controller ran, though its pool is gone too", func() {
		sendInterruption("retired-x7k2p")
		startLinked("retired")
		Eventually(env.Records).WithArguments("retired").Should(ConsistOf(And(
			HaveField("NodeClaim", "retired-x7k2p"), HaveField("Cause", "Interrupted"))))
	})

	It("is left out with one message where the permission is missing", func() {
		process := env.RunController(env.NewUser(fixtures.ReportingPermissions, fixtures.HoldPermissions), "--interval=1s", "--extend-crd=false")
		env.CreateMachines(pool, 2)
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(2)))
		env.DeleteMachine(pool + "-0")
		env.DeleteMachine(pool + "-1")
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(0)))
		Eventually(process.Log).Should(ContainSubstring("keeping no history"))
		Consistently(func() int { return strings.Count(process.Log(), "DisruptionRecord") }).Should(Equal(1))
	})
}
