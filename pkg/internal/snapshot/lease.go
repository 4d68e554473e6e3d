package snapshot

import "time"

// Lease is what is kept of the controller's Lease.
type Lease struct {
	Namespace        string
	Renewed, Expires time.Time
}

// The sources that only the plugin can do without.
const (
	SourcePools Source = "NodePools"
	SourceNodes Source = "Nodes"
	SourceLease Source = "Lease"
)
