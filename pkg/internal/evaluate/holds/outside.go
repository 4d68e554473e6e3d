package holds

import (
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// These serve the plugin, which also explains nodes that are outside any rollout.

// OfCluster finds what stops all disruption, consolidation included, in every pool.
func OfCluster(s snapshot.Snapshot, now time.Time) []Finding {
	in := Input{Snapshot: s}
	return slices.Concat(in.unlaunched(now), in.invalidPDBs())
}

// Group sums up findings as the status does.
func Group(findings []Finding, now time.Time) []v1.Hold { return group(findings, now) }
