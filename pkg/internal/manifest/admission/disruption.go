package admission

import (
	"encoding/json"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const budgetsPath = "spec.disruption.budgets"

func (r *reader) disruption(node *yaml.Node) snapshot.Disruption {
	const path = "spec.disruption"
	r.checkFields(node, path, snapshot.DisruptionFields...)
	after := r.text(manifest.Get(node, "consolidateAfter"), path+".consolidateAfter", consolidateAfterRule)
	policy := r.text(manifest.Get(node, "consolidationPolicy"), path+".consolidationPolicy", policyRule)
	return snapshot.Disruption{
		ConsolidateAfter:    ptr.To(ptr.Deref(after, "0s")),
		ConsolidationPolicy: karpv1.ConsolidationPolicy(ptr.Deref(policy, string(karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized))),
		Budgets:             r.budgets(manifest.Get(node, "budgets")),
	}
}

func (r *reader) budgets(node *yaml.Node) []snapshot.Budget {
	if node == nil {
		return []snapshot.Budget{{Nodes: snapshot.DefaultNodes}}
	}
	budgets := []snapshot.Budget{}
	r.source.Budgets = []snapshot.Location{}
	for _, item := range r.list(node, budgetsPath) {
		if manifest.Get(item, "$patch") != nil {
			r.source.Fragment = true
			continue
		}
		budgets = append(budgets, r.budget(item, fmt.Sprintf("%s[%d]", budgetsPath, len(budgets))))
		r.source.Budgets = append(r.source.Budgets, r.locate(item.Line))
	}
	return budgets
}

func (r *reader) budget(node *yaml.Node, path string) snapshot.Budget {
	r.checkFields(node, path, snapshot.BudgetFields...)
	schedule, duration := manifest.Get(node, "schedule"), manifest.Get(node, "duration")
	if (schedule == nil) != (duration == nil) {
		r.refuse(node, "%s: schedule and duration must be set together", path)
	}
	return snapshot.Budget{
		Nodes:    ptr.Deref(r.text(manifest.Get(node, "nodes"), path+".nodes", nodesRule), snapshot.DefaultNodes),
		Reasons:  r.reasons(manifest.Get(node, "reasons"), path+".reasons"),
		Schedule: r.text(schedule, path+".schedule", scheduleRule),
		Duration: r.text(duration, path+".duration", durationRule),
		Unknown:  unknownFields(node),
	}
}

func unknownFields(budget *yaml.Node) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	for _, field := range manifest.Fields(budget) {
		if !isDirective(field.Key.Value) {
			fields[field.Key.Value] = manifest.ToJSON(field.Value)
		}
	}
	return snapshot.UnknownToBudget(fields)
}

func (r *reader) reasons(node *yaml.Node, path string) []v1.Reason {
	if node == nil {
		return nil
	}
	reasons := []v1.Reason{}
	for i, item := range r.list(node, path) {
		if r.text(item, fmt.Sprintf("%s[%d]", path, i), reasonRule) == nil {
			continue
		}
		if slices.Contains(reasons, v1.Reason(item.Value)) {
			r.refuse(item, "%s: the cluster would refuse %q twice", path, item.Value)
		}
		reasons = append(reasons, v1.Reason(item.Value))
	}
	return reasons
}
