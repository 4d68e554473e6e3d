package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// maxBrakes bounds what a forecast names.
const maxBrakes = 3

// brakes are what can only make a rollout longer than the budgets and the pace would.
type brakes struct {
	// lapseTime is when the last timed annotation lets its node be picked, or zero.
	lapseTime time.Time
	// passing has a sentence for each hold that ends by itself.
	passing []string
	// pdbs have more pods to move than they let go at once. The strictest is first.
	pdbs []*snapshot.PDB
}

func brakesOf(pool fleet.Pool, findings []holds.Finding, now time.Time) (b brakes) {
	// A hold that is too young to be listed may be gone in a moment, but for one that a pod asks for.
	passing := lo.Filter(findings, func(f holds.Finding, _ int) bool { return !f.Lasting && !f.WaitsForMovedPod(now) })
	asked, others := lo.FilterReject(passing, func(f holds.Finding, _ int) bool { return f.IsAskedFor() })
	for _, group := range slices.Concat(holds.All(asked), holds.List(others, now)) {
		b.passing = append(b.passing, group.Message)
	}
	for _, f := range asked {
		if !f.Latent && !f.LapseTime().IsZero() {
			b.lapseTime = lo.Latest(b.lapseTime, cmp.Or(f.Until, f.ForcedTime()))
		}
	}
	if pool.Workloads == nil {
		return b
	}
	toMove := map[*snapshot.PDB]int32{}
	for _, outdated := range pool.Assessment.Outdated {
		for _, pod := range pool.Workloads.Pods[outdated.NodeName()] {
			if pod.Drainable && !pod.IsTerminating() {
				for _, pdb := range pool.Workloads.PDBs.Selecting(pod) {
					toMove[pdb]++
				}
			}
		}
	}
	maps.DeleteFunc(toMove, func(pdb *snapshot.PDB, pods int32) bool { return atOnce(pdb) <= 0 || pods <= atOnce(pdb) })
	b.pdbs = slices.SortedFunc(maps.Keys(toMove), func(x, y *snapshot.PDB) int {
		return cmp.Or(int(atOnce(x)-atOnce(y)), int(toMove[y]-toMove[x]), cmp.Compare(x.Key(), y.Key()))
	})
	return b
}

// atOnce is how many pods it lets go while all are healthy.
func atOnce(pdb *snapshot.PDB) int32 { return pdb.ExpectedPods - pdb.DesiredHealthy }

// sentences says what makes a rollout of so many nodes at a time longer.
func (b brakes) sentences(atATime int32) []string {
	sentences := slices.Clone(b.passing)
	for _, pdb := range b.pdbs {
		if atOnce(pdb) < atATime {
			sentences = append(sentences, fmt.Sprintf("PodDisruptionBudget %s lets only %s go at once.",
				pdb.Key(), words.Count(atOnce(pdb), "pod")))
		}
	}
	return lo.Slice(lo.Uniq(sentences), 0, maxBrakes)
}
