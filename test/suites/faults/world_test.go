package faults_test

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/faults"
)

// worldFaults are what others do at the worst moment.
var worldFaults = []fault{
	{"a pool that is made again in mid-write, unseen by the watch", midway(recreatedPool)},
	{"a pool that is deleted in mid-write", midway(deletedPool)},
	{"a pool that is being deleted", midway(deletingPool)},
	{"the clock jumping either way", jumpingClock},
	{"Karpenter writing its conditions at the same moment", midway(racingKarpenter)},
	{"two leaders at once", twoLeaders},
	{"crashes in a rollout that stalls, is edited again and is reverted", crashesInRollout},
	{"a panic in each kind of goroutine", panics},
}

// duringWrite makes a change, and acts while the write that follows is on its way.
func (t *trial) duringWrite(pool string, change, act func()) {
	gate := make(chan struct{})
	defer close(gate)
	rule := t.Inject(faults.StatusWriteOf(pool), faults.Hold(gate))
	change()
	t.await(rule)
	act()
}

func recreatedPool(t *trial) {
	var lag *faults.Lag
	t.duringWrite(t.web, t.apply, func() {
		lag = t.Lag(faults.NodePools)
		env.DeletePool(t.web)
		t.createPool(t.web, t.budgets[t.web])
	})
	successor := env.Pool(t.web).UID
	t.Eventually(t.written).WithArguments(t.web).Should(HaveField("UID", successor))
	lag.End()
}

func deletedPool(t *trial) {
	doomed := t.name + "-doomed"
	t.duringWrite(doomed, func() { t.createPool(doomed, officeHours) }, func() { env.DeletePool(doomed) })
	t.playAll()
	t.Expect(t.Writes(doomed)).To(BeEmpty())
	t.Expect(env.Events(doomed)).To(BeEmpty())
}

func deletingPool(t *trial) {
	t.Expect(env.Client.Patch(ctx, nodePool(t.web), mergePatch(`{"metadata": {"finalizers": ["test.invalid/hold"]}}`))).To(Succeed())
	env.DeletePool(t.web)
	t.generations[t.web]++
	t.playAll()
	t.Expect(t.written(t.web).DeletionTimestamp).NotTo(BeNil())
}

func jumpingClock(t *trial) {
	t.start()
	t.settle()
	for _, jump := range []struct {
		by     time.Duration
		reason string
	}{{8 * time.Hour, "NoNodes"}, {0, "ZeroBudget"}, {-2 * time.Hour, "NoNodes"}, {52 * week, "ZeroBudget"}} {
		t.clock.Set(monday.Add(jump.by))
		t.Eventually(t.written).WithArguments(t.batch).Should(HaveField("Condition().Reason", jump.reason))
	}
	t.applyAll()
	t.settle()
	t.clock.Set(monday)
	t.Eventually(t.written).WithArguments(t.batch).Should(HaveField("Condition().Message", ContainSubstring("until 2026-03-02T17:00:00Z")))
}

func racingKarpenter(t *trial) {
	setMessage := func(message string) error {
		return env.Client.Status().Patch(ctx, nodePool(t.web), client.RawPatch(types.JSONPatchType,
			fmt.Appendf(nil, `[{"op": "replace", "path": "/status/conditions/0/message", "value": %q}]`, message)))
	}
	var races []faults.Effect
	for i := range 3 {
		// A failure shows below, as a missing conflict.
		races = append(races, faults.After(func() { _ = setMessage(fmt.Sprint("write ", i)) }))
	}
	rule := t.Inject(faults.StatusWriteOf(t.web), races...)
	t.playAll()
	t.await(rule)
	t.Expect(env.Pool(t.web).Status.Conditions[0].Message).To(Equal("write 2"))
	t.Expect(t.Conflicts()).To(BeNumerically(">=", len(races)))
	t.Expect(setMessage("")).To(Succeed())
}

// twoLeaders has both send the first write, which calls for an event, from the same version.
func twoLeaders(t *trial) {
	gate := make(chan struct{})
	both := t.Inject(faults.StatusWriteOf(t.batch), slices.Repeat([]faults.Effect{faults.Hold(gate)}, 2)...)
	t.start()
	t.start()
	t.await(both)
	close(gate)
	t.Eventually(t.Conflicts).Should(BeNumerically(">", 0))
}

func crashesInRollout(t *trial) {
	crash := func() {
		rule := t.Inject(faults.StatusWriteOf(t.fleet), faults.CrashBefore)
		t.touch(t.fleet)
		t.await(rule)
		t.settle()
	}
	expectEvents := func(want ...string) {
		t.Eventually(env.EventReasons).WithArguments(t.fleet).Should(Equal(want))
	}
	t.start()
	t.play(3)
	started := t.written(t.fleet).Rollout().StartTime
	expectEvents(v1.EventRolloutStarted)
	crash()

	t.clock.Set(monday.Add(time.Hour))
	expectEvents(v1.EventRolloutStarted, v1.EventRolloutStalled)
	t.Expect(t.written(t.fleet).Rollout().Summary).To(Equal("1/2 Stalled (KarpenterInactive)"))
	crash()

	t.playAll()
	expectEvents(v1.EventRolloutStarted, v1.EventRolloutStalled, v1.EventRolloutCompleted)
	crash()
	t.Expect(t.written(t.fleet).Rollout()).To(And(HaveField("Replaced", int32(1)), HaveField("StartTime", started)))
}

// panics would end the test's process, which is the host that embeds the controller.
func panics(t *trial) {
	matches := []faults.Match{faults.StatusWrite, faults.EventWrite, faults.Read(faults.Nodes), faults.Read(faults.CRDs), faults.Read("pods")}
	for _, match := range matches {
		t.Inject(match, faults.Panic)
	}
	t.start()
	t.playAll()
	t.Eventually(t.logged).WithArguments("recovered from a panic").Should(Equal(len(matches)))
}
