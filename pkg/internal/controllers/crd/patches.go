package crd

import (
	"context"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
)

// extend adds the extension to the CRD, unless it is there or there is a reason to skip that.
func (c *Controller) extend(ctx context.Context, crd *extension.CRD) error {
	ops := c.options.Layout.Add(crd)
	if c.wasExtended && len(ops) > 0 {
		c.recordStrip(ctx, strippedBy(versionsManager(crd)))
	}
	c.wasExtended = len(ops) == 0
	if c.wasExtended || c.skipReason() != "" {
		return nil
	}
	patched, denied, err := c.patch(ctx, crd, ops)
	switch {
	case denied:
		c.pause(patchForbidden)
		return nil
	case err != nil:
		c.logFailure(ctx, err, denied, "cannot patch the NodePool CRD; trying again with back-off")
		return err
	case len(c.options.Layout.Add(patched)) > 0:
		c.recordStrip(ctx, strippedAtAdmission)
		c.enqueue()
	default:
		c.wasExtended = true
		logr.FromContextOrDiscard(ctx).Info("added status.disruption and the columns to the NodePool CRD")
	}
	return nil
}

// release gives up our managedFields entry whenever there is one, which also mends a crash between the
// two patches. No pause applies to it, since the entry makes the next upgrade of Karpenter's CRDs fail.
func (c *Controller) release(ctx context.Context, crd *extension.CRD) error {
	ops := extension.Release(crd)
	if len(ops) == 0 {
		return nil
	}
	_, denied, err := c.patch(ctx, crd, ops)
	c.logFailure(ctx, err, denied, "cannot remove our managedFields entry from the NodePool CRD, so a server-side apply of it will conflict. "+
		"Trying again with back-off; the controller needs the RBAC permission to patch "+extension.CRDName)
	return err
}

func (c *Controller) patch(ctx context.Context, crd *extension.CRD, ops []patch.Op) (patched *extension.CRD, denied bool, err error) {
	// A shutdown between the two patches would leave us owning the CRD's versions.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	patched, err = c.client.Patch(ctx, crd, ops)
	c.options.OnWrite(err)
	if err == nil {
		c.cache.update(patched)
	} else if !apierrors.IsForbidden(err) {
		// The patch may have lost a race, or been stored with its response lost.
		if fresh, err := c.client.Get(ctx); err == nil {
			c.cache.update(fresh)
		}
	}
	return patched, c.patchPermission.IsDenied(err), err
}

// logFailure logs each message once in a run of failures. A conflict or a passing 403 is routine.
func (c *Controller) logFailure(ctx context.Context, err error, denied bool, message string) {
	isRoutine := err == nil || apierrors.IsConflict(err) || apierrors.IsForbidden(err) && !denied
	if !isRoutine && c.lastFailure != message {
		c.lastFailure = message
		logr.FromContextOrDiscard(ctx).Error(err, message)
	}
}

func (c *Controller) recordStrip(ctx context.Context, reason skipReason) {
	if !c.strips.record(c.options.Clock.Now()) {
		return
	}
	c.pause(reason)
	if crd := c.cache.get(); crd != nil && c.options.Layout.Differs(crd) {
		logr.FromContextOrDiscard(ctx).Info(layoutContested)
	}
}

func (c *Controller) pause(reason skipReason) {
	c.pausedUntil, c.pauseReason = c.options.Clock.Now().Add(pauseDuration), reason
}

func (c *Controller) skipReason() skipReason {
	switch {
	case !c.options.Extend:
		return turnedOff
	case c.options.Clock.Now().Before(c.pausedUntil):
		return c.pauseReason
	default:
		return ""
	}
}
