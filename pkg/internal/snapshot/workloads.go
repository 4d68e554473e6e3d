package snapshot

import "slices"

// Workloads is what the cluster tells of why nodes stay, besides the nodes themselves.
type Workloads struct {
	// Pods holds the pods that have not finished, by the name of their node.
	Pods map[string][]*Pod
	// Replicas holds all the pods of the workloads that have one in Pods, in no order and wherever they are. It lacks DaemonSets.
	Replicas map[WorkloadKey][]*Pod
	// Nodes holds the members of all pools, by the name of their Node.
	Nodes map[string]Member
	PDBs  *PDBIndex
	// Events holds Karpenter's events, by the name of the NodeClaim or Node that they are about.
	Events map[string][]*Event
	// Shortages are those of the events, in all pools, that tell of a cloud without capacity.
	Shortages []*Event
	// UnfinishedPods counts the pods of each PodDisruptionBudget for which MayCountFinishedPods is true.
	UnfinishedPods map[*PDB]int32
	// Namespace is the only one whose pods and PodDisruptionBudgets were read, or empty.
	Namespace string
	// Unread lists what could not be read, and is therefore missing above.
	Unread []Unread
}

// Source names something that takes an RBAC permission of its own to read.
type Source string

// The sources of Workloads.
const (
	SourcePods   Source = "Pods"
	SourcePDBs   Source = "PodDisruptionBudgets"
	SourceEvents Source = "Events"
)

// Unread is a source that could not be read.
type Unread struct {
	Source    Source `json:"section"`
	Forbidden bool   `json:"forbidden"`
	Error     string `json:"error"`
	// Loading says that it has neither been listed nor failed yet. There is no Error then.
	Loading bool `json:"-"`
}

// IsLoading reports whether any source has neither been listed nor failed yet.
func (w *Workloads) IsLoading() bool {
	return w == nil || slices.ContainsFunc(w.Unread, func(u Unread) bool { return u.Loading })
}

// IsBehind reports whether any source is loading or failing. Unlike a missing permission, that passes.
func (w *Workloads) IsBehind() bool {
	return w == nil || slices.ContainsFunc(w.Unread, func(u Unread) bool { return !u.Forbidden })
}

// IsBehindOn is IsBehind for one source.
func (w *Workloads) IsBehindOn(source Source) bool {
	return w == nil || slices.ContainsFunc(w.Unread, func(u Unread) bool { return u.Source == source && !u.Forbidden })
}

// Lacks reports whether the source could not be read, or has not been yet.
func (w *Workloads) Lacks(source Source) bool {
	return w == nil || slices.ContainsFunc(w.Unread, func(u Unread) bool { return u.Source == source })
}

// HasAll reports whether the source was read in every namespace.
func (w *Workloads) HasAll(source Source) bool {
	return !w.Lacks(source) && (w.Namespace == "" || source == SourceEvents)
}

// MayCountFinishedPods reports whether finished pods can hide that it needs all the others.
func (p *PDB) MayCountFinishedPods() bool {
	return p.CountsPods && p.Allowed == 0 && p.Selector != nil && p.ExpectedPods > p.DesiredHealthy
}
