package cluster

import (
	"encoding/json"
	"slices"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// ourReasons are all that any release has given to DisruptionBlocked or RolledOut. None may ever be taken out.
var ourReasons = []string{
	string(v1.StateDisabled), string(v1.StateInvalidBudget), string(v1.StateZeroBudget), string(v1.StateUnlimited),
	string(v1.StateNoNodes), string(v1.StateNodesNotReady), string(v1.StateBudgetExhausted),
	string(v1.StateBudgetAvailable), v1.ConditionReasonPartlyUnlimited,

	string(v1.RolloutComplete), string(v1.RolloutWaiting), string(v1.RolloutStalled), string(v1.RolloutProgressing),
	v1.ConditionReasonAwaitingKarpenter, v1.ConditionReasonNodeClassNotReady, v1.ConditionReasonAwaitingPods,
}

// isForeign reports whether another program has written a condition of one of our types. It goes by the reason, since
// the managed fields cannot show that: Karpenter becomes a manager of our conditions by writing them back, and so does
// whoever restores a backup. They can only vouch for a reason that a later release has written.
func isForeign(condition metav1.Condition, managers []metav1.ManagedFieldsEntry) bool {
	if condition.Type != v1.ConditionTypeDisruptionBlocked && condition.Type != v1.ConditionTypeRolledOut {
		return false
	}
	if condition.Reason == "" || slices.Contains(ourReasons, condition.Reason) {
		return false
	}
	return !slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool {
		var owned fieldTree
		return entry.Manager == v1.Reporter && json.Unmarshal(lo.FromPtr(entry.FieldsV1).Raw, &owned) == nil &&
			lo.HasKey(owned["f:status"]["f:conditions"][`k:{"type":"`+condition.Type+`"}`], "f:reason")
	})
}
