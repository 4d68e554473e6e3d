package nodepool

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"k8s.io/client-go/rest"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
)

const (
	benchInterval = 10 * time.Second
	usualBudgets  = `{"nodes":"10%"},{"nodes":"0","schedule":"0 9 * * mon-fri","duration":"8h"}`
)

// benchCluster hands lists to the real observe code. No API server on one machine holds 100,000 nodes.
type benchCluster struct {
	pools, nodes int
	budgets      string
	reconciler   *Reconciler
}

func (c *benchCluster) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	const labels = `"labels":{"karpenter.sh/nodepool":"pool-%d","karpenter.sh/registered":"true","karpenter.sh/initialized":"true"}`
	const providerID = `"providerID":"cloud:///region-1a/i-%017d"`
	const template = `"template":{"spec":{"nodeClassRef":{"group":"cloud.example.com","kind":"NodeClass","name":"default"}}}`
	list := func(apiVersion, kind string, count int, item func(i int) string) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"apiVersion":%q,"kind":%q,"items":[%s]}`, apiVersion, kind, strings.Join(lo.Times(count, item), ","))
	}
	switch path.Base(request.URL.Path) {
	case "cloud.example.com":
		_, _ = fmt.Fprint(w, `{"versions":[{"groupVersion":"cloud.example.com/v1","version":"v1"}]}`)
	case "v1":
		_, _ = fmt.Fprint(w, `{"resources":[{"name":"nodeclasses","kind":"NodeClass"}]}`)
	case "nodeclasses":
		list("cloud.example.com/v1", "NodeClassList", 1, func(int) string { return `{"metadata":{"name":"default","generation":1}}` })
	case "nodes":
		list("v1", "NodeList", c.nodes, func(i int) string {
			// One node in a hundred is NotReady.
			return fmt.Sprintf(`{"metadata":{"name":"ip-%d.region-1.compute.internal",`+labels+`},"spec":{`+providerID+`},"status":{"conditions":[{"type":"Ready","status":%q}]}}`,
				i, i%c.pools, i, lo.Ternary(i < c.nodes/100, "False", "True"))
		})
	case "nodeclaims":
		list("karpenter.sh/v1", "NodeClaimList", c.nodes, func(i int) string {
			return fmt.Sprintf(`{"metadata":{"name":"general-%d",`+labels+`},"spec":{"expireAfter":"720h"},"status":{`+providerID+`,"nodeName":"ip-%d.region-1.compute.internal"}}`, i, i%c.pools, i, i)
		})
	case "nodepools":
		results := c.reconciler.states.all()
		list("karpenter.sh/v1", "NodePoolList", c.pools, func(i int) string {
			status := "null"
			if result := results[fmt.Sprint("pool-", i)]; result.Status.Rollout != nil {
				status = fmt.Sprintf(`{"conditions":%s,"disruption":%s}`, lo.Must(json.Marshal(result.Conditions())), lo.Must(json.Marshal(result.Status)))
			}
			return fmt.Sprintf(`{"metadata":{"name":"pool-%d"},"spec":{`+template+`,"disruption":{"consolidateAfter":"0s","budgets":[%s]}},"status":%s}`, i, c.budgets, status)
		})
	}
}

type passFigures struct {
	first, steady time.Duration
	bytesPerNode  float64
}

func measurePasses(b *testing.B, pools, nodes int, budgets string) (figures passFigures) {
	c := &benchCluster{pools: pools, nodes: nodes, budgets: budgets}
	server := httptest.NewServer(c)
	defer server.Close()
	r := lo.Must(New(&rest.Config{Host: server.URL}, Options{Interval: benchInterval, Clock: testingclock.NewFakeClock(time.Now())}, func() {}))
	c.reconciler = r

	before := liveHeap()
	lo.Must0(r.cache.Load(b.Context(), cluster.Needs{Nodes: true}))
	figures.bytesPerNode = (liveHeap() - before) / float64(nodes)
	loadPools(b.Context(), r)
	figures.first = lo.Duration(func() { r.pass(b.Context(), extension.Served{Presence: extension.Ours}) })

	// The pools come back with what that pass would have stored.
	lo.Must0(r.cache.Load(b.Context(), cluster.Needs{Pools: true}))
	for r.writers.queue.Len() > 0 {
		name, _ := r.writers.queue.Get()
		r.writers.queue.Done(name)
	}
	times := lo.Times(101, func(int) time.Duration {
		return lo.Duration(func() { r.pass(b.Context(), extension.Served{Presence: extension.Ours}) })
	})
	slices.Sort(times)
	figures.steady = times[len(times)/2]
	if last := r.states.all()["pool-0"]; int(last.Status.Nodes) != nodes/pools || r.writers.queue.Len() > 0 {
		b.Fatalf("the passes were not steady ones over the whole load: %+v", last.Status)
	}
	return figures
}

// loadPools reads their NodeClass too, without which a pass skips them.
func loadPools(ctx context.Context, r *Reconciler) {
	lo.Must0(r.cache.Load(ctx, cluster.Needs{Pools: true}))
	pools := r.cache.Pools.List()
	r.cache.NodeClasses.Load(ctx, pools)
	lo.Must0(r.cache.NodeClasses.Err(pools[0].Spec.Template.NodeClassRef()))
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func percentOfInterval(d time.Duration) float64 { return 100 * float64(d) / float64(benchInterval) }

func BenchmarkPassOver100000NodesIn1000Pools(b *testing.B) {
	few, many := measurePasses(b, 1000, 1000, usualBudgets), measurePasses(b, 1000, 100_000, usualBudgets)
	b.ReportMetric(float64(many.steady), "ns/op")
	b.ReportMetric(percentOfInterval(many.steady), "steady-%-of-interval")
	b.ReportMetric(percentOfInterval(many.first), "first-%-of-interval")
	b.ReportMetric(float64(many.steady)/float64(few.steady), "steady/same-with-1000-nodes")
	b.ReportMetric(many.bytesPerNode, "live-bytes/node")
}

func BenchmarkWorstBudgetsOn1000Pools(b *testing.B) {
	fifty := func(schedule func(i int) string) string {
		return strings.Join(lo.Times(50, func(i int) string {
			return fmt.Sprintf(`{"nodes":"%d","schedule":%q,"duration":"1m"}`, i+5, schedule(i))
		}), ",")
	}
	usual := measurePasses(b, 1000, 5000, usualBudgets)
	for _, worst := range []struct{ name, budgets string }{
		// The first governs throughout, so the search runs through the whole year without finding a change.
		{"dense", fifty(func(i int) string { return fmt.Sprintf("*/%d * * * *", i+1) })},
		{"never-firing", fifty(func(i int) string { return lo.Ternary(i%2 == 0, "* * 30 2 *", ", * * * *") })},
	} {
		b.Run(worst.name, func(b *testing.B) {
			figures := measurePasses(b, 1000, 5000, worst.budgets)
			b.ReportMetric(float64(figures.steady), "ns/op")
			b.ReportMetric(float64(figures.steady)/float64(usual.steady), "steady/usual")
			b.ReportMetric(percentOfInterval(figures.first), "first-%-of-interval")
		})
	}
}
