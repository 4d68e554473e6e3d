package operator

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

type kubeconfigFlag struct{ path string }

func (k *kubeconfigFlag) bind(flags *pflag.FlagSet) {
	flags.StringVar(&k.path, "kubeconfig", "",
		"the cluster's kubeconfig `file` (default: KUBECONFIG, then the pod's service account, then ~/.kube/config)")
}

func (k *kubeconfigFlag) load() (*rest.Config, error) {
	if k.path == "" && os.Getenv(clientcmd.RecommendedConfigPathEnvVar) == "" {
		if config, err := rest.InClusterConfig(); err == nil {
			return config, nil
		}
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = k.path, nil, false
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errors.New("no cluster is configured. Pass --kubeconfig, set KUBECONFIG, or run in a pod with a service account")
	case err != nil:
		return nil, fmt.Errorf("cannot load the kubeconfig: %w. Check --kubeconfig or KUBECONFIG", err)
	default:
		return config, nil
	}
}
