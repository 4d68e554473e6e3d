package controller_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

func crdSpecs() {
	type crdSpec = apiextensionsv1.CustomResourceDefinitionSpec
	var stock crdSpec
	var pool string

	currentSpec := func() crdSpec { return readCRD().Spec }
	crdPatches := func(user cluster.User) int {
		return lo.CountBy(env.Writes(user.Name), func(r cluster.Request) bool { return r.ObjectRef.Resource == "customresourcedefinitions" })
	}
	expectConditionAndEvents := func() {
		GinkgoHelper()
		Eventually(env.Poll(pool)).Should(haveCondition("True", "ZeroBudget"))
		env.SetBudgets(pool, `[{nodes: "1"}]`)
		Eventually(env.Poll(pool)).Should(haveCondition("False", "NoNodes"))
		Eventually(env.EventReasons).WithArguments(pool).Should(Equal([]string{v1.EventZeroDisruptionsAllowed, v1.EventDisruptionUnblocked}))
	}

	BeforeAll(func() { stock = currentSpec() })

	BeforeEach(func() {
		setCRD(stock)
		pool = fmt.Sprint("pool-", time.Now().UnixNano())
		env.CreatePool(pool, `[{nodes: "0"}]`)
		DeferCleanup(env.DeletePool, pool)
	})

	DescribeTable("reports the condition and events alone, says why once, and comes to rest",
		func(crdVerbs []string, flag, cause string, wantPatches int) {
			permissions := fixtures.ReportingPermissions
			if len(crdVerbs) > 0 {
				permissions = append(fixtures.CRDPermissions(crdVerbs...), permissions...)
			}
			user := env.NewUser(permissions)
			process := env.RunController(user, "--interval=1s", flag)
			expectConditionAndEvents()
			expectRest(user)
			Expect(currentSpec()).To(Equal(stock))
			Expect(crdPatches(user)).To(Equal(wantPatches))
			Expect(strings.Count(process.Log(), "the columns are missing because "+cause)).To(Equal(1))
			Expect(process.Log()).NotTo(ContainSubstring("ERROR"))
		},
		Entry("when told to leave the CRD alone", []string{"get", "list", "watch", "patch"}, "--extend-crd=false", "--extend-crd is off", 0),
		Entry("when it may not patch the CRD", []string{"get", "list", "watch"}, "--extend-crd", "patching the CRD nodepools.karpenter.sh is forbidden", 1),
		Entry("when it may not even read the CRD", nil, "--extend-crd", "reading the CRD nodepools.karpenter.sh is forbidden", 0),
	)

	It("writes the field once someone else has added our schema, even if it may not read the CRD", func() {
		first := env.RunController(env.ControllerUser())
		Eventually(env.Poll(pool)).Should(HaveField("Status.Disruption", Not(BeNil())))
		first.Stop()
		Eventually(env.Kubectl).WithArguments("get", "--raw", "/openapi/v3/apis/karpenter.sh/v1").Should(ContainSubstring("blockedSummary"))

		env.RunController(env.NewUser(fixtures.ReportingPermissions), "--extend-crd=false")
		generation := env.SetBudgets(pool, `[]`)
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().ObservedGeneration", generation))
	})

	It("stops after three tries against a tool that keeps reverting, and tries once more an hour later", func() {
		user, clock := env.ControllerUser(), clockAt(mondayNoon)
		suite.EmbedController(user.Config, controller.WithInterval(time.Second), controller.WithClock(clock))
		revert := func() {
			Eventually(func() bool {
				crd := readCRD()
				return len(crd.Spec.Versions[0].AdditionalPrinterColumns) > len(stock.Versions[0].AdditionalPrinterColumns) &&
					!strings.Contains(fmt.Sprint(crd.ManagedFields), v1.Reporter)
			}).Should(BeTrue())
			setCRD(stock)
		}
		for range 3 {
			revert()
		}
		expectConditionAndEvents()
		expectRest(user)
		Expect(currentSpec()).To(Equal(stock))

		clock.Set(mondayNoon.Add(65 * time.Minute))
		revert()
		Consistently(currentSpec).Should(Equal(stock))
	})

	It("names the manager that keeps stripping the extension, and the cure", func() {
		process := env.RunController(env.ControllerUser())
		for strips := range 3 {
			Eventually(func() int { return strings.Count(process.Log(), "added status.disruption") }).Should(Equal(strips + 1))
			setCRD(stock, client.FieldOwner("argocd-controller"))
		}
		Eventually(process.Log).Should(MatchRegexp(`the field manager \\"argocd-controller\\" keeps stripping.*extend-crd.*docs/gitops.md`))
	})

	It("neither replaces nor writes to a status.disruption of Karpenter's own", func() {
		foreign := *stock.DeepCopy()
		foreign.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties["disruption"] = apiextensionsv1.JSONSchemaProps{
			Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"allowed": {Type: "integer"}},
		}
		setCRD(foreign)
		Eventually(env.Kubectl).WithArguments("patch", "nodepool", pool, "--subresource=status", "--type=merge",
			"-p", `{"status":{"disruption":{"allowed":7}}}`, "-o=jsonpath={.status.disruption}").Should(Equal(`{"allowed":7}`))

		user := env.ControllerUser()
		process := env.RunController(user, "--interval=1s")
		expectConditionAndEvents()
		Expect(env.Kubectl("get", "nodepool", pool, "-o=jsonpath={.status.disruption}")).To(Equal(`{"allowed":7}`))
		Expect(crdPatches(user)).To(BeZero())
		Expect(process.Log()).To(ContainSubstring("a status.disruption that is not ours"))
	})

	It("adds the rest around a column of Karpenter's own", func() {
		foreign := *stock.DeepCopy()
		theirs := apiextensionsv1.CustomResourceColumnDefinition{Name: "Drifted", Type: "integer", JSONPath: ".status.nodes"}
		foreign.Versions[0].AdditionalPrinterColumns = append(foreign.Versions[0].AdditionalPrinterColumns, theirs)
		setCRD(foreign)
		env.RunController(env.ControllerUser(), "--interval=1h")
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().BlockedSummary", "All"))
		columns := lo.GroupBy(currentSpec().Versions[0].AdditionalPrinterColumns, func(c apiextensionsv1.CustomResourceColumnDefinition) string { return c.Name })
		Expect(columns).To(And(HaveKey("Allowed"), HaveKeyWithValue("Drifted", ConsistOf(theirs))))
	})
}
