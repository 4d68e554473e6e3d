package observe

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const reasonDisruptionBlocked = "DisruptionBlocked"

// Karpenter tells these causes in the text of an event and nowhere else. The patterns fit v1.0 to v1.15, whose
// messages differ in letter case and in how they quote a name, and client-go can put a prefix before them.
var (
	poolAtLimit      = regexp.MustCompile(`(?:exceed limits|limits have been exhausted) for nodepool(?::? "| \(nodepool=)([a-z0-9.-]+)`)
	unschedulablePod = regexp.MustCompile(`([a-z0-9-]{1,63}/[a-z0-9.-]{1,253}) => `)
	morePods         = regexp.MustCompile(` and \d+ other\(s\)`)
)

func trimEvent(event *corev1.Event) *snapshot.Event {
	record := &snapshot.Event{
		Name: event.Name, Kind: event.InvolvedObject.Kind, Object: event.InvolvedObject.Name,
		Type: event.Type, Reason: event.Reason, Message: event.Message,
		First: lo.CoalesceOrEmpty(event.FirstTimestamp.Time, event.EventTime.Time).UTC(),
		Last:  lo.Latest(event.LastTimestamp.Time, event.EventTime.Time, lo.FromPtr(event.Series).LastObservedTime.Time).UTC(),
	}
	if event.Reason != reasonDisruptionBlocked {
		return record
	}
	switch message := strings.ToLower(event.Message); {
	case strings.Contains(message, "nominated for a pending pod"):
		record.Cause = snapshot.EventCauseNominated
	// Waiting for another node's replacement is part of a healthy rollout.
	case strings.Contains(message, "not all pods would schedule") && !strings.Contains(message, "would schedule against uninitialized"):
		record.Cause, record.PoolsAtLimit = snapshot.EventCauseUnschedulable, captures(poolAtLimit, message)
		// Of more than five pods it names a random five, which would make the status change with each event.
		if !morePods.MatchString(message) {
			record.Pods = captures(unschedulablePod, message)
		}
	}
	return record
}

func captures(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Clone(match[1]))
	}
	slices.Sort(found)
	return slices.Compact(found)
}
