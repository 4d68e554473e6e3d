package records

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	maxHolds = 5
	// holdMargin keeps holds of about one length from taking each other's place in a full list.
	holdMargin = time.Minute
)

// hold is something that has kept a node for so long in all, from first until last.
type hold struct {
	kind        v1.HoldKind
	object      string
	length      time.Duration
	first, last time.Time
}

// nodeHolds are the longest of one node.
type nodeHolds []hold

func (all nodeHolds) index(kind v1.HoldKind, object string) int {
	return slices.IndexFunc(all, func(h hold) bool { return h.kind == kind && h.object == object })
}

// note counts the time from since until now, as far as it has not been counted.
func (all nodeHolds) note(kind v1.HoldKind, object string, since, now time.Time) nodeHolds {
	i := all.index(kind, object)
	if i < 0 {
		return all.add(hold{kind: kind, object: object, length: max(0, now.Sub(since)), first: since, last: now})
	}
	h := &all[i]
	h.length, h.last = h.length+max(0, now.Sub(lo.Latest(since, h.last))), now
	return all
}

func (all nodeHolds) add(h hold) nodeHolds {
	if len(all) < maxHolds {
		return append(all, h)
	}
	shortest, i := lo.MinIndexBy(all, func(a, b hold) bool { return a.length < b.length })
	if h.length > shortest.length+holdMargin {
		all[i] = h
	}
	return all
}

// resume adds what an earlier process has stored, and counts once the time that both have seen.
func (all nodeHolds) resume(stored []v1.RecordedHold) nodeHolds {
	for _, s := range stored {
		length, last := time.Duration(s.Seconds)*time.Second, lo.FromPtr(s.LastTime).Time
		if i := all.index(s.Kind, s.Object); i < 0 {
			all = all.add(hold{kind: s.Kind, object: s.Object, length: length, last: last})
		} else {
			all[i].length += max(0, length-max(0, last.Sub(all[i].first)))
		}
	}
	return all
}

func (all nodeHolds) recorded() (recorded []v1.RecordedHold) {
	for _, h := range all {
		recorded = append(recorded, v1.RecordedHold{
			Kind: h.kind, Object: h.object, Seconds: int64(h.length.Seconds()), LastTime: snapshot.Stamp(h.last),
		})
	}
	return recorded
}

// areHoldsBehind reports whether a hold has begun, has ended or has grown by half since it was stored. So one that
// lasts for days costs few writes. One that has not been seen since endedBefore has ended.
func areHoldsBehind(stored, present []v1.RecordedHold, endedBefore time.Time) bool {
	return slices.ContainsFunc(present, func(h v1.RecordedHold) bool {
		s, isStored := lo.Find(stored, func(s v1.RecordedHold) bool { return s.Kind == h.Kind && s.Object == h.Object })
		hasEnded := lo.FromPtr(h.LastTime).Time.Before(endedBefore)
		return !isStored || h.Seconds > s.Seconds && (hasEnded || 2*h.Seconds > 3*s.Seconds)
	})
}

// NoteHolds takes the holds that a pool lists.
func (r *Recorder) NoteHolds(listed []holds.Group, now time.Time) {
	if r.options.Retention == 0 || len(listed) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, group := range listed {
		for _, f := range group.Findings {
			if f.Kind != v1.HoldDriftLoop {
				claim, since := f.Member.Claim.Name, cmp.Or(f.Since, now.Add(-r.options.Interval))
				r.holds[claim] = r.holds[claim].note(f.Kind, lo.FirstOrEmpty(f.ObjectNames()), since, now)
			}
		}
	}
}
