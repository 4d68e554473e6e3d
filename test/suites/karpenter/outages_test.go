package karpenter_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/kubelet"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// service is a workload whose pods start well, in their own time.
type service struct {
	pool, name, kind string
	replicas         int32
	// hasPDB gives it a maxUnavailable of 1, which does not keep a single replica.
	hasPDB bool
	start  kubelet.Start
}

// drawServices gives the pool one that must go down, one that must not, and three more.
func drawServices(dice *rand.Rand, pool string) []service {
	services := lo.Times(5, func(i int) service {
		seconds := func(most int) time.Duration { return time.Duration(dice.IntN(most+1)) * time.Second }
		return service{
			pool: pool, name: fmt.Sprint(pool, "-", i), kind: lo.Ternary(dice.IntN(3) == 0, "StatefulSet", "Deployment"),
			replicas: 1 + dice.Int32N(3), hasPDB: dice.IntN(4) == 0,
			start: kubelet.Start{ReadyAfter: seconds(12), StopAfter: seconds(4)},
		}
	})
	services[0].replicas, services[1].replicas, services[1].hasPDB = 1, 2, true
	for i, s := range services {
		if s.isProtected() {
			// Its pods move one after another.
			services[i].start.ReadyAfter /= 3
		}
	}
	return services
}

func (s service) isProtected() bool { return s.hasPDB && s.replicas > 1 }

func (s service) String() string { return s.kind + " default/" + s.name }

func (s service) create() {
	deployment := fixtures.NewWorkload(s.name, s.replicas)
	spec, template := deployment.Spec, &deployment.Spec.Template
	template.Spec.NodeSelector[karpv1.NodePoolLabelKey] = s.pool
	template.Spec.TerminationGracePeriodSeconds = new(int64(30))
	template.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("450m")
	kubelet.Script{kubelet.OtherImages: s.start}.Apply(&template.ObjectMeta)
	objects := []client.Object{deployment}
	if s.kind == "StatefulSet" {
		objects[0] = &appsv1.StatefulSet{ObjectMeta: deployment.ObjectMeta, Spec: appsv1.StatefulSetSpec{
			Replicas: spec.Replicas, Selector: spec.Selector, Template: *template,
			PodManagementPolicy: appsv1.ParallelPodManagement,
		}}
	}
	if s.hasPDB {
		objects = append(objects, &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceDefault, Name: s.name},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: spec.Selector, MaxUnavailable: new(intstr.FromInt32(1))},
		})
	}
	for _, object := range objects {
		Expect(env.Client.Create(ctx, object)).To(Succeed())
	}
}

// forecast is what blockers listed, and which services lacked a Ready pod, at one time.
type forecast struct {
	began, ended     time.Time
	listed, starting []string
}

func startingServices(services []service) []string {
	var pods corev1.PodList
	Expect(env.Client.List(ctx, &pods)).To(Succeed())
	ready := lo.CountValuesBy(pods.Items, func(pod corev1.Pod) string {
		isReady := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		return lo.Ternary(isReady && pod.DeletionTimestamp == nil, pod.Labels["app"], "")
	})
	return lo.FilterMap(services, func(s service, _ int) (string, bool) {
		return s.String(), ready[s.name] < int(s.replicas)
	})
}

func takeForecast(services []service) forecast {
	f := forecast{began: time.Now(), starting: startingServices(services)}
	var report struct{ Outages []struct{ Workload string } }
	Expect(json.Unmarshal([]byte(plugin("blockers", "-o", "json")), &report)).To(Succeed())
	for _, outage := range report.Outages {
		f.listed = append(f.listed, outage.Workload)
	}
	f.ended = time.Now()
	return f
}

