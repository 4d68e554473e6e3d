// Package evaluate keeps all that is known of a NodePool in one State. Seed makes one from what the pool stores, and Step
// moves it on to a snapshot. Like the rules that it applies, it has no client and reads no clock.
package evaluate

import (
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
)

// State is a value: nothing that it points to is ever modified.
type State struct {
	// Status and RolledOut are what the pool should show. They change only for something that is worth a write.
	// Status.Rollout is the same pointer for as long as Status stays the same.
	Status    v1.DisruptionStatus
	RolledOut metav1.Condition
	// Published is the whole of the status that the pool was last given, though it may be able to store only a part.
	Published v1.DisruptionStatus
	// HeldByNamespace counts the held nodes that a namespace can free.
	HeldByNamespace map[holds.Share]int
	// StuckStarting counts the stuck nodes that have never initialized, and are not leaving.
	StuckStarting int
	// Neighbor is nil unless other pools may have to wait for this one.
	Neighbor *holds.Neighbor

	uid types.UID
	// stored is status.disruption as it was last read or written.
	stored *v1.DisruptionStatus

	// The rest is not stored, and a new process does without it.
	edits    drift.Edits
	sync     drift.Sync
	progress rollout.Progress
	survival survival.State
	// seedTime dates what the first step finds changed.
	seedTime  time.Time
	isStepped bool
	// firstLookTime is that of the first step, if the seed told nothing of a rollout.
	firstLookTime time.Time
	// holdsDifferTime is since when the holds have not been those of Status, or zero.
	holdsDifferTime time.Time
	// These stand for what the process before could not store: the time of the last progress, the failing workloads
	// and the stuck nodes.
	takeoverTime  time.Time
	mayHaveWarned bool

	parsed parsedSpec
}

// Seed starts from the stored status. seedTime is the time to give to a change since then that nothing else dates.
func Seed(pool *snapshot.Pool, seedTime time.Time) State {
	return State{uid: pool.UID, seedTime: seedTime}.reseed(pool)
}

func (s State) reseed(pool *snapshot.Pool) State {
	s.RolledOut = lo.FromPtr(pool.Status.Condition(v1.ConditionTypeRolledOut))
	s.Status = v1.DisruptionStatus{ObservedGeneration: pool.Generation, Rollout: &v1.RolloutStatus{State: v1.RolloutComplete}}
	if s.stored = StoredStatus(pool); s.stored != nil {
		s.Status = *s.stored
	}
	s.Published = s.Status
	if s.sync.AgreedHash == "" {
		s.sync.AgreedHash = lo.FromPtr(s.Status.Rollout.Checkpoint).AgreedHash
	}
	return s
}

// TakeOver is Seed for a leader, which also stands by a verdict that only the condition tells. isPartial says that the
// pool cannot store the whole status.
func TakeOver(pool *snapshot.Pool, isPartial bool, now time.Time) State {
	s := Seed(pool, now)
	s.mayHaveWarned = (isPartial || s.stored == nil) && s.RolledOut.Type != ""
	if state := v1.RolloutState(s.RolledOut.Reason); s.stored == nil && rollout.IsUnderWay(state) {
		s.Status = v1.DisruptionStatus{ObservedGeneration: s.RolledOut.ObservedGeneration, Rollout: &v1.RolloutStatus{State: state}}
		s.Published = s.Status
		if state != v1.RolloutStalled {
			s.takeoverTime = now
		}
	}
	return s
}

// IsOf is false for a later pool of the same name, and for the zero value.
func (s State) IsOf(pool *snapshot.Pool) bool { return s.Status.Rollout != nil && s.uid == pool.UID }

// Follow seeds again if somebody else has stored a status. One that has been wiped tells nothing.
func (s State) Follow(pool *snapshot.Pool) State {
	switch stored := StoredStatus(pool); {
	case stored == nil || stored == s.stored:
		return s
	case equality.Semantic.DeepEqual(stored, s.stored):
		s.stored = stored
		return s
	default:
		return s.reseed(pool)
	}
}

// PublishedAs notes that the given version of the pool shows as much of the state as it can store.
func (s State) PublishedAs(pool *snapshot.Pool) State {
	s.Published, s.stored = s.Status, StoredStatus(pool)
	return s
}

// Followed names the workloads whose pods the next step needs, besides those that have one on a member.
func (s State) Followed(recorded snapshot.Recorded) []snapshot.WorkloadKey {
	return s.survival.Followed(s.Status.Rollout.Workloads, recorded)
}

// NeedsRecords reports whether the last step left a rollout to which the records have yet to be added.
func (s State) NeedsRecords() bool { return s.survival.NeedsRecords() }

// Conditions are DisruptionBlocked and RolledOut, after a step.
func (s State) Conditions() []metav1.Condition {
	return []metav1.Condition{s.parsed.budgets.Condition, s.RolledOut}
}

// StoredStatus is the pool's status.disruption if it has a rollout of ours, or nil.
func StoredStatus(pool *snapshot.Pool) *v1.DisruptionStatus {
	stored := pool.Status.Disruption
	if stored == nil || stored.Rollout == nil || stored.Rollout.State == "" {
		return nil
	}
	return stored
}
