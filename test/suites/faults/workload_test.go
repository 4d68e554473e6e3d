package faults_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const (
	trialLabel  = "test.invalid/trial"
	officeHours = `[{nodes: "10%"}, {nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}]`
	ready       = `{"type": "Ready", "status": "True", "reason": "Ready", "message": "", "lastTransitionTime": "2026-03-01T00:00:00Z"}`
)

const week = 7 * 24 * time.Hour

var (
	// monday is within office hours.
	monday = time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	// distantMonday is later than any time that a fault sets, or that the server puts on an object.
	distantMonday = monday.Add(time.Since(monday).Truncate(week) + 100*week)
)

// workload is what happens to three pools, round by round. Every trial plays the same one.
type workload struct {
	name string
	// The nodes and budgets of web change, in a rollout that outlasts the rounds. batch has schedules, and
	// fleet goes through a whole rollout.
	web, batch, fleet string

	rounds [][]func()
	// The rest is what the rounds so far should have led to.
	budgets     map[string]string
	generations map[string]int64
	counts      map[string]*counts
	outdated    map[string]int32
	replaced    map[string]int32
	// isHurried says that some rounds did not wait for the controller, which may have missed all of fleet's rollout.
	isHurried bool
}

type counts struct{ Nodes, Disrupting, NotReady, Drifted int32 }

func emptyWorkload(name string) *workload {
	w := &workload{
		web: name + "-web", batch: name + "-batch", fleet: name + "-fleet", name: name,
		budgets: map[string]string{}, generations: map[string]int64{},
		outdated: map[string]int32{}, replaced: map[string]int32{},
	}
	w.counts = map[string]*counts{w.web: {}, w.batch: {}, w.fleet: {}}
	return w
}

// newWorkload creates the pools and their machines. Whatever the seed, the last three rounds change a
// Node, a NodeClaim and a NodePool, and call for events.
func newWorkload(name string) *workload {
	random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
	w := emptyWorkload(name)
	web := w.counts[w.web]
	limit := func() string { return []string{"1", "2", "3", "30%", "60%"}[random.IntN(5)] }
	for range 3 {
		w.addMachine()
	}
	w.markDrifted(w.machine(2))
	w.createPool(w.web, fmt.Sprintf(`[{nodes: %q}]`, limit()))
	w.createPool(w.batch, officeHours)

	edited := fmt.Sprintf(`[{nodes: %q}, {nodes: "0", reasons: [%s]}]`, limit(), []string{"Drifted", "Empty", "Underutilized"}[random.IntN(3)])
	drifted := w.machine(random.Int32N(2))
	w.rounds = [][]func(){
		{w.addMachine},
		{func() { w.setBudgets(w.web, edited) }},
		{func() { w.markDrifted(drifted) }},
		{func() {
			env.SetClaimCondition(w.machine(0), karpv1.ConditionTypeDisruptionReason, "Drifted", monday)
			web.Disrupting++
		}},
		{func() { env.SetNodeReady(w.machine(1), corev1.ConditionFalse, monday); web.NotReady++ }},
	}
	random.Shuffle(len(w.rounds), func(i, j int) { w.rounds[i], w.rounds[j] = w.rounds[j], w.rounds[i] })
	w.rounds = append(w.rounds, []func(){func() { w.replace(w.web, w.machine(2)); web.Drifted-- }})
	for round, budgets := range map[int]string{1: `[{nodes: "1", schedule: "0 0 * * sat-sun", duration: 1h}]`, 3: `[{nodes: "1"}]`, 5: officeHours} {
		w.rounds[round] = append(w.rounds[round], func() { w.setBudgets(w.batch, budgets) })
	}
	w.addRollout()
	return w
}

// addRollout has fleet's template edited, one of its two nodes replaced, a second edit, and a revert.
func (w *workload) addRollout() {
	w.createMachine(w.fleet, w.fleet+"-0")
	w.createMachine(w.fleet, w.fleet+"-1")
	w.createPool(w.fleet, `[{nodes: "1"}]`)
	for round, change := range map[int]func(){
		0: func() { w.requireInstanceType("c-4x-amd64-linux", 2) },
		2: func() { w.replace(w.fleet, w.fleet+"-0") },
		3: func() { w.requireInstanceType("c-8x-amd64-linux", 1) },
		4: func() { w.requireInstanceType("c-2x-amd64-linux", 0) },
	} {
		w.rounds[round] = append(w.rounds[round], change)
	}
}

func (w *workload) requireInstanceType(name string, outdated int32) {
	const edit = `{template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [%s]}]}}}`
	w.generations[w.fleet], w.outdated[w.fleet] = env.EditPool(w.fleet, fmt.Sprintf(edit, name)), outdated
}

func (w *workload) pools() []string { return []string{w.web, w.batch, w.fleet} }

// apply makes the changes of the next round.
func (w *workload) apply() {
	for _, change := range w.rounds[0] {
		change()
	}
	w.rounds = w.rounds[1:]
}

// hurry applies so many rounds without waiting for the controller.
func (w *workload) hurry(rounds int) {
	for range rounds {
		w.apply()
		w.isHurried = true
	}
}

func (w *workload) applyAll() { w.hurry(len(w.rounds)) }

// createPool gives the pool a condition of Karpenter's before the controller gets to see it.
func (w *workload) createPool(name, budgets string) {
	// No controller sees it until it is Ready, not even one that takes the pools of no trial.
	env.CreateLabeledPool(name, budgets, trialLabel, "none-yet")
	Expect(env.Client.Status().Patch(ctx, nodePool(name), mergePatch(`{"status": {"conditions": [%s]}}`, ready))).To(Succeed())
	Expect(env.Client.Patch(ctx, nodePool(name), mergePatch(`{"metadata": {"labels": {%q: %q}}}`, trialLabel, w.name))).To(Succeed())
	w.budgets[name], w.generations[name] = budgets, 1
}

func (w *workload) setBudgets(pool, budgets string) {
	w.budgets[pool], w.generations[pool] = budgets, env.SetBudgets(pool, budgets)
}

// touch gives a pool a new generation with the same budgets.
func (w *workload) touch(pool string) {
	w.generations[pool] = env.EditPool(pool, fmt.Sprintf("{weight: %d}", w.generations[pool]))
}

func (w *workload) machine(i int32) string { return fmt.Sprint(w.web, "-", i) }

func (w *workload) addMachine() { w.createMachine(w.web, w.machine(w.counts[w.web].Nodes)) }

func (w *workload) markDrifted(machine string) {
	env.SetClaimCondition(machine, karpv1.ConditionTypeDrifted, "Drifted", monday)
	w.counts[w.web].Drifted++
	w.outdated[w.web]++
}

func (w *workload) replace(pool, outdatedMachine string) {
	env.DeleteMachine(outdatedMachine)
	w.counts[pool].Nodes--
	w.outdated[pool]--
	w.replaced[pool]++
}

func (w *workload) createMachine(pool, name string) {
	machine := fixtures.NewMachine(pool, name)
	machine.Claim.Labels[trialLabel], machine.Node.Labels[trialLabel] = w.name, w.name
	env.CreateMachine(machine)
	w.counts[pool].Nodes++
}

func nodePool(name string) *karpv1.NodePool {
	pool := &karpv1.NodePool{}
	pool.Name = name
	return pool
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}
