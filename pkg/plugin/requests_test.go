package plugin_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/disruptionstatus/disruption-status/pkg/plugin"
)

// tap notes the requests to a replay, and can hold back those for one resource.
type tap struct {
	*world
	held     string
	released chan struct{}

	mu       sync.Mutex
	requests []string
}

func (t *tap) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	resource := path.Base(request.URL.Path)
	if _, isServed := servedKinds[resource]; isServed {
		t.mu.Lock()
		t.requests = append(t.requests, resource)
		t.mu.Unlock()
	}
	if resource == t.held {
		select {
		case <-t.released:
		case <-request.Context().Done():
			return
		}
	}
	t.world.ServeHTTP(w, request)
}

func (t *tap) Requests() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]string{}, t.requests...)
}

// start runs a command until it ends or the spec does.
func (t *tap) start(stdin, line string) (output *gbytes.Buffer, code chan int) {
	server := httptest.NewServer(t)
	DeferCleanup(server.Close)
	ctx, cancel := context.WithCancel(context.Background())
	DeferCleanup(cancel)
	output, code = gbytes.NewBuffer(), make(chan int, 1)
	streams := genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: output, ErrOut: output}
	go func() { code <- plugin.Run(ctx, append(strings.Fields(line), "--server", server.URL), streams) }()
	return output, code
}

var _ = Describe("Reading the cluster", func() {
	const (
		nodes     = "nodepools nodeclaims nodes "
		workloads = "pods poddisruptionbudgets events "
	)

	DescribeTable("asks for no more than the command needs", func(line, want string) {
		t := &tap{world: fleet()}
		output, code := t.start(edited("web", "{}"), line)
		Eventually(code, patience).Should(Receive(BeNumerically("<", 2)), func() string { return string(output.Contents()) })
		Expect(t.Requests()).To(ConsistOf(strings.Fields(want)))
	},
		Entry(nil, "lint", "nodepools"),
		Entry(nil, "explain -f -", ""),
		Entry(nil, "timeline", nodes),
		Entry(nil, "timeline --nodes 5", "nodepools"),
		Entry(nil, "status done", nodes+"leases"),
		Entry(nil, "status pdb", nodes+workloads+"leases"),
		Entry(nil, "explain done", nodes+workloads+"leases"),
		Entry(nil, "explain pod/done-on-done-1 -n shop", nodes+workloads+"leases"),
		Entry(nil, "blockers", nodes+workloads),
		Entry(nil, "estimate pdb --per-node 1m", nodes+workloads),
		Entry(nil, "plan -f -", nodes+workloads+"nodepools disruptionrecords"),
		Entry(nil, "history pdb", nodes+workloads+"disruptionrecords events"),
		Entry(nil, "wait done --for=allowed", "nodepools "+nodes),
		Entry(nil, "wait done --for=rolled-out --timeout=0", "nodepools leases "+nodes+"leases"),
	)

	It("watches no pod while none can bear on a verdict", func() {
		t := &tap{world: fleet()}
		output, _ := t.start("", "status -w done")
		Eventually(output, patience).Should(gbytes.Say("done: Complete"))
		Consistently(t.Requests, "1s").ShouldNot(ContainElement("pods"))
	})

	DescribeTable("gives no verdict while the workloads that bear on it are loading", func(line, held string) {
		t := &tap{world: fleet(), held: held, released: make(chan struct{})}
		output, _ := t.start("", line)
		Eventually(t.Requests, patience).Should(ContainElement(held))
		Consistently(output.Contents, "1s").ShouldNot(ContainSubstring("pdb:"))
		close(t.released)
		Eventually(output, patience).Should(gbytes.Say("pdb: .*Stalled.*PodDisruptionBudget shop/checkout"))
	},
		Entry(nil, "status -w pdb", "pods"),
		Entry(nil, "wait pdb --for=rolled-out --fail-on-stall", "poddisruptionbudgets"),
		Entry(nil, "wait pdb --for=rolled-out --timeout=0", "events"),
	)

	It("gives one in the end, if they never load", func() {
		output, _ := (&tap{world: fleet(), held: "pods"}).start("", "status -w pdb")
		Eventually(output, patience).Should(gbytes.Say("pdb: "))
	})

	DescribeTable("lets --request-timeout end no watch", func(line, want string) {
		t := &tap{world: fleet()}
		output, _ := t.start("", line+" --request-timeout=1s")
		Eventually(output, patience).Should(gbytes.Say(want))
		Consistently(t.Requests, "3s").Should(HaveLen(len(t.Requests())))
	},
		Entry(nil, "status -w done", "done: Complete"),
		Entry(nil, "wait done --for=frozen", "done: Not frozen"),
	)

	DescribeTable("lets --request-timeout end a request", func(line string) {
		output, code := (&tap{world: fleet(), held: "nodepools"}).start("", line+" --request-timeout=200ms")
		Eventually(code, patience).Should(Receive(Equal(2)))
		Expect(output).To(gbytes.Say("listing nodepools: .*deadline exceeded"))
	}, Entry(nil, "status"), Entry(nil, "status -w"), Entry(nil, "wait --for=frozen"))
})
