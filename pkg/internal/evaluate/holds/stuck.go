package holds

import (
	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// countStuck counts the deleting nodes that will not go until somebody acts, in a rollout or outside one.
func (s *search) countStuck() (stuck int32) {
	for c := range s.at(v1.StageDraining) {
		isHeldForGood := c.isHeldForGood && s.now.Sub(c.heldSince) >= StallAfter
		if isHeldForGood || s.isOverdue(c) && (c.hasLasting || c.hasOpenEnd && !s.willBeForced(c)) {
			stuck++
		}
	}
	if s.isDrainUnread {
		return max(stuck, s.StoredStuck)
	}
	return stuck
}

// isOverdue reports whether a node has been deleting for longer than the progress deadline.
func (s *search) isOverdue(c *candidate) bool {
	return s.Deadline > 0 && s.now.Sub(c.Claim.Deleted) >= s.Deadline
}

func (s *search) willBeForced(c *candidate) bool {
	return !c.Claim.InstanceTerminating && s.now.Before(c.Claim.DrainDeadline)
}
