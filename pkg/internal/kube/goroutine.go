package kube

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

// restartDelay keeps a panic that recurs from filling the log.
const restartDelay = 10 * time.Second

// Go calls run in a new goroutine of the group. A panic would end a host that embeds the controller, so
// it is logged instead, and run is called again unless the context has ended.
func Go(ctx context.Context, group *sync.WaitGroup, run func(context.Context)) {
	group.Go(func() {
		for {
			err := Recover(ctx, func() error { run(ctx); return nil })
			if err == nil || !sleep(ctx, restartDelay) {
				return
			}
		}
	})
}

// Recover calls run, and turns its panic into an error, which it logs with the stack.
func Recover(ctx context.Context, run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
			logr.FromContextOrDiscard(ctx).Error(err, "recovered from a panic; please report this as a bug", "stack", string(debug.Stack()))
		}
	}()
	return run()
}

// sleep reports whether the time has passed before the context ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
