// Package cleanup takes out of a cluster all that the controller has put there.
package cleanup

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/controllers/crd"
	"github.com/disruptionstatus/disruption-status/pkg/internal/controllers/nodepool"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
)

const (
	requestTimeout = 30 * time.Second
	// comebackTime is longer than a running controller takes to put back what has gone.
	comebackTime = 3 * time.Second
)

// onConflict paces the tries to write an object that others write too.
var onConflict = wait.Backoff{Steps: 8, Duration: 20 * time.Millisecond, Factor: 2, Jitter: 0.5}

// Options say what to clean.
type Options struct {
	// KeepCRD leaves the extension to whoever put it on the CRD.
	KeepCRD bool
	// DeleteHistory deletes the DisruptionRecords with their CRD.
	DeleteHistory bool
	// LeaseNamespace, if set, is where the controller's Lease is deleted.
	LeaseNamespace string
	// Report is told of each thing done, in a sentence.
	Report func(string)
}

type cleaner struct {
	Options
	crds    crd.Client
	cache   *cluster.Cache
	pools   nodepool.Client
	leases  coordinationclient.LeasesGetter
	removed bool
}

// Run cleans the cluster. It can be run again, after a failure too.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout, config.WarningHandler = -1, requestTimeout, rest.NoWarnings{}
	crds, crdErr := crd.NewClient(config)
	cache, clusterErr := cluster.NewCache(config)
	pools, poolErr := nodepool.NewClient(config)
	leases, leaseErr := coordinationclient.NewForConfig(config)
	if err := errors.Join(crdErr, clusterErr, poolErr, leaseErr); err != nil {
		return fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	c := &cleaner{Options: options, crds: crds, cache: cache, pools: pools, leases: leases}
	if err := c.cleanKarpenter(ctx); err != nil {
		return err
	}
	return errors.Join(c.deleteLease(ctx), c.deleteHistory(ctx, config))
}

func (c *cleaner) cleanKarpenter(ctx context.Context) error {
	crd, err := c.crds.Get(ctx)
	switch {
	case apierrors.IsNotFound(err):
		c.Report("The cluster has no NodePool CRD, and so nothing of ours on it.")
		return nil
	case err != nil:
		return fmt.Errorf("cannot read the CRD %s: %w", extension.CRDName, err)
	}
	if err := c.checkAdmission(ctx); err != nil {
		return err
	}
	// The pools go first. Without its schema a stored field is only hidden, and could not be removed.
	served := extension.ServedBy(crd)
	if err := c.cleanPools(ctx, served); err != nil {
		return err
	}
	if err := c.cleanCRD(ctx); err != nil {
		return err
	}
	if !c.removed {
		c.Report("There was nothing to remove from the NodePools or their CRD.")
		return nil
	}
	return c.checkNothingReturns(ctx, served)
}

func (c *cleaner) checkNothingReturns(ctx context.Context, served extension.Served) error {
	select {
	case <-ctx.Done():
	case <-time.After(comebackTime):
	}
	crd, crdErr := c.crds.Get(ctx)
	pools, poolErr := c.markedPools(ctx, served)
	switch err := errors.Join(crdErr, poolErr); {
	case err != nil:
		return fmt.Errorf("cannot check the outcome: %w", err)
	case len(pools) > 0:
		return errors.New("the condition has come back, so a disruption-status controller is still running. Stop it, and run cleanup again")
	case len(c.crdOps(crd)) > 0:
		return errors.New("the extension has come back to the CRD. Stop the controller or GitOps tool that puts it there, and run cleanup again")
	default:
		return nil
	}
}

func (c *cleaner) deleteLease(ctx context.Context) error {
	if c.LeaseNamespace == "" {
		return nil
	}
	switch err := c.leases.Leases(c.LeaseNamespace).Delete(ctx, v1.Reporter, metav1.DeleteOptions{}); {
	case err == nil:
		c.Report("Deleted the controller's Lease.")
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("cannot delete the controller's Lease: %w", err)
	}
	return nil
}
