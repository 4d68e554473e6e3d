package view

import (
	"context"
	"errors"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// readRecords returns why they could not be had, unless the cluster has no such CRD.
func (r *reading) readRecords(ctx context.Context) error {
	if r.Past.Source != "" {
		return nil
	}
	records, err := r.cache.ListRecords(ctx)
	if len(records) > 0 {
		r.Past = past.Of(past.FromRecords, records)
	}
	return lo.Ternary(apierrors.IsNotFound(err), nil, err)
}

// readPast falls back on Karpenter's events. If the past is what was asked for, it reports what it lacks.
func (r *reading) readPast(ctx context.Context, isAsked bool) error {
	recordsErr := r.readRecords(ctx)
	switch {
	case r.Past.Source != "" && isAsked:
		r.fillPast(ctx)
		return ctx.Err()
	case r.Past.Source != "":
		return nil
	case !isAsked:
	case recordsErr != nil && !apierrors.IsForbidden(recordsErr):
		return recordsErr
	default:
		r.noteUnread(snapshot.SourceRecords, recordsErr)
	}
	if r.needs.Scope == PastPools {
		if err := r.readInventory(ctx); err != nil {
			return errors.Join(recordsErr, err)
		}
	}
	if err := r.readPastFromEvents(ctx, isAsked); err != nil {
		return errors.Join(recordsErr, err)
	}
	return ctx.Err()
}

// fillPast adds what the records cannot tell: which of their nodes are still there, and which have gone without one.
// It reads more than the events only if there may be any such.
func (r *reading) fillPast(ctx context.Context) {
	stored, recorded := r.Past, r.Past.Claims()
	events, eventsErr := r.cache.ListEvents(ctx, func(e *snapshot.Event) bool { return !recorded[e.Object] })
	hasGaps := func(exists func(string) bool) bool { return len(disruption.FromEvents(events, nil, exists)) > 0 }
	if r.needs.Scope == PastPools {
		r.noteUnread(snapshot.SourceEvents, eventsErr)
		if !hasGaps(func(string) bool { return false }) && !stored.HasOpen() {
			return
		}
		if err := r.readInventory(ctx); err != nil {
			r.noteUnread(snapshot.SourceNodes, err)
			return
		}
	}
	stored.HasClaim = r.cache.Inventory.HasClaim
	if hasGaps(stored.HasClaim) && r.readPastFromEvents(ctx, true) == nil {
		stored = stored.FilledFrom(r.Past)
	}
	r.Past = stored
}

func (r *reading) readInventory(ctx context.Context) error {
	if _, err := r.listPools(ctx, true); err != nil {
		return err
	}
	return r.cache.Inventory.Err()
}

// readPastFromEvents reads the pods and their evictions only if the past is what was asked for.
func (r *reading) readPastFromEvents(ctx context.Context, isAsked bool) (err error) {
	workloads := r.Workloads
	if workloads == nil {
		needs := cluster.Needs{Events: true, Pods: isAsked, Namespace: r.needs.Namespace}
		if workloads, err = r.listWorkloads(ctx, needs); err != nil {
			return err
		}
		if unread, isUnread := findUnread(workloads, snapshot.SourceEvents); isUnread && isAsked {
			return errors.New("found no DisruptionRecords, and cannot read Karpenter's events: " + unread.Error)
		}
	}
	var evictions []*snapshot.Event
	if isAsked {
		// Without them the workloads are unknown, which the records say in any case.
		evictions, _ = r.cache.ListEventsOnPods(ctx, workloads.Namespace, karpenter.ReasonEvicted)
	}
	r.Past = past.OfEvents(workloads, evictions, r.cache.Pools.List(), r.cache.Inventory.HasClaim)
	return nil
}

func (r *reading) readPastPools(ctx context.Context) (err error) {
	if err := r.connect(); err != nil {
		return err
	}
	if err := r.readPast(ctx, true); err != nil {
		return err
	}
	if r.Past.Source == past.FromRecords {
		// Without it, nothing is said of whether a controller runs.
		_ = r.readLeases(ctx)
	}
	r.PoolNames, err = r.namePastPools(ctx)
	r.At, r.ReadTime = r.Times()
	return err
}

// namePastPools lets a pool that is gone be named while it has records.
func (r *reading) namePastPools(ctx context.Context) ([]string, error) {
	isRecorded := func(name string) bool { return len(r.Past.OfPool(name)) > 0 }
	if r.Selection.Selector.Empty() && lo.EveryBy(r.Selection.Names, isRecorded) {
		return r.Selection.Names, nil
	}
	// The events were read with the pools.
	if r.Past.Source == past.FromRecords {
		if _, err := r.listPools(ctx, false); err != nil {
			return nil, err
		}
	}
	gone := lo.FilterMap(r.Selection.Names, func(name string, _ int) (*snapshot.Pool, bool) {
		return &snapshot.Pool{Name: name}, isRecorded(name) && r.cache.Pools.Get(name) == nil
	})
	pools, err := r.Selection.choose(append(r.sortedPools(), gone...), "the cluster or its records")
	return lo.Map(pools, func(pool *snapshot.Pool, _ int) string { return pool.Name }), err
}
