package view

import (
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// poolCaveat is one that the user has been warned of.
type poolCaveat struct{ pool, text string }

// warnOfUnknownFields warns once for each pool of a cluster, and in one line for those that have the same fields.
func (r *reading) warnOfUnknownFields(pools []*snapshot.Pool) {
	// There they are findings.
	if r.needs.Scope == ReadablePools {
		return
	}
	var due []poolCaveat
	for _, pool := range pools {
		caveat := poolCaveat{pool.Name, pool.Spec.Disruption.Caveat()}
		if caveat.text != "" && !r.warned[caveat] && !pool.Ignores(snapshot.CodeUnknownField) {
			due = append(due, caveat)
		}
	}
	for _, alike := range lo.PartitionBy(due, func(c poolCaveat) string { return c.text }) {
		r.Warn(words.Some(lo.Map(alike, func(c poolCaveat, _ int) string { return c.pool })) + ": " + alike[0].text)
		r.warned = lo.Assign(r.warned, lo.SliceToMap(alike, func(c poolCaveat) (poolCaveat, bool) { return c, true }))
	}
}
