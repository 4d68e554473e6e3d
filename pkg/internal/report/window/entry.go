package window

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// entry is a budget of a patch, which has its unknown fields too.
type entry snapshot.Budget

func (e entry) unknownNames() []string { return slices.Sorted(maps.Keys(e.Unknown)) }

// MarshalJSON puts the unknown fields last.
func (e entry) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(snapshot.Budget(e))
	text = bytes.TrimSuffix(text, []byte("}"))
	for _, name := range e.unknownNames() {
		text = fmt.Appendf(text, ",%s:%s", lo.Must(json.Marshal(name)), e.Unknown[name])
	}
	return append(text, '}'), err
}
