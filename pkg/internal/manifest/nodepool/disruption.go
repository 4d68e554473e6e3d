package nodepool

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words/spelling"
)

const (
	// DefaultNodes is the budget that the CRD gives to a pool without any.
	DefaultNodes = "10%"
	maxItems     = 50
)

// rule returns advice if the CRD would refuse the value, or else nothing.
type rule func(value string) (advice string)

// The CRD's rules. The plugin's end-to-end suite holds them against the real one.
var (
	nodesRule    = matching(`^((100|[0-9]{1,2})%|[0-9]+)$`, `use a count such as "5", or a whole percentage up to "100%"`)
	durationRule = matching(`^((([0-9]+(h|m))|([0-9]+h[0-9]+m))(0s)?)$`, `use whole hours and minutes, such as "8h", "30m" or "1h30m"`)
	scheduleRule = matching(`^(@(annually|yearly|monthly|weekly|daily|midnight|hourly))|((.+)\s(.+)\s(.+)\s(.+)\s(.+))$`,
		`use five cron fields, such as "0 9 * * mon-fri", or @hourly, @daily, @weekly, @monthly or @yearly`)
	consolidateAfterRule = matching(`^(([0-9]+(s|m|h))+|Never)$`, `use a time such as "0s", "5m" or "1h", or "Never"`)
	policyRule           = oneOf("WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced")
	reasonRule           = oneOf("Drifted", "Empty", "Underutilized", "Unhealthy")
)

func matching(pattern, advice string) rule {
	compiled := regexp.MustCompile(pattern)
	return func(value string) string {
		if compiled.MatchString(value) {
			return ""
		}
		if lower := strings.ToLower(strings.TrimSpace(value)); len(lower) < 100 {
			for _, mended := range []string{lower, strings.ReplaceAll(lower, " ", ""), spelling.Closest(lower, []string{karpv1.Never})} {
				if compiled.MatchString(mended) {
					return fmt.Sprintf("did you mean %q?", mended)
				}
			}
		}
		return advice
	}
}

func oneOf(known ...string) rule {
	return func(value string) string {
		if slices.Contains(known, value) {
			return ""
		}
		return spelling.Advise(value, known)
	}
}

// CheckNodes says why the CRD would refuse the value as a budget's nodes, if it would.
func CheckNodes(value string) error {
	if advice := nodesRule(value); advice != "" {
		return fmt.Errorf("%s is not a budget; %s", quote(value), advice)
	}
	return nil
}

func (r *reader) disruption(node *yaml.Node) snapshot.Disruption {
	const path = "spec.disruption"
	r.checkFields(node, path, "budgets", "consolidateAfter", "consolidationPolicy")
	after := r.text(manifest.Get(node, "consolidateAfter"), path+".consolidateAfter", consolidateAfterRule)
	policy := r.text(manifest.Get(node, "consolidationPolicy"), path+".consolidationPolicy", policyRule)
	disruption := snapshot.Disruption{
		ConsolidateAfter:    ptr.To(ptr.Deref(after, "0s")),
		ConsolidationPolicy: karpv1.ConsolidationPolicy(ptr.Deref(policy, string(karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized))),
		Budgets:             []snapshot.Budget{{Nodes: DefaultNodes}},
	}
	if budgets := manifest.Get(node, "budgets"); budgets != nil {
		disruption.Budgets = []snapshot.Budget{}
		for i, item := range r.list(budgets, path+".budgets") {
			disruption.Budgets = append(disruption.Budgets, r.budget(item, fmt.Sprintf("%s.budgets[%d]", path, i)))
		}
	}
	return disruption
}

func (r *reader) budget(node *yaml.Node, path string) snapshot.Budget {
	r.checkFields(node, path, "nodes", "reasons", "schedule", "duration")
	schedule, duration := manifest.Get(node, "schedule"), manifest.Get(node, "duration")
	if (schedule == nil) != (duration == nil) {
		r.refuse(node, "%s: schedule and duration must be set together", path)
	}
	return snapshot.Budget{
		Nodes:    ptr.Deref(r.text(manifest.Get(node, "nodes"), path+".nodes", nodesRule), DefaultNodes),
		Reasons:  r.reasons(manifest.Get(node, "reasons"), path+".reasons"),
		Schedule: r.text(schedule, path+".schedule", scheduleRule),
		Duration: r.text(duration, path+".duration", durationRule),
	}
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
