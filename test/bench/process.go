package main

import (
	"fmt"
	"os/exec"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

// process is a program under measurement.
type process struct{ *cluster.Process }

func (b *bench) start(command *exec.Cmd) process {
	started, err := b.Run(command)
	Expect(err).NotTo(HaveOccurred())
	return process{started}
}

func (p process) hasExited() bool {
	select {
	case <-p.Exited():
		return true
	default:
		return false
	}
}

func (p process) mustRun() {
	if p.hasExited() {
		panic(failure(fmt.Sprintf("a program ended with %s:\n%s", p.State(), lo.Substring(p.Log(), -4000, 4000))))
	}
}

// peakSoFar is the peak resident memory, or 0 once the process has ended. That of wait(2) would include the parent's.
func (p process) peakSoFar() mebibytes {
	proc, err := procfs.NewProc(p.PID())
	if err != nil {
		return 0
	}
	status, _ := proc.NewStatus()
	return mebibytes(status.VmHWM) / (1 << 20)
}

// peak is that of a process that must still run.
func (p process) peak() mebibytes {
	defer p.mustRun()
	return p.peakSoFar()
}

// cpu is the processor time so far, in steps of 10 ms.
func (p process) cpu() time.Duration {
	p.mustRun()
	stat := lo.Must(lo.Must(procfs.NewProc(p.PID())).Stat())
	return time.Duration(stat.CPUTime() * float64(time.Second)).Round(time.Millisecond)
}

// awaitQuiet waits until the process has all but rested for two seconds, which it does not while it reads a list.
func (p process) awaitQuiet() {
	Eventually(func() time.Duration {
		before := p.cpu()
		time.Sleep(2 * time.Second)
		return p.cpu() - before
	}).WithPolling(0).Should(BeNumerically("<", 150*time.Millisecond), "the program does not come to rest")
}

// cost is what a command took.
type cost struct {
	time time.Duration
	peak mebibytes
	// isPartial says that the command was stopped before its end, and so would have taken more.
	isPartial bool
	// output returns what a command wrote that ran to its end.
	output func() string
}

func (b *bench) runToEnd(command *exec.Cmd) cost {
	return b.runUntil(command, func(cost) bool { return false })
}

// runUntil stops a command early once it has cost enough, or before the machine runs out of memory.
func (b *bench) runUntil(command *exec.Cmd, isEnough func(cost) bool) (c cost) {
	started, p := time.Now(), b.start(command)
	defer p.Kill()
	for ticks := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-ticks:
			c = cost{time: short(time.Since(started)), peak: max(c.peak, p.peakSoFar()), isPartial: true}
			if isEnough(c) {
				return c
			}
			if c.peak > 1024 && availableMemory() < 1024 {
				b.progress("stopping %s, since the machine is short of memory", command)
				return c
			}
		case <-p.Exited():
			Expect(p.State().Success()).To(BeTrue(), func() string { return lo.Substring(p.Log(), -4000, 4000) })
			return cost{time: short(time.Since(started)), peak: c.peak, output: p.Log}
		}
	}
}

func availableMemory() mebibytes {
	return mebibytes(*lo.Must(lo.Must(procfs.NewDefaultFS()).Meminfo()).MemAvailableBytes) / (1 << 20)
}
