package plugin

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/status"
	"github.com/disruptionstatus/disruption-status/pkg/internal/terminal"
)

// nodeClassesTimeout is how long the first report is put off for the NodeClasses, which can change a verdict.
const nodeClassesTimeout = 3 * time.Second

// display is where status --watch goes.
type display interface {
	Show(*status.Report)
	// ShowOutage says that the last report may no longer be true.
	ShowOutage(cause error, now time.Time)
}

// watcher shows the selected pools until it is interrupted.
type watcher struct {
	*follower
	display display
	// firstCurrent is when the cluster had first been read, or zero.
	firstCurrent time.Time
}

// watch takes Ctrl-C for its normal end.
func (s *source) watch(ctx context.Context) error {
	f, err := s.newFollower()
	if err != nil {
		return err
	}
	var watches sync.WaitGroup
	defer watches.Wait()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := f.start(ctx, &watches, true); err != nil {
		return lo.Ternary(ctx.Err() == nil, err, nil)
	}
	w := &watcher{follower: f, display: s.newFeed()}
	if screen := terminal.NewScreen(s.out); screen != nil && s.output == "" {
		w.display = &status.Board{Screen: screen}
		defer screen.Close()
	}
	for pause := lookInterval; s.out.Err() == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		lookStarted := time.Now()
		if err := w.look(); err != nil {
			return err
		}
		pause = pauseAfter(lookStarted)
	}
	// Run reports the error in writing.
	return nil
}

func (s *source) newFeed() *status.Feed {
	feed := &status.Feed{Out: s.out, Log: s.log}
	if s.output != "" {
		feed.PrintData = func(report *status.Report) {
			if s.output == "yaml" {
				s.out.Line(terminal.Plain, "---")
			}
			render(s.out, s.output, report, status.Print)
		}
	}
	return feed
}

// look shows nothing new while the caches are catching up. Pools may come and go.
func (w *watcher) look() error {
	_, now := w.times()
	switch err := w.cluster.Err(); {
	case apierrors.IsForbidden(err):
		return err
	case err != nil:
		w.display.ShowOutage(err, now)
		return nil
	case !w.cluster.IsCurrent():
		return nil
	case w.firstCurrent.IsZero():
		w.firstCurrent = now
	}
	pools := w.selection.filter(sortedPools(w.cluster))
	if now.Sub(w.firstCurrent) < nodeClassesTimeout && slices.ContainsFunc(pools, w.cluster.NodeClasses.MayMissEdit) {
		return nil
	}
	view := w.view(pools, now)
	view.Unread = lo.FromPtr(view.Workloads).Unread
	assessed := view.Assess()
	if isAwaited := w.needWorkloads(slices.ContainsFunc(assessed, fleet.Pool.NeedsWorkloads), view); !isAwaited {
		w.display.Show(status.Of(view, assessed))
	}
	return nil
}
