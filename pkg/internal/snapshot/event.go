package snapshot

import (
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
)

// Event is what is kept of an event on a NodeClaim or a Node.
type Event struct {
	// Name is the event's own name. Kind and Object say what it is about.
	Name, Kind, Object string
	Type, Reason       string
	// UIDHash is of that object.
	UIDHash uint32
	// Message can be long, so the controller does not keep it.
	Message     string
	First, Last time.Time
	karpenter.Reading
}

// IsCurrent reports whether the event is still evidence. Every new node is nominated once, so that takes a repeat.
func (e *Event) IsCurrent(now time.Time) bool {
	return now.Sub(e.Last) < karpenter.Lifetime(e.Reason, e.Cause) && (e.Cause != karpenter.CauseNominated || e.Last.After(e.First))
}

// IsShortage reports whether the event tells of an instance that the cloud refused or took back.
func (e *Event) IsShortage() bool {
	return e.Cause == karpenter.CauseRefused || e.Cause == karpenter.CauseInterrupted
}

// TellsOfHold reports whether the event tells of a hold that no other object shows.
func (e *Event) TellsOfHold() bool {
	switch e.Cause {
	case karpenter.CauseNominated, karpenter.CauseUnschedulable, karpenter.CauseReservationsFull, karpenter.CauseAwaitsNode:
		return e.Reason == karpenter.ReasonBlocked
	default:
		return e.IsShortage()
	}
}
