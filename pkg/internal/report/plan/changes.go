package plan

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Change is a field that the manifest changes. A missing value stands for "not set".
type Change struct {
	// Object is the NodeClass, and absent for the pool itself.
	Object string          `json:"object,omitempty"`
	Field  string          `json:"field"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
	// Outdates is how many up-to-date nodes this change alone would outdate.
	Outdates int `json:"outdates"`
	// Hidden says that the values are left out, since a NodeClass can hold secrets.
	Hidden bool `json:"hidden,omitempty"`

	isUncertain bool
}

// templateChanges compares two templates, and asks of each difference how many nodes it would outdate alone.
func templateChanges(live, proposed json.RawMessage, outdatedBy func(template json.RawMessage) int) []Change {
	before, after := snapshot.SplitTemplate(live), snapshot.SplitTemplate(proposed)
	found := []Change{}
	for _, name := range before.Differences(after) {
		alone := maps.Clone(before)
		if alone[name] = after[name]; after[name] == nil {
			delete(alone, name)
		}
		found = append(found, Change{Field: name.String(), Before: before[name], After: after[name], Outdates: outdatedBy(alone.Join())})
	}
	return found
}

// settingChanges compares the fields outside the template and the budgets, none of which causes drift.
func settingChanges(live, proposed snapshot.Spec) (found []Change) {
	compare := func(name string, before, after json.RawMessage) {
		if !bytes.Equal(before, after) {
			found = append(found, Change{Field: "spec." + name, Before: before, After: after})
		}
	}
	was, is := live.Disruption, proposed.Disruption
	compare("disruption.consolidateAfter", encode(was.ConsolidateAfter), encode(is.ConsolidateAfter))
	compare("disruption.consolidationPolicy", encode(was.ConsolidationPolicy), encode(is.ConsolidationPolicy))
	compare("replicas", encode(live.Replicas), encode(proposed.Replicas))
	for _, name := range slices.Sorted(maps.Keys(lo.Assign(live.Limits, proposed.Limits))) {
		compare("limits["+name+"]", limit(live, name), limit(proposed, name))
	}
	return found
}

// otherChanges compares spec.weight, and the fields of a later Karpenter.
func otherChanges(edit Edit) (found []Change) {
	compare := func(path string, before, after map[string]json.RawMessage, known ...string) {
		for _, name := range lo.Without(slices.Sorted(maps.Keys(lo.Assign(before, after))), known...) {
			if !bytes.Equal(before[name], after[name]) {
				found = append(found, Change{Field: path + name, Before: before[name], After: after[name]})
			}
		}
	}
	before, after := fieldsOf(edit.Before), fieldsOf(edit.After)
	compare("spec.", before, after, "disruption", "limits", "replicas", "template")
	compare("spec.disruption.", fieldsOf(before["disruption"]), fieldsOf(after["disruption"]), snapshot.DisruptionFields...)
	return found
}

// fieldsOf gives nil for what is no object.
func fieldsOf(object json.RawMessage) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(object, &fields)
	return fields
}

func limit(spec snapshot.Spec, name string) json.RawMessage {
	if value, isSet := spec.Limits[name]; isSet {
		return encode(forecast.Quantity(value))
	}
	return nil
}

// encode gives nil for what is not set.
func encode[T any](value T) json.RawMessage {
	if raw := lo.Must(json.Marshal(value)); string(raw) != "null" {
		return raw
	}
	return nil
}
