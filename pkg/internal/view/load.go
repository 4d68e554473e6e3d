// Package view reads what the plugin's commands report on: once with Load, and continually with Wait and Watch.
// It gives plain data, so no command knows where that came from.
package view

import (
	"context"
	"errors"
	"time"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/admission"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/plan"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/version"
)

// Loader knows where to read, and which pools.
type Loader struct {
	Connection *genericclioptions.ConfigFlags
	Files      admission.Files
	// Snapshot, if set, is the path of the file that stands for the cluster.
	Snapshot  string
	Selection Selection
	Sizing    sizing.Options
	// Times returns the time to look at, and the present.
	Times func() (at, now time.Time)
	// Log takes warnings and progress.
	Log *terminal.Page

	replay *cluster.Replay
}

// Result is what Load has read.
type Result struct {
	fleet.View
	// NodesErr is why the nodes could not be read, or nil.
	NodesErr error
	// Node is the one that Needs names, or nil.
	Node *snapshot.Node

	// Errors and Skipped are for ReadablePools. Without a pool, there is one of these errors or Load fails.
	Errors, Skipped []snapshot.Problem
	// Manifests and NodeClasses are for ProposedPools. The manifests include the live pools that use those NodeClasses.
	Manifests   []plan.Manifest
	NodeClasses []plan.NodeClass
	// PoolNames is for PastPools, and is nil for all.
	PoolNames []string
}

// Load reads what is needed, each kind once. With an error, the result has what was read until then.
func (l *Loader) Load(ctx context.Context, needs Needs) (*Result, error) {
	r := &reading{Loader: l, needs: needs, Result: &Result{}}
	if l.Files.AreGiven() && needs.Scope != ProposedPools && l.Snapshot == "" {
		return r.Result, r.readFiles(ctx)
	}
	defer r.clearRefusals()
	return r.Result, r.readCluster(ctx)
}

// Namespace is that of -n, or else of the kubeconfig's context.
func (l *Loader) Namespace() (string, error) {
	if l.Snapshot != "" {
		return l.snapshotNamespace()
	}
	namespace, _, err := l.Connection.ToRawKubeConfigLoader().Namespace()
	return namespace, err
}

// Warn tells the user of something that fails nothing.
func (l *Loader) Warn(text string) { l.Log.Prose("Warning: ", text) }

// reading is one call of Load.
type reading struct {
	*Loader
	*Result
	needs  Needs
	config *rest.Config
	cache  *cluster.Cache
	warned map[poolCaveat]bool
}

func (r *reading) connect() (err error) {
	if r.Snapshot != "" {
		if err = r.openSnapshot(); err == nil {
			r.cache = r.replay.NewCache()
		}
		return err
	}
	if r.config, err = r.restConfig(); err != nil {
		return err
	}
	r.cache, err = cluster.NewCache(r.config)
	return err
}

func (l *Loader) restConfig() (*rest.Config, error) {
	config, err := l.Connection.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	// Each list asks for one page at a time, which is throttle enough.
	config.QPS, config.UserAgent = -1, "kubectl-karpenter_budgets/"+version.String()
	return config, nil
}

// readCluster goes from the cheapest to the costliest, since each step can make the next needless.
func (r *reading) readCluster(ctx context.Context) error {
	var err error
	switch r.needs.Scope {
	case PastPools:
		return r.readPastPools(ctx)
	case ProposedPools:
		err = r.readProposedPools(ctx)
	default:
		err = r.readSelectedPools(ctx)
	}
	if r.needs.PodsAlone != nil && apierrors.IsForbidden(err) {
		return r.readPodsAlone(ctx, err)
	}
	if err != nil {
		return err
	}
	leasesErr := r.readLeases(ctx)
	if r.needs.Leases != NotNeeded {
		r.readMoves(ctx)
	}
	if r.needs.Records.isMet(r.Result) {
		_ = r.readRecords(ctx)
	}
	if needsPods := r.needs.Pods.isMet(r.Result); needsPods || r.needs.Events {
		workloads := cluster.Needs{Pods: needsPods, Events: true, Namespace: r.needs.Namespace}
		if err := r.readWorkloads(ctx, workloads); err != nil {
			return err
		}
	}
	if r.needs.NodeClasses == Expected {
		for _, pool := range r.Pools {
			r.noteUnreadNodeClass(pool.Pool.Spec.Template.NodeClassRef())
		}
	}
	if r.needs.Leases == Expected {
		r.noteUnread(snapshot.SourceLease, leasesErr)
	}
	if isAsked := r.needs.Past.isMet(r.Result); isAsked || r.needs.Churn.isMet(r.Result) {
		if err := r.readPast(ctx, isAsked); err != nil {
			return err
		}
		r.readNominated(ctx)
	}
	return ctx.Err()
}

func (r *reading) readLeases(ctx context.Context) (err error) {
	if r.needs.Leases == NotNeeded {
		return nil
	}
	if err := r.cache.Load(ctx, cluster.Needs{Leases: true}); err != nil {
		return err
	}
	r.Leases, err = r.cache.Leases()
	return err
}

// noteUnread does nothing if there is no error, or it is noted already.
func (r *reading) noteUnread(source snapshot.Source, err error) {
	if err == nil {
		return
	}
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		err = status
	}
	unread := snapshot.Unread{Source: source, Forbidden: apierrors.IsForbidden(err), Error: err.Error()}
	r.Unread = lo.Uniq(append(r.Unread, unread))
}

// noteUnreadNodeClass leaves out one that is only missing, which the pool's own conditions tell.
func (r *reading) noteUnreadNodeClass(ref snapshot.NodeClassRef) {
	if err := r.cache.NodeClasses.Err(ref); !apierrors.IsNotFound(err) {
		r.noteUnread(snapshot.SourceNodeClasses, err)
	}
}
