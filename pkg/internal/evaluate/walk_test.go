package evaluate_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var walks = flag.Int("walks", 15, "how many random walks to take with the CRD extension, and how many without")

// walk plays Karpenter, its users and the faults of a cluster at random. Each pass checks what agreement_test.go does.
type walk struct {
	*scene
	*rand.Rand
	pdb *snapshot.PDB
}

// onOne acts on a random member that fits, if there is any.
func (w *walk) onOne(fits func(snapshot.Member) bool, act func(name string)) {
	if members := lo.Filter(w.Members, func(m snapshot.Member, _ int) bool { return fits(m) }); len(members) > 0 {
		act(members[w.IntN(len(members))].Claim.Name)
	}
}

func (w *walk) editSpec(patches ...string) {
	w.edit(patches[w.IntN(len(patches))])
	w.karpenterSees()
	w.karpenterMarks()
}

func (w *walk) steps() []func() {
	isWaiting := func(m snapshot.Member) bool { return m.Claim.Drifted && m.Counted && !m.IsDisrupting() }
	isStarting := func(m snapshot.Member) bool { return !m.IsInitialized() }
	isPicked := func(m snapshot.Member) bool { return m.IsDisrupting() && !m.IsDeleting() }
	isDraining := func(m snapshot.Member) bool { return m.IsDeleting() && m.Counted }
	isTerminating := func(m snapshot.Member) bool { return m.Claim.InstanceTerminating }
	moves := []func(){
		func() { w.onOne(isWaiting, func(name string) { w.pick(name); w.addStartingNode() }) },
		func() { w.onOne(isStarting, w.initialize) },
		func() { w.onOne(isPicked, w.drain) },
		func() { w.onOne(isDraining, w.terminate) },
		func() { w.onOne(isTerminating, w.remove) },
	}
	return slices.Concat(moves, moves, []func(){
		func() { w.editSpec("{template: {metadata: {labels: {revision: a}}}}", "{template: {metadata: null}}") },
		func() { w.editSpec("{weight: 2}", "{limits: {cpu: 9}}", "{limits: null}") },
		func() {
			w.editSpec("{disruption: {budgets: "+one+"}}", `{disruption: {budgets: [{nodes: "2"}]}}`, `{disruption: {budgets: [{nodes: "0"}]}}`,
				`{disruption: {budgets: [{nodes: "1"}, {nodes: "0", schedule: "0 * * * *", duration: 20m}]}}`)
		},
		func() { w.onOne(isStarting, w.remove) },
		func() { w.setAllowed(w.pdb, int32(w.IntN(2))) },
		func() { w.pdb.Forbids = w.IntN(2) == 0 },
		func() { w.onOne(isWaiting, func(name string) { w.addPod(name, "Deployment") }) },
		func() { w.onOne(isWaiting, func(name string) { w.addPod(name, "Deployment").DoNotDisrupt = true }) },
		func() {
			w.onOne(isWaiting, func(name string) {
				pod := w.addPod(name, "Deployment")
				pod.DoNotDisrupt, pod.DoNotDisruptUntilUnix = true, w.now.Add(20*time.Minute).Unix()
			})
		},
		func() { clear(w.Workloads.Pods) },
		func() {
			w.onOne(isWaiting, func(name string) {
				w.addEvent(name, karpenter.ReasonBlocked, `Not all pods would schedule: exceed limits for nodepool "web"`)
			})
		},
		func() { w.addEvent("web-refused", "InsufficientCapacityError", "InsufficientInstanceCapacity") },
		func() { w.setReady(lo.Ternary(w.IntN(3) == 0, metav1.ConditionFalse, metav1.ConditionTrue)) },
		func() {
			w.Workloads.Unread = []snapshot.Unread{{Source: []snapshot.Source{snapshot.SourcePods, snapshot.SourcePDBs, snapshot.SourceEvents}[w.IntN(3)]}}
		},
		func() { w.Workloads.Unread = nil },
		w.restart,
	})
}

var _ = DescribeTable("in a random walk, the plugin agrees and a restart changes nothing", func(isPartial bool) {
	seen := map[string]bool{}
	for number := range uint64(*walks) {
		By(fmt.Sprint("walk ", number))
		w := &walk{scene: newScene(3, one), Rand: rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), number))}
		w.onlyConditions, w.pdb = isPartial, w.addPDB("checkout", true)
		w.drift()
		w.pass()
		for range 80 {
			steps := w.steps()
			steps[w.IntN(len(steps))]()
			w.now = w.now.Add([]time.Duration{time.Second, interval, interval, time.Minute, 8 * time.Minute}[w.IntN(5)])
			w.pass()
			seen[w.state.RolledOut.Reason] = true
		}
		if !isPartial {
			Expect(lo.Count(w.events, started) - lo.Count(w.events, completed)).To(Equal(lo.Ternary(w.rollout().Checkpoint == nil, 0, 1)))
		}
	}
	Expect(lo.Keys(seen)).To(ContainElements("Waiting", "Stalled", "Progressing"))
},
	Entry("with the CRD extension", false),
	Entry("with only conditions", true),
)
