package view

import (
	"context"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/status"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
)

// watchNodeClassesTimeout is how long the first report is put off for the NodeClasses, which can change a verdict.
const watchNodeClassesTimeout = 3 * time.Second

// Display is where Watch shows the pools.
type Display interface {
	Show(*status.Report)
	// ShowOutage says that the last report may no longer be true.
	ShowOutage(cause error, now time.Time)
}

// Watch shows the selected pools until the context ends, or the display's page cannot be written.
func (l *Loader) Watch(ctx context.Context, display Display, page *terminal.Page) error {
	f := l.newFollower(Optional)
	f.needs.GonePools = true
	f.now = func() time.Time {
		_, now := l.Times()
		return now
	}
	f.needsWorkloads, f.nodeClassesTimeout = fleet.Pool.NeedsWorkloads, watchNodeClassesTimeout
	err := f.follow(ctx, func(found look) (bool, error) {
		if found.outage != nil {
			display.ShowOutage(found.outage, f.now())
		} else if found.view != nil {
			display.Show(status.New(*found.view, found.assessed))
		}
		return page.Err() != nil, nil
	})
	return lo.Ternary(ctx.Err() == nil, err, nil)
}
