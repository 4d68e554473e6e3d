package crd

import "github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"

// hindrance says why the addition is not being made, and what to do about it.
type hindrance string

const (
	turnedOff hindrance = "--extend-crd is off. Turn it on, or apply the output of `disruption-status extend-crd`"

	readForbidden hindrance = "reading the CRD " + extension.CRDName + " is forbidden. " +
		"Grant get, list, watch and patch on it, or apply the output of `disruption-status extend-crd`. The next try is in an hour, or after a restart"

	patchForbidden hindrance = "patching the CRD " + extension.CRDName + " is forbidden. " +
		"Grant patch on it, apply the output of `disruption-status extend-crd`, or set --extend-crd=false. The next try is in an hour, or after a restart"

	reverted hindrance = "something, perhaps a GitOps tool, has stripped them from the CRD three times in ten minutes. " +
		"Keep the output of `disruption-status extend-crd` where it reads the CRD from, or set --extend-crd=false. The next try is in an hour"
)

func explain(presence extension.Presence, why hindrance) string {
	const fallback = "reporting the condition, events and metrics only; status.disruption and the columns are missing because "
	switch presence {
	case extension.Ours:
		return "reporting status.disruption, the condition, events and metrics"
	case extension.Foreign:
		return fallback + "the NodePool CRD has a status.disruption that is not ours. If it is Karpenter's own, you may no longer need this add-on"
	case extension.Unsuitable:
		return fallback + "the NodePool CRD has no v1 status schema to add to. Install the CRDs of Karpenter 1.x"
	default:
		return fallback + string(why)
	}
}
