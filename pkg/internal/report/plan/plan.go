// Package plan says what applying manifests would do, in text that also reads as Markdown in a pull request.
package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/explain"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/lint"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// AssumedPerNode is the pace of a pool for which none is given or measured.
const AssumedPerNode = 10 * time.Minute

// Proposal is a set of manifests, with different names, that CheckManifest has passed.
type Proposal struct {
	// Manifests also has the live pools that only a NodeClass concerns.
	Manifests   []*snapshot.Pool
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
	Unforeseen []string          `json:"unforeseen"`
	Unread     []snapshot.Unread `json:"unread,omitempty"`
	// Namespace is the only one whose pods were read, if any.
	Namespace string `json:"namespace,omitempty"`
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
	Warnings []string       `json:"warnings,omitempty"`
	Findings []lint.Finding `json:"findings"`

	mayReplace bool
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

// CheckManifest refuses a manifest that cannot stand for a whole NodePool.
func CheckManifest(manifest *snapshot.Pool) error {
	var template karpv1.NodeClaimTemplate
	raw := manifest.Spec.Template.Raw
	if err := json.Unmarshal(raw, &template); err != nil && raw != nil {
		return fmt.Errorf("the cluster would refuse spec.template: %w", err)
	}
	if manifest.File.Fragment {
		return errors.New("plan needs the whole NodePool, with nodeClassRef and requirements in spec.template.spec; for a patch, use -k")
	}
	if manifest.File.Unrendered {
		return errors.New("the name or spec.template has a placeholder, on whose value drift depends; render the file first")
	}
	return nil
}

// Plan holds the manifests against a view of all the cluster's pools, whose nodes were counted.
func (p Proposal) Plan(view fleet.View) *Plans {
	plans := &Plans{At: view.At, Items: []Plan{}, Unread: view.Unread, Namespace: view.Namespace(), Unforeseen: []string{
		"drift from a NodeClass that is not in the files, or from what the cloud publishes or lacks, such as an image",
		"whether the pods fit the new template, and whether new nodes launch",
	}}
	var edits map[snapshot.NodeClassRef]*nodeClassEdit
	edits, plans.Warnings = compareNodeClasses(p.NodeClasses)
	unused := maps.Clone(edits)
	pools := lo.KeyBy(view.Assess(), func(pool fleet.Pool) string { return pool.Pool.Name })
	for _, manifest := range p.Manifests {
		sized := p.Sizing.Count(snapshot.Snapshot{Pool: manifest})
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
	for _, class := range p.NodeClasses {
		if edit := unused[class.NodeClassRef]; edit != nil && edit.Location == class.Location {
			plans.Warnings = append(plans.Warnings, fmt.Sprintf("%s: none of the selected pools uses %s.", class.Origin(), class.NodeClassRef))
		}
	}
	return plans
}

// ReplacesNodes reports whether some node would be replaced that is not outdated already.
func (p *Plans) ReplacesNodes() bool {
	return slices.ContainsFunc(p.Items, func(plan Plan) bool { return plan.NewlyOutdated > 0 })
}
