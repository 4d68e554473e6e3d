package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/wait"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/terminal"
)

// syncTimeout is how long the first reading of the cluster may take, however short --timeout is.
const syncTimeout = 30 * time.Second

var (
	errTimeout = errors.New("timed out")
	errStalled = errors.New("the rollout is stalled")
)

// waiter watches the cluster until all selected pools are at a goal at the same moment.
type waiter struct {
	*follower
	tracker wait.Tracker
	// timeout is nil for none.
	timeout     *time.Duration
	failOnStall bool

	hasWarned bool
	// obstacles are those of the last look.
	obstacles []error
	// logged is the last line of progress for each pool, and for the connection under "".
	logged map[string]string
}

func (w *waiter) wait(ctx context.Context) (*wait.Report, error) {
	var watches sync.WaitGroup
	defer watches.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	started := time.Now()
	if w.timeout != nil {
		cause := fmt.Errorf("%w waiting for the cluster to answer", errTimeout)
		ctx, cancel = context.WithTimeoutCause(ctx, max(*w.timeout, syncTimeout)+2*maxLookInterval, cause)
		defer cancel()
	}
	if err := w.start(ctx, &watches, w.tracker.Goal.Kind == wait.RolledOut); err != nil {
		return nil, err
	}
	w.logged = map[string]string{}
	for pause := lookInterval; ; {
		select {
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), w.cluster.Trouble())
		case <-time.After(pause):
		}
		lookStarted := time.Now()
		if report, err := w.look(); err != nil || report != nil {
			return report, err
		}
		// Until there is something to tell, the first reading has its own time.
		hasAnswer := len(w.obstacles) > 0 || w.cluster.Err() != nil || time.Since(started) >= syncTimeout
		if w.timeout != nil && time.Since(started) >= *w.timeout && hasAnswer {
			return nil, errors.Join(fmt.Errorf("%w waiting for %s", errTimeout, w.tracker.Goal), errors.Join(w.obstacles...), w.cluster.Trouble())
		}
		pause = pauseAfter(lookStarted)
	}
}

// look returns the report once the goal is reached. It does not look while the caches are catching up,
// since an old view must not release a pipeline.
func (w *waiter) look() (*wait.Report, error) {
	if err := w.cluster.Err(); apierrors.IsForbidden(err) {
		return nil, err
	} else if err != nil {
		if w.logged[""] == "" {
			w.progress("", "trying again: "+err.Error())
		}
		w.tracker.Reset()
		return nil, nil
	}
	delete(w.logged, "")
	if !w.cluster.IsCurrent() {
		return nil, nil
	}
	pools, err := w.selection.chooseFrom(w.cluster)
	if err != nil {
		return nil, err
	}
	if w.tracker.Goal.Kind == wait.RolledOut && !w.knowsNodeClasses(pools) {
		return nil, nil
	}
	report, awaitsWorkloads := w.assess(pools, time.Now())
	if awaitsWorkloads {
		return nil, nil
	}
	if err := w.noteObstacles(report); err != nil || len(w.obstacles) > 0 {
		return nil, err
	}
	return report, nil
}

// knowsNodeClasses reports whether each is current or cannot be had, and warns once of the latter.
func (w *waiter) knowsNodeClasses(pools []*snapshot.Pool) bool {
	for _, pool := range pools {
		ref := pool.Spec.Template.NodeClassRef()
		_, gap := w.cluster.NodeClasses.Get(ref)
		switch {
		case gap == snapshot.GapFailing:
			w.progress("/nodeClass", "trying again: "+ref.String()+" "+string(gap))
		case gap != "" && !w.hasWarned:
			w.warn(ref.String() + ": " + rollout.DescribeGap(gap) + " Only --settle covers that time.")
			w.hasWarned = true
		}
		if w.cluster.NodeClasses.MayMissEdit(pool) {
			return false
		}
	}
	return true
}

// noteObstacles reports progress, and returns an error for a stall that should end the wait.
func (w *waiter) noteObstacles(report *wait.Report) error {
	var stalls []error
	w.obstacles = nil
	for _, item := range report.Items {
		if item.IsReached {
			continue
		}
		obstacle := fmt.Errorf("%s: %s", item.Name, item.Obstacle)
		w.progress(item.Name, obstacle.Error())
		if w.obstacles = append(w.obstacles, obstacle); item.IsStalled {
			stalls = append(stalls, obstacle)
		}
	}
	if w.failOnStall && len(stalls) > 0 {
		return errors.Join(errStalled, errors.Join(stalls...))
	}
	return nil
}

// assess has the workloads watched for as long as they can tell why a pool is short of the goal.
func (w *waiter) assess(pools []*snapshot.Pool, now time.Time) (report *wait.Report, awaitsWorkloads bool) {
	view := w.view(pools, now)
	assessed := view.Assess()
	awaitsWorkloads = w.needWorkloads(slices.ContainsFunc(assessed, w.tracker.Goal.NeedsWorkloads), view)
	return w.tracker.Look(assessed, now), awaitsWorkloads
}

func (w *waiter) progress(subject, text string) {
	if w.logged[subject] != text {
		w.logged[subject] = text
		w.log.Line(terminal.Plain, time.Now().UTC().Format(time.TimeOnly)+"Z "+text)
	}
}
