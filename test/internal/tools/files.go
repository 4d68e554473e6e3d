package tools

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// KarpenterCRDs returns a folder with the CRDs of any release of Karpenter and of its kwok provider.
func KarpenterCRDs(release string) (string, error) {
	return extract("sigs.k8s.io/karpenter", release, "pkg/apis/crds/*.yaml", "kwok/apis/crds/*.yaml")
}

// AWSCRDs returns a folder with the CRD of EC2NodeClass.
func AWSCRDs() (string, error) {
	return extract("github.com/aws/karpenter-provider-aws", DefaultKarpenter, "pkg/apis/crds/karpenter.k8s.aws_ec2nodeclasses.yaml")
}

// AzureCRDs returns a folder with the CRD of AKSNodeClass, of the release that test/tools/karpenter-azure pins.
func AzureCRDs() (string, error) {
	const crd = "pkg/apis/crds/karpenter.azure.com_aksnodeclasses.yaml"
	return extract("github.com/Azure/karpenter-provider-azure", "v1.14.2", crd)
}

// KwokStages returns the files that make kwok bring nodes and pods up, and let pods go.
func KwokStages() ([]string, error) {
	dir, err := extract("sigs.k8s.io/kwok", "v0.8.0",
		"kustomize/stage/node/fast/node-initialize.yaml", "kustomize/stage/pod/fast/pod-ready.yaml", "kustomize/stage/pod/fast/pod-delete.yaml")
	if err != nil {
		return nil, err
	}
	return filepath.Glob(filepath.Join(dir, "*.yaml"))
}

// extract copies files out of a Go module into one folder.
func extract(module, version string, patterns ...string) (string, error) {
	name := module + "@" + version
	return cached(path.Base(module)+"-files-"+version, "fetching manifests from "+name, func(dir string) error {
		archive, err := download(name)
		if err != nil {
			return err
		}
		defer func() { _ = archive.Close() }()
		errs := []error{os.MkdirAll(dir, 0o750)}
		for _, pattern := range patterns {
			matches, err := fs.Glob(archive, name+"/"+pattern)
			errs = append(errs, err)
			for _, match := range matches {
				content, err := fs.ReadFile(archive, match)
				errs = append(errs, err, os.WriteFile(filepath.Join(dir, path.Base(match)), content, 0o600))
			}
		}
		return errors.Join(errs...)
	})
}

func download(name string) (*zip.ReadCloser, error) {
	command := exec.Command("go", "-C", os.TempDir(), "mod", "download", "-json", name)
	command.Env = append(os.Environ(), "GOTOOLCHAIN=local")
	// The command fails for a module that needs a newer Go, but has fetched and verified it by then.
	output, runErr := command.Output()
	var module struct{ Zip string }
	if json.Unmarshal(output, &module) != nil || module.Zip == "" {
		return nil, fmt.Errorf("%s: %w\n%s", command, runErr, strings.TrimSpace(string(output)))
	}
	return zip.OpenReader(module.Zip)
}

// RecordCRD returns the file with the checkout's CRD of DisruptionRecord.
func RecordCRD() string {
	return filepath.Join(Root(), "charts", "disruption-status", "files", "disruption-status.disruptionstatus.github.io_disruptionrecords.yaml")
}
