package snapshot

import (
	"cmp"
	"time"
	"unique"
)

// SteadyAfter is how long a pod that has restarted must be Ready to count so. One with no probe is Ready between its crashes.
const SteadyAfter = time.Minute

// Pod is what is kept of a pod. These are most of the controller's memory, so two times are kept as plain numbers.
type Pod struct {
	// Node is empty until it is scheduled.
	Name, Node string
	// Workload is shared by all the pods that have the same one.
	Workload unique.Handle[Workload]
	// Since is when it was created or, if that is later, given do-not-disrupt.
	Since time.Time
	// ReadyChangeTime is since when it has been Ready, or not Ready.
	ReadyChangeTime time.Time
	// DeletionTime is when the grace period of a terminating pod ends.
	DeletionTime time.Time
	// Failure is nil unless a container has restarted or cannot be started.
	Failure *PodFailure
	// DoNotDisruptUntilUnix is what DoNotDisruptUntil gives.
	DoNotDisruptUntilUnix int64
	// DeletionGracePeriodSeconds is the length of a terminating pod's grace period.
	DeletionGracePeriodSeconds uint32
	DoNotDisrupt               bool
	// EndsByItself says that its restartPolicy is not Always.
	EndsByItself bool
	// Drainable is false for a pod that a drain leaves alone: a mirror pod, or one that tolerates the taint.
	Drainable bool
	// Reschedulable is false for a pod that does not keep its node from being empty, such as a DaemonSet's.
	Reschedulable bool
	// Ready and NotReady are both false while the Ready condition is Unknown or absent.
	Pending, Ready, NotReady bool
	// HasLostReadiness says that it has been Ready, and is no more.
	HasLostReadiness bool
	// IsEvicted says that it has the condition DisruptionTarget, which a plain deletion does not give.
	IsEvicted bool
}

// ReasonCrashLoop is the kubelet's word for a container that keeps ending.
const ReasonCrashLoop = "CrashLoopBackOff"

// PodFailure is what a pod's container statuses tell of its troubles.
type PodFailure struct {
	// Reason is ReasonCrashLoop from the second restart on, or why a container cannot be pulled or created.
	// It is empty after a single restart.
	Reason string
	// Since is when the trouble began, at the latest. CrashTime is when a container last ended, or zero.
	Since, CrashTime time.Time
	// RunningSince is when the container was started again, and zero while it waits for that.
	RunningSince time.Time
}

// Workload is what alike pods have in common. Kind and Name are empty for a pod without a controller.
type Workload struct {
	Namespace, Kind, Name string
	// Revision is a hash of the direct owner, the controller-revision-hash and the images.
	Revision string
	Labels   Labels
	// TerminationGracePeriod is that of the spec. Karpenter deletes a pod so long before its node's deadline.
	TerminationGracePeriod time.Duration
	// HasVolumeClaim says that the pods mount a PersistentVolumeClaim.
	HasVolumeClaim bool
	// IgnoredAnnotation asks for a protection that Karpenter 1.x does not give, as in karpenter.sh/do-not-evict: "true".
	IgnoredAnnotation string
}

// WorkloadKey names a workload. A pod without a controller is one of its own, of the kind Pod.
type WorkloadKey struct{ Namespace, Kind, Name string }

// String gives "Deployment shop/web".
func (k WorkloadKey) String() string { return k.Kind + " " + k.Namespace + "/" + k.Name }

// Compare orders by namespace, name and kind.
func (k WorkloadKey) Compare(other WorkloadKey) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name), cmp.Compare(k.Kind, other.Kind))
}

// IsDaemonSet reports whether the workload has a pod on every node, and so moves none.
func (k WorkloadKey) IsDaemonSet() bool { return k.Kind == "DaemonSet" }

// WorkloadKey names what to change to change the pod.
func (p *Pod) WorkloadKey() WorkloadKey {
	workload := p.Workload.Value()
	if workload.Kind == "" {
		return WorkloadKey{workload.Namespace, "Pod", p.Name}
	}
	return WorkloadKey{workload.Namespace, workload.Kind, workload.Name}
}

// Owner gives "Deployment shop/web", or else "Pod shop/web-1".
func (p *Pod) Owner() string { return p.WorkloadKey().String() }

// Namespace is that of its workload.
func (p *Pod) Namespace() string { return p.Workload.Value().Namespace }

// Key gives "namespace/name".
func (p *Pod) Key() string { return p.Namespace() + "/" + p.Name }

// IsTerminating reports whether it has been evicted or deleted.
func (p *Pod) IsTerminating() bool { return !p.DeletionTime.IsZero() }

// IsServing reports whether it is Ready and not terminating, as a Service asks of its endpoints.
func (p *Pod) IsServing() bool { return p.Ready && !p.IsTerminating() }

// IsReplica reports whether it is meant to run on, on whichever node. A Job's, a DaemonSet's or a mirror pod is not.
func (p *Pod) IsReplica() bool {
	kind := p.Workload.Value().Kind
	return !p.EndsByItself && kind != "Job" && kind != "DaemonSet" && kind != "Node"
}

// DeletionRequestTime is when a terminating pod was evicted or deleted.
func (p *Pod) DeletionRequestTime() time.Time {
	return p.DeletionTime.Add(-time.Duration(p.DeletionGracePeriodSeconds) * time.Second)
}

// DoNotDisruptUntil is when an annotation that gives a duration lapses, or zero.
func (p *Pod) DoNotDisruptUntil() time.Time {
	if p.DoNotDisruptUntilUnix == 0 {
		return time.Time{}
	}
	return time.Unix(p.DoNotDisruptUntilUnix, 0).UTC()
}

// ReadyFor reports whether it has been Ready for so long without a break.
func (p *Pod) ReadyFor(length time.Duration, now time.Time) bool {
	return p.Ready && now.Sub(p.ReadyChangeTime) >= length
}

// IsSteady reports whether it is Ready and, if it has restarted, has been for SteadyAfter.
func (p *Pod) IsSteady(now time.Time) bool {
	return p.Ready && p.Failure == nil || p.ReadyFor(SteadyAfter, now)
}

// FailureReason says why it is crash-looping or cannot be started, or is empty. A container that has run for
// SteadyAfter since its last crash is only slow.
func (p *Pod) FailureReason(now time.Time) string {
	if f := p.Failure; f != nil && (f.RunningSince.IsZero() || now.Sub(f.RunningSince) < SteadyAfter) {
		return f.Reason
	}
	return ""
}
