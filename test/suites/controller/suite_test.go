package controller_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func TestController(t *testing.T) { suite.Run(t, "Controller") }

var (
	ctx        = context.Background()
	mondayNoon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
)

// env is the cluster of the specs that are running.
var env *suite.Env

var _ = Describe("on one cluster,", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() { env = suite.Start(cluster.Options{NoCRDs: true}) })
	Describe("without Karpenter's CRDs, the program", startUpSpecs)

	Context("with Karpenter's CRDs of v1.14.1,", func() {
		var stock apiextensionsv1.CustomResourceDefinitionSpec
		BeforeAll(func() {
			Expect(env.Kubectl("create", "-f", lo.Must(tools.KarpenterCRDs(tools.DefaultKarpenter)), "-f", tools.RecordCRD())).NotTo(BeEmpty())
			Eventually(env.Kubectl).WithArguments("get", "nodepools,nodeclaims,disruptionrecords", "-o=name").Should(BeEmpty())
			stock = readCRD().Spec
		})
		afresh := func(text string, specs func()) {
			Describe(text, func() {
				BeforeAll(func() {
					for _, kind := range []client.Object{&karpv1.NodePool{}, &karpv1.NodeClaim{}, &corev1.Node{}} {
						Expect(env.Client.DeleteAllOf(ctx, kind)).To(Succeed())
					}
					setCRD(stock)
				})
				specs()
			})
		}
		afresh("the program", programSpecs)
		afresh("between regular passes, the controller", editSpecs)
		afresh("the controller", stateSpecs)
		afresh("a pool whose new nodes all drift", loopSpecs)
		afresh("outside a rollout, the controller", troubleSpecs)
		afresh("beside another writer of RolledOut, the controller", foreignSpecs)
		afresh("if it may not have the CRD to itself, the controller", crdSpecs)
	})
})

var _ = Describe("on Karpenter's CRDs of v1.2.0, with a server that has no streaming lists,", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		env = suite.Start(cluster.Options{Karpenter: "v1.2.0", Records: true, APIServerFlags: map[string]string{"feature-gates": "WatchList=false"}})
	})
	Describe("the controller", stateSpecs)
})

func clockAt(now time.Time) *fixtures.Clock {
	clock := &fixtures.Clock{}
	clock.Set(now)
	return clock
}

func haveCondition(status, reason string) types.GomegaMatcher {
	return And(Satisfy(fixtures.Pool.IsCurrent), HaveField("Condition()", And(HaveField("Status", BeEquivalentTo(status)), HaveField("Reason", reason))))
}

func readCRD() *apiextensionsv1.CustomResourceDefinition {
	GinkgoHelper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	Expect(env.Client.Get(ctx, client.ObjectKey{Name: fixtures.CRDName}, crd)).To(Succeed())
	return crd
}

func setCRD(spec apiextensionsv1.CustomResourceDefinitionSpec, options ...client.UpdateOption) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		crd := readCRD()
		crd.Spec = *spec.DeepCopy()
		return env.Client.Update(ctx, crd, options...)
	})).To(Succeed())
}

// requestsOf leaves out watches, which the API server ends and the controller renews now and then.
func requestsOf(user cluster.User) []cluster.Request {
	return lo.Reject(lo.Must(env.Requests(user.Name)), func(r cluster.Request, _ int) bool { return r.Verb == "watch" })
}

// expectRest waits for the user's requests to end, and then sees none through several passes of a second.
func expectRest(user cluster.User, meanwhile ...func()) {
	GinkgoHelper()
	Eventually(func() time.Duration { return time.Since(lo.LastOrEmpty(requestsOf(user)).Finished) }).Should(BeNumerically(">", 1500*time.Millisecond))
	before := len(requestsOf(user))
	Consistently(func() []cluster.Request {
		for _, act := range meanwhile {
			act()
		}
		return requestsOf(user)[before:]
	}).Should(BeEmpty())
}
