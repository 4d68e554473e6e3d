package snapshot

import (
	"cmp"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// Step is what a NodeClaim that is starting or leaving waits for.
type Step string

// The steps, in the order of a node's life.
const (
	StepLaunching           Step = "Launching"
	StepRegistering         Step = "Registering"
	StepInitializing        Step = "Initializing"
	StepRebooting           Step = "Rebooting"
	StepAwaitingReplacement Step = "AwaitingReplacement"
	StepDraining            Step = "Draining"
	StepAwaitingVolumes     Step = "AwaitingVolumes"
	StepTerminating         Step = "Terminating"
)

var stepPhrases = map[Step]string{
	StepLaunching:           "waits for an instance",
	StepRegistering:         "waits for its node to register",
	StepInitializing:        "is initializing",
	StepRebooting:           "is rebooting",
	StepAwaitingReplacement: "waits for its replacement",
	StepDraining:            "is draining",
	StepAwaitingVolumes:     "waits for volumes to detach",
	StepTerminating:         "waits for its instance to end",
}

// Phrase says what a node at this step does, such as "is draining".
func (s Step) Phrase() string { return stepPhrases[s] }

// Step is empty for a member that has started and stays. The time is since when it is there, or zero if nothing tells.
func (m Member) Step() (Step, time.Time) {
	switch claim := m.Claim; {
	case claim.InstanceTerminating:
		return StepTerminating, lo.Latest(claim.Deleted, claim.TerminationStepTime)
	case m.IsDeleting() && m.Node == nil:
		// Karpenter has nothing to drain, and only tries to end the instance. Nothing tells just when a Node went.
		lastSign := lo.Latest(claim.TerminationStepTime, claim.DetachedTime, claim.LastPodEventTime)
		return StepTerminating, lo.Latest(claim.Deleted, lastSign)
	case m.IsDeleting() && claim.AwaitingVolumes:
		return StepAwaitingVolumes, lo.Latest(claim.Deleted, claim.TerminationStepTime)
	case m.IsDeleting() && !claim.DetachedTime.IsZero():
		// Karpenter sets InstanceTerminating only once the cloud has accepted the request.
		return StepTerminating, claim.DetachedTime
	case m.IsDeleting():
		return StepDraining, claim.Deleted
	case claim.Cause == v1.CauseRebooting:
		return StepRebooting, claim.CauseTime
	case claim.Cause != "":
		return StepAwaitingReplacement, claim.CauseTime
	case m.Node != nil && m.Node.Tainted:
		return StepAwaitingReplacement, m.Node.TaintTime
	case m.IsInitialized():
		return "", time.Time{}
	case claim.ProviderID == "":
		return StepLaunching, claim.Created
	case m.Node == nil || !m.Node.Registered:
		return StepRegistering, cmp.Or(claim.LaunchTime, claim.Created)
	default:
		return StepInitializing, cmp.Or(claim.RegistrationTime, claim.LaunchTime, claim.Created)
	}
}

// IsAtStartingStep reports whether the member is launching, registering or initializing.
func (m Member) IsAtStartingStep() bool {
	step, _ := m.Step()
	return step == StepLaunching || step == StepRegistering || step == StepInitializing
}
