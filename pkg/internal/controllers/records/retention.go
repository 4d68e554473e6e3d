package records

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// retentionInterval is how often records are checked for their age, which takes no request.
	retentionInterval = 10 * time.Second
	// deleteAgainAfter is for a record that has stayed, as behind a finalizer or an admission policy.
	deleteAgainAfter = 5 * time.Minute
	// maxFailures ends a round, since the fault may then be the API server's.
	maxFailures = 3
)

// retain deletes the surplus records until the context ends.
func (s *store) retain(ctx context.Context, isLeaving func(name string) bool) {
	tries := deletions{}
	for {
		surplus := s.options.surplus(s.records.List(), isLeaving, s.options.Clock.Now())
		changed := s.changed
		if !tries.round(surplus, time.Now(), func(name string) error { return s.delete(ctx, name) }) {
			changed = nil
		}
		// The watch brings the deletions meanwhile, and a burst of records makes one round.
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(retentionInterval):
		}
	}
}

// deletions has when each surplus record was last tried.
type deletions map[string]time.Time

// round begins with those that have not been tried, so that none which stays keeps another. It reports whether it
// got through.
func (d *deletions) round(surplus []*snapshot.RecordSummary, now time.Time, remove func(name string) error) bool {
	names := lo.Map(surplus, func(r *snapshot.RecordSummary, _ int) string { return r.Name })
	tried, failures := lo.PickByKeys(*d, names), 0
	*d = tried
	slices.SortStableFunc(names, func(a, b string) int { return tried[a].Compare(tried[b]) })
	for _, name := range names {
		if failures == maxFailures || now.Sub(tried[name]) < deleteAgainAfter {
			break
		}
		if tried[name] = now; remove(name) != nil {
			failures++
		}
	}
	return failures < maxFailures
}

// surplus returns the records that are too old or too many, the oldest first. It spares those of nodes that are
// still going.
func (o Options) surplus(
	all []*snapshot.RecordSummary, isLeaving func(name string) bool, now time.Time,
) []*snapshot.RecordSummary {
	ended := lo.Reject(all, func(r *snapshot.RecordSummary, _ int) bool { return r.Open != nil && isLeaving(r.Name) })
	old := lo.CountBy(ended, func(r *snapshot.RecordSummary) bool { return now.Sub(r.LastTime) > o.Retention })
	count := max(len(all)-o.Limit, old)
	if count == 0 {
		return nil
	}
	slices.SortFunc(ended, func(a, b *snapshot.RecordSummary) int {
		return cmp.Or(a.LastTime.Compare(b.LastTime), cmp.Compare(a.Name, b.Name))
	})
	return lo.Slice(ended, 0, count)
}
