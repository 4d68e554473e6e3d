package faults_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/faults"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var pluginPath = sync.OnceValue(func() string { return lo.Must(tools.Product("kubectl-karpenter_budgets")) })

func startWait(pool string, args ...string) *cluster.Process {
	process := lo.Must(env.Run(env.Command(pluginPath(), append([]string{"wait", pool, "--for=allowed"}, args...)...)))
	DeferCleanup(process.Kill)
	return process
}

func expectWaiting(process *cluster.Process) {
	GinkgoHelper()
	Eventually(process.Log).Should(ContainSubstring("0 allowed"))
}

func expectExit(process *cluster.Process, code int) {
	GinkgoHelper()
	Eventually(process.Exited()).Should(BeClosed(), process.Log)
	Expect(process.State().ExitCode()).To(Equal(code), process.Log)
}

const frozen = `[{nodes: "0"}]`

var waitThroughCrash = stagedSpec{"the plugin's wait outlasts the 403s of the starting server", func() func() {
	pool := newPool(frozen)
	waits := lo.Times(6, func(int) *cluster.Process { return startWait(pool, "--kubeconfig", user.Kubeconfig) })
	for _, process := range waits {
		expectWaiting(process)
	}
	return func() {
		env.SetBudgets(pool, `[]`)
		for _, process := range waits {
			expectExit(process, 0)
		}
	}
}}

// proxiedWaits leave the API server alone, so trials can run meanwhile.
var proxiedWaits = []stagedSpec{
	{"the plugin's wait outlasts a passing 403, and exits 2 on a lasting one", func() func() {
		link, flags := startProxy()
		process := startWait(newPool(frozen), flags...)
		expectWaiting(process)
		forbid := faults.Refuse(http.StatusForbidden)
		passing := link.Inject(faults.Read(faults.Nodes), forbid, forbid, (*faults.Call).Forward)
		link.Cut(faults.Nodes)
		Eventually(passing.HasFired).Should(BeTrue(), process.Log)

		link.InjectAlways(faults.Read(faults.NodeClaims), forbid)
		link.Cut(faults.NodeClaims)
		return func() {
			expectExit(process, 2)
			Expect(process.Log()).To(ContainSubstring("cannot watch nodeclaims"))
		}
	}},

	{"the plugin's wait names a watch that keeps ending with a 429 when it times out", func() func() {
		link, flags := startProxy()
		link.InjectAlways(faults.StreamingList(faults.Nodes), faults.Interrupt)
		process := startWait(newPool(frozen), append(flags, "--timeout=3s")...)
		return func() {
			expectExit(process, 1)
			Expect(process.Log()).To(MatchRegexp(`(?s)timed out.*cannot watch nodes.*storage is initializing`))
		}
	}},

	{"the plugin's wait bounds its requests with --request-timeout, and not its watches", func() func() {
		_, flags := startProxy()
		pool := newPool(frozen)
		process := startWait(pool, append(flags, "--request-timeout=2s")...)
		expectWaiting(process)
		longEnough := time.After(8 * time.Second)
		return func() {
			<-longEnough
			Expect(process.Log()).NotTo(ContainSubstring("trying again"))
			env.SetBudgets(pool, `[]`)
			expectExit(process, 0)
		}
	}},

	{"the plugin's wait falls back on paged lists when a proxy drops bookmarks", func() func() {
		link, flags := startProxy()
		rule := link.InjectAlways(faults.StreamingList(faults.NodePools), faults.DropBookmarks)
		pool := newPool(frozen)
		process := startWait(pool, flags...)
		return func() {
			expectWaiting(process)
			Expect(rule.HasFired()).To(BeTrue())
			env.SetBudgets(pool, `[]`)
			expectExit(process, 0)
		}
	}},
}

// startProxy puts a link between the API server and a program that is given the flags.
func startProxy() (link *faults.Link, flags []string) {
	link = faults.NewLink("!" + trialLabel)
	proxy := httputil.NewSingleHostReverseProxy(lo.Must(url.Parse(user.Config.Host)))
	proxy.Transport, proxy.FlushInterval = lo.Must(link.Connect(user.Config, nil)).Transport, -1
	server := httptest.NewServer(proxy)
	DeferCleanup(server.Close)
	return link, []string{"--server", server.URL}
}
