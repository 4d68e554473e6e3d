package plugin

import (
	"cmp"
	"context"
	"errors"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/blockers"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// refusal takes the error of loading, and is nil unless the user may not read the pools or their nodes.
func (l loaded) refusal(err error) error {
	if err = cmp.Or(err, l.uncounted); apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

// viewOfPodsAlone is for such a user, who can still learn what their own pods would hold.
func (a *app) viewOfPodsAlone(ctx context.Context, l loaded, namespace string, refusal error) (fleet.View, error) {
	view := fleet.View{At: l.at, ReadTime: l.readTime, Unread: unread(snapshot.SourcePools, refusal)}
	if err := a.addWorkloads(ctx, l.config, &view, observe.WorkloadQuery{Namespace: namespace}); err != nil {
		return view, err
	}
	// Events are about NodeClaims, so they would tell this user nothing.
	view.Unread = lo.Reject(view.Unread, func(u snapshot.Unread, _ int) bool { return u.Source == snapshot.SourceEvents })
	view.Pools = []sizing.Sized{blockers.AssumeNodes(view.Workloads)}
	return view, needPods(view)
}

// needPods keeps an answer that rests on pods alone from being empty because none could be read.
func needPods(view fleet.View) error {
	u, isUnread := lo.Find(view.Unread, func(u snapshot.Unread) bool { return u.Source == snapshot.SourcePods })
	if !isUnread {
		return nil
	}
	return errors.New(u.Error + lo.Ternary(u.Forbidden, "\nName a namespace whose pods you may list with -n.", ""))
}
