package plugin

import (
	"context"
	"errors"
	"slices"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// view returns the pools without their workloads.
func (l loaded) view() fleet.View {
	view := fleet.View{Pools: l.pools, At: l.at}
	if l.cluster == nil {
		return view
	}
	view.ReadTime = l.readTime
	view.Unread = unread(snapshot.SourceNodes, l.uncounted)
	view.Others = otherPools(l.cluster, l.pools)
	return view
}

func (l loaded) hasNodes() bool {
	return slices.ContainsFunc(l.pools, func(pool sizing.Sized) bool { return len(pool.Members) > 0 })
}

func otherPools(cluster *observe.Cluster, selected []sizing.Sized) (others []snapshot.Snapshot) {
	isSelected := lo.Keyify(lo.Map(selected, func(sized sizing.Sized, _ int) string { return sized.Pool.Name }))
	for _, pool := range sortedPools(cluster) {
		if !lo.HasKey(isSelected, pool.Name) {
			others = append(others, cluster.Snapshot(pool))
		}
	}
	return others
}

// viewWithHolds reads the Leases too and, if any node of the pools can be held, the workloads.
func (a *app) viewWithHolds(ctx context.Context, l loaded) (fleet.View, error) {
	view := l.view()
	// Without them RolledOut is trusted as far as the NodeClaims agree, which is no gap worth a line of every run.
	view.Leases, _ = observe.ListLeases(ctx, l.config)
	if !view.NeedsWorkloads() {
		return view, nil
	}
	err := a.addWorkloads(ctx, l.config, &view, observe.WorkloadQuery{})
	return view, err
}

// addWorkloads reads all namespaces, since a pod of any can hold a node. For a user who may not, it reads
// the namespace of -n or of the kubeconfig's context.
func (a *app) addWorkloads(ctx context.Context, config *rest.Config, view *fleet.View, query observe.WorkloadQuery) (err error) {
	if view.Workloads, err = observe.ListWorkloads(ctx, config, query); err != nil {
		return err
	}
	if slices.ContainsFunc(view.Workloads.Unread, func(u snapshot.Unread) bool { return u.Forbidden && u.Source == snapshot.SourcePods }) {
		if query.Namespace, err = a.namespace(); err != nil {
			return err
		}
		confined, err := observe.ListWorkloads(ctx, config, query)
		if err != nil {
			return err
		}
		if !confined.Lacks(snapshot.SourcePods) {
			view.Workloads = confined
		}
	}
	view.Unread = append(view.Unread, view.Workloads.Unread...)
	return ctx.Err()
}

func (a *app) namespace() (string, error) {
	namespace, _, err := a.connection.ToRawKubeConfigLoader().Namespace()
	return namespace, err
}

// unread is empty if there is no error.
func unread(source snapshot.Source, err error) []snapshot.Unread {
	if err == nil {
		return nil
	}
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		err = status
	}
	return []snapshot.Unread{{Source: source, Forbidden: apierrors.IsForbidden(err), Error: err.Error()}}
}

// unreadNodeClasses leaves out those that are only missing, which the pools' own conditions tell.
func unreadNodeClasses(cluster *observe.Cluster, refs []snapshot.NodeClassRef) (all []snapshot.Unread) {
	for _, ref := range refs {
		if err := cluster.NodeClasses.Err(ref); !apierrors.IsNotFound(err) {
			all = append(all, unread(snapshot.SourceNodeClasses, err)...)
		}
	}
	return lo.Uniq(all)
}
