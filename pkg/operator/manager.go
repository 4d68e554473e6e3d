package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/version"
)

// The Lease is renewed less often than controller-runtime's default, since idle that is all we send,
// and it survives a short outage of the API server. A leader that is stopped hands over at once.
const (
	leaseDuration = 40 * time.Second
	renewDeadline = 30 * time.Second
	retryPeriod   = 5 * time.Second
)

func runController(ctx context.Context, kubeconfig *kubeconfigFlag, flags controllerFlags, logs io.Writer) error {
	if err := flags.complete(); err != nil {
		return usageError{err}
	}
	log := startLog(logs, flags.logLevel)
	config, err := kubeconfig.load()
	if err != nil {
		return err
	}
	saveMemory(config)
	if err := preflight(ctx, config, flags); err != nil && ctx.Err() == nil {
		return err
	}
	m, err := newManager(config, flags, log)
	if err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	c := controller.New(
		controller.WithInterval(flags.interval), controller.WithProgressDeadline(flags.progressDeadline),
		controller.WithExtendCRD(flags.extendCRD), controller.WithBudgetedRepair(flags.budgetedRepair),
		controller.WithHistory(flags.historyRetention, flags.historyLimit),
		controller.WithCompactColumns(flags.columns == extension.Compact),
	)
	if err := errors.Join(c.Register(ctx, m), m.AddHealthzCheck("passes", c.Healthy), m.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	log.Info("starting", "version", version.String(), "interval", flags.interval.String())
	return m.Start(ctx)
}

func newManager(config *rest.Config, flags controllerFlags, log logr.Logger) (manager.Manager, error) {
	options := manager.Options{
		Logger:                        log,
		Metrics:                       metricsserver.Options{BindAddress: flags.metricsAddress},
		HealthProbeBindAddress:        flags.probeAddress,
		LeaderElection:                flags.leaderElect,
		LeaderElectionID:              v1.Reporter,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 ptr.To(leaseDuration),
		RenewDeadline:                 ptr.To(renewDeadline),
		RetryPeriod:                   ptr.To(retryPeriod),
	}
	if flags.leaderElect {
		lock, err := newLeaseLock(config, flags.leaseNamespace)
		if err != nil {
			return nil, err
		}
		options.LeaderElectionResourceLockInterface = lock
	}
	return manager.New(config, options)
}

// newLeaseLock makes a lock that records no events, which would need one more RBAC permission.
func newLeaseLock(config *rest.Config, namespace string) (resourcelock.Interface, error) {
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 3
	client, err := coordinationclient.NewForConfig(config)
	host, _ := os.Hostname()
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: v1.Reporter},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}, err
}
