package karpenter_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const teamNamespace = "team"

// app is a Deployment with a pool of its own, so that no pod moves to another's node.
type app struct {
	*appsv1.Deployment
	hasGrace, annotatesNode bool
	pdbs                    []policyv1.PodDisruptionBudgetSpec
}

func withPDB(spec policyv1.PodDisruptionBudgetSpec) func(*app) {
	return func(a *app) { a.pdbs = append(a.pdbs, spec) }
}

func withAnnotation(value string) func(*app) {
	return func(a *app) { a.Spec.Template.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: value} }
}

var (
	allowingOne  = withPDB(policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(1))})
	allowingNone = withPDB(policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(0))})
)

// Only Karpenter is asked what these do.
var traits = map[string]func(*app){
	"maxUnavailable 1":   allowingOne,
	"maxUnavailable 0":   allowingNone,
	"maxUnavailable 10%": withPDB(policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromString("10%"))}),
	"minAvailable 1":     withPDB(policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(1))}),
	"minAvailable 100%":  withPDB(policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromString("100%"))}),
	"two budgets":        func(a *app) { allowingOne(a); allowingOne(a) },
	"a closed budget on pods that tolerate the taint": func(a *app) {
		allowingNone(a)
		a.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: karpv1.DisruptedTaintKey, Operator: corev1.TolerationOpExists}}
	},
	"do-not-disrupt true":    withAnnotation("true"),
	"do-not-disrupt false":   withAnnotation("false"),
	"do-not-disrupt 1h":      withAnnotation("1h"),
	"do-not-disrupt 1ms":     withAnnotation("1ms"),
	"do-not-disrupt on node": func(a *app) { a.annotatesNode = true },
}

// randomApps has each trait at least once. The first three make sure of a node that stays, one that is forced and one that is free.
func randomApps() []*app {
	dice, names := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)), slices.Sorted(maps.Keys(traits))
	apps := lo.Times(3+len(names), func(i int) *app {
		a := &app{Deployment: fixtures.NewWorkload(fmt.Sprint("app-", i), 1)}
		a.Namespace = teamNamespace
		return a
	})
	allowingNone(apps[0])
	allowingNone(apps[1])
	apps[1].hasGrace = true
	for i, a := range apps[3:] {
		chosen := []string{names[i]}
		if dice.IntN(3) == 0 {
			chosen = append(chosen, names[dice.IntN(len(names))])
		}
		for _, name := range chosen {
			traits[name](a)
		}
		a.hasGrace, a.Spec.Replicas = dice.IntN(3) == 0, new(lo.Ternary[int32](dice.IntN(4) == 0, 2, 1))
		By(fmt.Sprintf("%s: %d pods, grace period %t, %s", a.Name, *a.Spec.Replicas, a.hasGrace, strings.Join(chosen, " and ")))
	}
	return apps
}

func (a *app) launch() {
	createLimited(a.Name, `[{nodes: "100%"}]`, lo.Ternary(a.hasGrace, "{template: {spec: {terminationGracePeriod: 2s}}}", ""), *a.Spec.Replicas)
	Expect(env.Client.Create(ctx, a.Deployment)).To(Succeed())
}

// protect comes once the pods are Ready. When a pod changes, Kubernetes updates only one of its PodDisruptionBudgets.
func (a *app) protect() {
	for i, spec := range a.pdbs {
		spec.Selector = a.Spec.Selector
		named := metav1.ObjectMeta{Namespace: a.Namespace, Name: fmt.Sprint(a.Name, "-", i)}
		Expect(env.Client.Create(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: named, Spec: spec})).To(Succeed())
	}
}

type blocker struct {
	Kind, Workload   string
	Lasting          bool
	Forced           *bool
	NodePools, Nodes []string
}

