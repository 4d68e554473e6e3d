package main

import "time"

// footprint is that of a controller that has started, and run a few quick passes.
type footprint struct {
	startCPU, pass time.Duration
	peak           mebibytes
}

func (b *bench) footprint(what string) footprint {
	r := b.startController("--interval=1s")
	defer r.Stop()
	f := footprint{startCPU: r.cpu(), pass: r.medianPass(3, time.Second), peak: r.peak()}
	b.note("start-up with "+what, "%s, %s of CPU time, and then %s a pass", f.peak, f.startCPU, f.pass)
	return f
}

func (b *bench) firstFootprint() { b.lastFootprint = b.footprint("10 pools and 500 nodes") }

func (b *bench) growthInPools() {
	b.judgeGrowth("ten times the pools", b.footprint("100 pools and 500 nodes"))
}

func (b *bench) growthInNodes() {
	b.judgeGrowth("ten times the nodes", b.footprint("100 pools and 5,000 nodes"))
}

func (b *bench) judgeGrowth(what string, after footprint) {
	before := b.lastFootprint
	b.lastFootprint = after
	memory, cpu := ratio(after.peak, before.peak), ratio(after.startCPU, before.startCPU)
	pass := ratio(after.pass, before.pass)
	b.judge(what, "ten times the cost", max(memory, cpu, pass) <= 10,
		"%.1f times the memory, %.1f times the CPU time, %.1f times the pass", memory, cpu, pass)
}
