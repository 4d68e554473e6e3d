package view

import (
	"context"
	"errors"
	"time"

	"github.com/samber/lo"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
)

const versionTimeout = 2 * time.Second

// ErrNoCluster means that neither a kubeconfig nor a flag names a cluster.
var ErrNoCluster = errors.New("no cluster is configured")

// ControllerVersions returns those of the controller's running pods, and gives up soon.
func (l *Loader) ControllerVersions(ctx context.Context) ([]string, error) {
	config, err := l.restConfig()
	if err != nil {
		return nil, err
	}
	if config.Host == clientcmd.ClusterDefaults.Server && lo.FromPtr(l.Connection.APIServer) == "" {
		return nil, ErrNoCluster
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A kubeconfig's credential program would outlast a context.
	answer := lo.Async2(func() ([]string, error) { return cluster.ControllerVersions(ctx, config) })
	select {
	case found := <-answer:
		return found.Unpack()
	case <-time.After(versionTimeout):
		return nil, errors.New("the cluster did not answer within " + versionTimeout.String())
	}
}
