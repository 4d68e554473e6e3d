package faults_test

import (
	"net/http"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/faults"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// The CRD as Karpenter ships it, and as a clean run leaves it.
var stockCRD, extendedCRD apiextensionsv1.CustomResourceDefinitionSpec

var crdFaults = []fault{
	{"a crash between the CRD patch and the release of its ownership", onStockCRD(func(t *trial) {
		t.Inject(faults.CRDExtension, faults.CrashAfter)
	})},
	{"a crash before each CRD patch, and after the release", onStockCRD(func(t *trial) {
		t.Inject(faults.CRDExtension, faults.CrashBefore)
		t.Inject(faults.CRDRelease, faults.CrashBefore, faults.CrashAfter)
	})},
	{"409, 429, 500, 504 and lost replies for the CRD patches", onStockCRD(func(t *trial) {
		t.Inject(faults.CRDExtension, faults.Throttle, faults.Refuse(http.StatusInternalServerError), faults.LoseReply)
		t.Inject(faults.CRDRelease, faults.Refuse(http.StatusConflict), faults.Refuse(http.StatusGatewayTimeout), faults.LoseReply)
	})},
	{"a 403 for the release of the CRD's ownership", forbiddenRelease},
	{"the extension stripped in mid-pass, with a lagging cache of the CRD", strippedInMidPass},
}

func onStockCRD(inject func(*trial)) func(*trial) {
	return func(t *trial) {
		t.changesCRD = true
		stripCRD()
		inject(t)
		t.start()
		// A node that goes before any status can be stored is on no record.
		t.hurry(len(t.rounds) - 1)
		t.awaitExtendedCRD()
	}
}

// forbiddenRelease meets one 403, and after a strip a lasting one.
func forbiddenRelease(t *trial) {
	const warning = "a server-side apply of it will conflict"
	forbid := faults.Refuse(http.StatusForbidden)
	onStockCRD(func(t *trial) { t.Inject(faults.CRDRelease, forbid) })(t)
	t.Expect(t.logged(warning)).To(BeZero())

	rule := t.InjectAlways(faults.CRDRelease, forbid)
	stripCRD()
	t.Eventually(t.logged).WithArguments(warning).Should(Equal(1))
	rule.Lift()
	t.awaitExtendedCRD()
}

func strippedInMidPass(t *trial) {
	t.changesCRD = true
	t.start()
	t.settle()
	lag := t.Lag(faults.CRDs)
	t.duringWrite(t.web, t.applyAll, func() {
		stripCRD()
		t.Eventually(env.Poll(t.batch)).Should(HaveField("Status.Disruption", BeNil()))
	})
	t.Eventually(t.written).WithArguments(t.web).Should(HaveField("Status.Disruption", BeNil()), "no write was pruned")
	t.Eventually(lag.Held).ShouldNot(BeZero())
	lag.End()
	t.awaitExtendedCRD()
}

func (t *trial) awaitExtendedCRD() {
	t.Eventually(func(g Gomega) {
		crd := readCRD()
		g.Expect(crd.Spec).To(BeComparableTo(extendedCRD))
		g.Expect(managers(crd)).NotTo(ContainElement(v1.Reporter))
	}).Should(Succeed())
}

// extendCRD has a controller that meets no fault add the extension, and waits until the server uses it.
func extendCRD() {
	probe := newPool(officeHours)
	_, stop := suite.EmbedController(user.Config)
	defer stop()
	Eventually(env.Poll(probe)).Should(HaveField("Rollout().State", v1.RolloutComplete))
	extendedCRD = readCRD().Spec
}

func stripCRD() { setCRD(stockCRD) }

func setCRD(spec apiextensionsv1.CustomResourceDefinitionSpec) {
	Expect(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		crd := readCRD()
		crd.Spec = *spec.DeepCopy()
		return env.Client.Update(ctx, crd)
	})).To(Succeed())
}

func readCRD() *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	Expect(env.Client.Get(ctx, client.ObjectKey{Name: fixtures.CRDName}, crd)).To(Succeed())
	return crd
}

func managers(crd *apiextensionsv1.CustomResourceDefinition) (names []string) {
	for _, entry := range crd.ManagedFields {
		names = append(names, entry.Manager)
	}
	return names
}
