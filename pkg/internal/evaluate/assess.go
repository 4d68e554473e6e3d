// Package evaluate turns a snapshot of a NodePool and the time into an assessment, for the controller
// and the plugin alike. It and the packages below it import no client and read no clock.
package evaluate

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
)

// Options are the settings that an assessment depends on.
type Options struct {
	BudgetedRepair bool
	// ProgressDeadline is zero for none.
	ProgressDeadline time.Duration
}

// Assessment is all that is said of one pool at one time. It is never modified.
type Assessment struct {
	Status v1.DisruptionStatus
	// Conditions lack lastTransitionTime, which depends on what is stored.
	Conditions []metav1.Condition
	// Previous is the status that the pool shows or, where it cannot hold all of it, was last given. It can be nil.
	Previous *v1.DisruptionStatus

	Policy  *budget.Policy
	Tally   *budget.Tally
	Budgets *budget.Result
}
