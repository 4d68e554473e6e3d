package plugin_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// storeConditions gives a pool all that the controller stores without the CRD extension.
func storeConditions(pool *karpv1.NodePool, state v1.RolloutState) {
	rolledOut := condition(v1.ConditionTypeRolledOut, string(state), time.Hour)
	if state != v1.RolloutComplete {
		rolledOut.Status = metav1.ConditionFalse
	}
	pool.Status.Conditions = append(pool.Status.Conditions, condition(v1.ConditionTypeDisruptionBlocked, string(v1.StateBudgetAvailable), time.Hour), rolledOut)
}

// store gives a pool the status that the controller would have stored, with the given rollout.
func (w *world) store(pool *karpv1.NodePool, rollout v1.RolloutStatus, holds ...v1.Hold) {
	storeConditions(pool, rollout.State)
	object := lo.Must(runtime.DefaultUnstructuredConverter.ToUnstructured(pool))
	object["status"].(map[string]any)["disruption"] = v1.DisruptionStatus{
		ObservedGeneration: 1, Nodes: rollout.Outdated, Drifted: rollout.Outdated, Rollout: &rollout, Holds: holds,
		Reasons: []v1.ReasonStatus{{Reason: v1.ReasonDrifted, State: v1.StateBudgetAvailable}},
	}
	w.objects["nodepools"][lo.IndexOf(w.objects["nodepools"], metav1.Object(pool))] = &unstructured.Unstructured{Object: object}
}

// midRollout has a pool "web" with 2 of 8 nodes left, which take 5 minutes each.
func midRollout(state v1.RolloutState, holds ...v1.Hold) *world {
	w := newWorld()
	web := w.pool("web", "{}")
	w.machine(web, 1).drifted().pod("web")
	w.machine(web, 2).drifted().pod("web")
	w.store(web, v1.RolloutStatus{
		State: state, Outdated: 2, Replaced: 6, SecondsPerNode: 300, SecondsAtLimit: 1500,
		StartTime: new(ago(30 * time.Minute)), LastProgressTime: new(ago(time.Minute)), LastUpdateTime: new(ago(time.Minute)),
		ProgressDeadlineTime: new(ago(-29 * time.Minute)),
	}, holds...)
	return w
}

var _ = Describe("status", func() {
	It("takes the progress and the pace from the stored status", func() {
		Expect(midRollout(v1.RolloutProgressing).onMonday("status").out).To(MatchRegexp(`\nweb +Progressing +6/8 +1 more +ends in 10m\n$`))
	})

	It("does not take a moving rollout to have missed its deadline at a later time", func() {
		Expect(midRollout(v1.RolloutProgressing).run("", "status --at 2026-03-02T11:00:00Z").out).To(ContainSubstring("Progressing"))
	})

	DescribeTable("--check exits", func(pools string, code int) {
		w := fleet()
		w.pool("invalid", `{disruption: {budgets: [{nodes: "0", schedule: "0 0 * * 7", duration: 1h}]}}`)
		Expect(w.onMonday("status --check " + pools).code).To(Equal(code))
		Expect(w.onMonday("status " + pools).code).To(BeZero())
	},
		Entry("1 for a stall", "done pdb", 1),
		Entry("1 for an invalid budget, even with no node", "invalid", 1),
		Entry("0 for a freeze, a rollout and a drain with a known end", "done frozen in-use grace", 0),
	)

	It("gives the stored verdict to a user who may not read pods, and says so on standard error", func() {
		w := midRollout(v1.RolloutStalled, v1.Hold{Kind: v1.HoldPodDisruptionBudget, Stage: v1.StageDrifted, Lasting: true, Objects: []string{"shop/web"}})
		w.forbidden = []string{"pods", "poddisruptionbudgets"}
		o := w.onMonday("status -n other")
		Expect(o.out).To(MatchRegexp(`\nweb +Stalled .* PodDisruptionBudget shop/web\n$`))
		Expect(o.err).To(ContainSubstring("Not shown"))
	})

	It("invents no counts and passes no check where nodes cannot be read", func() {
		w := fleet()
		w.forbidden = []string{"nodes"}
		Expect(w.onMonday("status pdb").out).To(MatchRegexp(`\npdb +Unknown +- +unknown`))
		Expect(w.onMonday("status pdb -o json").out).NotTo(ContainSubstring(`"disruption"`))
		Expect(w.onMonday("status pdb --check").code).To(Equal(2))
	})

	It("keeps within 100 columns for long names, and cuts none", func() {
		w, name := fleet(), strings.Repeat("long-", 9)+"name"
		w.pool(name, "{}")
		Expect(w.onMonday("status").out).To(And(ContainSubstring("\n"+name+" "), ContainSubstring("OverlappingPodDisruptionBudgets"), Not(MatchRegexp(`.{101}`))))
	})
})

var _ = Describe("estimate, on a cluster,", func() {
	It("takes the measured pace unless one is given", func() {
		Expect(midRollout(v1.RolloutProgressing).onMonday("estimate").prose()).To(And(ContainSubstring("current 1 10m"), ContainSubstring("has measured 5m")))
		Expect(midRollout(v1.RolloutProgressing).onMonday("estimate --per-node 1h").prose()).To(ContainSubstring("current 1 2h"))
	})

	It("says which pools have no measured pace", func() {
		w := midRollout(v1.RolloutProgressing)
		w.machine(w.pool("fresh", "{}"), 1)
		Expect(w.onMonday("estimate").out).To(ContainSubstring("fresh: no pace has been measured yet"))
		Expect(w.onMonday("estimate fresh").code).To(Equal(2))
	})

	It("promises no end before a terminationGracePeriod has forced each drain that is held for good", func() {
		Expect(fleet().onMonday("estimate grace --per-node 1m --try 2").prose()).To(And(ContainSubstring("current 1 1h39m"), ContainSubstring(" 2 2 1h ")))
	})

	It("promises no end where a lasting cause would hold nodes that are up to date now", func() {
		w := newWorld()
		w.machine(w.pool("web", "{}"), 1).pod("web")
		Expect(w.onMonday("estimate --per-node 1h").prose()).To(ContainSubstring("current 1 1h"))
		w.pdb("web", "web", 0, 1, 1)
		Expect(w.onMonday("estimate --per-node 1h").prose()).To(ContainSubstring("no end held by PodDisruptionBudget"))
	})

	It("promises no end to a rollout that a lasting hold stops", func() {
		items := decode[struct {
			Items []struct{ Scenarios []scenario }
		}](fleet().onMonday("estimate grace pdb --per-node 1h -o json")).Items
		Expect(items[0].Scenarios).To(Equal([]scenario{taking("current", 1, 109*time.Minute)}))
		Expect(items[1].Scenarios).To(Equal([]scenario{{Budget: "current", AtATime: 1, Why: "held by PodDisruptionBudget"}}))
	})
})
