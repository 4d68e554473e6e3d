package controller_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

func expectOneLine(exitCode int, want string, args ...string) {
	GinkgoHelper()
	process := lo.Must(env.Run(env.Command(env.Binary, args...)))
	Eventually(process.Exited()).Should(BeClosed())
	Expect(process.State().ExitCode()).To(Equal(exitCode))
	Expect(strings.Split(strings.TrimSpace(process.Log()), "\n")).To(HaveExactElements(ContainSubstring(want)))
}

func startUpSpecs() {
	DescribeTable("answers in one line", expectOneLine,
		Entry("for --version", 0, "disruption-status version ", "--version"),
		Entry("for an interval that is too short", 2, "--interval is 500ms, but must be 1s or more", "--interval=500ms"),
		Entry("for an unknown flag", 2, "unknown flag: --intervall. See `disruption-status --help`", "--intervall=5s"),
		Entry("for a boolean flag with a space", 2, "as in --extend-crd=false", "--extend-crd", "false"),
		Entry("for a port without a colon", 2, "must be an address such as :8080", "--metrics-bind-address=8080"),
		Entry("for a kubeconfig that is not there", 1, "Check --kubeconfig or KUBECONFIG", "--kubeconfig=missing"),
		Entry("without Karpenter's CRDs", 1, "does not serve nodepools or nodeclaims in karpenter.sh/v1. Install Karpenter"),
	)

	It("names a server that does not answer", func() {
		address := fmt.Sprint("https://127.0.0.1:", lo.Must(cluster.FreePort()))
		kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(os.WriteFile(kubeconfig, fmt.Appendf(nil,
			"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", address), 0o600)).To(Succeed())
		expectOneLine(1, "cannot reach the API server at "+address, "--kubeconfig", kubeconfig)
	})
}

func programSpecs() {
	It("names every missing RBAC permission", func() {
		user := env.NewUser(fixtures.ReportingPermissions[:1], fixtures.ReportingPermissions[2:4])
		expectOneLine(1, "missing: patch nodepools.karpenter.sh/status, create events in the namespace default. Grant", "--kubeconfig", user.Kubeconfig)
	})

	It("exports each pool's figures until the pool is deleted", func() {
		env.CreatePool("web", `[{nodes: "1", reasons: [Drifted]}, {nodes: "3", reasons: [Empty], schedule: "* * * * *", duration: 1m}]`)
		env.CreateMachines("web", 4)
		picked := time.Now()
		env.SetClaimCondition("web-0", karpv1.ConditionTypeDrifted, "NodePoolDrifted", mondayNoon)
		env.SetClaimCondition("web-0", karpv1.ConditionTypeDisruptionReason, "Drifted", picked)
		address := fmt.Sprint("127.0.0.1:", lo.Must(cluster.FreePort()))
		env.RunController(env.ControllerUser(), "--interval=1s", "--metrics-bind-address", address)
		scrape := func() ([]string, error) {
			response, err := http.Get("http://" + address + "/metrics")
			if err != nil {
				return nil, err
			}
			defer func() { _ = response.Body.Close() }()
			body, err := io.ReadAll(response.Body)
			return strings.Split(strings.ReplaceAll(string(body), "disruption_status_", ""), "\n"), err
		}

		Eventually(scrape).Should(ContainElements(
			`nodes{nodepool="web"} 4`, `nodes_disrupting{nodepool="web"} 1`, `nodes_not_ready{nodepool="web"} 0`, `nodes_drifted{nodepool="web"} 1`,
			`allowed{nodepool="web",reason="Empty"} 2`, `limit{nodepool="web",reason="Empty"} 3`,
			`blocked{nodepool="web",reason="Drifted"} 1`, `blocked{nodepool="web",reason="Empty"} 0`,
			`state{nodepool="web",reason="Underutilized",state="Unlimited"} 1`,
			fmt.Sprint(`oldest_disruption_start_timestamp_seconds{nodepool="web"} `, float64(picked.Unix())),
			`writes_total{target="crd"} 2`, `writes_total{target="event"} 2`, `errors_total{target="status"} 0`, `field_available 1`,
			`cannot_launch{nodepool="web"} 0`, `nodes_stuck_starting{nodepool="web"} 0`,
			`watch_up{resource="nodepools"} 1`, `watch_up{resource="customresourcedefinitions"} 1`, `watch_up{resource="pods"} 1`,
			MatchRegexp(`^last_successful_pass_timestamp_seconds [1-9]`),
		))
		Expect(scrape()).NotTo(ContainElement(Or(HavePrefix(`limit{nodepool="web",reason="Underutilized"}`), HavePrefix("next_change"))))

		env.DeletePool("web")
		Eventually(scrape).ShouldNot(ContainElement(ContainSubstring(`nodepool="web"`)))
	})
}
