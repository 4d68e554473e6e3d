package view

import (
	"context"
	"errors"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/blockers"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// readWorkloads reads all namespaces unless one is named, since a pod of any can hold a node. For a user who may not,
// it reads the namespace of -n or of the kubeconfig's context.
func (r *reading) readWorkloads(ctx context.Context, needs cluster.Needs) (err error) {
	if r.Workloads, err = r.listWorkloads(ctx, needs); err != nil {
		return err
	}
	if unread, _ := findUnread(r.Workloads, snapshot.SourcePods); unread.Forbidden && needs.Namespace == "" {
		namespace, err := r.Namespace()
		if err != nil {
			return err
		}
		confined, err := r.listWorkloads(ctx, cluster.Needs{Pods: true, Namespace: namespace})
		if err != nil {
			return err
		}
		if !confined.Lacks(snapshot.SourcePods) {
			r.Workloads = confined
		}
	}
	r.Unread = append(r.Unread, r.Workloads.Unread...)
	r.readPendingPod(ctx)
	if needs.Namespace != "" {
		return r.requirePods()
	}
	return nil
}

func (r *reading) readPendingPod(ctx context.Context) {
	if r.needs.PendingPod == nil {
		return
	}
	if pod := r.needs.PendingPod(r.Workloads); pod != nil {
		events, err := r.cache.ListEventsOnPod(ctx, pod)
		r.PodEvents = events
		r.noteUnread(snapshot.SourceEvents, err)
	}
}

// listWorkloads takes what was not asked for as no gap.
func (r *reading) listWorkloads(ctx context.Context, needs cluster.Needs) (*snapshot.Workloads, error) {
	err := r.cache.Load(ctx, needs)
	workloads := r.cache.Workloads()
	workloads.Unread = failed(workloads)
	return workloads, err
}

// readPodsAlone is for a user who may not read the pools or their nodes, but can still learn what their own pods would
// hold. Events are about NodeClaims, so they would tell this user nothing.
func (r *reading) readPodsAlone(ctx context.Context, refusal error) error {
	r.noteUnread(snapshot.SourcePools, refusal)
	r.At, r.ReadTime = r.Times()
	if err := r.readWorkloads(ctx, cluster.Needs{Pods: true, Namespace: *r.needs.PodsAlone}); err != nil {
		return err
	}
	r.Pools = []sizing.Sized{blockers.AssumeNodes(r.Workloads)}
	return r.requirePods()
}

// requirePods keeps an answer that rests on pods alone from being empty because none could be read.
func (r *reading) requirePods() error {
	unread, isUnread := findUnread(r.Workloads, snapshot.SourcePods)
	if !isUnread {
		return nil
	}
	advice := lo.Ternary(unread.Forbidden && r.replay == nil, "\nName a namespace whose pods you may list with -n.", "")
	return errors.New(unread.Error + advice)
}

func failed(workloads *snapshot.Workloads) []snapshot.Unread {
	return lo.Reject(workloads.Unread, func(u snapshot.Unread, _ int) bool { return u.Loading })
}

func findUnread(workloads *snapshot.Workloads, source snapshot.Source) (snapshot.Unread, bool) {
	return lo.Find(workloads.Unread, func(u snapshot.Unread) bool { return u.Source == source })
}
