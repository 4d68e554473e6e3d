// Package patch builds the JSON patches (RFC 6902) by which the product changes objects that are not
// its own.
package patch

import (
	"encoding/json"

	"github.com/samber/lo"
)

// Op is one step of a patch.
type Op struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Add sets a property, whether it exists or not, or inserts into a list.
func Add[T any](path string, value T) Op {
	return Op{Op: "add", Path: path, Value: lo.Must(json.Marshal(value))}
}

// Remove takes out a property or an item.
func Remove(path string) Op {
	return Op{Op: "remove", Path: path}
}

// Locked encodes a patch that the server refuses, with a conflict, unless the object is still at the
// given resource version.
func Locked(resourceVersion string, ops ...Op) []byte {
	return lo.Must(json.Marshal(append([]Op{Add("/metadata/resourceVersion", resourceVersion)}, ops...)))
}
