package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// departures has a tenth of the nodes go within a minute, without recording and with it, and brings them back.
func (b *bench) departures() {
	const perPool = nodesPerPool / 10
	// The last of each pool's nodes are those that no other step replaces.
	eachNode := func(do func(pool, node string)) {
		inParallel(0, b.pools*perPool, func(i int) { do(poolName(i%b.pools), nodeName(i%b.pools*nodesPerPool+nodesPerPool-1-i/b.pools)) })
	}
	lose := func(args ...string) (late time.Duration, requests []cluster.Request) {
		r := b.startController(append(args, "--interval=2s")...)
		started := time.Now()
		eachNode(func(_, node string) {
			b.SetClaimCondition(node, karpv1.ConditionTypeDisruptionReason, "Underutilized", time.Now())
		})
		eachNode(func(_, node string) { b.DeleteMachine(node) })
		ended := time.Now()
		b.awaitAll(func(p fixtures.Pool) bool { return p.Disruption().Nodes == nodesPerPool-perPool })
		late = lo.LatestBy(b.statusWritesSince(r, started), func(write cluster.Request) time.Time { return write.Finished }).Finished.Sub(ended)
		time.Sleep(5 * time.Second)
		r.Stop()
		progress("%d nodes went in %s", b.pools*perPool, short(ended.Sub(started)))
		eachNode(func(pool, node string) { b.CreateMachine(cloudMachine(pool, node)) })
		return late, b.requestsSince(r, started)
	}
	without, _ := lose("--history-retention=0")
	before := len(b.Records(""))
	with, requests := lose()
	gone, recorded := b.pools*perPool, len(b.Records(""))-before
	// A pass falls anywhere in its interval.
	report(fmt.Sprintf("%d nodes go within a minute", gone), "all recorded, the status within the same interval", recorded == gone && with <= without+2*time.Second,
		"%d recorded, the status %s after the last, and %s without recording", recorded, short(with), short(without))

	writes := lo.CountBy(requests, func(r cluster.Request) bool { return r.IsWrite() && r.ObjectRef.Resource == "disruptionrecords" })
	cached := lo.CountBy(requests, func(r cluster.Request) bool {
		return r.Verb == "list" && strings.Contains(r.RequestURI, "spec.nodeName%3D") && strings.Contains(r.RequestURI, "resourceVersion=0")
	})
	others := lo.CountBy(requests, func(r cluster.Request) bool {
		return r.Verb == "list" && (r.ObjectRef.Resource == "pods" || r.ObjectRef.Resource == "events")
	}) - cached
	report("requests for each node that goes", "2 writes, 1 list of its pods, no other list", writes <= 2*gone && cached <= gone && others == 0,
		"%d writes, %d lists of a node's pods from the cache, %d other lists of pods or events", writes, cached, others)
}

// fullHistory fills the history to its limit, measures the controller and the plugin, and empties it again.
func (b *bench) fullHistory() {
	const limit = controller.DefaultHistoryLimit
	progress("loading %d records", limit)
	inParallel(len(b.Records("")), limit, func(i int) {
		b.CreateRecord(poolName(i%b.pools), fmt.Sprint("gone-", i), "Drifted", time.Now().Add(-time.Duration(i)*10*time.Second))
	})
	rest := func(args ...string) (peak float64, requests int) {
		r := b.startController(append(args, "--interval=1s")...)
		defer r.Stop()
		time.Sleep(8 * time.Second)
		since := time.Now()
		r.meanPass(func() { time.Sleep(12 * time.Second) })
		return peakMiB(r.PID()), lo.CountBy(b.requestsSince(r, since), func(request cluster.Request) bool { return request.Verb != "watch" })
	}
	without, _ := rest("--history-retention=0")
	with, requests := rest()
	report(fmt.Sprintf("idle with %d records", limit), "no request, peak memory within 10%", requests == 0 && with <= 1.1*without,
		"%d requests, %.1f MiB, %.2fx the %.1f MiB without recording", requests, with, with/without, without)

	plugin := filepath.Join(b.programs, "kubectl-karpenter_budgets")
	kubectlTime, _ := b.runToEnd(b.KubectlCommand("get", "disruptionrecords", "-o", "json"))
	pluginTime, _ := b.runToEnd(b.Command(plugin, "history"))
	lines := strings.Count(lo.Must(cluster.Output(b.Command(plugin, "history"))), "\n")
	report("history", "no slower than kubectl, under 100 lines", pluginTime <= kubectlTime && lines < 100,
		"%s, 1/%.1f of kubectl's %s, and %d lines", short(pluginTime), ratio(kubectlTime, pluginTime), short(kubectlTime), lines)
	b.DeleteRecords()
}
