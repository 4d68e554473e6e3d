package karpenter

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// The reasons of the events that say why Karpenter passes over a node, or waits for it.
const (
	ReasonBlocked          = "DisruptionBlocked"
	ReasonUnconsolidatable = "Unconsolidatable"
	ReasonRejected         = "ConsolidationRejected"
	ReasonFailedDraining   = "FailedDraining"
	ReasonAwaitingVolumes  = "AwaitingVolumeDetachment"
	ReasonRepairBlocked    = "NodeRepairBlocked"
	ReasonRefused          = "InsufficientCapacityError"
	reasonSpotInterrupted  = "SpotInterrupted"
	// Azure creates a VM after the launch, so its refusals come later, under the reason of all its other errors.
	reasonAsyncError = "AsyncProvisioningError"
)

// The reasons of the events on a pending pod. The scheduler sends FailedScheduling too.
const (
	ReasonNominated        = "Nominated"
	ReasonFailedScheduling = "FailedScheduling"
)

// FailedSchedulingLead begins Karpenter's FailedScheduling, and not the scheduler's.
const FailedSchedulingLead = "Failed to schedule pod, "

// The reasons of the events that tell of a node that goes.
const (
	ReasonEvicted        = "Evicted"
	ReasonFinalized      = "Finalized"
	ReasonRebootFailed   = "RebootFailed"
	reasonDrainEnds      = "TerminationGracePeriodExpiring"
	reasonTerminating    = "DisruptionTerminating"
	reasonOnInterruption = "TerminatingOnInterruption"
)

// notices are the events by which AWS's provider passes on what EC2 reports, whether it then deletes the NodeClaim or
// not. EC2 reports every termination, Karpenter's own too. The last shares its name with the echo of a condition.
var notices = []string{
	reasonSpotInterrupted, "CapacityReservationInstanceInterrupted", "InstanceUnhealthy", "InstanceStopping",
	"InstanceTerminating",
}

// CompareNotices puts a notice before those that can follow from it.
func CompareNotices(a, b string) int { return slices.Index(notices, a) - slices.Index(notices, b) }

// Cause is what an event tells. It is empty for a wording that is not known.
type Cause string

// The causes.
const (
	CauseNominated           Cause = "Nominated"
	CauseUnschedulable       Cause = "Unschedulable"
	CauseAwaitsNode          Cause = "AwaitsNode"
	CauseReservationsFull    Cause = "ReservationsFull"
	CauseRefused             Cause = "Refused"
	CauseInterrupted         Cause = "Interrupted"
	CausePDB                 Cause = "PDB"
	CauseOverlappingPDBs     Cause = "OverlappingPDBs"
	CausePodDoNotDisrupt     Cause = "PodDoNotDisrupt"
	CauseNodeDoNotDisrupt    Cause = "NodeDoNotDisrupt"
	CauseNoCheaperNode       Cause = "NoCheaperNode"
	CauseSeveralReplacements Cause = "SeveralReplacements"
	CauseSpotToSpot          Cause = "SpotToSpot"
	// CauseShownByObjects is whatever the pool and its nodes show too, and more recently.
	CauseShownByObjects Cause = "ShownByObjects"
)

const (
	endInterrupted = "Interrupted"
	// echo begins the event that Karpenter sends for each change of a condition.
	echo = "status condition transitioned"
)

// phrases are in lower case, since releases differ in that. The first that a message contains decides.
var phrases = []struct {
	text  string
	cause Cause
}{
	// Waiting for a node that starts is part of a healthy rollout.
	{"would schedule against uninitialized", CauseAwaitsNode},
	{"not all pods would schedule", CauseUnschedulable},
	{"capacity reservations are full", CauseReservationsFull},
	{"nominated for a pending pod", CauseNominated},
	{"multiple pdbs", CauseOverlappingPDBs},
	{"prevents pod evictions", CausePDB},
	{`has "karpenter.sh/do-not-disrupt"`, CausePodDoNotDisrupt},
	{`through the "karpenter.sh/do-not-disrupt"`, CauseNodeDoNotDisrupt},
	{"can't replace with a cheaper node", CauseNoCheaperNode},
	{"can't remove without creating", CauseSeveralReplacements},
	{"spottospotconsolidation", CauseSpotToSpot},
	{echo, CauseShownByObjects},
	{"consolidation disabled", CauseShownByObjects},
	{"consolidation policy whenempty", CauseShownByObjects},
	{"isn't initialized", CauseShownByObjects},
	{"marked for deletion", CauseShownByObjects},
	{"does not have an associated node", CauseShownByObjects},
	{"doesn't contain both a node and a nodeclaim", CauseShownByObjects},
}

