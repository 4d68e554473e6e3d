// Package snapshot is what is known of a NodePool at one moment, as plain data. It comes from a cluster
// or from files, and is all that an assessment depends on besides the time. Nothing in it is ever modified.
package snapshot

import "time"

// Snapshot is one NodePool with all that bears on it.
type Snapshot struct {
	Pool *Pool
	// NodeClass is nil if it is not known, and NodeClassGap then says why, if it was asked for.
	NodeClass    *NodeClass
	NodeClassGap NodeClassGap
	// Members are sorted by the name of the NodeClaim.
	Members []Member
	// Departures are the members that have gone since the previous snapshot of this pool.
	Departures []Departure
	// Starting holds the NodeClaims of all pools that have not initialized, sorted by name.
	Starting []*NodeClaim
	// Workloads is nil unless they were asked for.
	Workloads *Workloads
}

// Departure is a member as it was last seen, and the time when it went.
type Departure struct {
	Member
	Time time.Time
}
