package plugin

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/history"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// addRecords reads the DisruptionRecords. It returns why they could not be had, unless the cluster has no such CRD.
func addRecords(ctx context.Context, l loaded, view *fleet.View) error {
	records, err := observe.ListRecords(ctx, l.config)
	if len(records) > 0 {
		view.Past = past.Of(past.FromRecords, records)
	}
	return lo.Ternary(apierrors.IsNotFound(err), nil, err)
}

// addPast falls back on Karpenter's events. If the past is what was asked for, it reads the evictions too, and reports what it lacks.
func (a *app) addPast(ctx context.Context, l loaded, view *fleet.View, isAsked bool) (err error) {
	recordsErr := addRecords(ctx, l, view)
	switch {
	case view.Past.Source != "":
		return nil
	case isAsked && recordsErr != nil && !apierrors.IsForbidden(recordsErr):
		return recordsErr
	case isAsked:
		view.Unread = append(view.Unread, unread(snapshot.SourceRecords, recordsErr)...)
	}
	if l.pools == nil {
		if err := errors.Join(loadPools(ctx, l.cluster), l.cluster.LoadInventory(ctx)); err != nil {
			return errors.Join(recordsErr, err)
		}
	}
	workloads := view.Workloads
	if workloads == nil {
		if workloads, err = observe.ListWorkloads(ctx, l.config, observe.WorkloadQuery{SkipPods: !isAsked, Namespace: lo.FromPtr(a.connection.Namespace)}); err != nil {
			return err
		}
		if events, isUnread := lo.Find(workloads.Unread, func(u snapshot.Unread) bool { return u.Source == snapshot.SourceEvents }); isUnread && isAsked {
			return errors.Join(recordsErr, errors.New("found no DisruptionRecords, and cannot read Karpenter's events: "+events.Error))
		}
	}
	var evictions []*snapshot.Event
	if isAsked {
		// Without them the workloads are unknown, which the records say in any case.
		evictions, _ = observe.ListEvictions(ctx, l.config, workloads.Namespace)
	}
	view.Past = past.OfEvents(workloads, evictions, l.cluster.Pools.List(), l.cluster.Inventory.HasClaim)
	return ctx.Err()
}

// addPastForChurn reads nothing unless some pool has launched a node lately.
func (a *app) addPastForChurn(ctx context.Context, l loaded, view *fleet.View) error {
	if !slices.ContainsFunc(l.pools, func(pool sizing.Sized) bool { return history.MayChurn(pool.Members, l.at) }) {
		return nil
	}
	return a.addPast(ctx, l, view, false)
}

// addRecordsForPace reads nothing if the pace of every pool is given or measured. Without records it is assumed or asked for.
func addRecordsForPace(ctx context.Context, l loaded, view *fleet.View, given time.Duration) {
	if l.cluster != nil && slices.ContainsFunc(l.pools, func(pool sizing.Sized) bool { return forecast.PaceOf(pool.Pool, nil, given).PerNode() == 0 }) {
		_ = addRecords(ctx, l, view)
	}
}
