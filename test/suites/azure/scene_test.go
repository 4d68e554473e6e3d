//go:build compat

package azure_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/kubelet"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// scene is a pool with a budget of 1 and one pod to a node.
type scene struct {
	name, story string
	// nodes is 1 by default, and size Standard_D2s_v3, whose family no scene makes scarce.
	nodes        int32
	size         string
	isSpot       bool
	requirements []string
	script       kubelet.Script
	// act runs beside the other scenes. It only notes what it sees, so that a failure is that of the scene's own spec.
	act    func(*scene)
	expect func(*scene)
	// cause and detail are those of the old nodes' records, and failedStart the cause of those that never initialized.
	// Each is empty if there must be no such record.
	cause, detail, failedStart string

	old   []string
	acted chan struct{}
	// planned and gated are the plugin's answers, and left the old NodeClaims when the gate ended.
	planned, gated outcome
	left           []string
}

// play brings all the pools up, and then starts each scene.
func play(scenes []*scene) {
	for _, s := range scenes {
		s.launch()
	}
	history = env.RecordHistory(scenes[0].name)
	for _, s := range scenes {
		env.AwaitWorkload(s.name)
		Eventually(env.NodeClaims).WithArguments(s.name, karpv1.ConditionTypeInitialized).Should(HaveLen(int(s.nodes)), s.name)
		env.EditPool(s.name, "{limits: null}")
		s.old = s.claimNames()
	}
	for _, s := range scenes {
		Eventually(env.Poll(s.name), 2*time.Minute).
			Should(And(Satisfy(fixtures.Pool.IsCurrent), HaveField("RolledOut().Reason", "Complete")), s.describe)
	}
	for _, s := range scenes {
		s.acted = make(chan struct{})
		go func() {
			defer close(s.acted)
			defer GinkgoRecover()
			s.act(s)
		}()
	}
}

func (s *scene) launch() {
	s.nodes = cmp.Or(s.nodes, 1)
	capacityType := fmt.Sprintf("{key: %s, operator: In, values: [%s]}",
		karpv1.CapacityTypeLabelKey, lo.Ternary(s.isSpot, karpv1.CapacityTypeSpot, karpv1.CapacityTypeOnDemand))
	env.CreateAKSNodeClass(s.name)
	// The limit keeps a busy Karpenter from launching too many nodes.
	env.CreatePool(s.name, `[{nodes: "1"}]`, fmt.Sprintf("{limits: {nodes: %d}}", s.nodes),
		fixtures.OnAzure(s.name, cmp.Or(s.size, "Standard_D2s_v3"), append(s.requirements, capacityType)...))
	workload := fixtures.NewWorkload(s.name, s.nodes)
	if s.script != nil {
		s.script.Apply(&workload.Spec.Template.ObjectMeta)
	}
	Expect(env.Client.Create(ctx, workload)).To(Succeed())
}

// release has the cloud offer something new, and waits until the AKSNodeClass shows it.
func (s *scene) release(azure fixtures.Azure) {
	offered := func() string {
		return kubectl("get", "aksnodeclass", s.name, "-o=jsonpath={.status.kubernetesVersion} {.status.images[*].id}")
	}
	before := offered()
	env.SetAzure(s.name, azure)
	Eventually(offered).WithPolling(time.Second).ShouldNot(Equal(before))
}

func (s *scene) gate() {
	s.gated = plugin("", "wait", s.name, "--for=rolled-out", "--settle=0s", "--fail-on-stall", "--timeout=7m")
	s.left = lo.Intersect(s.claimNames(), s.old)
}

func (s *scene) expectRolledOut() {
	GinkgoHelper()
	Expect(s.gated).To(HaveField("Code", 0), s.describe)
	Expect(s.left).To(BeEmpty(), "old NodeClaims when the gate passed")
	Eventually(env.EventReasons).WithArguments(s.name).Should(ContainElement(v1.EventRolloutCompleted), s.describe)
	s.expectNeverStalled()
}

func (s *scene) expectNeverStalled() {
	GinkgoHelper()
	Expect(history.Of(s.name)).NotTo(ContainElement(HaveField("Rollout().Summary", MatchRegexp("Stalled|stuck"))), s.describe)
}

// expectRecords holds the pool's records against the NodeClaims that a watch saw go.
func (s *scene) expectRecords() {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		var want []string
		for _, life := range claims.Of(s.name) {
			switch {
			case life.DeletionTimestamp == nil:
			case wasInitialized(life):
				want = append(want, fmt.Sprint(life.Name, " ", s.cause, " ", s.detail))
			case s.failedStart != "":
				want = append(want, fmt.Sprint(life.Name, " ", s.failedStart, " "))
			}
		}
		g.Expect(lo.Map(env.Records(s.name), func(r fixtures.Record, _ int) string {
			return fmt.Sprint(r.NodeClaim, " ", r.Cause, " ", lo.Ternary(s.detail != "", r.Detail, ""))
		})).To(ConsistOf(want))
	}, 30*time.Second, time.Second).Should(Succeed(), s.name)
}

func wasInitialized(life suite.Life) bool {
	return life.StatusConditions().IsTrue(karpv1.ConditionTypeInitialized)
}

func (s *scene) claimNames() []string {
	return lo.Map(env.NodeClaims(s.name), func(claim karpv1.NodeClaim, _ int) string { return claim.Name })
}

// holds are all that the pool has ever listed.
func (s *scene) holds() []v1.Hold {
	return lo.FlatMap(history.Of(s.name), func(v suite.Version, _ int) []v1.Hold { return v.Disruption().Holds })
}

// describe tells what the pool has said, for a failure.
func (s *scene) describe() string {
	versions := slices.CompactFunc(history.Of(s.name), func(a, b suite.Version) bool {
		return a.RolledOut().Message == b.RolledOut().Message
	})
	return s.name + ":\n" + strings.Join(lo.Map(versions, func(v suite.Version, _ int) string {
		return fmt.Sprintf("%s %s: %s", v.Seen.Format(time.TimeOnly), v.Rollout().Summary, v.RolledOut().Message)
	}), "\n")
}
