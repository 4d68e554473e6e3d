package main

import (
	"fmt"
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/controller"
)

// fullHistory fills the history to its limit, measures the controller and the plugin, and empties it again.
func (b *bench) fullHistory() {
	records := scaled(controller.DefaultHistoryLimit, 1)
	b.progress("loading %d records", records)
	b.erase(recordsFolder)
	defer b.erase(recordsFolder)
	inParallel(0, records, func(i int) {
		ended := time.Now().Add(-time.Duration(i) * 10 * time.Second)
		b.CreateRecord(poolName(i%b.loaded.pools), fmt.Sprint("gone-", i), "Drifted", ended)
	})
	b.restWithRecords()

	kubectl := b.runToEnd(b.KubectlCommand("get", "disruptionrecords", "-o", "json"))
	history := b.runPlugin("history")
	b.judge("time of `history` over 5,000 records", "no more than kubectl's", history.time <= kubectl.time,
		"%s, 1/%.1f of %s", history.time, ratio(kubectl.time, history.time), kubectl.time)
	b.judgeLength("length of `history`", 100, history)
}

// restWithRecords has two controllers rest side by side, since neither has anything to write.
func (b *bench) restWithRecords() {
	// This one also writes what earlier steps have left to write, so that can only raise the ratio.
	with := b.startController("--interval=1s")
	defer with.Stop()
	b.awaitAll(isRolledOut)
	without := b.startController("--interval=1s", "--history-retention=0")
	defer without.Stop()

	since := time.Now()
	time.Sleep(interval)
	extra := b.extraRequestsSince(with, since)
	b.showSome(extra)
	memory := ratio(with.peak(), without.peak())
	b.judge("idle with 5,000 records", "no request, and 1.1 times the memory without records",
		len(extra) == 0 && memory <= 1.1, "%d requests, and %.2f times", len(extra), memory)
}
