package snapshot

import (
	"encoding/json"
	"errors"
	"math"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
)

// Spec is a NodePool's spec, after the CRD's defaults. Durations stay text: the CRD admits some that
// overflow, and one such pool must not stop a list from decoding.
type Spec struct {
	Replicas   *int64     `json:"replicas,omitempty"`
	Limits     Resources  `json:"limits,omitempty"`
	Disruption Disruption `json:"disruption"`
	Template   Template   `json:"template"`
}

// Template is spec.template.
type Template struct {
	// Raw is the whole of it as JSON, so that a field of a newer Karpenter is not lost. A patch can have none.
	Raw         json.RawMessage
	Annotations map[string]string
	// NodeClass is the name in nodeClassRef, and Provider the group.
	NodeClass, NodeClassKind, Provider string
	Lifetime
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Template) UnmarshalJSON(raw []byte) error {
	var known struct {
		Metadata karpv1.ObjectMeta `json:"metadata"`
		Spec     struct {
			Lifetime
			NodeClassRef karpv1.NodeClassReference `json:"nodeClassRef"`
		} `json:"spec"`
	}
	err := json.Unmarshal(raw, &known)
	*t = Template{
		Raw: append(json.RawMessage(nil), raw...), Annotations: known.Metadata.Annotations,
		NodeClass: known.Spec.NodeClassRef.Name, NodeClassKind: known.Spec.NodeClassRef.Kind,
		Provider: known.Spec.NodeClassRef.Group, Lifetime: known.Spec.Lifetime,
	}
	return err
}

// NodeClassRef names the template's NodeClass.
func (t Template) NodeClassRef() NodeClassRef {
	return NodeClassRef{Group: t.Provider, Kind: t.NodeClassKind, Name: t.NodeClass}
}

// GracePeriod is the terminationGracePeriod that NodeClaims get from the template.
func (t Template) GracePeriod() string {
	if t.TerminationGracePeriod == "" && karpenter.IsAutoMode(t.Provider) {
		return karpenter.AutoModeGracePeriod
	}
	return t.TerminationGracePeriod
}

// Lifetime holds the settings of a NodeClaim, or of a template, that take no notice of budgets.
type Lifetime struct {
	ExpireAfter            string `json:"expireAfter"`
	TerminationGracePeriod string `json:"terminationGracePeriod"`
}

// Resources maps the name of a resource, such as cpu or nodes, to its quantity.
type Resources map[string]float64

// ResourceNodes is the resource by which limits cap the number of nodes.
const ResourceNodes = "nodes"

// UnmarshalJSON leaves out a quantity that the CRD admits but that does not parse.
func (r *Resources) UnmarshalJSON(raw []byte) error {
	var values map[string]json.RawMessage
	err := json.Unmarshal(raw, &values)
	*r = Resources{}
	for name, value := range values {
		var quantity resource.Quantity
		if quantity.UnmarshalJSON(value) == nil {
			(*r)[name] = quantity.AsApproximateFloat64()
		}
	}
	return err
}

// Disruption is spec.disruption.
type Disruption struct {
	ConsolidateAfter    *string                    `json:"consolidateAfter,omitempty"`
	ConsolidationPolicy karpv1.ConsolidationPolicy `json:"consolidationPolicy,omitempty"`
	Budgets             []Budget                   `json:"budgets"`
	// Unknown names the fields of a later Karpenter. A pool from a file has them in its File instead.
	Unknown []string `json:"-"`
}

// The CRD's budget for a pool without any, and its limit on the list.
const (
	DefaultNodes = "10%"
	MaxBudgets   = 50
)

// Budget is one entry of spec.disruption.budgets.
type Budget struct {
	Nodes string `json:"nodes"`
	// Reasons covers every reason when nil, and none when empty.
	Reasons  []v1.Reason `json:"reasons,omitzero"`
	Schedule *string     `json:"schedule,omitempty"`
	Duration *string     `json:"duration,omitempty"`
	// Unknown has the fields of a later Karpenter, so that a new list of budgets can keep them.
	Unknown map[string]json.RawMessage `json:"-"`
}

// BudgetFields are the fields that Budget knows.
var BudgetFields = []string{"nodes", "reasons", "schedule", "duration"}

// UnknownToBudget returns the other fields, or nil.
func UnknownToBudget(fields map[string]json.RawMessage) map[string]json.RawMessage {
	if unknown := lo.OmitByKeys(fields, BudgetFields); len(unknown) > 0 {
		return unknown
	}
	return nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Budget) UnmarshalJSON(raw []byte) error {
	type known Budget
	var fields map[string]json.RawMessage
	err := errors.Join(json.Unmarshal(raw, (*known)(b)), json.Unmarshal(raw, &fields))
	b.Unknown = UnknownToBudget(fields)
	return err
}

// DisabledBy names the setting that keeps the pool from ever disrupting for the reason, or is empty.
func (s Spec) DisabledBy(reason v1.Reason) string {
	switch {
	case reason != v1.ReasonEmpty && reason != v1.ReasonUnderutilized:
		return ""
	case s.Replicas != nil:
		return "spec.replicas"
	case ptr.Deref(s.Disruption.ConsolidateAfter, karpv1.Never) == karpv1.Never:
		return "consolidateAfter: Never"
	case reason == v1.ReasonUnderutilized && s.Disruption.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty:
		return "consolidationPolicy: WhenEmpty"
	}
	return ""
}

// SpareNodes is how many replacements a static pool's limit leaves room for at a time. It is false for
// a pool that is dynamic or has no such limit.
func (s Spec) SpareNodes() (int32, bool) {
	limit, isLimited := s.Limits[ResourceNodes]
	if s.Replicas == nil || !isLimited {
		return 0, false
	}
	return int32(min(max(0, limit-float64(*s.Replicas)), math.MaxInt32)), true
}
