package snapshot

import (
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Labels is a set of labels as "a=1,b=2", sorted. Unlike a map it can be compared, and so be shared.
type Labels string

var _ labels.Labels = Labels("")

// NewLabels encodes labels that the API server has validated.
func NewLabels(set labels.Set) Labels { return Labels(set.String()) }

// Pairs yields each label as "key=value".
func (l Labels) Pairs() iter.Seq[string] { return strings.SplitSeq(string(l), ",") }

// Map decodes the labels.
func (l Labels) Map() map[string]string {
	set := map[string]string{}
	for pair := range l.Pairs() {
		if key, value, found := strings.Cut(pair, "="); found {
			set[key] = value
		}
	}
	return set
}

// Lookup implements labels.Labels.
func (l Labels) Lookup(label string) (string, bool) {
	for pair := range l.Pairs() {
		if key, value, _ := strings.Cut(pair, "="); key == label {
			return value, true
		}
	}
	return "", false
}

// Has implements labels.Labels.
func (l Labels) Has(label string) bool {
	_, found := l.Lookup(label)
	return found
}

// Get implements labels.Labels.
func (l Labels) Get(label string) string {
	value, _ := l.Lookup(label)
	return value
}
