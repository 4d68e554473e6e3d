package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

// health tracks the state of each watch, and logs each outage once.
type health struct {
	mu      sync.Mutex
	watches map[string]*watchState
	// denied has the optional resources whose missing permission has been logged. It outlasts their watches.
	denied    sets.Set[string]
	synced    chan struct{}
	hasSynced bool
}

type watchState struct {
	// required means that no status is computed while this watch is behind.
	required bool
	listed   bool
	// behind is nil while the watch is current. failure is nil unless it has been failing for a while.
	behind, failure error
}

var errNotListed = errors.New("the first list has not arrived")

func newHealth(required ...string) *health {
	h := &health{watches: map[string]*watchState{}, denied: sets.New[string](), synced: make(chan struct{})}
	for _, resource := range required {
		h.watches[resource] = &watchState{required: true, behind: errNotListed}
	}
	return h
}

// track returns the function to which the watch of a resource reports. One that is not required is tracked until
// the context ends.
func (h *health) track(ctx context.Context, resource string) func(error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if state := h.watches[resource]; state != nil && state.required {
		return func(err error) { h.record(ctx, resource, state, err) }
	}
	state := &watchState{behind: errNotListed}
	h.watches[resource] = state
	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.watches[resource] == state {
			delete(h.watches, resource)
		}
	})
	return func(err error) { h.record(ctx, resource, state, err) }
}

func (h *health) record(ctx context.Context, resource string, state *watchState, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	log := logr.FromContextOrDiscard(ctx).WithValues("resource", resource)
	state.behind = err
	switch {
	case errors.Is(err, kube.ErrGap):
		return
	case err == nil:
		if state.failure != nil {
			log.Info("watching again")
		}
		state.listed = true
		h.denied.Delete(resource)
	case !state.required && apierrors.IsForbidden(err):
		if !h.denied.Has(resource) {
			log.Info("going on without an optional resource; to have it read, " + cure(err))
		}
		h.denied.Insert(resource)
	case state.failure == nil || cure(state.failure) != cure(err):
		log.Error(err, "cannot watch, so the status may fall behind; "+cure(err))
	}
	state.failure = err
	if !h.hasSynced && h.areRequiredCurrent() {
		h.hasSynced = true
		close(h.synced)
	}
}

func (h *health) areRequiredCurrent() bool {
	for _, state := range h.watches {
		if state.required && state.behind != nil {
			return false
		}
	}
	return true
}

func (h *health) isCurrent() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.areRequiredCurrent()
}

// up does not count a routine gap as down.
func (h *health) up() map[string]bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	up := map[string]bool{}
	for resource, state := range h.watches {
		up[resource] = state.listed && state.failure == nil
	}
	return up
}

func (h *health) err() error {
	return h.describe(func(state *watchState) error { return state.failure })
}

func (h *health) trouble() error {
	return h.describe(func(state *watchState) error { return cmp.Or(state.failure, state.behind) })
}

// describe gives a missing permission alone, since apierrors looks only at the first of several errors.
func (h *health) describe(problemOf func(*watchState) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var failures []error
	for _, resource := range slices.Sorted(maps.Keys(h.watches)) {
		if state := h.watches[resource]; state.required && problemOf(state) != nil {
			failure := fmt.Errorf("cannot watch %s: %w", resource, problemOf(state))
			if apierrors.IsForbidden(failure) {
				return failure
			}
			failures = append(failures, failure)
		}
	}
	return errors.Join(failures...)
}

func cure(err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return "grant the RBAC permissions to list and watch the resource"
	case apierrors.IsNotFound(err):
		return "install Karpenter's CRDs"
	default:
		return "trying again until the API server answers"
	}
}
