package snapshot

import (
	"time"
	"unique"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// Member is a NodeClaim of a pool, with the Node that has its provider ID.
type Member struct {
	Claim *NodeClaim
	// Node is nil before the instance registers and after it is gone, and can be while it reboots.
	Node *Node
	// Counted says whether the pool's budgets count the member.
	Counted bool
}

// Node is what is kept of a Node. It leaves out heartbeats, so a kubelet's update leaves it equal.
type Node struct {
	Name, ProviderID, Pool string
	// KubeletVersion lacks the "v".
	KubeletVersion string
	// NotReadySince is zero while Ready, and if the Node has no Ready condition.
	NotReadySince time.Time
	// DoNotDisruptSince is when the annotation was set, by the managed fields. It can be zero.
	DoNotDisruptSince time.Time
	Deleted           time.Time
	// TaintTime is when it was Tainted at the latest, by the managed fields. It can be zero.
	TaintTime time.Time
	// Volumes are those that are attached to a deleting Node, with spaces between them.
	Volumes string
	// Unreachable says that its kubelet has stopped reporting.
	Unreachable  bool
	Ready        bool
	Registered   bool
	Initialized  bool
	Tainted      bool
	DoNotDisrupt bool
}

// NodeState says how a member's Node is.
type NodeState string

// The states.
const (
	NodeReady       NodeState = "Ready"
	NodeNotReady    NodeState = "NotReady"
	NodeUnreachable NodeState = "Unreachable"
	NodeAbsent      NodeState = "Absent"
)

// State takes nil too.
func (n *Node) State() NodeState {
	switch {
	case n == nil:
		return NodeAbsent
	case n.Ready:
		return NodeReady
	case n.Unreachable:
		return NodeUnreachable
	default:
		return NodeNotReady
	}
}

// Phrase follows "is".
func (s NodeState) Phrase() string {
	if s == NodeUnreachable {
		return "unreachable"
	}
	return string(s)
}

// NodeClaim is what is kept of a NodeClaim. A zero time stands for "has not happened".
type NodeClaim struct {
	Name, ProviderID, Pool, NodeName string
	Lifetime
	// UIDHash tells it from an earlier one of its name.
	UIDHash uint32
	// Shape is shared by all the NodeClaims that have the same one.
	Shape unique.Handle[Shape]
	// Cause is why the NodeClaim shows as disrupting, since CauseTime, or empty.
	Cause     v1.Cause
	CauseTime time.Time
	// DriftReason is the reason of Karpenter's Drifted condition, while that is True.
	DriftReason string
	DriftTime   time.Time
	// LaunchError is the reason that Karpenter gives for having no instance yet, or empty.
	LaunchError string
	// Remarks quote its conditions, cut short, while it is starting or leaving. Each try can change them.
	Remarks string

	Created, LaunchTime, RegistrationTime, InitializedTime, LastPodEventTime, Deleted time.Time
	// DrainDeadline is when Karpenter deletes the pods that are left, whatever they ask.
	DrainDeadline time.Time
	// TerminationStepTime is since when the NodeClaim is AwaitingVolumes or InstanceTerminating.
	TerminationStepTime time.Time
	// DetachedTime is when Karpenter stopped waiting for volumes.
	DetachedTime time.Time
	// TellsOfDrain says that it has the condition Drained, which the first releases do not set.
	TellsOfDrain bool

	Launched, Initialized, Drifted, Consolidatable, AwaitingVolumes, InstanceTerminating bool
}

// Shape is what Karpenter compares with the pool's template to find drift.
type Shape struct {
	Labels            Labels
	Hash, HashVersion string
	// Requirements is spec.requirements as JSON. It stands in for the labels until the NodeClaim is launched.
	Requirements string
	// Provider is the group of the NodeClass.
	Provider, NodeClass                 string
	NodeClassHash, NodeClassHashVersion string
	ImageID                             string
	IsAKSMachine                        bool
}

// IsPlaceholder reports whether it only stands in for the NodeClaim, if there is one, of a node that a pod names.
func (c *NodeClaim) IsPlaceholder() bool { return c.Name == "" }

// ExpiryTime is when Karpenter deletes the NodeClaim whatever the budgets say, or zero for never.
func (c *NodeClaim) ExpiryTime() time.Time {
	lifetime, err := time.ParseDuration(c.ExpireAfter)
	if err != nil {
		return time.Time{}
	}
	return c.Created.Add(lifetime)
}

// IsManagedWith reports whether the NodeClaim belongs to the Karpenter that manages the pool. A cluster can have
// the cloud's own beside the user's, and each ignores the other's NodeClaims.
func (c *NodeClaim) IsManagedWith(pool *Pool) bool {
	provider := c.Shape.Value().Provider
	return provider == "" || provider == pool.Spec.Template.Provider
}

// Use tells why and since when the member uses up budget, as Karpenter's BuildDisruptionBudgetMapping
// counts it. The cause is empty if it does not.
func (m Member) Use() (v1.Cause, time.Time) {
	switch {
	case !m.Counted:
		return "", time.Time{}
	case m.Claim.Cause != "":
		return m.Claim.Cause, m.Claim.CauseTime
	case m.Node.Tainted:
		return v1.CauseUnspecified, time.Time{}
	case !m.Node.Ready:
		return v1.CauseNotReady, m.Node.NotReadySince
	default:
		return "", time.Time{}
	}
}

// IsDeleting reports whether the NodeClaim has been deleted, and is draining or terminating.
func (m Member) IsDeleting() bool { return !m.Claim.Deleted.IsZero() }

// IsDisrupting reports whether the member is picked, deleting or rebooting.
func (m Member) IsDisrupting() bool {
	return m.IsDeleting() || m.Claim.Cause != "" || m.Node != nil && m.Node.Tainted
}

// IsInitialized reports whether the member has finished starting.
func (m Member) IsInitialized() bool {
	return m.Claim.Initialized || m.Claim.Cause == v1.CauseRebooting || m.Node != nil && m.Node.Initialized
}

// NodeName is the name of the member's Node, or empty if it has never had one.
func (m Member) NodeName() string {
	if m.Node == nil {
		return m.Claim.NodeName
	}
	return m.Node.Name
}