var _ = Describe("of random workloads on a good image,", Ordered, ContinueOnFailure, func() {
	if *isLong {
		return
	}
	var (
		services  []service
		truth     *suite.Availability
		forecasts []forecast
	)
	outagesOf := func(s service) []suite.Outage { return truth.Outages(corev1.NamespaceDefault, s.name) }
	// recordsOf are those that list the service, with no other workload.
	recordsOf := func(s service) []v1.Record {
		return lo.FilterMap(env.WholeRecords(s.pool), func(r v1.DisruptionRecord, _ int) (v1.Record, bool) {
			r.Workloads = lo.Filter(r.Workloads, func(w v1.Workload, _ int) bool { return w.String() == s.String() })
			return r.Record, len(r.Workloads) > 0
		})
	}

	BeforeAll(func() {
		start(cluster.Options{Records: true})
		suite.EmbedController(env.ControllerUser().Config, controller.WithInterval(2*time.Second))
		truth = env.RecordAvailability()
		dice, pools := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)), []string{"one", "two", "all"}
		for i, budget := range []string{"1", "2", "100%"} {
			env.CreatePool(pools[i], fmt.Sprintf("[{nodes: %q}]", budget))
			services = append(services, drawServices(dice, pools[i])...)
		}
		lo.ForEach(services, func(s service, _ int) { s.create() })
		Eventually(startingServices, 2*time.Minute, time.Second).WithArguments(services).Should(BeEmpty())
		for _, pool := range pools {
			Eventually(env.Poll(pool)).Should(HaveField("RolledOut().Reason", "Complete"))
		}

		forecasts = append(forecasts, takeForecast(services))
		old := lo.FlatMap(pools, func(pool string, _ int) []karpv1.NodeClaim { return env.NodeClaims(pool) })
		lo.ForEach(pools, func(pool string, _ int) { env.Drift(pool) })
		Eventually(func(g Gomega) {
			f := takeForecast(services)
			forecasts = append(forecasts, f)
			g.Expect(f.starting).To(BeEmpty())
			g.Expect(lo.CountBy(env.Records(""), func(r fixtures.Record) bool { return r.EndTime != nil })).
				To(BeNumerically(">=", len(old)))
		}, 4*time.Minute, 500*time.Millisecond).Should(Succeed())
		GinkgoWriter.Print(plugin("history"))
	})

	It("each outage is in a record to within five seconds, and no record has another", func() {
		isSame := func(recorded *v1.Outage, seen suite.Outage) bool {
			return recorded.EndTime != nil && recorded.StartTime.Sub(seen.Start).Abs() <= 5*time.Second &&
				recorded.EndTime.Sub(seen.End).Abs() <= 5*time.Second
		}
		for _, s := range services {
			seen := outagesOf(s)
			GinkgoWriter.Printf("%s, %d replicas, PodDisruptionBudget %t: %d outages\n", s, s.replicas, s.hasPDB, len(seen))
			if s.replicas == 1 || s.isProtected() {
				stayedUp := len(seen) == 0
				Expect(stayedUp).To(Equal(s.isProtected()), "whether %s stayed up", s)
			}
			Eventually(func(g Gomega) {
				recorded := lo.FilterMap(recordsOf(s), func(r v1.Record, _ int) (*v1.Outage, bool) {
					return r.Workloads[0].Outage, r.Workloads[0].Outage != nil
				})
				for _, o := range seen {
					g.Expect(recorded).To(ContainElement(Satisfy(func(r *v1.Outage) bool { return isSame(r, o) })), "%s: %v", s, o)
				}
				for _, r := range recorded {
					g.Expect(seen).To(ContainElement(Satisfy(func(o suite.Outage) bool { return isSame(r, o) })), "%s: %v", s, r)
				}
			}).Should(Succeed())
		}
	})

	It("each that went down was listed when its last node was picked, or had a pod still starting then", func() {
		for _, s := range services {
			if s.replicas == 1 || s.isProtected() {
				Expect(slices.Contains(forecasts[0].listed, s.String())).
					To(Equal(s.replicas == 1), "whether %s was listed at first", s)
			}
			for _, o := range outagesOf(s) {
				earlier := lo.Filter(recordsOf(s), func(r v1.Record, _ int) bool { return r.Start().Before(o.Start) })
				picked := lo.LatestBy(earlier, func(r v1.Record) time.Time { return r.Start() }).StartTime.Time
				// The time of the pick is cut to seconds, and a look that overlaps the outage would tell nothing.
				_, first, _ := lo.FindLastIndexOf(forecasts, func(f forecast) bool { return f.ended.Before(picked) })
				around := lo.Filter(forecasts[max(first, 0):], func(f forecast, _ int) bool {
					return f.began.Before(picked.Add(time.Second)) && f.ended.Before(o.Start)
				})
				Expect(lo.FlatMap(around, func(f forecast, _ int) []string { return slices.Concat(f.listed, f.starting) })).
					To(ContainElement(s.String()), "picked at %s", picked)
			}
		}
	})

	It("each record names the edit, and so does history, with who went down", func() {
		Expect(env.WholeRecords("")).To(HaveEach(HaveField("Record.Change.Field", ContainSubstring("test.invalid/revision"))))
		Expect(prose("history", "one")).
			To(MatchRegexp(`Changed: NodePool/one: .* WENT DOWN .*default/one-0 \w+ \d+ [\d:]+ [\dm]+s `))
	})
})
