package main

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
)

// shares say of how many parts of kubectl's time and memory a command may take one.
type shares struct{ time, memory float64 }

var (
	usualShares    = shares{time: 6, memory: 12}
	blockersShares = shares{time: 8, memory: 50}
)

func (s shares) areMet(ours, kubectl cost) bool {
	return ratio(kubectl.time, ours.time) >= s.time && ratio(kubectl.peak, ours.peak) >= s.memory
}

func (b *bench) runPlugin(args ...string) cost {
	c := b.runToEnd(b.Command(program("kubectl-karpenter_budgets"), args...))
	Expect(c.isPartial).To(BeFalse(), "the plugin did not run to its end")
	return c
}

func (b *bench) explain() {
	// The plugin is measured on pools that have a status.
	if !b.Pool(poolName(b.loaded.pools - 1)).IsCurrent() {
		b.startController().Stop()
	}
	explain := b.runPlugin("explain")
	kubectl := b.runToEnd(b.KubectlCommand("get", "nodes,nodeclaims", "-o", "json"))
	b.judgeCommand("`explain` for all pools, with no pods", usualShares, explain, kubectl)
}

func (b *bench) pluginOnStall() {
	status, blockers := b.runPlugin("status"), b.runPlugin("blockers")
	b.snapshotOfStall(blockers)
	b.judgeLength("length of `blockers`", 350, blockers)
	b.judgeLength("length of `blockers --by=node`", 120, b.runPlugin("blockers", "--by=node"))

	kubectl := b.getEverything(func(soFar cost) bool {
		return usualShares.areMet(status, soFar) && blockersShares.areMet(blockers, soFar)
	})
	b.judgeCommand("`status` with every node held", usualShares, status, kubectl)
	b.judgeCommand("`blockers` with every node held", blockersShares, blockers, kubectl)
}

// getEverything stops kubectl early. To its end, it would take minutes more, and more memory than many machines have.
func (b *bench) getEverything(isEnough func(cost) bool) cost {
	return b.runUntil(b.KubectlCommand("get", "nodes,nodeclaims,pods,pdb", "-A", "-o", "json"), isEnough)
}

func (b *bench) judgeCommand(what string, s shares, ours, kubectl cost) {
	target := fmt.Sprintf("1/%v of kubectl's time, and 1/%v of its memory", s.time, s.memory)
	b.judge(what, target, s.areMet(ours, kubectl),
		"%s and %s, which are 1/%.1f of %s and 1/%.1f of %s%s", ours.time, ours.peak,
		ratio(kubectl.time, ours.time), kubectl.time, ratio(kubectl.peak, ours.peak), kubectl.peak,
		lo.Ternary(kubectl.isPartial, ", where kubectl was stopped", ""))
}

func (b *bench) judgeLength(what string, limit int, c cost) {
	lines := strings.Count(c.output(), "\n")
	b.judge(what, fmt.Sprint("under ", limit, " lines"), lines < limit, "%d lines", lines)
}
