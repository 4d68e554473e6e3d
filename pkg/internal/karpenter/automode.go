package karpenter

import "time"

// The lifetimes of nodes in EKS Auto Mode, by its user guide.
const (
	// AutoModeExpireAfter is the default of its CRD.
	AutoModeExpireAfter = "336h"
	// AutoModeGracePeriod is the terminationGracePeriod that a NodeClaim gets if the template has none.
	AutoModeGracePeriod = "24h"
	// AutoModeMaxLifetime is the most that expireAfter and terminationGracePeriod may add up to.
	AutoModeMaxLifetime = 21 * 24 * time.Hour
)

// IsAutoMode takes the group of a NodeClass.
func IsAutoMode(provider string) bool { return provider == groupAutoMode }
