package tools

import (
	"errors"
	"path/filepath"
)

// NewerKarpenter is the release whose CRDs tests upgrade to.
const NewerKarpenter = "v1.15.2"

// EcosystemManifests fetches all the manifests that the ecosystem suite reads, since it has no network, and returns their paths.
func EcosystemManifests() ([]string, error) {
	stages, stagesErr := KwokStages()
	flux, fluxErr := FluxCRDs()
	argo, argoErr := ArgoCDCRDs()
	operator, operatorErr := PrometheusOperatorCRDs()
	older, olderErr := KarpenterCRDs(DefaultKarpenter)
	newer, newerErr := KarpenterCRDs(NewerKarpenter)
	return append(append(stages, flux...), argo, operator, older, newer), errors.Join(stagesErr, fluxErr, argoErr, operatorErr, olderErr, newerErr)
}

// ArgoCD returns the path of Argo CD's one binary. The variable ARGOCD_BINARY_NAME picks the program.
func ArgoCD() (string, error) { return program("argocd") }

// ArgoCDCRDs returns a folder with the CRDs of the pinned Argo CD.
func ArgoCDCRDs() (string, error) {
	return extract("github.com/argoproj/argo-cd/v3", "v3.2.11", "manifests/crds/*-crd.yaml")
}

// Redis returns the path of redis-server, which Argo CD needs.
func Redis() (string, error) { return condaProgram("redis-server", "redis-server=8.8.0") }

// Flux returns the folder with Flux's source-controller and kustomize-controller.
func Flux() (string, error) { return build("flux", "", "") }

// FluxCRDs returns the folders with the CRDs of those two controllers.
func FluxCRDs() ([]string, error) {
	var dirs []string
	for _, controller := range []string{"source-controller", "kustomize-controller"} {
		dir, err := extract("github.com/fluxcd/"+controller, "v1.9.0", "config/crd/bases/*.yaml")
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}

// PrometheusOperatorCRDs returns a folder with the CRDs of the two kinds that the chart can install.
func PrometheusOperatorCRDs() (string, error) {
	const crds = "example/prometheus-operator-crd/monitoring.coreos.com_"
	return extract("github.com/prometheus-operator/prometheus-operator", "v0.92.1", crds+"prometheusrules.yaml", crds+"servicemonitors.yaml")
}

// Helm3 returns the path of the helm of the previous major release.
func Helm3() (string, error) { return condaProgram("helm", "kubernetes-helm=3.15.1") }

// Runc returns the path of runc.
func Runc() (string, error) { return condaProgram("runc", "runc=1.4.1") }

// Krew returns the path of krew.
func Krew() (string, error) { return program("krew") }

func condaProgram(name, pin string) (string, error) {
	dir, err := conda(pin)
	return filepath.Join(dir, name), err
}
