package snapshot

import (
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
)

// Life is as much of a record as the controller keeps in memory, and as the rule for churn needs.
type Life struct {
	// Name is the record's.
	Name, Pool string
	Cause      v1.Cause
	// LaunchTime is zero if it is not known. LastTime is the latest that the record has, from which it is retained.
	LaunchTime, StartTime, LastTime time.Time
	// Open is the whole record, if that has no end.
	Open *record.Record
}

// LifeOf leaves out the name.
func LifeOf(r *record.Record) *Life {
	return &Life{
		Pool: r.NodePool, Cause: r.Cause, LaunchTime: lo.FromPtr(r.LaunchTime).Time, StartTime: r.Start(),
		LastTime: lo.Latest(r.Start(), lo.FromPtr(r.EndTime).Time),
	}
}

// LeavingPod is a pod on a node that goes.
type LeavingPod struct {
	*Pod
	// TerminationGracePeriod is that of its spec. Karpenter deletes it so long before the node's deadline.
	TerminationGracePeriod time.Duration
	IsEvicted              bool
}

// SourceRecords is the source of DisruptionRecords.
const SourceRecords Source = "DisruptionRecords"
