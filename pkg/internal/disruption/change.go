package disruption

import (
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// ChangeThatOutdated picks from a rollout's changes, which have the oldest first. Of those that fit the reason of the
// drift, it is the last before Karpenter marked the NodeClaim. It is nil if none fits.
func ChangeThatOutdated(claim *snapshot.NodeClaim, changes []v1.Change) (found *v1.Change) {
	// An edit can be dated by when it was seen, which is up to a pass after Karpenter has acted on it.
	const slack = 2 * time.Second
	timeOf := func(c *v1.Change) time.Time { return lo.FromPtr(c.Time).Time }
	for _, c := range changes {
		switch {
		case !drift.Explains(c, claim.DriftReason, claim.Shape.Value().Provider):
		case isFromImageOf(c, claim):
			return &c
		case c.Time != nil && timeOf(&c).Before(claim.Created):
		case found == nil, timeOf(&c).After(timeOf(found)) && !timeOf(&c).After(claim.DriftTime.Add(slack)):
			found = &c
		}
	}
	return found
}

// isFromImageOf allows for a long ID, of which a change keeps the end.
func isFromImageOf(c v1.Change, claim *snapshot.NodeClaim) bool {
	return c.Field == snapshot.FieldImage && c.Before != "" && !lo.FromPtr(c.Time).Time.Before(claim.Created) &&
		strings.HasSuffix(claim.Shape.Value().ImageID, strings.TrimPrefix(c.Before, "..."))
}
