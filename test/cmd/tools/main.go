// Command tools fetches or builds the pinned tools that it is given by name, and prints their paths.
// Tests do so themselves on first use, but `go test` would hide the progress and count the time.
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func main() {
	for _, name := range os.Args[1:] {
		path, err := find(name)
		if err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			os.Exit(1)
		}
		fmt.Println(path)
	}
}

func find(name string) (string, error) {
	switch program, release, _ := strings.Cut(name, "@"); program {
	case "kubernetes":
		return tools.Kubernetes(release)
	case "karpenter":
		return tools.Karpenter(release)
	case "karpenter-aws":
		return tools.KarpenterAWS()
	case "karpenter-azure":
		return tools.KarpenterAzure()
	case "etcd":
		return tools.Etcd()
	case "kwok":
		return tools.Kwok()
	case "helm":
		return tools.Helm()
	case "promtool":
		return tools.Promtool()
	case "prometheus":
		return tools.Prometheus()
	case "helm3":
		return tools.Helm3()
	case "argocd":
		return tools.ArgoCD()
	case "redis":
		return tools.Redis()
	case "flux":
		return tools.Flux()
	case "krew":
		return tools.Krew()
	case "runc":
		return tools.Runc()
	case "ecosystem-manifests":
		dirs, err := tools.EcosystemManifests()
		return strings.Join(dirs, "\n"), err
	case "apidiff":
		return tools.Apidiff()
	case "golangci-lint":
		return tools.GolangciLint()
	case "goreleaser":
		return tools.GoReleaser()
	case "syft":
		return tools.Syft()
	case "actionlint":
		return tools.Actionlint()
	case "shellcheck":
		return tools.Shellcheck()
	case "govulncheck":
		return tools.Govulncheck()
	default:
		return "", fmt.Errorf("no tool is named %q", name)
	}
}
