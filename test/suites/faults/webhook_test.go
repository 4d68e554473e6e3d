package faults_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/invariants"
)

var webhookFaults = []fault{
	{"a webhook that drops our condition", alteredNeighbour(`{"op": "remove", "path": "/status/conditions/%d"}`)},
	{"a webhook that inverts our condition", alteredNeighbour(`{"op": "add", "path": "/status/conditions/%d/status", "value": "False"}`)},
	{"a webhook that rewords our condition", alteredNeighbour(
		`{"op": "add", "path": "/status/conditions/%d/message", "value": "reworded"}`, v1.EventZeroDisruptionsAllowed,
	)},
}

// alteredNeighbour plays the whole workload while a webhook alters the DisruptionBlocked condition of a blocked pool.
func alteredNeighbour(op string, wantEvents ...string) func(*trial) {
	return func(t *trial) {
		pool := t.name + "-altered"
		t.createPool(pool, officeHours)
		t.Expect(env.Client.Patch(ctx, nodePool(pool), mergePatch(`{"metadata": {"labels": {%q: %q}}}`, invariants.AlteredLabel, pool))).To(Succeed())
		hook := &webhook{op: op}
		server := httptest.NewTLSServer(hook)
		defer server.Close()
		configuration := webhookConfiguration(pool, server)
		t.Expect(env.Client.Create(ctx, configuration)).To(Succeed())
		t.Eventually(func(g Gomega) {
			g.Expect(env.Client.Status().Patch(ctx, nodePool(pool), mergePatch(`{}`), client.DryRunAll)).To(Succeed())
			g.Expect(hook.wasCalled.Load()).To(BeTrue())
		}).Should(Succeed())

		started := time.Now()
		t.start()
		t.playAll()
		t.Eventually(func() int { return len(t.Writes(pool)) }).Should(BeNumerically(">=", 4))
		// The delay doubles from two intervals. A pass during the first write can add one more.
		writes := len(t.Writes(pool))
		t.Expect(time.Since(started)).To(BeNumerically(">=", (1<<(writes-1)-2)*interval), "the writes do not back off")
		t.Expect(t.logged("mutating webhook")).To(Equal(1))
		t.Expect(env.EventReasons(pool)).To(HaveExactElements(wantEvents))

		hook.isCured.Store(true)
		t.touch(pool)
		t.Eventually(env.Poll(pool)).Should(HaveField("Condition().Message", ContainSubstring("0 allowed")))
		t.Eventually(env.EventReasons).WithArguments(pool).Should(Equal([]string{v1.EventZeroDisruptionsAllowed}))
		t.Expect(env.Client.Delete(ctx, configuration)).To(Succeed())
	}
}

type webhook struct {
	// op is a step of a JSON patch, with a place for the index of the condition.
	op                 string
	wasCalled, isCured atomic.Bool
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	var pool fixtures.Pool
	lo.Must0(json.NewDecoder(request.Body).Decode(&review))
	lo.Must0(json.Unmarshal(review.Request.Object.Raw, &pool))
	h.wasCalled.Store(true)
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if i := slices.Index(pool.Status.Conditions, pool.Condition()); i >= 0 && !h.isCured.Load() {
		review.Response.PatchType, review.Response.Patch = new(admissionv1.PatchTypeJSONPatch), fmt.Appendf(nil, "["+h.op+"]", i)
	}
	_ = json.NewEncoder(w).Encode(review)
}

func webhookConfiguration(pool string, server *httptest.Server) client.Object {
	return &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: pool},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "status.test.invalid",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{invariants.AlteredLabel: pool}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"karpenter.sh"}, APIVersions: []string{"v1"}, Resources: []string{"nodepools/status"}},
			}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
}
