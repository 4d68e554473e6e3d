package explain

import (
	"regexp"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

var nominee = regexp.MustCompile(`(?:nodeclaim|node)/([a-z0-9.-]+)`)

// newForPendingPod explains a pod that is on no node, by Karpenter's last word on it or else the scheduler's.
func newForPendingPod(view fleet.View, pod *snapshot.Pod) *Report {
	s := &Subject{Pod: pod.Key(), Pending: true, Summary: "pending for " + words.Span(view.At.Sub(pod.Since))}
	ours, schedulers := lastWords(view.PodEvents, pod)
	switch {
	case ours == nil && schedulers == nil:
		s.When = "No event that could be read says why. " +
			"Karpenter acts only on a pod that the scheduler has found no node for."
	case ours == nil:
		s.When = "Karpenter has recorded nothing of it. The scheduler said" + cite(schedulers, view.At)
	case ours.Reason == karpenter.ReasonFailedScheduling:
		s.Summary += ", and Karpenter can launch no node for it"
		s.When = "Karpenter said" + cite(ours, view.At)
		s.Effect = "That has a reason for each NodePool that is Ready. Change the pod, or the pool that should take it."
	default:
		return newForNominatedPod(view, s, ours)
	}
	return newReport(view, s)
}

func newForNominatedPod(view fleet.View, pending *Subject, nomination *snapshot.Event) *Report {
	name := lo.LastOrEmpty(nominee.FindStringSubmatch(nomination.Message))
	i, member, isMember := findMember(view, name)
	if name == "" || !isMember || view.LacksPools() {
		pending.When = "Karpenter said" + cite(nomination, view.At)
		switch {
		case name == "" || view.LacksPools():
		case strings.Contains(nomination.Message, "nodeclaim/"):
			pending.Effect = "That node is gone."
		default:
			// Karpenter names the NodeClaim of every node that it manages.
			pending.Effect = "That node is in no NodePool. Karpenter launches none while it takes the pod to fit " +
				"there. The scheduler's events on the pod say why it does not put it there."
		}
		return newReport(view, pending)
	}
	report := newForNode(narrowTo(view, i), member, nil)
	s := report.Subject
	s.When = "Its node is " + s.Summary + ". " + s.When
	if member.IsInitialized() {
		s.When = "Karpenter takes it to fit on a node that has started, and so launches none. " +
			"The scheduler's events on the pod say why it does not put it there."
	}
	s.Pod, s.Pending, s.Holding, s.Effect, s.IfDrifted = pending.Pod, true, false, "", nil
	s.Summary = pending.Summary + lo.Ternary(len(s.Stuck) > 0, ", and waits for a stuck node",
		", and waits for its node")
	return report
}

// lastWords gives the newest event of each on where the pod should go. An earlier pod can have had the same name.
func lastWords(events []*snapshot.Event, pod *snapshot.Pod) (ofKarpenter, ofScheduler *snapshot.Event) {
	for _, event := range events {
		last := &ofScheduler
		switch {
		case event.Last.Before(pod.Since):
			continue
		case event.Reason == karpenter.ReasonNominated, strings.Contains(event.Message, karpenter.FailedSchedulingLead):
			last = &ofKarpenter
		case event.Reason != karpenter.ReasonFailedScheduling:
			continue
		}
		if *last == nil || event.Last.After((*last).Last) {
			*last = event
		}
	}
	return ofKarpenter, ofScheduler
}

// cite follows "said".
func cite(event *snapshot.Event, now time.Time) string {
	text := quote(clausesOf(strings.TrimPrefix(event.Message, combinedLead)), false)
	return ", " + words.Span(now.Sub(event.Last)) + " ago: " + strings.TrimSuffix(text, ".") + "."
}
