// Package deploy installs charts with the real Helm, and stands in for the kubelet that would run their
// pods. It imports cluster, fixtures, suite and tools.
package deploy

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// Name is the name of the release and of most of its objects, and Namespace is where it goes.
const (
	Name      = "disruption-status"
	Namespace = "budgets"
	HookName  = Name + "-cleanup"
)

// Site is a cluster to deploy to.
type Site struct {
	*suite.Env
	// Helm is the path of the helm to run. The default is the pinned one.
	Helm string
}

// Chart is the folder of the product's chart.
func Chart() string { return filepath.Join(tools.Root(), "charts", Name) }

// Key finds an object in the release's namespace.
func Key(name string) client.ObjectKey { return client.ObjectKey{Namespace: Namespace, Name: name} }

// HelmCommand prepares Helm, as the administrator.
func (s Site) HelmCommand(args ...string) *exec.Cmd {
	GinkgoHelper()
	helm, err := tools.Helm()
	Expect(err).NotTo(HaveOccurred())
	return s.Command(cmp.Or(s.Helm, helm), args...)
}

// Install installs a chart as the product's release, or upgrades to it, and returns what Helm prints.
func (s Site) Install(chart string, args ...string) string {
	GinkgoHelper()
	args = append([]string{"upgrade", "--install", Name, chart, "--namespace", Namespace, "--create-namespace", "--reset-values"}, args...)
	output, err := cluster.Output(s.HelmCommand(args...))
	Expect(err).NotTo(HaveOccurred())
	return output
}

// Leftovers lists the objects of the release, those of its hook, and the Lease.
func (s Site) Leftovers() []string {
	GinkgoHelper()
	const kinds = "deployments,services,jobs,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings,leases"
	names, err := s.Kubectl("get", "--all-namespaces", "-o=name", kinds)
	Expect(err).NotTo(HaveOccurred())
	return lo.Filter(strings.Fields(names), func(name string, _ int) bool { return strings.Contains(name, Name) })
}

// KubectlWith gives kubectl a manifest on its standard input.
func (s Site) KubectlWith(manifest string, args ...string) (string, error) {
	command := s.KubectlCommand(append(args, "-f", "-")...)
	command.Stdin = strings.NewReader(manifest)
	return cluster.Output(command)
}