var (
	poolAtLimit      = regexp.MustCompile(`(?:exceed limits|limits have been exhausted) for nodepool(?::? "| \(nodepool=)([a-z0-9.-]+)`)
	unschedulablePod = regexp.MustCompile(`([a-z0-9-]{1,63}/[a-z0-9.-]{1,253}) => `)
	awaitedClaim     = regexp.MustCompile(`against uninitialized nodeclaim/([a-z0-9.-]{1,253})`)
	morePods         = regexp.MustCompile(` and \d+ other\(s\)`)
	noOffering       = regexp.MustCompile(`required offering|filtered out all`)
	nominatedClaim   = regexp.MustCompile(`nodeclaim/([a-z0-9.-]+)`)
	disruptedFor     = regexp.MustCompile(`Disrupting Node(?:Claim)?: ([A-Z][a-z]{1,30})`)
)

// Reading is what an event says, without the text that differs each time.
type Reading struct {
	Cause Cause
	// PoolsAtLimit are the NodePools whose limits kept the pods from fitting.
	PoolsAtLimit []string
	// Pods are those that would not fit, as "namespace/name". It is empty if the message names only some.
	Pods []string
	// Awaited is a NodeClaim to which pods would move, and that has not initialized.
	Awaited string
	// LacksOffering says that no instance is on offer for them. The scheduler words a zone that the pool never
	// offers, and one where the cloud has just run out, alike.
	LacksOffering bool
	// ErrorCode is the cloud's, for a launch that it refused. It can be empty.
	ErrorCode string
	// End is why the node goes, as a record names that, or empty.
	End string
	// Notice is the cloud's word for what happens to the instance. It need not be why the node goes.
	Notice string
	// DrainDeadline is when the pods that are left are deleted. It is zero for all other events.
	DrainDeadline time.Time

	hiddenFor time.Duration
}

// Read reads an event, before whose message client-go may have put a prefix.
func Read(reason, message string) Reading {
	switch reason {
	case ReasonRefused:
		return readRefusal(message)
	case reasonAsyncError:
		return readAzureRefusal(message)
	case reasonSpotInterrupted:
		return Reading{Cause: CauseInterrupted, Notice: reason}
	case reasonOnInterruption:
		return Reading{End: endInterrupted}
	case reasonDrainEnds:
		deadline, _ := time.Parse(time.RFC3339, message[strings.LastIndex(message, " ")+1:])
		return Reading{DrainDeadline: deadline.UTC()}
	case reasonTerminating:
		return Reading{End: strings.Join(captures(disruptedFor, message), "")}
	}
	message = strings.ToLower(message)
	if slices.Contains(notices, reason) && !strings.Contains(message, echo) {
		return Reading{Notice: reason}
	}
	for _, phrase := range phrases {
		if !strings.Contains(message, phrase.text) {
			continue
		}
		if phrase.cause == CauseUnschedulable {
			return readUnschedulable(message)
		}
		if awaited := captures(awaitedClaim, message); len(awaited) > 0 {
			return Reading{Cause: phrase.cause, Awaited: awaited[0]}
		}
		return Reading{Cause: phrase.cause}
	}
	return Reading{}
}

func readUnschedulable(message string) Reading {
	r := Reading{Cause: CauseUnschedulable, PoolsAtLimit: captures(poolAtLimit, message), LacksOffering: noOffering.MatchString(message)}
	// Of more than five pods it names a random five, which would make the status change with each event.
	if !morePods.MatchString(message) {
		r.Pods = captures(unschedulablePod, message)
	}
	if r.LacksOffering && strings.Contains(message, "karpenter.sh/capacity-type in [reserved]") {
		r.Cause = CauseReservationsFull
	}
	return r
}

// Lifetime is how long an event is evidence. None says that a hold has ended, so one counts until Karpenter should
// have repeated it. It repeats most every two minutes, which client-go slows to five or six.
func Lifetime(reason string, cause Cause) time.Duration {
	switch {
	case reason == ReasonUnconsolidatable, reason == ReasonRepairBlocked:
		return 25 * time.Minute
	case cause == CauseNominated:
		return 3 * time.Minute
	default:
		return 12 * time.Minute
	}
}

// IsEvictedFor reports whether the message of an eviction fits a node that went for the cause.
func IsEvictedFor(message, cause string) bool {
	mayBeUnpicked := cause == "Deleted" || cause == endInterrupted || cause == "Unhealthy"
	return strings.HasSuffix(message, "Evicted pod: "+cause) ||
		mayBeUnpicked && strings.HasSuffix(message, "Evicted pod: Forceful Termination")
}

// NominatedClaim returns the NodeClaim that a pod's event Nominated names. It can be empty.
func NominatedClaim(message string) string {
	return strings.Join(captures(nominatedClaim, message), "")
}

func captures(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Clone(match[1]))
	}
	slices.Sort(found)
	return slices.Compact(found)
}
