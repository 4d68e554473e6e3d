package explain

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe/nearby"
)

// Section names a part of the report that needs a right of its own.
type Section string

// The sections.
const (
	SectionNodes  Section = "Nodes"
	SectionPDBs   Section = "PodDisruptionBudgets"
	SectionPods   Section = "Pods"
	SectionEvents Section = "Events"
	SectionLease  Section = "Lease"
)

// Unread is a section that could not be read.
type Unread struct {
	Section   Section `json:"section"`
	Forbidden bool    `json:"forbidden"`
	Error     string  `json:"error"`
}

// Surroundings is what the cluster tells besides pools and nodes.
type Surroundings struct {
	at     time.Time
	leases []nearby.Lease
	events []nearby.Event
	pods   map[string][]*nearby.StuckPod
	unread []Unread
}

// Gather makes at most four lists, whatever the number of pools and nodes. It needs pods only while
// some node is waiting or draining. Uncounted is why the nodes could not be read, or nil.
func Gather(ctx context.Context, config *rest.Config, pools []sizing.Sized, uncounted error) *Surroundings {
	nodes := sets.New[string]()
	for _, pool := range pools {
		for _, member := range pool.Members {
			if stageOf(pool, member) != "" {
				nodes.Insert(member.NodeName())
			}
		}
	}
	s := &Surroundings{at: time.Now()}
	var leaseErr, eventsErr, pdbsErr, podsErr error
	var reads sync.WaitGroup
	reads.Go(func() { s.leases, leaseErr = nearby.Leases(ctx, config) })
	reads.Go(func() { s.events, eventsErr = nearby.Events(ctx, config) })
	if nodes.Len() > 0 {
		var pdbs []nearby.PDB
		pdbs, pdbsErr = nearby.PDBs(ctx, config)
		s.pods, podsErr = nearby.StuckPods(ctx, config, nodes, pdbs)
	}
	reads.Wait()
	s.note(SectionNodes, uncounted)
	s.note(SectionPDBs, pdbsErr)
	s.note(SectionPods, podsErr)
	s.note(SectionEvents, eventsErr)
	s.note(SectionLease, leaseErr)
	return s
}

func (s *Surroundings) note(section Section, err error) {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		err = status
	}
	if err != nil {
		s.unread = append(s.unread, Unread{Section: section, Forbidden: apierrors.IsForbidden(err), Error: err.Error()})
	}
}
