package tools

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The Kubernetes releases on offer. Conda-forge has builds of the older; the newer is built with Go.
const (
	Kubernetes134 = "1.34"
	Kubernetes136 = "1.36"
)

// DefaultKarpenter is the release that the product imports.
const DefaultKarpenter = "v1.14.1"

// Kubernetes returns the folder with kube-apiserver, kube-scheduler, kube-controller-manager and
// kubectl. Without a release it takes whichever is quicker to get.
func Kubernetes(release string) (string, error) {
	switch {
	case release == Kubernetes134 || release == "" && hasMicromamba():
		return conda("kubernetes-server=1.34.3", "kubernetes-client=1.34.3")
	case release == Kubernetes136 || release == "":
		// Without these, the programs call themselves v0.0.0-master.
		const version = "-X k8s.io/component-base/version."
		return build("kubernetes", "", version+"gitVersion=v1.36.3 "+version+"gitMajor=1 "+version+"gitMinor=36")
	default:
		return "", fmt.Errorf("no Kubernetes %s is pinned", release)
	}
}

// Helm returns the path of helm.
func Helm() (string, error) {
	if !hasMicromamba() {
		return program("helm")
	}
	return condaProgram("helm", "kubernetes-helm=4.2.0")
}

// Etcd returns the path of etcd. Conda-forge's is too old for streaming lists.
func Etcd() (string, error) { return program("etcd") }

// Kwok returns the path of kwok, which plays the kubelets.
func Kwok() (string, error) { return program("kwok") }

// Karpenter returns the path of a release of Karpenter with its kwok provider.
func Karpenter(release string) (string, error) { return program("karpenter-" + release) }

// KarpenterAWS returns the path of Karpenter with the real AWS provider, on that provider's in-memory APIs.
func KarpenterAWS() (string, error) { return program("karpenter-aws") }

// KarpenterAzure returns the path of Karpenter with the real Azure provider, on that provider's in-memory APIs.
func KarpenterAzure() (string, error) { return program("karpenter-azure") }

// Promtool returns the path of promtool.
func Promtool() (string, error) {
	dir, err := build("prometheus", "", "")
	return filepath.Join(dir, "promtool"), err
}

// Prometheus returns the path of prometheus, which is built together with promtool.
func Prometheus() (string, error) {
	dir, err := build("prometheus", "", "")
	return filepath.Join(dir, "prometheus"), err
}

// GolangciLint returns the path of golangci-lint.
func GolangciLint() (string, error) { return program("golangci-lint") }

// Apidiff returns the path of apidiff.
func Apidiff() (string, error) { return program("apidiff") }

// Product builds one of the programs under cmd from the checkout as it is now, and returns its path.
func Product(name string) (string, error) {
	path := filepath.Join(Root(), "bin", name)
	return path, run(exec.Command("go", "-C", Root(), "build", "-o", path, "./cmd/"+name))
}

func hasMicromamba() bool {
	_, err := exec.LookPath("micromamba")
	return err == nil
}

func conda(packages ...string) (string, error) {
	if !hasMicromamba() {
		return "", fmt.Errorf("cannot install %s from conda-forge: micromamba is not on the PATH", strings.Join(packages, " and "))
	}
	key, doing := strings.ReplaceAll(packages[0], "=", "-"), "installing "+strings.Join(packages, " and ")+" from conda-forge"
	dir, err := cached(key, doing, func(dir string) error {
		args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
		return run(exec.Command("micromamba", append(args, packages...)...))
	})
	return filepath.Join(dir, "bin"), err
}

func program(module string) (string, error) {
	dir, err := build(module, module, "")
	return filepath.Join(dir, module), err
}

// build builds the tools of a module under test/tools, each under its own name unless one is given.
func build(module, name, linkerFlags string) (string, error) {
	source := filepath.Join(Root(), "test", "tools", module)
	pins, err := os.ReadFile(filepath.Join(source, "go.mod"))
	if err != nil {
		return "", fmt.Errorf("%s is not pinned: %w", module, err)
	}
	ownFiles, _ := filepath.Glob(filepath.Join(source, "*.go"))
	for _, file := range ownFiles {
		code, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		pins = append(pins, code...)
	}
	key := fmt.Sprintf("%s-%.4x", module, sha256.Sum256(pins))
	return cached(key, "building "+module+" with Go, which can take several minutes", func(dir string) error {
		// The tags leave out Prometheus' cloud SDKs; no other tool has files that they select.
		command := exec.Command("go", "-C", source, "build", "-tags=remove_all_sd", "-ldflags=-s -w "+linkerFlags, "-o", dir+"/"+name, "tool")
		// Newer releases of Karpenter need a newer Go, which the go command then fetches.
		command.Env = append(os.Environ(), "GOTOOLCHAIN=auto")
		return run(command)
	})
}
