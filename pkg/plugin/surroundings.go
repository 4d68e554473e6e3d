package plugin

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/explanation"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe/nearby"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// gather makes at most four lists, whatever the number of pools and nodes. It needs pods only while
// some node is waiting or draining. Uncounted is why the nodes could not be read, or nil.
func gather(ctx context.Context, config *rest.Config, pools []sizing.Sized, uncounted error) *explanation.Surroundings {
	nodes := sets.New[string]()
	for _, pool := range pools {
		for _, member := range pool.Members {
			if explanation.StageOf(pool, member) != "" {
				nodes.Insert(member.NodeName())
			}
		}
	}
	s := &explanation.Surroundings{Time: time.Now()}
	var leaseErr, eventsErr, pdbsErr, podsErr error
	var reads sync.WaitGroup
	reads.Go(func() { s.Leases, leaseErr = nearby.Leases(ctx, config) })
	reads.Go(func() { s.Events, eventsErr = nearby.Events(ctx, config) })
	if nodes.Len() > 0 {
		var pdbs []nearby.PDB
		pdbs, pdbsErr = nearby.PDBs(ctx, config)
		s.Pods, podsErr = nearby.StuckPods(ctx, config, nodes, pdbs)
	}
	reads.Wait()
	note(s, snapshot.SourceNodes, uncounted)
	note(s, snapshot.SourcePDBs, pdbsErr)
	note(s, snapshot.SourcePods, podsErr)
	note(s, snapshot.SourceEvents, eventsErr)
	note(s, snapshot.SourceLease, leaseErr)
	return s
}

func note(s *explanation.Surroundings, source snapshot.Source, err error) {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		err = status
	}
	if err != nil {
		s.Unread = append(s.Unread, snapshot.Unread{Source: source, Forbidden: apierrors.IsForbidden(err), Error: err.Error()})
	}
}
