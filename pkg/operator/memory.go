package operator

import (
	"net/http"
	"os"
	"runtime/debug"

	"k8s.io/client-go/rest"
)

const (
	// gcPercent lets the heap grow by less than Go's default. Little stays live, so collecting is cheap.
	gcPercent = 20
	// streamBuffer is how much of a response may wait to be decoded. Each list in flight fills Go's default of 4 MiB.
	streamBuffer = 256 << 10
)

// saveMemory changes what the whole process shares, so it is not for embedders. It must come before the first client.
func saveMemory(config *rest.Config) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	config.Wrap(func(base http.RoundTripper) http.RoundTripper {
		// Later clients get the same transport, which is in use by then.
		if transport, isPlain := base.(*http.Transport); isPlain && transport.HTTP2 == nil {
			transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: streamBuffer}
		}
		return base
	})
}
