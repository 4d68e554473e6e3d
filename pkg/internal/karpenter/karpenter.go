// Package karpenter is what Karpenter, from v1.0 to v1.15, does not offer as an API: the wording and the lifetimes
// of its events, its time-outs, and what its providers add.
package karpenter

import "time"

const (
	// MarkingTime is how long Karpenter may take to see an edit, and then to mark the NodeClaims that it drifts.
	MarkingTime = time.Minute
	// RecheckTime covers the five minutes after which it looks at each NodeClaim again.
	RecheckTime = 6 * time.Minute
	// LaunchTimeout is when it gives up on a NodeClaim that has no instance.
	LaunchTimeout = 5 * time.Minute
	// RegistrationTimeout is when it gives up on one whose node has not registered. It gives up the pick after ten
	// minutes, but the new node stays, and can still take the pods.
	RegistrationTimeout = 15 * time.Minute
	// TerminationSlack is how long past its deletion time a drain still waits for a pod.
	TerminationSlack = time.Minute
	// OfferingHidden covers the time for which a provider hides an offering that it could not get, unless its event
	// tells of a longer one.
	OfferingHidden   = awsHidesOffering + hidingSlack
	awsHidesOffering = 3 * time.Minute
	hidingSlack      = time.Minute
)

// LabelAliases are the keys that a provider reads as another. Karpenter's library knows only its own.
var LabelAliases = map[string]string{
	"topology.ebs.csi.aws.com/zone":    "topology.kubernetes.io/zone",
	"topology.disk.csi.azure.com/zone": "topology.kubernetes.io/zone",
}
