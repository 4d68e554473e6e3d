package snapshot

import (
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// Recorded is what a pool's records tell of the workloads that have left its drifted nodes.
type Recorded struct {
	// Moves has the last time of each.
	Moves map[Move]time.Time
	// Nodes has the time of each record that lacks no workload.
	Nodes []time.Time
	// IsNeeded says that no other process follows the pods. IsLoading says that the records have yet to be read.
	IsNeeded, IsLoading bool
}

// Move is a workload that was Ready on such a node. Revision is empty if the record does not tell.
type Move struct {
	Workload WorkloadKey
	Revision string
}

// Add notes the workloads of a record.
func (r *Recorded) Add(record *v1.Record) {
	if record.Cause != v1.Cause(v1.ReasonDrifted) {
		return
	}
	if r.Moves == nil {
		r.Moves = map[Move]time.Time{}
	}
	at := lo.Latest(record.Start(), lo.FromPtr(record.EndTime).Time)
	if !record.WorkloadsPartial {
		r.Nodes = append(r.Nodes, at)
	}
	for _, w := range record.Workloads {
		if w.Revision != v1.NoRevision && w.Kind != "Pod" {
			move := Move{WorkloadKey{w.Namespace, w.Kind, w.Name}, w.Revision}
			r.Moves[move] = lo.Latest(r.Moves[move], at)
		}
	}
}
