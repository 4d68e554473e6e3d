package kube

import (
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// failureGrace is how long a watch must keep failing to be reported. Every change of a CRD makes
	// the watches of its objects fail for a moment.
	failureGrace = 5 * time.Second
	// expiryGrace is the same for expired resource versions, which are routine unless they never end.
	expiryGrace = time.Minute
	// graceRetryDelay bounds the back-off during a grace period, so that its end is not overslept.
	graceRetryDelay     = 2 * time.Second
	maxDeniedRetryDelay = time.Minute
)

var watchBackoff = wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 10 * time.Second}

// outage is a run of failures of one watch. The zero value is none.
type outage struct {
	since    time.Time
	delay    wait.DelayFunc
	reported bool
	// openedWatches counts those that opened since it began, none of which has lasted.
	openedWatches int
}

// record takes a failure, and says whether to report it and when to try again.
func (o *outage) record(err error, denied bool) (report bool, delay time.Duration) {
	if o.since.IsZero() {
		o.since, o.delay = time.Now(), watchBackoff.DelayFunc()
	}
	delay = o.delay()
	switch {
	case denied:
		report, delay = true, min(max(time.Since(o.since), graceRetryDelay), maxDeniedRetryDelay)
	case isExpired(err):
		report = time.Since(o.since) >= expiryGrace
	case apierrors.IsForbidden(err), time.Since(o.since) < failureGrace && !errors.Is(err, errNoAnswer):
		delay = min(delay, graceRetryDelay)
	default:
		report = true
	}
	o.reported = o.reported || report
	return report, delay
}

func isExpired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }
