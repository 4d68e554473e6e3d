package aws_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// scene is a pool with a budget of 1 and one pod to a node.
type scene struct {
	name, story string
	// nodes is 2 by default, and instanceTypes m5.large, which no scene makes scarce.
	nodes         int32
	instanceTypes string
	requirements  []string
	// replaced counts the nodes that the rollout has replaced, if not each once.
	replaced func(*scene) int32
	// spec and classSpec are patches, and deadline the pool's progress deadline.
	spec, classSpec, deadline string
	workload                  func(*appsv1.Deployment)
	// prepare runs before the pool is made, and arrange once its nodes are up.
	prepare, arrange func(*scene)
	// act runs beside the specs, in place of the edit that gives the NodeClass a new image.
	act func(*scene)
	// expect checks what is particular to the scene, once it has ended.
	expect func(*scene)

	old   []string
	acted chan struct{}
}

func (s *scene) size() int32 { return cmp.Or(s.nodes, 2) }

// play brings all the pools up, and then starts each scene.
func play(scenes []*scene) {
	for _, s := range scenes {
		s.launch()
	}
	if history == nil {
		history = env.RecordHistory(scenes[0].name)
	}
	for _, s := range scenes {
		s.awaitNodes()
	}
	for _, s := range scenes {
		Eventually(env.Poll(s.name), 2*time.Minute).Should(And(Satisfy(fixtures.Pool.IsCurrent), HaveField("RolledOut().Reason", "Complete")), s.name)
	}
	for _, s := range scenes {
		s.begin()
	}
}

func (s *scene) begin() {
	s.acted = inBackground(func() {
		if s.arrange != nil {
			s.arrange(s)
		}
		if s.act == nil {
			s.newImage()
		} else {
			s.act(s)
		}
	})
}

// inKeyOrder keeps the order of a map, which is random, out of a run.
func inKeyOrder[K cmp.Ordered](scenes map[K]*scene) []*scene {
	return lo.Map(slices.Sorted(maps.Keys(scenes)), func(key K, _ int) *scene { return scenes[key] })
}

func inBackground(work func()) chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer GinkgoRecover()
		work()
	}()
	return done
}

func (s *scene) launch() {
	env.CreateEC2NodeClass(s.name, lo.Compact([]string{s.classSpec})...)
	if s.prepare != nil {
		s.prepare(s)
	}
	// The limit keeps a busy Karpenter from launching too many nodes.
	limit := fmt.Sprintf("{limits: {nodes: %d}}", s.size())
	env.CreatePool(s.name, `[{nodes: "1"}]`, lo.Compact([]string{fixtures.OnAWS(s.name, cmp.Or(s.instanceTypes, "m5.large"), s.requirements...), limit, s.spec})...)
	if s.deadline != "" {
		kubectl("annotate", "nodepool", s.name, v1.AnnotationProgressDeadline+"="+s.deadline)
	}
	workload := fixtures.NewWorkload(s.name, s.size())
	if s.workload != nil {
		s.workload(workload)
	}
	Expect(env.Client.Create(ctx, workload)).To(Succeed())
}

func (s *scene) awaitNodes() {
	env.AwaitWorkload(s.name)
	Eventually(env.NodeClaims).WithArguments(s.name, karpv1.ConditionTypeInitialized).Should(HaveLen(int(s.size())), s.name)
	env.EditPool(s.name, "{limits: null}")
	s.old = claimNames(s.name)
}

func (s *scene) newImage() { env.EditEC2NodeClass(s.name, fixtures.ImageSpec(2)) }

func (s *scene) awaitActed() {
	GinkgoHelper()
	Eventually(s.acted, 8*time.Minute).Should(BeClosed())
}

// awaitReplacement returns the first new NodeClaim that has an instance.
func (s *scene) awaitReplacement() (name string) {
	GinkgoHelper()
	Eventually(func() string {
		launched := lo.Map(env.NodeClaims(s.name, karpv1.ConditionTypeLaunched), func(c karpv1.NodeClaim, _ int) string { return c.Name })
		name = lo.FirstOrEmpty(lo.Without(launched, s.old...))
		return name
	}, 12*time.Minute, 500*time.Millisecond).ShouldNot(BeEmpty())
	return name
}

// addPod puts a pod without an owner on one of the pool's nodes.
func (s *scene) addPod(restartPolicy corev1.RestartPolicy, doNotDisrupt string) {
	applyf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {karpenter.sh/do-not-disrupt: %q}},
		spec: {nodeName: %s, restartPolicy: %s, terminationGracePeriodSeconds: 0, containers: [{name: app, image: never-pulled}]}}`,
		s.name, doNotDisrupt, env.Nodes(s.name)[0].Name, restartPolicy)
	kubectl("wait", "pod/"+s.name, "--for=condition=Ready")
}

// setPDB protects the pool's Deployment. An operator's has an owner.
func (s *scene) setPDB(maxUnavailable int, isOperators bool) {
	owners := ""
	if isOperators {
		uid := kubectl("get", "deployment", s.name, "-o=jsonpath={.metadata.uid}")
		owners = fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, name: %s, uid: %s, controller: true}", s.name, uid)
	}
	applyf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %[1]s, ownerReferences: [%[2]s]},
		spec: {maxUnavailable: %[3]d, selector: {matchLabels: {app: %[1]s}}}}`, s.name, owners, maxUnavailable)
}

// follow takes the first choice that explain gives, which must match the pattern.
func (s *scene) follow(pattern string) suite.Choice {
	GinkgoHelper()
	first, _ := env.AskAdvice(pluginPath(), s.name)
	Expect(first.Fix).To(MatchRegexp(pattern))
	return env.Follow(first)
}

// expectComplete waits for the end of the rollout, and checks that it left no old node.
func (s *scene) expectComplete() {
	GinkgoHelper()
	s.awaitActed()
	Eventually(rolloutEvents, 8*time.Minute, time.Second).WithArguments(s.name).Should(ContainElement(v1.EventRolloutCompleted), s.describe)
	kubectl("wait", "nodepool/"+s.name, "--for=condition=RolledOut", "--timeout=2m")
	Expect(lo.Intersect(claimNames(s.name), s.old)).To(BeEmpty(), "old NodeClaims")
}

func (s *scene) expectNeverStalled() {
	GinkgoHelper()
	Expect(s.summaries()).NotTo(ContainElement(MatchRegexp("Stalled|stuck")), s.describe)
}

func (s *scene) summaries() []string {
	return slices.Compact(lo.Map(history.Of(s.name), func(v suite.Version, _ int) string { return v.Rollout().Summary }))
}

// holds are all that the pool has ever listed.
func (s *scene) holds() []v1.Hold {
	return lo.UniqBy(lo.FlatMap(history.Of(s.name), func(v suite.Version, _ int) []v1.Hold { return v.Disruption().Holds }), func(h v1.Hold) string { return h.Message })
}

// describe tells what the pool has said, for a failure.
func (s *scene) describe() string {
	if history == nil {
		return s.name
	}
	versions := lo.UniqBy(history.Of(s.name), func(v suite.Version) string { return v.RolledOut().Reason + v.RolledOut().Message })
	return s.name + ":\n" + strings.Join(lo.Map(versions, func(v suite.Version, _ int) string {
		return fmt.Sprintf("%s %s: %s", v.Seen.Format(time.TimeOnly), v.Rollout().Summary, v.RolledOut().Message)
	}), "\n")
}
