package survival

import (
	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// defaultTolerance is for the workloads, which a shared cluster always has, that cannot survive any restart.
var defaultTolerance = words.Share{Number: 10, IsPercent: true}

// ToleranceOf returns how many of a pool's moved workloads may fail. It is false if its annotation is ignored.
func ToleranceOf(pool *snapshot.Pool) (words.Share, bool) {
	text, isSet := pool.Annotations[v1.AnnotationMaxFailing]
	share, err := words.ParseShare(text)
	if err != nil {
		return defaultTolerance, !isSet
	}
	return share, true
}

// IsOff reports whether the pool has turned the whole check off.
func IsOff(pool *snapshot.Pool) bool {
	tolerance, _ := ToleranceOf(pool)
	return tolerance == words.Share{Number: 100, IsPercent: true}
}
