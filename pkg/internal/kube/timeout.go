package kube

import (
	"context"
	"io"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
)

// boundRequests makes the config's time-out spare watches, which client-go would cut short like any other request.
// They have deadlines of their own.
func boundRequests(config *rest.Config) {
	if timeout := config.Timeout; timeout > 0 {
		config.Timeout = 0
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return boundedRequests{next, timeout} })
	}
}

type boundedRequests struct {
	next    http.RoundTripper
	timeout time.Duration
}

func (t boundedRequests) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Has("watch") {
		return t.next.RoundTrip(request)
	}
	ctx, cancel := context.WithTimeout(request.Context(), t.timeout)
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = boundedBody{response.Body, cancel}
	return response, nil
}

func (t boundedRequests) WrappedRoundTripper() http.RoundTripper { return t.next }

// boundedBody is read within the time of its request.
type boundedBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b boundedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