func blockersSpecs() {
	var pools []string
	nodes := func() []string {
		var all corev1.NodeList
		Expect(env.Client.List(ctx, &all)).To(Succeed())
		return lo.FilterMap(all.Items, func(n corev1.Node, _ int) (string, bool) {
			return n.Name, slices.Contains(pools, n.Labels[karpv1.NodePoolLabelKey])
		})
	}

	BeforeAll(func() {
		kubectl("create", "namespace", teamNamespace)
		apps := randomApps()
		pools = lo.Map(apps, func(a *app, _ int) string { return a.Name })
		for _, a := range apps {
			a.launch()
		}
		for _, a := range apps {
			awaitNodes(a.Name)
			a.protect()
			if a.annotatesNode {
				kubectl("annotate", "node", nodeOf(a.Name), karpv1.DoNotDisruptAnnotationKey+"=true")
			}
		}
		Eventually(func() ([]policyv1.PodDisruptionBudget, error) {
			var all policyv1.PodDisruptionBudgetList
			err := env.Client.List(ctx, &all, client.InNamespace(teamNamespace))
			return all.Items, err
		}).Should(HaveEach(Satisfy(func(pdb policyv1.PodDisruptionBudget) bool {
			return pdb.Status.ExpectedPods > 0 && pdb.Status.CurrentHealthy == pdb.Status.ExpectedPods
		})))
	})

	It("tells someone who may read only a namespace's pods and PodDisruptionBudgets what they would hold", func() {
		user := env.NewUser()
		kubectl("create", "role", user.Name, "-n", teamNamespace, "--verb=list", "--resource=pods,poddisruptionbudgets")
		kubectl("create", "rolebinding", user.Name, "-n", teamNamespace, "--role", user.Name, "--user", user.Name)
		asOwner := func(args ...string) []string {
			return append(args, "-n", teamNamespace, "--kubeconfig", user.Kubeconfig)
		}
		Eventually(env.Kubectl).WithArguments("get", "pods,pdb", "-n", teamNamespace, "--as", user.Name).Should(ContainSubstring("app-0"))

		want := lo.Map(items[blocker]("blockers", "-n", teamNamespace), func(b blocker, _ int) blocker {
			b.Forced, b.NodePools = nil, nil
			return b
		})
		Expect(items[blocker](asOwner("blockers")...)).To(And(ConsistOf(want), ContainElement(HaveField("Workload", "Deployment team/app-0"))))
		saysWhatItLacks := And(ContainSubstring("Not shown: NodePools or their nodes could not be read"), ContainSubstring("outside the namespace team"))
		Expect(prose(asOwner("blockers")...)).To(saysWhatItLacks)
		Eventually(startPlugin(asOwner("blockers", "--check")...)).Should(gexec.Exit(1))
		Eventually(startPlugin("blockers", "-n", "default", "--kubeconfig", user.Kubeconfig)).Should(gexec.Exit(2))

		pod := strings.TrimSpace(kubectl("get", "pods", "-n", teamNamespace, "-l", "app=app-0", "-o", "name"))
		namesTheFix := And(ContainSubstring("would hold the node if it drifted (PodDisruptionBudget)"), ContainSubstring("kubectl patch pdb/app-0-0 -n team"))
		Expect(prose(asOwner("explain", pod)...)).To(And(namesTheFix, saysWhatItLacks))
		Expect(prose("explain", pod, "-n", teamNamespace)).To(And(namesTheFix, Not(ContainSubstring("Not shown"))))
	})

	It("foretells which nodes stay once all have drifted", func() {
		before, command := nodes(), append([]string{"blockers"}, pools...)
		Expect(prose(command...)).To(HavePrefix(fmt.Sprint("Of ", len(before), " nodes")))
		Expect(prose(append(command, "--by=node")...)).NotTo(ContainSubstring(" yes "))
		var mayStay, mustStay []string
		for _, b := range items[blocker](command...) {
			if !*b.Forced {
				mayStay = append(mayStay, b.Nodes...)
			}
			if !*b.Forced && b.Lasting {
				mustStay = append(mustStay, b.Nodes...)
			}
		}
		Expect(mayStay).NotTo(ContainElement(BeElementOf(nodeOf("app-1"), nodeOf("app-2"))))
		Expect(mustStay).To(ContainElement(nodeOf("app-0")))

		for _, pool := range pools {
			env.Drift(pool)
		}
		Eventually(func() []string { return lo.Intersect(before, nodes()) }, 3*time.Minute).Should(HaveEach(BeElementOf(mayStay)))
		// Karpenter looks for work every ten seconds.
		Consistently(func() []string {
			var claims karpv1.NodeClaimList
			Expect(env.Client.List(ctx, &claims)).To(Succeed())
			return lo.FilterMap(claims.Items, func(c karpv1.NodeClaim, _ int) (string, bool) {
				is := c.StatusConditions().IsTrue
				return c.Status.NodeName, is(karpv1.ConditionTypeDrifted) && !is(karpv1.ConditionTypeDisruptionReason) && c.DeletionTimestamp == nil
			})
		}, 10*time.Second, time.Second).Should(ContainElements(lo.Uniq(mustStay)))
	})
}
