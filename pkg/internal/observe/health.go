package observe

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

// probation is how long a watch must stay open after a gap to be trusted. The server opens even one
// that it cannot resume, and says so only in the first event.
const probation = 500 * time.Millisecond

// health tracks whether the watches have caught up, and logs each outage once.
type health struct {
	mu        sync.Mutex
	behind    sets.Set[string]
	failures  map[string]error
	synced    chan struct{}
	hasSynced bool
	reopened  time.Time
}

func newHealth(resources ...string) *health {
	return &health{behind: sets.New(resources...), failures: map[string]error{}, synced: make(chan struct{})}
}

// reporter returns the function to which the mirror of a resource reports.
func (h *health) reporter(ctx context.Context, resource string) func(error) {
	log := logr.FromContextOrDiscard(ctx).WithValues("resource", resource)
	return func(err error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		_, wasDown := h.failures[resource]
		switch {
		case err == nil:
			delete(h.failures, resource)
			if wasDown {
				log.Info("watching again")
			}
			h.behind.Delete(resource)
			if h.hasSynced {
				h.reopened = time.Now()
			} else if h.hasSynced = h.behind.Len() == 0; h.hasSynced {
				close(h.synced)
			}
		case errors.Is(err, kube.ErrGap):
			h.behind.Insert(resource)
		default:
			h.behind.Insert(resource)
			h.failures[resource] = fmt.Errorf("cannot watch %s: %w", resource, err)
			if !wasDown {
				log.Error(err, "cannot watch, so the status may fall behind; "+cure(err))
			}
		}
	}
}

func (h *health) isCurrent() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.behind.Len() == 0 && time.Since(h.reopened) > probation
}

func (h *health) err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return errors.Join(lo.Values(h.failures)...)
}

func cure(err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return "grant list and watch on the resource"
	case apierrors.IsNotFound(err):
		return "install Karpenter's CRDs"
	default:
		return "trying again until the API server answers"
	}
}
