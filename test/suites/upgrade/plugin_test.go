package upgrade_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

type answer struct {
	ExitCode       int
	Stdout, Stderr string
}

// ask runs a plugin among the test data of the last release.
func ask(plugin, kubeconfig, line string) answer {
	GinkgoHelper()
	var stdout, stderr bytes.Buffer
	command := exec.Command(plugin, strings.Fields(line)...)
	command.Dir = releasedFile("pkg/plugin/testdata")
	command.Env = []string{"HOME=" + GinkgoT().TempDir(), "KUBECONFIG=" + kubeconfig}
	command.Stdout, command.Stderr = &stdout, &stderr
	Expect(command.Start()).To(Succeed())
	_ = command.Wait()
	return answer{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// noCluster returns a kubeconfig whose server is not there. With none, a client would try its default address.
func noCluster() string {
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	const format = `{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "http://127.0.0.1:%d"}}]}`
	lo.Must0(os.WriteFile(kubeconfig, fmt.Appendf(nil, format, lo.Must(cluster.FreePort())), 0o600))
	return kubeconfig
}

// expectSameAnswer holds the checkout's plugin to the exit code of the released one, and to all the JSON that it prints.
func expectSameAnswer(kubeconfig, line string, exitCode int) {
	GinkgoHelper()
	released := ask(releasedProgram(pluginName), kubeconfig, line+" -o json")
	current := ask(checkoutPlugin(), kubeconfig, line+" -o json")
	Expect([]answer{released, current}).To(HaveEach(HaveField("ExitCode", exitCode)))
	if exitCode == 0 || released.Stdout != "" {
		Expect(lostPaths(released.Stdout, current.Stdout, slices.Concat(prose, ofTheMoment)...)).To(BeEmpty())
	}
}

var _ = Describe("the plugin keeps the last release's", func() {
	It("commands and flags", func() {
		find := func(pattern, plugin, line string) []string {
			help := ask(plugin, noCluster(), line)
			Expect(help.ExitCode).To(BeZero(), help.Stderr)
			return lo.FlatMap(regexp.MustCompile(pattern).FindAllStringSubmatch(help.Stdout, -1), func(match []string, _ int) []string {
				return lo.Uniq(lo.Compact(match[1:]))
			})
		}
		// A short flag counts together with the long one that it stands for.
		const command, flag = `(?m)^  ([a-z]+) +[A-Z]`, `(?m)^  (?:    |(-\w, --[a-z-]+))(--[a-z-]+)?`
		released := releasedProgram(pluginName)
		commands := find(command, released, "--help")
		Expect(commands).To(ContainElements("status", "wait", "freeze", "options"))
		Expect(find(command, checkoutPlugin(), "--help")).To(ContainElements(commands))

		var all []string
		for _, line := range append(lo.Map(commands, func(name string, _ int) string { return name + " --help" }), "options") {
			flags, current := find(flag, released, line), find(flag, checkoutPlugin(), line)
			// A flag may have gained a short form.
			for _, both := range current {
				_, long, _ := strings.Cut(both, ", ")
				current = append(current, long)
			}
			Expect(current).To(ContainElements(flags), line)
			all = append(all, flags...)
		}
		Expect(all).To(ContainElements("--fail-on-stall", "-f, --filename", "--kubeconfig"))
	})

	const at, pools = " --at 2026-03-02T09:00:00Z", " -f pools.yaml --nodes 20"
	DescribeTable("JSON and exit code on files:", func(line string, exitCode int) { expectSameAnswer(noCluster(), line, exitCode) },
		EntryDescription("%s exits %d"),
		Entry(nil, "explain"+pools+at, 0),
		Entry(nil, "explain -f inputs/11-expiry-in-freeze.yaml --budgeted-repair"+at, 0),
		Entry(nil, "timeline --days 7 --timezone Europe/Berlin"+pools+at, 0),
		Entry(nil, "estimate --per-node 10m --try 5%,3"+pools+at, 0),
		Entry(nil, "window --days sat --start 02:00 --end 06:00 --timezone Asia/Tokyo", 0),
		Entry(nil, "freeze web -f pools.yaml --from 2036-12-23 --to 2037-01-02", 0),
		Entry(nil, "lint web"+pools+at, 0),
		Entry(nil, "lint"+pools+at, 1),
		Entry(nil, "lint -k inputs/03-merge-patch/prod"+at, 0),
		Entry(nil, "lint -f inputs/13-one-bad-pool"+at, 2),
		Entry(nil, "explain absent"+pools, 2),
		Entry(nil, "explain -f absent.yaml", 2),
		Entry(nil, "timeline --absent"+pools, 2),
		Entry(nil, "status", 2),
	)
})

// clusterAnswerSpecs ask about the pools that createPools makes, so far ahead of the present.
func clusterAnswerSpecs(lead time.Duration) {
	DescribeTable("has the released plugin's JSON and exit code:", func(line string, exitCode int) {
		// The NodePools in files are the cluster's own, with or without an edit that drifts.
		for name, edit := range map[string]*strings.Replacer{"SAME": strings.NewReplacer(), "EDITED": strings.NewReplacer("c-2x-", "c-4x-")} {
			if strings.Contains(line, name) {
				file := filepath.Join(GinkgoT().TempDir(), "pools.yaml")
				lo.Must0(os.WriteFile(file, []byte(edit.Replace(lo.Must(site.Kubectl("get", "nodepools", "done", "held", "-o=yaml")))), 0o600))
				line = strings.ReplaceAll(line, name, file)
			}
		}
		expectSameAnswer(site.Kubeconfig, strings.ReplaceAll(line, "TIME", time.Now().Add(lead).UTC().Format(time.RFC3339)), exitCode)
	},
		EntryDescription("%s exits %d"),
		Entry(nil, "status --at TIME", 0),
		Entry(nil, "status done moving waiting --check --at TIME", 0),
		Entry(nil, "status held --check --at TIME", 1),
		Entry(nil, "status absent", 2),
		Entry(nil, "explain --at TIME", 0),
		Entry(nil, "explain node/moving-1 --at TIME", 0),
		Entry(nil, "explain pod/held-0 -n default --at TIME", 0),
		Entry(nil, "estimate --per-node 10m --try 2 --at TIME", 0),
		Entry(nil, "timeline --at TIME", 0),
		Entry(nil, "lint done --at TIME", 0),
		Entry(nil, "plan -f SAME --at TIME", 0),
		Entry(nil, "plan -f EDITED --at TIME", 1),
		Entry(nil, "wait done --for=rolled-out --timeout=0", 0),
		Entry(nil, "wait done --for=allowed --timeout=0", 0),
		Entry(nil, "wait held --for=rolled-out --timeout=0", 1),
		Entry(nil, "wait absent --for=frozen", 2),
	)
}
