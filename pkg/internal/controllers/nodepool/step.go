package nodepool

import (
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// step moves the pool's state on to the present. The caller holds the turn.
func (r *Reconciler) step(turn *turn, pool *snapshot.Pool, served extension.Served, now time.Time) Update {
	state, neighbors := r.states.get(pool.Name)
	if !state.IsOf(pool) {
		state = evaluate.TakeOver(pool, !served.IsWhole(), now)
	} else if served.IsWhole() && !r.writers.isAltered(pool.Name) {
		// A status that has been pruned or altered tells less than the state, whoever wrote it.
		state = state.Follow(pool)
	}
	in := evaluate.Input{Snapshot: r.cache.Snapshot(pool), Options: r.options.Options, Neighbors: neighbors}
	in.Recorded = r.recorder.MovesOf(pool.Name)
	state, assessment := r.stepWithWorkloads(state, in, now)
	r.recorder.NoteHolds(assessment.Held.Listed, now)
	r.recorder.NoteChanges(pool.Name, assessment.Status.Changes)
	r.metrics.Totals.Observe(in.Snapshot, assessment, now)

	update := Update{Pool: pool, State: state, Served: served}
	if update.IsNeeded = update.key() != turn.verified && update.Verify(pool) != nil; !update.IsNeeded {
		state, turn.verified = state.PublishedAs(pool), update.key()
	}
	r.states.put(pool.Name, state)
	return update
}

// stepWithWorkloads gathers them only if they bear on the pool, since that would be most of the work of an idle pass.
func (r *Reconciler) stepWithWorkloads(state evaluate.State, in evaluate.Input, now time.Time) (evaluate.State, *evaluate.Assessment) {
	if state.Status.Rollout.Outdated == 0 {
		if next, assessment := evaluate.Step(state, in, now); !assessment.NeedsWorkloads {
			return next, assessment
		}
	}
	in.Workloads = r.cache.WorkloadsOf(in.Members, state.Followed(in.Recorded)...)
	return evaluate.Step(state, in, now)
}

// findNeighbors comes before the first pass, in which a pool would otherwise not know whom it has been waiting for.
func (r *Reconciler) findNeighbors(now time.Time) {
	for _, pool := range r.cache.Pools.List() {
		if !pool.ShowsRolledOut() {
			in := evaluate.Input{Snapshot: r.cache.Snapshot(pool), Options: r.options.Options}
			state, _ := r.stepWithWorkloads(evaluate.Seed(pool, now), in, now)
			r.states.putNeighbor(pool.Name, state.Neighbor)
		}
	}
}

func (r *Reconciler) forgetDeletedPools() {
	for _, name := range r.states.retain(func(name string) bool { return r.cache.Pools.Get(name) != nil }) {
		r.cache.Inventory.Forget(name)
		r.metrics.Totals.Forget(name)
		r.metrics.History.Forget(name)
		r.writers.forget(name)
	}
}
