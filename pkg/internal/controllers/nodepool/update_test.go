package nodepool

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	_ "github.com/disruptionstatus/disruption-status/test/seed"
)

func TestPublish(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Publish")
}

const (
	open        = `[{"nodes": "1"}]`
	frozen      = `[{"nodes": "0"}]`
	driftFrozen = `[{"nodes": "0", "reasons": ["Drifted"]}]`
	emptyFrozen = `[{"nodes": "0", "reasons": ["Empty"]}]`
	invalid     = `[{"nodes": "0", "schedule": "0 0 * * sat-sun", "duration": "1h"}]`

	zero      = "Normal " + v1.EventZeroDisruptionsAllowed
	unblocked = "Normal " + v1.EventDisruptionUnblocked
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

var whole, absent = extension.Served{Presence: extension.Ours}, extension.Served{}

// edit returns the update that new budgets call for on a pool.
func edit(before *snapshot.Pool, budgets string, served extension.Served) Update {
	pool := *before
	pool.Generation, pool.Spec = pool.Generation+1, snapshot.Spec{}
	Expect(json.Unmarshal(fmt.Appendf(nil, `{"disruption": {"consolidateAfter": "1h", "budgets": %s}}`, budgets), &pool.Spec)).To(Succeed())
	state, _ := evaluate.Step(evaluate.Seed(&pool, noon), evaluate.Input{Snapshot: snapshot.Snapshot{Pool: &pool}}, noon)
	return Update{Pool: &pool, State: state, Served: served}
}

// written returns the pool as the server would store it.
func written(u Update) *snapshot.Pool {
	pool := *u.Pool
	pool.ResourceVersion += "1"
	pool.Status = snapshot.PoolStatus{Conditions: u.State.Conditions(), Disruption: u.Served.Prune(&u.State.Status)}
	pool.Status.RawConditions = make([]json.RawMessage, len(pool.Status.Conditions))
	return &pool
}

func describe(transitions []Transition) []string {
	return lo.Map(transitions, func(t Transition, _ int) string { return t.Type + " " + t.Reason })
}

var _ = DescribeTable("an edit of the budgets has its events", func(served extension.Served, from, to string, want ...string) {
	update := edit(written(edit(&snapshot.Pool{}, from, served)), to, served)
	Expect(describe(update.Transitions(written(update)))).To(HaveExactElements(want))
},
	Entry("when it blocks", whole, open, frozen, zero),
	Entry("when it unblocks", whole, frozen, open, unblocked),
	Entry("when it blocks one reason and frees another", whole, driftFrozen, emptyFrozen, zero, unblocked),
	Entry("when it changes nothing", whole, frozen, frozen),
	Entry("when it is invalid", whole, open, invalid, "Warning InvalidBudget", "Warning ZeroDisruptionsAllowed"),
	Entry("when it is invalid, and the pool was blocked", whole, frozen, invalid, "Warning InvalidBudget"),
	Entry("when it unblocks, with only the conditions stored", absent, frozen, open, unblocked),
	Entry("but none that only the field could tell", absent, driftFrozen, emptyFrozen),
)

var _ = Describe("an update", func() {
	var update Update
	BeforeEach(func() {
		update = edit(&snapshot.Pool{}, frozen, whole)
		update.State.Status.Rollout.Outdated = 1
	})

	It("has no event if the write changed nothing", func() {
		pool := written(update)
		pool.ResourceVersion = update.Pool.ResourceVersion
		Expect(update.Transitions(pool)).To(BeEmpty())
	})

	It("has no event for a condition that admission has dropped or inverted", func() {
		pool := written(update)
		Expect(update.Verify(pool)).To(Succeed())
		pool.Status.Conditions[0].Status = "False"
		Expect(update.Verify(pool)).To(MatchError(ErrConditionAltered))
		Expect(describe(update.Transitions(pool))).To(HaveExactElements("Normal " + v1.EventRolloutStarted))
		pool.Status.Conditions = nil
		Expect(update.Transitions(pool)).To(BeEmpty())
	})

	It("is not needed once the pool has all that an older schema can hold", func() {
		older := extension.Full.Schema()
		older = *older.DeepCopy()
		delete(older.Properties, "rollout")
		update.Served = extension.ServedByStatus(apiextensionsv1.JSONSchemaProps{
			Properties: map[string]apiextensionsv1.JSONSchemaProps{extension.Field: older},
		})
		update.Pool = written(update)
		Expect(update.Pool.Status.Disruption).To(And(HaveField("BlockedSummary", "All"), HaveField("Rollout", BeNil())))
		Expect(update.Verify(update.Pool)).To(Succeed())
		Expect(update.IsUrgent(noon)).To(BeFalse())
		update.Served = whole
		Expect(update.Verify(update.Pool)).To(MatchError(ErrFieldAltered))
		Expect(update.IsUrgent(noon)).To(BeTrue())
	})

	DescribeTable("is urgent", func(change func(*Update), want bool) {
		update.Pool = written(update)
		change(&update)
		Expect(update.IsUrgent(noon)).To(Equal(want))
	},
		Entry("after an edit", func(u *Update) { u.Pool.Generation++ }, true),
		Entry("at the edge of a schedule", func(u *Update) { u.State.Published.NextChangeTime = snapshot.Stamp(noon) }, true),
		Entry("not before", func(u *Update) { u.State.Published.NextChangeTime = snapshot.Stamp(noon.Add(time.Second)) }, false),
		Entry("if it takes back RolledOut", func(u *Update) { u.State.RolledOut.Status = "Unknown" }, true),
		Entry("not for a change of the nodes", func(u *Update) { u.State.Status.Nodes++ }, false),
	)

	It("sends back a condition that another program writes as it is, and neither misses it nor tells of it", func() {
		const theirs = `{"type":"RolledOut","status":"True","reason":"Done"}`
		withTheirs := func(pool *snapshot.Pool) *snapshot.Pool {
			pool.Status.Foreign = []string{v1.ConditionTypeRolledOut}
			pool.Status.Conditions[1], pool.Status.RawConditions[1] = metav1.Condition{}, json.RawMessage(theirs)
			return pool
		}
		after := withTheirs(written(update))
		Expect(describe(update.Transitions(after))).To(HaveExactElements(zero))
		update.Pool = after
		Expect(update.Verify(after)).To(Succeed())
		Expect(update.IsUrgent(noon)).To(BeFalse())
		Expect(update.Ops(clock.RealClock{})).To(ContainElement(
			HaveField("Value", And(ContainSubstring("ZeroBudget"), HaveSuffix(theirs+"]")))))
	})

	It("leaves alone a field under someone else's schema, even one that looks like ours", func() {
		update.Pool = written(update)
		Expect(update.Ops(clock.RealClock{})).To(ContainElement(HaveField("Path", "/status/disruption")))
		update.Served = extension.Served{Presence: extension.Foreign}
		Expect(update.Ops(clock.RealClock{})).NotTo(ContainElement(HaveField("Path", "/status/disruption")))
	})
})
