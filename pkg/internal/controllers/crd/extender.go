package crd

import (
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/clock"

	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
)

const (
	maxStrips       = 3
	stripMemory     = 10 * time.Minute
	maxFailureDelay = time.Minute
)

// extender decides when to patch the CRD, and does.
type extender struct {
	client  Client
	enabled bool
	clock   clock.PassiveClock
	onWrite func(error)

	crd *extension.CRD
	// complete says that the addition was whole when last seen, or has been made since.
	complete bool
	strips   []time.Time
	// No addition is made before pausedUntil, because of pausedBy.
	pausedUntil time.Time
	pausedBy    hindrance
	// No request at all is sent before retryAt.
	retryAt      time.Time
	failureDelay time.Duration
}

// see takes a version of the CRD, unless a reply has already brought a newer one.
func (e *extender) see(crd *extension.CRD) {
	if crd != nil && e.crd != nil {
		if order, _ := resourceversion.CompareResourceVersion(crd.ResourceVersion, e.crd.ResourceVersion); order < 0 {
			return
		}
	}
	if e.crd = crd; crd == nil {
		return
	}
	complete := len(extension.Add(crd)) == 0
	if e.complete && !complete {
		e.countStrip()
	}
	e.complete = complete
}

func (e *extender) countStrip() {
	now := e.clock.Now()
	e.strips = append(slices.DeleteFunc(e.strips, func(at time.Time) bool { return now.Sub(at) > stripMemory }), now)
	if len(e.strips) >= maxStrips {
		e.pausedUntil, e.pausedBy = now.Add(pauseAfterRefusal), reverted
		// After the pause, one more strip is enough to start the next.
		e.strips = slices.Repeat([]time.Time{e.pausedUntil}, maxStrips-1)
	}
}

// tend makes whichever patches are due, and says how the CRD stands, unless that is about to change.
func (e *extender) tend(ctx context.Context) (presence extension.Presence, why hindrance, decided bool) {
	if e.crd == nil {
		return extension.Absent, "", false
	}
	if !e.complete && e.hindrance() == "" && e.send(ctx, extension.Add(e.crd), true) {
		logr.FromContextOrDiscard(ctx).Info("added status.disruption and the columns to the NodePool CRD")
	}
	// This also mends a crash between the two patches, so it does not depend on having sent the first.
	if ops := extension.Release(e.crd); len(ops) > 0 {
		e.send(ctx, ops, false)
	}
	presence, why = extension.Inspect(e.crd), e.hindrance()
	if presence == extension.Absent && why == "" && e.failureDelay >= 4*tick {
		why = "patching the CRD keeps failing, with the error logged above"
	}
	return presence, why, presence != extension.Absent || why != ""
}

func (e *extender) hindrance() hindrance {
	switch {
	case !e.enabled:
		return turnedOff
	case e.clock.Now().Before(e.pausedUntil):
		return e.pausedBy
	default:
		return ""
	}
}

func (e *extender) send(ctx context.Context, ops []patch.Op, adds bool) (accepted bool) {
	if e.clock.Now().Before(e.retryAt) {
		return false
	}
	// A shutdown between the two patches would leave us owning the CRD's versions.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	patched, err := e.client.Patch(ctx, e.crd, ops)
	e.onWrite(err)
	switch {
	case err == nil:
		// An addition that admission takes out again at once counts as a strip too.
		e.complete, e.failureDelay = e.complete || adds, 0
		e.see(patched)
	case apierrors.IsConflict(err):
		if fresh, err := e.client.Get(ctx); err == nil {
			e.see(fresh)
		}
	case apierrors.IsForbidden(err):
		e.pausedUntil, e.pausedBy = e.clock.Now().Add(pauseAfterRefusal), patchForbidden
		e.retryAt = e.pausedUntil
	default:
		if e.failureDelay == 0 {
			logr.FromContextOrDiscard(ctx).Error(err, "cannot patch the NodePool CRD; trying again with back-off")
		}
		e.failureDelay = min(max(2*e.failureDelay, tick/2), maxFailureDelay)
		e.retryAt = e.clock.Now().Add(e.failureDelay)
	}
	return err == nil
}
