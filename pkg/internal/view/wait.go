package view

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/wait"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// syncTimeout is how long the first reading of the cluster may take, however short the time-out is.
const syncTimeout = 30 * time.Second

// The negative answers of Wait.
var (
	ErrTimeout = errors.New("timed out")
	ErrStalled = errors.New("the rollout is stalled")
)

// WaitOptions say what Wait waits for.
type WaitOptions struct {
	Goal wait.Goal
	// Timeout is nil for none.
	Timeout     *time.Duration
	FailOnStall bool
}

// Wait returns once all selected pools are at the goal at the same moment, and logs their progress until then.
func (l *Loader) Wait(ctx context.Context, options WaitOptions) (*wait.Report, error) {
	isRollout := options.Goal.Kind == wait.RolledOut
	f := l.newFollower(lo.Ternary(isRollout, Optional, NotNeeded))
	f.now, f.needsWorkloads = time.Now, options.Goal.NeedsWorkloads
	if isRollout {
		// The gate must never pass on an edit that it has missed.
		f.nodeClassesTimeout = math.MaxInt64
	}
	if options.Timeout != nil {
		var cancel context.CancelFunc
		cause := fmt.Errorf("%w waiting for the cluster to answer", ErrTimeout)
		ctx, cancel = context.WithTimeoutCause(ctx, max(*options.Timeout, syncTimeout)+2*maxLookInterval, cause)
		defer cancel()
	}
	w := &waiter{
		follower: f, WaitOptions: options, tracker: wait.Tracker{Goal: options.Goal},
		started: time.Now(), logged: map[string]string{},
	}
	err := f.follow(ctx, w.take)
	return w.reached, err
}

type waiter struct {
	*follower
	WaitOptions
	tracker wait.Tracker
	started time.Time

	reached *wait.Report
	// obstacles are those of the last verdict.
	obstacles []error
	// logged is the last line of progress for each pool, and for the connection under "".
	logged    map[string]string
	hasWarned bool
}

func (w *waiter) take(found look) (isDone bool, err error) {
	w.noteOutage(found.outage)
	if found.isCurrent {
		if _, err := w.Selection.choose(found.all, "the cluster"); err != nil {
			return false, err
		}
		w.noteNodeClassGaps(found.selected)
		w.warnOfUnknownFields(found.selected)
	}
	var report *wait.Report
	if found.assessed != nil {
		// A verdict that is not shown yet still tells that the goal has to settle again.
		report = w.tracker.Look(found.assessed, w.now())
		if err := w.tracker.CheckLaunching(found.assessed, w.now()); err != nil && w.FailOnStall {
			return false, errors.Join(ErrStalled, err)
		}
	}
	if found.view != nil {
		if err := w.noteObstacles(report); err != nil {
			return false, err
		}
		if len(w.obstacles) == 0 {
			w.reached = report
			w.noteUnchecked(report)
			return true, nil
		}
	}
	// Until there is something to tell, the first reading has its own time.
	elapsed := time.Since(w.started)
	hasAnswer := len(w.obstacles) > 0 || found.outage != nil || elapsed >= syncTimeout
	if w.Timeout != nil && elapsed >= *w.Timeout && hasAnswer {
		timeout := fmt.Errorf("%w waiting for %s", ErrTimeout, w.Goal)
		return false, errors.Join(timeout, errors.Join(w.obstacles...), w.cache.Trouble())
	}
	return false, nil
}

// noteOutage logs each outage once. Anything may happen in it, so the goal has to settle again.
func (w *waiter) noteOutage(outage error) {
	if outage == nil {
		delete(w.logged, "")
		return
	}
	if w.logged[""] == "" {
		w.progress("", "trying again: "+outage.Error())
	}
	w.tracker.Reset()
}

// noteNodeClassGaps warns once of a NodeClass that cannot be had.
func (w *waiter) noteNodeClassGaps(pools []*snapshot.Pool) {
	if w.Goal.Kind != wait.RolledOut {
		return
	}
	for _, pool := range pools {
		ref := pool.Spec.Template.NodeClassRef()
		switch _, gap := w.cache.NodeClasses.Get(ref); {
		case gap == snapshot.GapFailing:
			w.progress("/"+ref.String(), "trying again: "+ref.String()+" "+string(gap))
		case gap != "" && !w.hasWarned:
			w.Warn(ref.String() + ": " + rollout.DescribeGap(gap) + " Only --settle covers that time.")
			w.hasWarned = true
		}
	}
}

func (w *waiter) noteUnchecked(report *wait.Report) {
	names := lo.FilterMap(report.Items, func(item wait.Item, _ int) (string, bool) { return item.Name, item.IsUnchecked })
	if len(names) > 0 {
		w.Warn("the moved pods of " + words.Some(names) + " were not checked, since they may not be read or moved " +
			"before anybody looked.")
	}
	for _, item := range report.Items {
		pool := w.cache.Pools.Get(item.Name)
		if pool == nil || w.Goal.Kind != wait.RolledOut {
			continue
		}
		if class, _ := w.cache.NodeClasses.Get(pool.Spec.Template.NodeClassRef()); class.MayBeUnseen(pool) {
			w.Warn(item.Name + ": " + rollout.MayBeUnseen)
		}
	}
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
		w.obstacles = append(w.obstacles, obstacle)
		if w.FailOnStall && item.IsStalled {
			stalls = append(stalls, obstacle)
		} else {
			w.progress(item.Name, obstacle.Error())
		}
	}
	if len(stalls) > 0 {
		return errors.Join(ErrStalled, errors.Join(stalls...))
	}
	return nil
}

func (w *waiter) progress(subject, text string) {
	if w.logged[subject] != text {
		w.logged[subject] = text
		w.Log.Line(terminal.Plain, time.Now().UTC().Format(time.TimeOnly)+"Z "+text)
	}
}
