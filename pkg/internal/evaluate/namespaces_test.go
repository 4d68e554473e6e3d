package evaluate_test

import (
	"fmt"
	"time"
	"unique"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/metrics"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// heldByNamespace scrapes that metric. A key has the kind, whether it is lasting, and the namespace.
func (s *scene) heldByNamespace() map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(metrics.New(func() map[string]evaluate.State { return map[string]evaluate.State{"web": s.state} }, func() map[string]bool { return nil }))
	family, _ := lo.Find(lo.Must(registry.Gather()), func(f *dto.MetricFamily) bool { return f.GetName() == "disruption_status_nodes_held_by_namespace" })
	return lo.SliceToMap(family.GetMetric(), func(m *dto.Metric) (string, float64) {
		return fmt.Sprint(lo.Map(m.GetLabel(), func(label *dto.LabelPair, _ int) string { return label.GetValue() })), m.GetGauge().GetValue()
	})
}

func (s *scene) addAnnotatedPod(claim, namespace string) *snapshot.Pod {
	pod := s.addPod(claim, "Deployment")
	pod.DoNotDisrupt, pod.Workload = true, unique.Make(snapshot.Workload{Namespace: namespace, Kind: "Deployment", Name: "train"})
	return pod
}

var _ = Describe("the metric of held nodes by namespace", func() {
	It("counts a node once for each namespace, stands while pods cannot be read, and goes with the cure", func() {
		s := rollingScene(3, one)
		pdb := s.addPDB("checkout", true)
		for _, claim := range []string{"web-0", "web-0", "web-1"} {
			s.addPod(claim, "Deployment")
		}
		s.addAnnotatedPod("web-1", "ml").EndsByItself = true
		s.Members[2].Node.DoNotDisrupt = true
		s.run(3 * time.Minute)
		want := map[string]float64{"[PodDisruptionBudget true shop]": 2, "[PodDoNotDisrupt false ml]": 1}
		Expect(s.heldByNamespace()).To(Equal(want))

		s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods}}
		s.run(time.Minute)
		Expect(s.heldByNamespace()).To(Equal(want))

		s.Workloads.Unread = nil
		s.setAllowed(pdb, 1)
		s.pass()
		Expect(s.heldByNamespace()).To(Equal(map[string]float64{"[PodDoNotDisrupt false ml]": 1}))
	})

	It("counts pods that fit nowhere", func() {
		s := rollingScene(1, one)
		s.addEvent("web-0", karpenter.ReasonBlocked, "Not all pods would schedule, "+s.addPod("web-0", "Deployment").Key()+" => incompatible requirements")
		s.pass()
		Expect(s.heldByNamespace()).To(Equal(map[string]float64{"[PodsUnschedulable true shop]": 1}))
	})

	It("keeps the largest 200 series, and adds up the rest", func() {
		s := rollingScene(2, one)
		for i := range 250 {
			s.addAnnotatedPod("web-0", fmt.Sprint("team-", i))
		}
		s.addAnnotatedPod("web-1", "team-99")
		s.pass()
		Expect(s.heldByNamespace()).To(And(
			HaveLen(201), HaveKeyWithValue("[PodDoNotDisrupt true team-99]", 2.0), HaveKeyWithValue("[PodDoNotDisrupt true _other]", 50.0)))
	})
})
