package recorder

import (
	"context"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
)

// departure is a node from when it is picked or deleted until its record is whole.
type departure struct {
	// claim is its latest version, and first the first that was deleting.
	claim, first *snapshot.NodeClaim
	// seenTime is when first was seen, and goneTime when the NodeClaim was found gone.
	seenTime, goneTime time.Time
	isEndSeen          bool

	// pods are those that it had when it began to go. arePartial says that some may be missing.
	pods                 []*snapshot.LeavingPod
	isListed, arePartial bool
	forced               map[string]*snapshot.Pod
	stopWatch            context.CancelFunc

	// stored is the record that this process has created.
	stored    *record.Record
	isCounted bool
}

func (d *departure) isGone() bool { return !d.goneTime.IsZero() }

// see takes each version of a NodeClaim that is leaving or was. The inventory is locked meanwhile.
func (r *Recorder) see(claim *snapshot.NodeClaim, presence observe.Presence) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name, now := record.Name(claim.Name, claim.UIDHash), r.options.Clock.Now()
	isGoing := presence != observe.Present || !claim.Deleted.IsZero()
	if claim.ProviderID == "" || !isGoing && (claim.Cause == "" || claim.Cause == v1.CauseRebooting) {
		delete(r.departures, name)
		if presence != observe.Present {
			delete(r.holds, claim.Name)
		}
		return
	}
	d := r.departures[name]
	if d == nil {
		d = &departure{forced: map[string]*snapshot.Pod{}}
		r.departures[name] = d
		r.lists.Add(name)
	}
	if d.claim = claim; !isGoing {
		return
	}
	if d.first == nil {
		d.first, d.seenTime = claim, now
	}
	if presence != observe.Present {
		d.goneTime, d.isEndSeen = now, presence == observe.Deleted
	}
	r.writes.Add(name)
}

// get returns a copy of a departure.
func (r *Recorder) get(name string) (departure, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return lo.FromPtr(r.departures[name]), r.departures[name] != nil
}

func (r *Recorder) update(name string, apply func(*departure)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if d := r.departures[name]; d != nil {
		apply(d)
	}
}

func (r *Recorder) forget(name string) {
	r.update(name, func(d *departure) {
		if d.stopWatch != nil {
			d.stopWatch()
		}
		delete(r.holds, d.claim.Name)
		delete(r.departures, name)
	})
	r.writes.Forget(name)
}
