package plugin_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http/httptest"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/plugin"
)

// watch runs status -w until the spec ends, and returns its standard error. Changes are in test/suites/faults.
func (r *replay) watch(out io.Writer, flags string) *gbytes.Buffer {
	server, log, code := httptest.NewServer(r), gbytes.NewBuffer(), make(chan int, 1)
	DeferCleanup(server.Close)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		code <- plugin.Run(ctx, strings.Fields("status -w --server "+server.URL+" "+flags), genericiooptions.IOStreams{Out: out, ErrOut: log})
	}()
	DeferCleanup(func() {
		cancel()
		Expect(<-code).To(BeZero(), string(log.Contents()))
	})
	return log
}

const patience = "30s"

var _ = Describe("status -w, in a pipe,", func() {
	var out *gbytes.Buffer
	BeforeEach(func() { out = gbytes.NewBuffer() })

	It("writes one plain line for each pool, the most urgent first, and nothing while nothing changes", func() {
		log := fleet().watch(out, "done pdb --timezone Asia/Kolkata")
		Eventually(out, patience).Should(gbytes.Say("done: .*\n"))
		Consistently(out.Contents, "1500ms").Should(MatchRegexp(
			`^[0-9:]{8}\+05:30 pdb: Stalled, 2 left, drift 1 more, PodDisruptionBudget shop/checkout\n\S+ done: Complete, drift 1 more.*\n$`))
		Expect(log.Contents()).To(BeEmpty())
	})

	It("writes the report of status with -o json, and documents with -o yaml", func() {
		fleet().watch(out, "pdb -o json")
		Eventually(out.Contents, patience).Should(Satisfy(json.Valid))
		Expect(out.Contents()).To(ContainSubstring(`"cause": "PodDisruptionBudget"`))
		documents := gbytes.NewBuffer()
		fleet().watch(documents, "pdb -o yaml")
		Eventually(documents, patience).Should(gbytes.Say(`^---\nat: `))
	})

	It("says what it may not read", func() {
		w := fleet()
		w.forbidden = []string{"pods"}
		log := w.watch(out, "pdb")
		Eventually(log, patience).Should(gbytes.Say("Not shown: pods"))
		Expect(log.Contents()).NotTo(ContainSubstring("NAMESPACE"))
	})

	DescribeTable("follows the NodeClaims of a pool that is gone", func(name string) {
		w := newWorld()
		w.machine(&karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "old"}}, 1).draining(time.Minute)
		w.watch(out, name)
		Eventually(out, patience).Should(gbytes.Say("old: Deleted"))
	}, Entry("if no other is left", ""), Entry("by its name", "old"))

	It("exits 2 at once for a pool that is not there", func() {
		Expect(fleet().run("", "status -w pbd")).To(refusal(`found no NodePool "pbd"`))
	})
})
