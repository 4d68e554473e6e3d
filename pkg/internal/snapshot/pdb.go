package snapshot

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// PDB is what is kept of a PodDisruptionBudget.
type PDB struct {
	Namespace, Name string
	// Selector is nil if it is invalid, which keeps Karpenter from disrupting any node of the cluster.
	Selector labels.Selector
	// Its spec has one of these, or neither.
	MinAvailable, MaxUnavailable *intstr.IntOrString
	// The counts of its status.
	Allowed, CurrentHealthy, DesiredHealthy, ExpectedPods int32
	// BlockedSince is since when it has allowed no eviction, or zero.
	BlockedSince time.Time
	Created      time.Time
	// Owner is its controller, as in "CephCluster rook/main", or empty.
	Owner string
	// Forbids says that its spec allows no eviction, however many pods are healthy.
	Forbids bool
	// SyncFailed says that Kubernetes cannot count its pods, and so allows no eviction.
	SyncFailed bool
	// IsBehind says that its status is from an older spec.
	IsBehind bool
	// CountsPods says that minAvailable is a whole number. ExpectedPods then counts pods, finished ones too, and not replicas.
	CountsPods bool
	// EvictsUnhealthy is the unhealthyPodEvictionPolicy AlwaysAllow.
	EvictsUnhealthy bool
}

// Key gives "namespace/name".
func (p *PDB) Key() string { return p.Namespace + "/" + p.Name }
