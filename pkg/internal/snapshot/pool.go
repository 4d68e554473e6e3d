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
	// SpecTime is when the pool got its present generation, as the watch saw it or else by the managed fields. It can be zero.
	SpecTime time.Time
	// NodeClassTime is when the watch saw Karpenter report an edit of the NodeClass, or zero.
	NodeClassTime time.Time
	// StatusTime is when the controller last wrote the status, by the managed fields. It can be zero.
	StatusTime time.Time
	// Managers are those of the template, and Edits the latest changes of it that the watch has seen.
	Managers Managers
	Edits    []v1.Change
	Deleting bool
	Status   PoolStatus
}

// String gives "NodePool/web".
func (p *Pool) String() string { return "NodePool/" + p.Name }

// NamesClaim tells the pool of a NodeClaim that is gone, by the generateName that Karpenter gave it.
func (p *Pool) NamesClaim(claim string) bool {
	const maxPrefix = 58
	suffix, hasPrefix := strings.CutPrefix(claim, lo.Substring(p.Name+"-", 0, maxPrefix))
	return hasPrefix && !strings.Contains(suffix, "-")
}

// ShowsRolledOut reports whether RolledOut is True for the present generation.
func (p *Pool) ShowsRolledOut() bool {
	stored := p.Status.Condition(v1.ConditionTypeRolledOut)
	return stored != nil && stored.Status == metav1.ConditionTrue && stored.ObservedGeneration == p.Generation
}

// PoolStatus is the stored status of a NodePool.
type PoolStatus struct {
	Exists bool
	// RawConditions are all the conditions, byte for byte. Conditions has the same ones at the same indexes.
	RawConditions []json.RawMessage
	Conditions    []metav1.Condition
	// Resources is what the pool's nodes count against its limits.
	Resources Resources
	// NodeClassGeneration is the last that Karpenter has seen. It is zero before v1.5.
	NodeClassGeneration int64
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
