package snapshot

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// Pool is one version of a NodePool, from a cluster or from a file.
type Pool struct {
	Name                string
	Labels, Annotations map[string]string
	Spec                Spec
	// Origin is the file and the line. Only a pool from a file has it and File, and has none of the fields below.
	Origin string
	File   *PoolFile

	UID             types.UID
	ResourceVersion string
	Generation      int64
	// SpecTime is the last write of a manager of the spec, which need not have changed it. StatusTime is the controller's
	// last write of status.disruption. Both are by the managed fields, and can be zero.
	SpecTime, StatusTime time.Time
	// Managers are those of the template.
	Managers Managers
	Deleting bool
	// IsGone says that it only stands in for a NodePool whose NodeClaims have outlived it. It is Deleting too.
	IsGone bool
	Status PoolStatus
}

// String gives "NodePool/web".
func (p *Pool) String() string { return "NodePool/" + p.Name }

// maxGenerateName is how much of a generateName the API server keeps.
const maxGenerateName = 58

// Stem is the same for a generateName and for each name that is made from it.
func Stem(name string) string {
	name = name[:min(len(name), maxGenerateName)]
	return name[:strings.LastIndex(name, "-")+1]
}

// NamesClaim tells the pool of a NodeClaim that is gone, by the generateName that Karpenter gave it.
func (p *Pool) NamesClaim(claim string) bool {
	suffix, hasPrefix := strings.CutPrefix(claim, lo.Substring(p.Name+"-", 0, maxGenerateName))
	return hasPrefix && !strings.Contains(suffix, "-")
}

// IsReportedOn reports whether the stored RolledOut is of the present generation.
func (p *Pool) IsReportedOn() bool {
	stored := p.Status.Condition(v1.ConditionTypeRolledOut)
	return stored != nil && stored.ObservedGeneration == p.Generation
}

// EditTime is when the pool got its present generation, as far as this version tells. It can be zero.
func (p *Pool) EditTime() time.Time {
	// A write after the controller's has left the generation as it was.
	if p.IsReportedOn() && p.Status.Disruption != nil && !p.StatusTime.IsZero() {
		return lo.Earliest(p.SpecTime, p.StatusTime)
	}
	return p.SpecTime
}

// ShowsRolledOut reports whether RolledOut is True for the present generation.
func (p *Pool) ShowsRolledOut() bool {
	return p.IsReportedOn() && p.Status.Condition(v1.ConditionTypeRolledOut).Status == metav1.ConditionTrue
}

// PoolStatus is the stored status of a NodePool.
type PoolStatus struct {
	Exists bool
	// RawConditions are all the conditions, byte for byte. Conditions has the same ones at the same indexes.
	RawConditions []json.RawMessage
	Conditions    []metav1.Condition
	// Foreign are those of our types under which another program has stored a condition. Conditions has the zero value
	// in its place, so that nothing takes it for ours.
	Foreign []string
	// Resources is what the pool's nodes count against its limits.
	Resources Resources
	// NodeClassGeneration is the last that Karpenter has seen. It is zero before v1.5.
	NodeClassGeneration int64
	// HasKeyedConditions says that the managed fields tell the conditions apart, as they do from Karpenter v1.13.
	HasKeyedConditions bool
	// Disruption is nil unless the stored status.disruption is ours.
	Disruption *v1.DisruptionStatus
}

// ConditionIndex returns the index of the condition of a type, or -1.
func (s PoolStatus) ConditionIndex(conditionType string) int {
	return slices.IndexFunc(s.Conditions, func(c metav1.Condition) bool { return c.Type == conditionType })
}

// Condition returns the condition of a type, or nil.
func (s PoolStatus) Condition(conditionType string) *metav1.Condition {
	if i := s.ConditionIndex(conditionType); i >= 0 {
		return &s.Conditions[i]
	}
	return nil
}
