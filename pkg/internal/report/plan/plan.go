// Package plan says what applying manifests would do, in text that also reads as Markdown in a pull request.
package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/explain"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/lint"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/outages"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// AssumedPerNode is the pace of a pool for which none is given or measured.
const AssumedPerNode = 10 * time.Minute

// Edit is what applying a manifest would do to an object's spec.
type Edit struct {
	// Before is nil for a new object.
	Before, After json.RawMessage
	// Unsure names the fields that count as removed since the manifest lacks them, but that another tool may have set.
	Unsure []string
}

// Manifest is a pool as the cluster would store it.
type Manifest struct {
	*snapshot.Pool
	Edit
}

// Proposal is a set of manifests, with different names, that the cluster's schemas admit.
type Proposal struct {
	// Manifests also has the live pools that only a NodeClass concerns.
	Manifests   []Manifest
	NodeClasses []NodeClass
	Sizing      sizing.Options
	// PerNode is zero for each pool's measured pace.
	PerNode time.Duration
}

// Plans says what applying the manifests would do.
type Plans struct {
	At    time.Time `json:"at"`
	Items []Plan    `json:"items"`
	// Warnings name the NodeClasses that no item tells of.
	Warnings []string `json:"warnings,omitempty"`
	// Unforeseen says what no plan can tell.
	Unforeseen []string `json:"unforeseen"`
	fleet.Gaps
}

// Plan is what one manifest would do.
type Plan struct {
	Name   string `json:"name"`
	Origin string `json:"origin"`
	// NodeClass is the pool's, as in "EC2NodeClass/web", if the files have it and it was compared.
	NodeClass string `json:"nodeClass,omitempty"`
	// New says that the cluster has no such pool.
	New bool `json:"new"`
	// Nodes counts the pool's NodeClaims, and Outdated those that would be outdated with the manifest.
	Nodes    int `json:"nodes"`
	Outdated int `json:"outdated"`
	// NewlyOutdated are up to date now, and NoLongerOutdated would be so again.
	NewlyOutdated    int `json:"newlyOutdated"`
	NoLongerOutdated int `json:"noLongerOutdated"`
	// Exact is false if the counts are only upper bounds.
	Exact   bool     `json:"exact"`
	Changes []Change `json:"changes"`
	// Before is absent for a new pool.
	Before *Budgets `json:"before,omitempty"`
	After  Budgets  `json:"after"`
	// Rollout is absent if no node would be outdated.
	Rollout *Rollout `json:"rollout,omitempty"`
	explain.Evidence
	// Outages are the workloads that would go down with the outdated nodes, of this pool and of the others.
	Outages  []outages.Outage `json:"outages"`
	Warnings []string         `json:"warnings,omitempty"`
	Findings []lint.Finding   `json:"findings"`

	mayReplace bool
	// classWarnings are those of Warnings that are about the NodeClass.
	classWarnings []string
	// drains has the pool as edited, if any of its nodes would go.
	drains []outages.Drain
}

// Budgets are those of one version of a pool.
type Budgets struct {
	Budgets []snapshot.Budget `json:"budgets"`
	// Drift is what they allow for the reason Drifted, at the time of the plan.
	Drift v1.ReasonStatus `json:"drift"`
}

// Rollout is how the replacement would go at best.
type Rollout struct {
	// StartTime is when the budgets first allow a disruption, and absent if they never do.
	StartTime time.Time `json:"startTime,omitzero"`
	// WholePoolAtOnce says that the budgets would let all of a pool of several nodes be disrupted together.
	WholePoolAtOnce bool `json:"wholePoolAtOnce"`
	forecast.Pace
	forecast.Scenario
}

// Plan holds the manifests against a view of all the cluster's pools, whose nodes were counted.
func (p Proposal) Plan(view fleet.View) *Plans {
	plans := &Plans{At: view.At, Items: []Plan{}, Gaps: view.Gaps(), Unforeseen: []string{
		"drift from a NodeClass that is not in the files, or from what the cloud publishes or lacks, such as an image",
		"whether the pods fit the new template, and whether new nodes launch",
		"every outage, since " + outages.Unforeseen,
	}}
	var edits map[snapshot.NodeClassRef]*nodeClassEdit
	edits, plans.Warnings = compareNodeClasses(p.NodeClasses)
	unused := maps.Clone(edits)
	pools := lo.KeyBy(view.Assess(), func(pool fleet.Pool) string { return pool.Pool.Name })
	for _, manifest := range p.Manifests {
		sized := p.Sizing.Count(snapshot.Snapshot{Pool: manifest.Pool})
		plan := Plan{New: true, Exact: true, Changes: []Change{}, After: budgetsOf(sized, view.At)}
		class := edits[manifest.Spec.Template.NodeClassRef()]
		if class == nil && manifest.File == nil {
			continue
		}
		if live, exists := pools[manifest.Name]; exists {
			plan = p.planEdit(live, manifest, class, view)
		}
		plan.Name, plan.Origin = manifest.Name, manifest.Origin
		if class != nil {
			plan.NodeClass, plan.Origin = class.String(), cmp.Or(plan.Origin, class.Origin())
			delete(unused, class.NodeClassRef)
		}
		if plan.Findings = []lint.Finding{}; manifest.File != nil {
			plan.Findings = lint.Check([]sizing.Sized{sized}, view.At, view.At.Location()).Findings
		}
		plans.Items = append(plans.Items, plan)
	}
	plans.addOutages(view)
	for _, class := range p.NodeClasses {
		if edit := unused[class.NodeClassRef]; edit != nil {
			plans.Warnings = append(plans.Warnings, fmt.Sprintf("%s: none of the selected pools uses %s.", class.Origin(), class.NodeClassRef))
		}
	}
	return plans
}

// addOutages looks at all the pools together, since a workload can have its pods in several.
func (p *Plans) addOutages(view fleet.View) {
	byPool := map[string][]outages.Outage{}
	drains := lo.FlatMap(p.Items, func(plan Plan, _ int) []outages.Drain { return plan.drains })
	for _, outage := range outages.Of(view, drains) {
		for _, pool := range outage.NodePools {
			byPool[pool] = append(byPool[pool], outage)
		}
	}
	for i := range p.Items {
		p.Items[i].Outages = append([]outages.Outage{}, byPool[p.Items[i].Name]...)
	}
}

// ReplacesNodes reports whether some node would be replaced that is not outdated already.
func (p *Plans) ReplacesNodes() bool {
	return slices.ContainsFunc(p.Items, func(plan Plan) bool { return plan.NewlyOutdated > 0 })
}
