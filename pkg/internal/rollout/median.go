package rollout

import (
	"slices"
	"time"
)

// Median takes at least one span.
func Median(spans []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(spans))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
