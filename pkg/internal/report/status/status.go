// Package status sums up many pools.
package status

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/terminal"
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
	fleet.Line
	// Disruption is absent if the nodes could not be counted, and no status is stored.
	Disruption *v1.DisruptionStatus `json:"disruption,omitempty"`
}

// Lines returns the line of each item.
func (r *Report) Lines() []fleet.Line {
	return lo.Map(r.Items, func(item Item, _ int) fleet.Line { return item.Line })
}

// New sums up the selected pools.
func New(view fleet.View) *Report { return Of(view, view.Assess()) }

// Of is New for pools that have been assessed already.
func Of(view fleet.View, pools []fleet.Pool) *Report {
	report := &Report{At: view.At, Items: []Item{}, Unread: view.Unread, Namespace: view.Namespace()}
	for _, pool := range pools {
		report.Items = append(report.Items, Item{Line: pool.Line(), Disruption: pool.Disruption()})
	}
	slices.SortStableFunc(report.Items, func(a, b Item) int { return fleet.Compare(a.Line, b.Line) })
	return report
}

// Print writes a header and a line for each pool.
func Print(page *terminal.Page, report *Report) { fleet.PrintTable(page, report.Lines(), report.At) }
