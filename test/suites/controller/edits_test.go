package controller_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// With an interval of an hour, only an early pass can make these specs pass.
func editSpecs() {
	var user cluster.User

	BeforeAll(func() { user = env.ControllerUser() })

	It("sends the event of an edit before it stops, and does not repeat it after a restart", func() {
		env.CreatePool("flip", `[{nodes: "50%"}]`)
		env.CreateMachines("flip", 2)
		process := env.RunController(user, "--interval=1h")
		env.AwaitCurrent("flip")
		env.SetBudgets("flip", `[{nodes: "0"}]`)
		Expect(env.AwaitCurrent("flip")).To(haveCondition("True", "ZeroBudget"))
		Expect(process.Stop()).To(BeZero())
		Expect(env.Events("flip")).To(HaveLen(1), "a clean shutdown sends the events that are due")
		successor := env.ControllerUser()
		Eventually(env.RunController(successor, "--interval=1s").Log).Should(ContainSubstring("reporting status.disruption"))
		Consistently(env.Writes).WithArguments(successor.Name).Should(BeEmpty())
	})

	It("follows a schedule edge, and leaves a change of the nodes for the next regular pass", func() {
		clock := clockAt(mondayNoon)
		env.CreatePool("edge", `[{nodes: "1"}, {nodes: "0", schedule: "0 13 * * *", duration: 1h}]`)
		env.CreatePool("bystander", `[{nodes: "1"}]`)
		suite.EmbedController(user.Config, controller.WithInterval(time.Hour), controller.WithClock(clock))
		Eventually(env.Poll("edge")).Should(HaveField("Disruption().NextChangeTime", Not(BeNil())))
		Eventually(env.Poll("bystander")).Should(HaveField("Status.Disruption", Not(BeNil())))
		env.CreateMachines("bystander", 1)

		By("waking it once, shortly before the edge")
		clock.Set(mondayNoon.Add(time.Hour - 3*time.Second))
		env.CreatePool("alarm", `[]`)
		Eventually(env.Poll("edge")).Should(haveCondition("True", "ZeroBudget"))
		Expect(env.Pool("edge").Condition().LastTransitionTime.Time).To(BeTemporally(">=", mondayNoon.Add(time.Hour)))
		Expect(env.Pool("bystander").Disruption().Nodes).To(BeZero())
	})

	It("warns of budgets that become invalid though the pool is blocked already, within the API's limits", func() {
		name := strings.Repeat("long.", 50) + "end"
		env.CreatePool(name, `[{nodes: "0"}]`)
		process := env.RunController(user, "--interval=1h")
		since := env.AwaitCurrent(name).Condition().LastTransitionTime

		env.SetBudgets(name, `[{nodes: "4294967296"}, {nodes: "1", duration: 1h, schedule: "%s%d\e[2J`+strings.Repeat(`\U000e0001`, 20000)+` * * * *"}]`)
		pool := env.AwaitCurrent(name)
		Expect(pool).To(haveCondition("True", "InvalidBudget"))
		Expect(pool.Condition().LastTransitionTime).To(Equal(since))
		Eventually(env.EventReasons).WithArguments(name).Should(ConsistOf(v1.EventZeroDisruptionsAllowed, v1.EventInvalidBudget))
		Expect(env.Events(name)).To(ContainElement(HaveField("Note", And(ContainSubstring(`"%s%d\x1b[2J`), HaveSuffix("...")))))
		Expect(process.Log()).NotTo(Or(ContainSubstring("ERROR"), ContainSubstring("goroutine")))
	})

	It("reports a pool whose duration overflows, and a static one, beside the others", func() {
		env.CreatePool("overflow", `[{nodes: "1", schedule: "@daily", duration: 99999999h}]`)
		env.CreatePool("static", `[{nodes: "1"}]`, `{replicas: 1}`)
		env.RunController(user, "--interval=1h", "--budgeted-repair")
		Expect(env.AwaitCurrent("overflow")).To(haveCondition("True", "InvalidBudget"))
		Eventually(func() []v1.State {
			return lo.Map(env.Pool("static").Disruption().Reasons, func(r v1.ReasonStatus, _ int) v1.State { return r.State })
		}).Should(Equal([]v1.State{v1.StateNoNodes, v1.StateDisabled, v1.StateDisabled, v1.StateNoNodes}))
	})
}
