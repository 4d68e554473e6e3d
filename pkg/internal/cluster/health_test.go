package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

var _ = Describe("the health of the watches", func() {
	var h *health
	var ctx context.Context
	var logged []string
	var pools, nodes func(error)
	down, forbidden := errors.New("connection refused"), apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))

	BeforeEach(func() {
		logged = nil
		ctx = logr.NewContext(context.Background(), funcr.New(func(_, line string) { logged = append(logged, line) }, funcr.Options{}))
		h = newHealth("nodepools", "nodes")
		pools, nodes = h.track(ctx, "nodepools"), h.track(ctx, "nodes")
		pools(nil)
	})

	It("has synced once every required resource is listed, and names the one that is not", func() {
		Expect(h.synced).NotTo(BeClosed())
		Expect(h.trouble()).To(MatchError("cannot watch nodes: the first list has not arrived"))
		Expect(h.up()).To(Equal(map[string]bool{"nodepools": true, "nodes": false}))
		nodes(nil)
		Expect(h.synced).To(BeClosed())
		Expect(h.trouble()).To(Succeed())
	})

	It("is not current in a gap, but neither logs it nor shows the watch as down", func() {
		nodes(nil)
		nodes(fmt.Errorf("%w after: a 429", kube.ErrGap))
		Expect(h.isCurrent()).To(BeFalse())
		Expect(h.trouble()).To(MatchError(ContainSubstring("a 429")))
		Expect(h.err()).To(Succeed())
		Expect(h.up()).To(HaveKeyWithValue("nodes", true))
		Expect(logged).To(BeEmpty())
	})

	It("logs an outage once, and its end", func() {
		for _, report := range []error{nil, down, kube.ErrGap, down, kube.ErrGap} {
			nodes(report)
		}
		Expect(h.err()).To(MatchError(down))
		Expect(h.up()).To(HaveKeyWithValue("nodes", false))
		nodes(nil)
		Expect(h.isCurrent()).To(BeTrue())
		Expect(logged).To(HaveExactElements(ContainSubstring("connection refused"), ContainSubstring("watching again")))
	})

	It("lets no other failure hide a missing permission", func() {
		pools(down)
		nodes(forbidden)
		Expect(h.err()).To(Satisfy(apierrors.IsForbidden))
	})

	It("stays current without an optional resource, and says so once however often its watch starts", func() {
		nodes(nil)
		for range 2 {
			watching, stop := context.WithCancel(ctx)
			h.track(watching, "pods")(forbidden)
			Expect(h.trouble()).To(Succeed())
			Expect(h.up()).To(HaveKeyWithValue("pods", false))
			stop()
			Eventually(h.up).ShouldNot(HaveKey("pods"))
		}
		Expect(logged).To(HaveExactElements(ContainSubstring("going on without")))
	})
})
