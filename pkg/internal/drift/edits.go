package drift

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Edits says what has changed in a pool and its NodeClass, and when. It compares each version with the one before.
// The managed fields alone won't do, since they miss an edit that only removes a field, and take a change
// of labels for an edit. The zero value has seen nothing.
type Edits struct {
	// PoolTime is when the pool got its present generation, or zero if that is not known.
	PoolTime time.Time
	// OfPool and OfNodeClass are the latest changes of the template and of the NodeClass's spec.
	OfPool, OfNodeClass []v1.Change
	// ResolvedTime is when the NodeClass's present generation was first Ready, and zero until then.
	ResolvedTime time.Time
	// StatusTime is when the NodeClass's hash, images or version last changed. Unless IsStatusSeen, it is the latest
	// time at which they can have.
	StatusTime   time.Time
	IsStatusSeen bool
	// HasChanged says that the last step saw any of this happen.
	HasChanged bool

	pool      *snapshot.Pool
	nodeClass *snapshot.NodeClass
	// specTime is when the NodeClass got its present generation. reportTime is when Karpenter told of that on the pool.
	specTime, reportTime time.Time
	stepTime             time.Time
}

// Step takes in the present versions. changeTime is the time to give to a change that nothing else dates.
func (e Edits) Step(s snapshot.Snapshot, changeTime, now time.Time) Edits {
	e.HasChanged = false
	if e.pool == nil {
		e.PoolTime = firstEditTime(s.Pool, changeTime)
	} else {
		e.comparePool(s.Pool, now)
	}
	e.pool, e.PoolTime, e.stepTime = s.Pool, lo.Earliest(e.PoolTime, now), now

	class := s.NodeClass
	if seen := s.Pool.Status.NodeClassGeneration; class != nil && class.LacksGeneration && seen != 0 && seen < class.Generation {
		// Its Ready is from before the edit, which Karpenter has yet to see.
		class = new(*class)
		class.ResolvedTime = time.Time{}
	}
	switch {
	case class == nil:
		return e
	case e.nodeClass == nil || e.nodeClass.UID != class.UID:
		e.specTime, e.ResolvedTime, e.StatusTime = class.SpecTime, class.ResolvedTime, class.StatusTime
		e.OfNodeClass, e.IsStatusSeen = nil, false
	default:
		e.compareNodeClass(class, now)
	}
	e.nodeClass = s.NodeClass
	return e
}

// firstEditTime dates a generation whose beginning was not seen.
func firstEditTime(pool *snapshot.Pool, changeTime time.Time) time.Time {
	switch {
	case pool.IsReportedOn():
		return cmp.Or(pool.EditTime(), changeTime)
	case isBehind(pool) || pool.SpecTime.IsZero():
		// If the edit only removed a field, no time in the managed fields moves until Karpenter writes its hash.
		return lo.Latest(pool.SpecTime, changeTime)
	default:
		return pool.SpecTime
	}
}

func (e *Edits) comparePool(pool *snapshot.Pool, now time.Time) {
	if e.pool.Status.NodeClassGeneration != pool.Status.NodeClassGeneration {
		e.reportTime, e.HasChanged = now, true
	}
	if e.pool.Generation == pool.Generation {
		return
	}
	e.PoolTime, e.HasChanged = now, true
	// A time in the managed fields since the last step is that of the edit, and the one that anybody else would take.
	if !pool.SpecTime.Before(e.stepTime.Truncate(time.Second)) {
		e.PoolTime = lo.Earliest(pool.SpecTime, now)
	}
	before, after := snapshot.SplitTemplate(e.pool.Spec.Template.Raw), snapshot.SplitTemplate(pool.Spec.Template.Raw)
	for _, field := range lo.Slice(before.Differences(after), 0, snapshot.MaxChanges) {
		manager, _ := pool.Managers.Since(e.pool.Managers).Of(field.Path()...)
		e.OfPool = appendLatest(e.OfPool, v1.Change{
			Object: pool.String(), Field: words.Shorten(field.String()),
			Before: before.Show(field), After: after.Show(field), Time: snapshot.Stamp(e.PoolTime), Manager: manager,
		})
	}
}

func (e *Edits) compareNodeClass(after *snapshot.NodeClass, now time.Time) {
	before := e.nodeClass
	if !before.HasSameStatus(after) {
		e.StatusTime, e.IsStatusSeen, e.HasChanged = now, true, true
	}
	if before.Generation != after.Generation {
		e.specTime, e.ResolvedTime, e.HasChanged = now, time.Time{}, true
		for _, field := range snapshot.ChangedFields(before.Fields, after.Fields) {
			manager, _ := after.Managers.Since(before.Managers).Of("spec", field)
			e.OfNodeClass = appendLatest(e.OfNodeClass, v1.Change{
				Object: after.String(), Field: words.Shorten("spec." + field),
				Before: before.Fields[field].Value, After: after.Fields[field].Value, Time: snapshot.Stamp(now), Manager: manager,
			})
		}
	}
	if e.ResolvedTime.IsZero() && !after.ResolvedTime.IsZero() {
		e.ResolvedTime = now
	}
}

func appendLatest(changes []v1.Change, change v1.Change) []v1.Change {
	return append(slices.Clip(lo.Subset(changes, 1-snapshot.MaxChanges, snapshot.MaxChanges)), change)
}

// NodeClassEditTime is when the last edit of the NodeClass took effect, or zero. Creating it is no edit.
func (e Edits) NodeClassEditTime() time.Time {
	if e.nodeClass == nil || e.nodeClass.Generation <= 1 {
		return time.Time{}
	}
	return lo.Latest(e.specTime, e.ResolvedTime)
}

// NodeClassChangeTime is when the NodeClass is known to have last changed, with an edit or without.
func (e Edits) NodeClassChangeTime() time.Time {
	if e.IsStatusSeen {
		return lo.Latest(e.NodeClassEditTime(), e.StatusTime)
	}
	return e.NodeClassEditTime()
}

func (e Edits) changeTime() time.Time {
	return lo.Latest(e.PoolTime, e.reportTime, e.NodeClassChangeTime())
}
