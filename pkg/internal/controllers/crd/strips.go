package crd

import (
	"bytes"
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
)

const (
	maxStrips   = 3
	stripWindow = 10 * time.Minute
)

// strips remembers when the extension was taken off the CRD, so that we do not fight a tool that keeps doing so.
type strips []time.Time

// record notes a strip, and reports whether it is time to pause.
func (s *strips) record(now time.Time) (pause bool) {
	*s = append(slices.DeleteFunc(*s, func(at time.Time) bool { return now.Sub(at) > stripWindow }), now)
	if len(*s) < maxStrips {
		return false
	}
	// After the pause, one more strip is enough to start the next.
	*s = slices.Repeat([]time.Time{now.Add(pauseDuration)}, maxStrips-1)
	return true
}

// versionsManager names the field manager that last wrote spec.versions, or is empty if none is recorded.
func versionsManager(crd *extension.CRD) (name string) {
	var latest time.Time
	for _, entry := range crd.ManagedFields {
		ownsVersions := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.Raw, []byte(`"f:versions"`))
		if ownsVersions && entry.Manager != v1.Reporter && entry.Time != nil && !entry.Time.Time.Before(latest) {
			name, latest = entry.Manager, entry.Time.Time
		}
	}
	return name
}
