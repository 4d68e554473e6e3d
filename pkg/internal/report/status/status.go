// Package status sums up many pools.
package status

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
)

// Report lists pools, the most urgent first.
type Report struct {
	At    time.Time `json:"at"`
	Items []Item    `json:"items"`
	fleet.Gaps
}

// Item is one of those pools.
type Item struct {
	fleet.Line
	// Disruption is absent if the nodes could not be counted, and no status is stored.
	Disruption *v1.DisruptionStatus `json:"disruption,omitempty"`
}

// Lines returns the line of each item.
func (r *Report) Lines() []fleet.Line {
	return lo.Map(r.Items, func(item Item, _ int) fleet.Line { return item.Line })
}

// New sums up the assessed pools of a view.
func New(view fleet.View, pools []fleet.Pool) *Report {
	report := &Report{At: view.At, Items: []Item{}, Gaps: view.Gaps()}
	for _, pool := range pools {
		report.Items = append(report.Items, Item{Line: pool.Line(), Disruption: pool.Disruption()})
	}
	slices.SortStableFunc(report.Items, func(a, b Item) int { return fleet.Compare(a.Line, b.Line) })
	return report
}

// Print writes a header and a line for each pool.
func Print(page *terminal.Page, report *Report) { fleet.PrintTable(page, report.Lines(), report.At) }
