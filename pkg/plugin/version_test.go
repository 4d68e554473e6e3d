package plugin_test

import (
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// The install suite has the cases in which a cluster tells the controller's version.
var _ = Describe("version", func() {
	It("prints only the plugin's line without a cluster", func() {
		Expect(run("", "version")).To(And(Equal(run("", "--version")), HaveField("Text()", ContainSubstring("version"))))
	})

	DescribeTable("prints the plugin's line, exits 0 and says why it cannot tell the controller's",
		func(cluster http.Handler, why string) {
			server := httptest.NewServer(cluster)
			defer server.Close()
			o := run("", "version", "--server", server.URL)
			Expect(o.out).To(Equal(run("", "--version").out))
			Expect(o).To(And(HaveField("Code()", 0), HaveField("Text()", MatchRegexp("version is not known: .*"+why))))
		},
		Entry("without a controller", &replay{}, "no running pod"),
		Entry("without permission", &replay{forbidden: []string{"leases"}}, "forbidden"),
		Entry("without an answer", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
			"did not answer"),
	)

	It("exits 0 with a kubeconfig that is missing", func() {
		Expect(run("", "version", "--kubeconfig", "testdata/missing")).To(And(
			HaveField("Code()", 0), HaveField("Text()", MatchRegexp("budgets version .*testdata/missing"))))
	})
})
