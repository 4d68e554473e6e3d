package observe

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

func TestAReopenedWatchIsTrustedOnlyOnceItHasStayedOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, h := NewWithT(t), newHealth("nodes")
		report := h.reporter(t.Context(), "nodes")
		report(nil)
		g.Expect(h.isCurrent()).To(BeTrue(), "after the first list")

		for range 3 {
			report(kube.ErrGap)
			report(nil)
			time.Sleep(probation / 2)
			g.Expect(h.isCurrent()).To(BeFalse(), "while the server may yet refuse the watch")
		}
		time.Sleep(probation)
		g.Expect(h.isCurrent()).To(BeTrue())
	})
}
