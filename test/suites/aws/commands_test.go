package aws_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func kubectl(args ...string) string {
	GinkgoHelper()
	output, err := env.Kubectl(args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

func applyf(format string, args ...any) {
	GinkgoHelper()
	command := env.KubectlCommand("apply", "-f", "-")
	command.Stdin = strings.NewReader(fmt.Sprintf(format, args...))
	Expect(cluster.Output(command)).Error().NotTo(HaveOccurred())
}

var pluginPath = sync.OnceValue(func() string { return lo.Must(tools.Product("kubectl-karpenter_budgets")) })

// outcome has both streams, with the wrapping of lines undone.
type outcome struct {
	Code int
	Text string
}

// plugin also checks that a snapshot gives the same verdicts.
func plugin(args ...string) outcome {
	GinkgoHelper()
	o := pluginWith("", args...)
	env.ExpectSameFromSnapshot(pluginPath(), args...)
	return o
}

func pluginWith(stdin string, args ...string) outcome {
	command := env.Command(pluginPath(), args...)
	command.Stdin = strings.NewReader(stdin)
	output, _ := command.CombinedOutput()
	GinkgoWriter.Printf("$ %s\n%s", strings.Join(args, " "), output)
	return outcome{command.ProcessState.ExitCode(), strings.Join(strings.Fields(string(output)), " ")}
}

func claimNames(pool string) []string {
	return lo.Map(env.NodeClaims(pool), func(claim karpv1.NodeClaim, _ int) string { return claim.Name })
}

func rolloutEvents(pool string) []string {
	return lo.Filter(env.EventReasons(pool), func(reason string, _ int) bool { return strings.HasPrefix(reason, "Rollout") })
}

func isStalledOn(cause v1.HoldKind) OmegaMatcher {
	return And(HaveField("RolledOut().Reason", "Stalled"), HaveField("Rollout().LastStallCause", string(cause)))
}

func scrape() string {
	GinkgoHelper()
	response, err := http.Get("http://" + metricsAddress + "/metrics")
	Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	return string(lo.Must(io.ReadAll(response.Body)))
}
