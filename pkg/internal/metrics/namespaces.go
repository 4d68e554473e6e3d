package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
)

const (
	// maxShares bounds the series that name a namespace, in the whole cluster.
	maxShares = 200
	// otherNamespaces stands for the rest. No namespace can have this name.
	otherNamespaces = "_other"
)

var heldByNamespace = prometheus.NewDesc(namespace+"_nodes_held_by_namespace",
	"Nodes that holds of the kind in the namespace keep, in all pools. Beyond 200 series, the smallest are added up under the namespace _other.",
	[]string{"namespace", "kind", "lasting"}, nil)

func collectNamespaces(out chan<- prometheus.Metric, states map[string]evaluate.State) {
	counts := map[holds.Share]int{}
	for _, state := range states {
		for share, nodes := range state.HeldByNamespace {
			counts[share] += nodes
		}
	}
	// The lasting come first, since the alert is on those.
	shares := slices.SortedFunc(maps.Keys(counts), func(a, b holds.Share) int {
		return cmp.Or(cmp.Compare(Bool(b.Lasting), Bool(a.Lasting)), counts[b]-counts[a], cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind))
	})
	for _, share := range shares[min(len(shares), maxShares):] {
		counts[holds.Share{Namespace: otherNamespaces, Kind: share.Kind, Lasting: share.Lasting}] += counts[share]
		delete(counts, share)
	}
	for share, nodes := range counts {
		out <- prometheus.MustNewConstMetric(heldByNamespace, prometheus.GaugeValue, float64(nodes),
			share.Namespace, string(share.Kind), strconv.FormatBool(share.Lasting))
	}
}
