package cleanup

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
)

// policyPatience lets the API server unload a policy that Helm has only just deleted.
var policyPatience = wait.Backoff{Steps: 11, Duration: 500 * time.Millisecond}

var errPolicy = errors.New("an admission policy would put the extension back on the NodePool CRD, so nothing was changed. " +
	"Uninstall the chart, or run `kubectl delete mutatingadmissionpolicybinding,mutatingadmissionpolicy disruption-status`, and run cleanup again")

// checkAdmission tries the removal as a dry run. That finds the policy under any name and API version,
// with no RBAC permission to read policies.
func (c *cleaner) checkAdmission(ctx context.Context) error {
	if c.KeepCRD {
		return nil
	}
	return retry.OnError(policyPatience, func(err error) bool { return errors.Is(err, errPolicy) || apierrors.IsConflict(err) }, func() error {
		crd, err := c.crds.Get(ctx)
		if err != nil {
			return fmt.Errorf("cannot read the CRD %s: %w", extension.CRDName, err)
		}
		ops := extension.Remove(crd)
		switch outcome, err := c.crds.DryRunPatch(ctx, crd, ops); {
		case err == nil && len(extension.Remove(outcome)) > 0:
			return errPolicy
		case err != nil && (len(ops) > 0 || apierrors.IsConflict(err)):
			return fmt.Errorf("cannot patch the CRD %s, so nothing was changed: %w. Pass --keep-crd to clean the NodePools alone", extension.CRDName, err)
		default:
			// A CRD that has nothing of ours need not be ours to patch, as where a cloud owns it.
			return nil
		}
	})
}

// crdOps returns the operations that are still to apply to the CRD.
func (c *cleaner) crdOps(crd *extension.CRD) []patch.Op {
	if c.KeepCRD {
		return nil
	}
	return append(extension.Remove(crd), extension.Release(crd)...)
}

func (c *cleaner) cleanCRD(ctx context.Context) error {
	if c.KeepCRD {
		c.Report("Left the NodePool CRD as it is.")
		return nil
	}
	// An interruption between the two patches would leave us owning the CRD's versions.
	ctx = context.WithoutCancel(ctx)
	removed, removeErr := c.patchCRD(ctx, extension.Remove)
	released, releaseErr := c.patchCRD(ctx, extension.Release)
	if err := errors.Join(removeErr, releaseErr); err != nil {
		return fmt.Errorf("cannot patch the CRD %s: %w. Run cleanup again before you upgrade Karpenter", extension.CRDName, err)
	}
	if removed {
		c.Report("Removed status.disruption and the columns from the NodePool CRD.")
	} else if released {
		c.Report("Removed our managedFields entry from the NodePool CRD.")
	}
	c.removed = c.removed || removed || released
	return nil
}

func (c *cleaner) patchCRD(ctx context.Context, opsFor func(*extension.CRD) []patch.Op) (patched bool, err error) {
	err = retry.RetryOnConflict(onConflict, func() error {
		crd, err := c.crds.Get(ctx)
		if ops := opsFor(crd); err == nil && len(ops) > 0 {
			_, err = c.crds.Patch(ctx, crd, ops)
			patched = err == nil
		}
		return err
	})
	return patched, err
}
