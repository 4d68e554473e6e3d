package operator

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/client-go/rest"
)

var _ = It("lets little of a response wait to be decoded", func() {
	const chunk, chunks = 16 << 10, 512
	var sent atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for range chunks {
			n, _ := w.Write(make([]byte, chunk))
			sent.Add(int64(n))
		}
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	DeferCleanup(server.Close)
	DeferCleanup(func(percent int) { debug.SetGCPercent(percent) }, debug.SetGCPercent(gcPercent))

	config := &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
	saveMemory(config)
	response, err := lo.Must(rest.HTTPClientFor(config)).Get(server.URL)
	Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	Consistently(sent.Load, 500*time.Millisecond).Should(BeNumerically("<", 2*streamBuffer))
	Expect(io.ReadAll(response.Body)).To(HaveLen(chunk * chunks))
})
