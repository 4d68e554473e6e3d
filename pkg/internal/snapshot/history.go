package snapshot

import (
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// RecordSummary is as much of a record as the controller keeps in memory, and as the rule for churn needs.
type RecordSummary struct {
	// Name is the record's.
	Name, Pool string
	Cause      v1.Cause
	// IsUnused says that it went as Empty, and is known never to have had a workload's pod.
	IsUnused bool
	// LaunchTime is zero if it is not known. LastTime is the latest that the record has, from which it is retained.
	LaunchTime, StartTime, LastTime time.Time
	// Open is the whole record, if that or one of its outages has no end.
	Open *v1.Record
}

// Summarize leaves out the name.
func Summarize(r *v1.Record) *RecordSummary {
	return &RecordSummary{
		IsUnused: !lo.FromPtrOr(r.Used, true),
		Pool:     r.NodePool, Cause: r.Cause, LaunchTime: lo.FromPtr(r.LaunchTime).Time, StartTime: r.Start(),
		LastTime: lo.Latest(r.LastTime(), lo.FromPtr(r.GoneByTime).Time),
	}
}

// SourceRecords is the source of DisruptionRecords.
const SourceRecords Source = "DisruptionRecords"

// RecordName is that of a NodeClaim's record. Karpenter can give a later NodeClaim the same name, but not the same UID.
func RecordName(claim string, uidHash uint32) string {
	return fmt.Sprintf("%s-%08x", strings.TrimRight(lo.Substring(claim, 0, 240), ".-"), uidHash)
}

// HashUID gives what Name needs of a UID.
func HashUID(uid types.UID) uint32 { return crc32.ChecksumIEEE([]byte(uid)) }
