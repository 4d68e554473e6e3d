package snapshot

import (
	"slices"
	"time"
	"unique"
)

// Workloads is what the cluster tells of why nodes stay, besides the nodes themselves.
type Workloads struct {
	// Pods holds the pods that have not finished, by the name of their node.
	Pods map[string][]*Pod
	PDBs *PDBIndex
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

// Pod is what is kept of a pod.
type Pod struct {
	Name, Node string
	// Workload is shared by all the pods that have the same one.
	Workload unique.Handle[Workload]
	// Since is when it was created or, if that is later, given do-not-disrupt.
	Since time.Time
	// DeletionTime is when the grace period of a terminating pod ends, and GracePeriod is its length.
	DeletionTime time.Time
	GracePeriod  time.Duration
	// DoNotDisruptUntil is when an annotation that gives a duration lapses, or zero.
	DoNotDisruptUntil time.Time
	DoNotDisrupt      bool
	// EndsByItself says that its restartPolicy is not Always.
	EndsByItself bool
	// Drainable is false for a pod that a drain leaves alone: a mirror pod, or one that tolerates the taint.
	Drainable bool
	// Reschedulable is false for a pod that does not keep its node from being empty, such as a DaemonSet's.
	Reschedulable bool
	// Ready and NotReady are both false while the Ready condition is Unknown or absent.
	Pending, Ready, NotReady bool
}

// Workload is what alike pods have in common. Kind and Name are empty for a pod without a controller.
type Workload struct {
	Namespace, Kind, Name string
	Labels                Labels
}

// Namespace is that of its workload.
func (p *Pod) Namespace() string { return p.Workload.Value().Namespace }

// Key gives "namespace/name".
func (p *Pod) Key() string { return p.Namespace() + "/" + p.Name }

// Owner names what to change to change the pod: "Deployment shop/web", or else "Pod shop/web-1".
func (p *Pod) Owner() string {
	if workload := p.Workload.Value(); workload.Kind != "" {
		return workload.Kind + " " + workload.Namespace + "/" + workload.Name
	}
	return "Pod " + p.Key()
}
