package karpenter_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var pluginPath = sync.OnceValue(func() string { return lo.Must(tools.Product("kubectl-karpenter_budgets")) })

// command has the real kubectl find the plugin on the PATH.
func command(args ...string) *exec.Cmd {
	cmd := env.KubectlCommand(append([]string{"karpenter-budgets"}, args...)...)
	path := slices.IndexFunc(cmd.Env, func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	cmd.Env[path] = "PATH=" + filepath.Dir(pluginPath()) + string(os.PathListSeparator) + strings.TrimPrefix(cmd.Env[path], "PATH=")
	return cmd
}

func startPlugin(args ...string) *gexec.Session {
	session := lo.Must(gexec.Start(command(args...), GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

// prose runs a command that must succeed, and undoes the wrapping of its lines.
func prose(args ...string) string {
	GinkgoHelper()
	out := plugin(args...)
	GinkgoWriter.Print(out)
	return strings.Join(strings.Fields(out), " ")
}

func items[T any](args ...string) []T {
	GinkgoHelper()
	out := plugin(append(args, "-o", "json")...)
	var report struct{ Items []T }
	Expect(json.Unmarshal([]byte(out), &report)).To(Succeed())
	return report.Items
}

// plugin also checks that a snapshot gives the same verdicts.
func plugin(args ...string) string {
	GinkgoHelper()
	out, err := cluster.Output(command(args...))
	Expect(err).NotTo(HaveOccurred())
	env.ExpectSameFromSnapshot(pluginPath(), args...)
	return out
}

// inTwoMinutes is for a verdict that the plugin comes to by itself only once the cause has some age.
func inTwoMinutes() []string {
	return []string{"--at=" + time.Now().Add(2*time.Minute).UTC().Format(time.RFC3339)}
}
