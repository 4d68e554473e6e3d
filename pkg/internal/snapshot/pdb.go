package snapshot

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// PDB is what is kept of a PodDisruptionBudget.
type PDB struct {
	Namespace, Name string
	// Selector is nil if it is invalid, which keeps Karpenter from disrupting any node of the cluster.
	Selector labels.Selector
	// The counts of its status.
	Allowed, CurrentHealthy, DesiredHealthy, ExpectedPods int32
	// BlockedSince is since when it has allowed no eviction, or zero.
	BlockedSince time.Time
	// NeverAllows says that it would allow no eviction even with all its pods healthy.
	NeverAllows bool
	// EvictsUnhealthy is the unhealthyPodEvictionPolicy AlwaysAllow.
	EvictsUnhealthy bool
}

// Key gives "namespace/name".
func (p *PDB) Key() string { return p.Namespace + "/" + p.Name }
