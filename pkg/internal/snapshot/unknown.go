package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

const (
	inDisruption     = "spec.disruption."
	countsMayBeWrong = ", so the counts may be wrong"
)

// DisruptionFields are the fields that Disruption knows.
var DisruptionFields = []string{"budgets", "consolidateAfter", "consolidationPolicy"}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Disruption) UnmarshalJSON(raw []byte) error {
	type known Disruption
	var fields map[string]json.RawMessage
	err := errors.Join(json.Unmarshal(raw, (*known)(d)), json.Unmarshal(raw, &fields))
	d.Unknown = slices.Sorted(maps.Keys(lo.OmitByKeys(fields, DisruptionFields)))
	return err
}

// Caveat is a sentence on the fields of a later Karpenter, which may change what the budgets allow, or is empty.
func (d Disruption) Caveat() string {
	var paths []string
	for _, name := range d.Unknown {
		paths = append(paths, words.Quote(inDisruption+name))
	}
	for i, budget := range d.Budgets {
		if budget.Unknown == nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(budget.Unknown)) {
			paths = append(paths, words.Quote(fmt.Sprintf("%sbudgets[%d].%s", inDisruption, i, name)))
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return "This release of disruption-status does not know " + words.Some(paths) + countsMayBeWrong + "."
}

// Consequence ends a sentence on the field. It is empty unless the field may change what the budgets allow.
func (f UnknownField) Consequence() string {
	return lo.Ternary(strings.HasPrefix(f.Path, inDisruption), countsMayBeWrong, "")
}
