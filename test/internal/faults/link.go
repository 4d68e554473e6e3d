// Package faults stands between a controller in this process and the real API server, and makes
// requests fail in the ways that they do in production. It imports fixtures.
package faults

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Link carries the requests of all the controller processes that serve one set of objects.
type Link struct {
	// selectors has a label selector for each resource of which only a part shows.
	selectors map[string]string

	mu      sync.Mutex
	rules   []*Rule
	streams map[string]*streams
	ledger  ledger
}

// NewLink returns a link through which only the NodePools, NodeClaims and Nodes that match the label
// selector show, and only the DisruptionRecords of the given pools, so that many controllers can share an API server.
func NewLink(selector string, pools ...string) *Link {
	return &Link{streams: map[string]*streams{}, selectors: map[string]string{
		NodePools: selector, NodeClaims: selector, Nodes: selector,
		Records: karpv1.NodePoolLabelKey + " in (" + strings.Join(pools, ",") + ")",
	}}
}

// Process is one run of a controller, from its start to its crash.
type Process struct {
	link    *Link
	next    http.RoundTripper
	crashed atomic.Bool
	onCrash func()
}

// Connect returns the configuration for a new process. After onCrash, none of its requests gets through.
func (l *Link) Connect(config *rest.Config, onCrash func()) (*rest.Config, error) {
	transport, err := rest.TransportFor(config)
	return &rest.Config{Host: config.Host, Transport: &Process{link: l, next: transport, onCrash: onCrash}}, err
}

var errCrashed = errors.New("the process has crashed")

// Call is a request on its way.
type Call struct {
	*http.Request
	body    []byte
	process *Process
}

// RoundTrip implements http.RoundTripper.
func (p *Process) RoundTrip(request *http.Request) (reply *http.Response, err error) {
	call := &Call{Request: request.Clone(request.Context()), process: p}
	if request.Body != nil {
		if call.body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	if p.crashed.Load() {
		return nil, errCrashed
	}
	p.link.narrow(call)
	reply, err = p.link.effectOn(call)(call)
	p.link.ledger.delivered(reply)
	return reply, err
}

// Forward sends the call to the API server.
func (c *Call) Forward() (*http.Response, error) {
	if c.body != nil {
		c.Body = io.NopCloser(bytes.NewReader(c.body))
	}
	if StatusWrite(c) {
		return c.process.link.ledger.forward(c)
	}
	if !c.isWatch() {
		c.process.link.streamsOf(c.resource()).holdList(c.Context())
	}
	reply, err := c.process.next.RoundTrip(c.Request)
	if err == nil && c.isWatch() && reply.StatusCode == http.StatusOK {
		reply.Body = c.process.link.streamsOf(c.resource()).tap(c.Context(), reply.Body)
	}
	return reply, err
}

func (c *Call) resource() string { return path.Base(c.URL.Path) }
func (c *Call) isWatch() bool    { return c.URL.Query().Has("watch") }

func (l *Link) narrow(call *Call) {
	if selector, isNarrowed := l.selectors[call.resource()]; isNarrowed {
		query := call.URL.Query()
		query.Set("labelSelector", strings.Join(append(query["labelSelector"], selector), ","))
		call.URL.RawQuery = query.Encode()
	}
}
