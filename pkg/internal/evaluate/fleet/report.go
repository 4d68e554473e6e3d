package fleet

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Report lists pools, the most urgent first.
type Report struct {
	At     time.Time         `json:"at"`
	Items  []Item            `json:"items"`
	Unread []snapshot.Unread `json:"unread,omitempty"`
	// Namespace is the only one whose pods were read, if any.
	Namespace string `json:"namespace,omitempty"`
}

// Item is one of those pools.
type Item struct {
	Line
	// Disruption is absent if the nodes could not be counted, and no status is stored.
	Disruption *v1.DisruptionStatus `json:"disruption,omitempty"`
}

// Lines returns the line of each item.
func (r *Report) Lines() []Line {
	return lo.Map(r.Items, func(item Item, _ int) Line { return item.Line })
}

// NewReport sums up the selected pools.
func NewReport(view View) *Report {
	report := &Report{At: view.At, Unread: view.Unread, Namespace: view.Namespace()}
	for _, pool := range view.Assess() {
		report.Items = append(report.Items, Item{Line: pool.Line(), Disruption: pool.Disruption()})
	}
	slices.SortStableFunc(report.Items, func(a, b Item) int { return Compare(a.Line, b.Line) })
	return report
}
