package faults_test

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/faults"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// outageSpecs play Karpenter, the workloads' controllers and the kubelets by hand.
func outageSpecs() {
	var pool string
	node := func(i int) string { return fmt.Sprint(pool, "-", i) }
	BeforeEach(func() {
		pool = newPool(`[{nodes: "2"}]`)
		DeferCleanup(env.DeleteRecords)
		for i := range 2 {
			machine := fixtures.NewMachine(pool, node(i))
			machine.Claim.Finalizers = []string{"test.invalid/hold"}
			env.CreateMachine(machine)
		}
	})
	addPod := func(kind, owner, node string) *corev1.Pod {
		pod := podOn(node, owner+"-"+rand.String(5))
		pod.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: "apps/v1", Kind: kind, Name: owner, UID: "1", Controller: new(true),
		}}
		Expect(env.Client.Create(ctx, pod)).To(Succeed())
		DeferCleanup(func() error { return client.IgnoreNotFound(env.Client.Delete(ctx, pod)) })
		return pod
	}
	ready := func(pod *corev1.Pod) *corev1.Pod {
		pod.Status.Phase = corev1.PodRunning
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now(),
		}}
		Expect(env.Client.Status().Update(ctx, pod)).To(Succeed())
		return pod
	}
	evict := func(pods ...*corev1.Pod) time.Time {
		for _, pod := range pods {
			Expect(env.Client.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})).To(Succeed())
		}
		return time.Now()
	}
	start := func() (link *faults.Link, stop func()) {
		link, stop = startLinked(pool)
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(2)))
		for _, resource := range []string{"pods", "events", "disruptionrecords"} {
			Eventually(metric).WithArguments("watch_up", resource).Should(HaveField("GetGauge().GetValue()", 1.0))
		}
		return link, stop
	}
	drain := func() {
		env.DeleteMachine(node(0))
		env.DeleteMachine(node(1))
		Eventually(env.Records).WithArguments(pool).Should(HaveLen(2))
	}
	finalize := func() {
		lo.Must(env.Kubectl("patch", "nodeclaim", node(0), node(1), "--type=merge",
			"-p", `{"metadata": {"finalizers": null}}`))
	}
	workloads := func() []v1.Workload {
		return lo.FlatMap(env.WholeRecords(pool), func(r v1.DisruptionRecord, _ int) []v1.Workload { return r.Workloads })
	}
	down := func() []v1.Workload {
		return lo.Filter(workloads(), func(w v1.Workload, _ int) bool { return w.Outage != nil })
	}
	// Times are cut to seconds.
	near := func(at time.Time) OmegaMatcher { return BeTemporally("~", at, 2*time.Second) }
	lasted := func(from, to time.Time) OmegaMatcher {
		return ConsistOf(And(
			HaveField("Name", "web"), HaveField("IsDown()", false),
			HaveField("Outage.StartTime.Time", near(from)), HaveField("Outage.EndTime.Time", near(to)),
		))
	}

	It("has it from the last pod of two nodes until after they are gone, in writes an interval apart", func() {
		first, last := ready(addPod("ReplicaSet", "web", node(0))), ready(addPod("ReplicaSet", "web", node(1)))
		job, broken := ready(addPod("Job", "job", node(1))), addPod("ReplicaSet", "broken", node(1))
		spread := ready(addPod("ReplicaSet", "spread", node(1)))
		ready(addPod("ReplicaSet", "spread", "elsewhere"))
		link, _ := start()
		var mu sync.Mutex
		patches := map[string][]time.Time{}
		writes := link.InjectAlways(faults.RecordWrite, func(c *faults.Call) (*http.Response, error) {
			if c.Method == http.MethodPatch {
				mu.Lock()
				defer mu.Unlock()
				patches[c.URL.Path] = append(patches[c.URL.Path], time.Now())
			}
			return c.Forward()
		})
		drain()
		Expect(workloads()).To(And(
			HaveEach(HaveField("Revision", Not(BeEmpty()))),
			ContainElement(And(HaveField("Name", "broken"), HaveField("Revision", v1.NoRevision))),
		))
		evict(first, job, broken, spread)
		Consistently(down, 3*time.Second).Should(BeEmpty())
		from := evict(last)
		Eventually(down).Should(ConsistOf(HaveField("IsDown()", true)))
		finalize()
		Eventually(env.Records).WithArguments(pool).Should(HaveEach(HaveField("EndTime", Not(BeNil()))))
		ready(addPod("ReplicaSet", "web", "elsewhere"))
		Eventually(down).Should(lasted(from, time.Now()))

		Consistently(writes.Hits, 3*time.Second).Should(BeEquivalentTo(2 + 4))
		mu.Lock()
		defer mu.Unlock()
		for _, times := range patches {
			for i := 1; i < len(times); i++ {
				Expect(times[i].Sub(times[i-1])).To(BeNumerically(">=", interval))
			}
		}
	})

	DescribeTable("has its times though no controller saw", func(seesStart, isGone bool) {
		pod := ready(addPod("ReplicaSet", "web", node(0)))
		_, stop := start()
		drain()
		if !seesStart {
			stop()
		}
		from := evict(pod)
		next := addPod("ReplicaSet", "web", "elsewhere")
		if isGone {
			finalize()
		} else {
			DeferCleanup(finalize)
		}
		if seesStart {
			Eventually(env.Records).WithArguments(pool).Should(HaveEach(HaveField("EndTime", Not(BeNil()))))
			Eventually(down).Should(HaveLen(1))
			stop()
		}
		time.Sleep(time.Until(from.Add(3 * time.Second)))
		ready(next)
		to := time.Now()
		time.Sleep(3 * time.Second)
		startLinked(pool)
		Eventually(down).Should(lasted(from, to))
	},
		Entry("its end", true, true),
		Entry("any of it, while the node drains", false, false),
		Entry("any of it, nor the node's end", false, true),
	)
}
