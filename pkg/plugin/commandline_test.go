package plugin_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

var _ = Describe("The command line", func() {
	const file = "-f testdata/pools.yaml "
	line := func(text string) outcome { return run("", strings.Fields(text)...) }

	DescribeTable("picks pools", func(args string, names ...string) {
		items := decode[struct{ Items []explanation }](line("explain -o json " + file + args)).Items
		Expect(items).To(HaveLen(len(names)))
		for i, name := range names {
			Expect(items[i].Name).To(Equal(name))
		}
	},
		Entry("all by default", "", "web", "batch"),
		Entry("by name", "batch", "batch"),
		Entry("as kubectl names them", "nodepool.karpenter.sh/web", "web"),
		Entry("by label", "-l team=shop", "web"),
	)

	DescribeTable("exits 2 and names the cause", func(args, cause string) {
		o := line(args)
		Expect(o.code).To(Equal(2))
		Expect(o.err).To(ContainSubstring(cause))
	},
		Entry(nil, "explian", "Did you mean this?"),
		Entry(nil, "explain "+file+"wep", `did you mean "web"?`),
		Entry(nil, "lint "+file+"-l team=none", "found no NodePool with the labels"),
		Entry(nil, "explain "+file+"--nodes -1", "from 0 to 1000000"),
		Entry(nil, "explain "+file+"--at 02/03/2026", "--at \"02/03/2026\" is not a time"),
		Entry(nil, "explain "+file+"-o wide", "use one of json, yaml"),
		Entry(nil, "timeline "+file+"--days 367", "from 1 to 366"),
		Entry(nil, "timeline "+file+"--timezone Berlin", "such as Europe/Berlin"),
		Entry(nil, "estimate "+file, `"per-node" not set`),
		Entry(nil, "estimate "+file+"--per-node 0s", "1s or more"),
		Entry(nil, "estimate "+file+"--per-node 1m --try 2.5%", `"2.5%" is not a budget`),
		Entry(nil, "explain "+file+"--at 2h", "or +2h"),
		Entry(nil, "status -w --check", "use wait --for=rolled-out"),
		Entry(nil, "status -w --at +2h", "leave out --at"),
		Entry(nil, "status -w "+file, "unknown shorthand flag: 'f'"),
		Entry(nil, "plan", "name the manifests"),
		Entry(nil, "wait --for=frozen --fail-on-stall", "needs --for=rolled-out"),
		Entry(nil, "lint --filename=", "the value is empty"),
		Entry(nil, "lint --kustomize=", "the value is empty"),
		Entry(nil, "lint .", "put -f before it"),
		Entry(nil, "lint -R", "name some with -f"),
		Entry(nil, "lint "+file+"testdata/pools.yaml", "put -f before it"),
		Entry(nil, "lint "+file+"-l team=shop -l team=none", "given twice"),
		Entry(nil, "lint "+file+"--exclude [a", "is not a pattern"),
		Entry(nil, "explain "+file+"-o github", "use one of json, yaml"),
		Entry(nil, "estimate "+file+"--per-node 1m --try 4294967297", "more than Karpenter can count"),
		Entry(nil, "wait --for=frozen --for=rolled-out", "given twice"),
		Entry(nil, "wait --for=frozen=Drift", `did you mean "Drifted"?`),
		Entry(nil, "wait --for=rolled-out=Drifted", "takes no reason"),
	)

	It("reads a time without an offset in the given zone", func() {
		for _, at := range []string{monday, "2026-03-02 10:00", "2026-03-02t10:00:00", "2026-03-02T04:00-05:00"} {
			Expect(run(pool(), "explain", "-f", "-", "--timezone", "Europe/Berlin", "--at", at).out).To(ContainSubstring("As of:    Mon 2026-03-02 10:00 CET"))
		}
	})

	DescribeTable("prints the same as YAML and as JSON, and text within 80 columns", func(args string) {
		Expect(yaml.YAMLToJSON([]byte(line(args + " -o yaml").out))).To(MatchJSON(line(args + " -o json").out))
		Expect(line(args).out).To(And(Not(BeEmpty()), Not(MatchRegexp(`.{81}|\x1b`))))
	},
		Entry(nil, "explain --at "+monday+" "+file),
		Entry(nil, "timeline --at "+monday+" "+file),
		Entry(nil, "lint --at "+monday+" "+file),
		Entry(nil, "estimate --per-node 1h --try 1 --at "+monday+" "+file),
		Entry(nil, "window --start 02:00 --end 06:00 --timezone Europe/Berlin"),
	)

	It("counts a signed duration from now", func() {
		at := decode[struct{ At time.Time }](run(pool(), "explain", "-f", "-", "--at", "+2h", "-o", "json")).At
		Expect(at).To(BeTemporally("~", time.Now().Add(2*time.Hour), 10*time.Minute))
	})

	It("takes days wherever it takes a duration", func() {
		at := decode[struct{ At time.Time }](run(pool(), "explain", "-f", "-", "--at", "+2d", "-o", "json")).At
		Expect(at).To(BeTemporally("~", time.Now().Add(48*time.Hour), 10*time.Minute))
		estimate := "estimate --at " + monday + " " + file + "--per-node "
		Expect(line(estimate + "1d12h")).To(And(HaveField("Code()", 0), Equal(line(estimate+"36h"))))
	})

	It("completes pool names and flag values", func() {
		Expect(line("__complete explain " + file + "b").out).To(Equal("batch\n:4\n"))
		Expect(line("__complete wait --for fro").out).To(ContainSubstring("frozen=Drifted\n"))
	})

	It("exits 2 at once for a server without Karpenter", func() {
		server := httptest.NewServer(http.NotFoundHandler())
		defer server.Close()
		for _, command := range []string{"explain", "lint", "wait --for=allowed", "status -w"} {
			o := line(command + " --server " + server.URL)
			Expect(o.code).To(Equal(2))
			Expect(o.err).To(ContainSubstring("is Karpenter 1.x installed?"))
		}
	})
})
