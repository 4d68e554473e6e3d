package nodepool

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"k8s.io/client-go/rest"
	testingclock "k8s.io/utils/clock/testing"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
)

const (
	heldNodes = 2000
	heldApps  = 2000
	heldPods  = 20_000
)

// heldCluster has one pool, whose nodes have all drifted and are held by PodDisruptionBudgets in one namespace.
type heldCluster struct {
	benchCluster
	// selector has the number of its app as %[1]d.
	selector string
	// touch makes the watch deliver a PodDisruptionBudget again.
	touch chan struct{}
}

func (c *heldCluster) pdb(app int) string {
	return fmt.Sprintf(`{"apiVersion":"policy/v1","kind":"PodDisruptionBudget","metadata":{"namespace":"shop","name":"app-%[1]d","resourceVersion":"1"},
		"spec":{"maxUnavailable":0,"selector":`+c.selector+`}}`, app)
}

func (c *heldCluster) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	list := func(apiVersion, kind string, count int, item func(i int) string) {
		_, _ = fmt.Fprintf(w, `{"apiVersion":%q,"kind":%q,"metadata":{"resourceVersion":"1"},"items":[%s]}`, apiVersion, kind, strings.Join(lo.Times(count, item), ","))
	}
	switch resource, query := path.Base(request.URL.Path), request.URL.Query(); {
	case query.Has("sendInitialEvents"):
		w.WriteHeader(http.StatusUnprocessableEntity)
	case query.Has("watch"):
		c.watch(request.Context(), w, lo.Ternary(resource == "poddisruptionbudgets", c.touch, nil))
	case resource == "poddisruptionbudgets":
		list("policy/v1", "PodDisruptionBudgetList", heldApps, c.pdb)
	case resource == "events":
		list("v1", "EventList", 0, nil)
	case resource == "pods":
		// Each pod has a label of its own, as a StatefulSet's has, so no two share the outcome.
		list("v1", "PodList", heldPods, func(i int) string {
			return fmt.Sprintf(`{"metadata":{"namespace":"shop","name":"pod-%[1]d","labels":{"app":"app-%[2]d","is-app-%[2]d":"yes","all":"yes","pod":"%[1]d"}},
				"spec":{"nodeName":"ip-%[3]d.region-1.compute.internal"}}`, i, i%heldApps, i%heldNodes)
		})
	case resource == "nodeclaims":
		list("karpenter.sh/v1", "NodeClaimList", heldNodes, func(i int) string {
			const since = `"status":"True","lastTransitionTime":"2020-01-01T00:00:00Z"`
			return fmt.Sprintf(`{"metadata":{"name":"general-%[1]d","labels":{"karpenter.sh/nodepool":"pool-0"}},"status":{"providerID":"cloud:///region-1a/i-%017[1]d",
				"nodeName":"ip-%[1]d.region-1.compute.internal","conditions":[{"type":"Launched",%[2]s},{"type":"Initialized",%[2]s},{"type":"Drifted",%[2]s}]}}`, i, since)
		})
	default:
		c.benchCluster.ServeHTTP(w, request)
	}
}

func (c *heldCluster) watch(ctx context.Context, w http.ResponseWriter, touch <-chan struct{}) {
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case <-ctx.Done():
			return
		case <-touch:
			_, _ = fmt.Fprintf(w, `{"type":"MODIFIED","object":%s}`, c.pdb(0))
		}
	}
}

// startHeld returns a function that times one pass. A PodDisruptionBudget changes before each, as in any large
// cluster, so the time includes indexing them.
func startHeld(ctx context.Context, b *testing.B, selector string) func() time.Duration {
	c := &heldCluster{benchCluster: benchCluster{pools: 1, nodes: heldNodes, budgets: `{"nodes":"10%"}`}, selector: selector, touch: make(chan struct{})}
	server := httptest.NewServer(c)
	b.Cleanup(server.Close)
	clock := testingclock.NewFakeClock(time.Now())
	r := lo.Must(New(&rest.Config{Host: server.URL}, Options{Interval: benchInterval, Clock: clock}, func() {}))
	c.reconciler = r
	lo.Must0(r.cache.Load(ctx, cluster.Needs{Nodes: true}))
	loadPools(ctx, r)
	go r.cache.Follow(ctx, cluster.Needs{Pods: true, Events: true})

	pass := func() { r.pass(ctx, extension.Served{Presence: extension.Ours}) }
	isHeld := func() bool {
		return slices.ContainsFunc(r.states.all()["pool-0"].Status.Holds, func(hold v1.Hold) bool {
			return hold.Kind == v1.HoldPodDisruptionBudget && hold.Nodes == heldNodes
		})
	}
	pass()
	for started := time.Now(); !isHeld(); pass() {
		if time.Since(started) > time.Minute {
			b.Fatalf("not every node is held: %+v", r.states.all()["pool-0"].Status.Holds)
		}
		time.Sleep(100 * time.Millisecond)
		// A hold is shown only once it has lasted.
		clock.Step(benchInterval)
	}
	return func() time.Duration {
		c.touch <- struct{}{}
		time.Sleep(20 * time.Millisecond)
		return lo.Duration(pass)
	}
}

func BenchmarkSelectorsOf2000PodDisruptionBudgets(b *testing.B) {
	canaries := strings.Join(lo.Times(19, func(i int) string { return fmt.Sprintf(`"app-%%[1]d-canary-%d"`, i) }), ",")
	for _, written := range []struct{ name, requirements string }{
		{"In", `{"key":"app","operator":"In","values":["app-%[1]d"]}`},
		{"In-20-values", `{"key":"app","operator":"In","values":[` + canaries + `,"app-%[1]d"]}`},
		{"Exists", `{"key":"is-app-%[1]d","operator":"Exists"}`},
		{"shared-first", `{"key":"all","operator":"In","values":["yes"]},{"key":"is-app-%[1]d","operator":"Exists"}`},
	} {
		b.Run(written.name, func(b *testing.B) {
			withLabels := startHeld(b.Context(), b, `{"matchLabels":{"app":"app-%[1]d"}}`)
			withExpressions := startHeld(b.Context(), b, `{"matchExpressions":[`+written.requirements+`]}`)
			// Taking turns gives both the same share of the machine's other work.
			var labels, expressions []time.Duration
			for range 15 {
				labels, expressions = append(labels, withLabels()), append(expressions, withExpressions())
			}
			b.ReportMetric(float64(median(expressions)), "ns/op")
			b.ReportMetric(float64(median(expressions))/float64(median(labels)), "pass/same-with-matchLabels")
		})
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
