package crd

import (
	"fmt"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
)

// skipReason says why the CRD is not being extended, and what to do about it.
type skipReason string

const applyExtension = "apply the output of this release's `disruption-status extend-crd`"

const (
	turnedOff skipReason = "--extend-crd is off. Turn it on, or " + applyExtension

	readForbidden skipReason = "reading the CRD " + extension.CRDName + " is forbidden. " +
		"Grant get, list, watch and patch on it, or " + applyExtension + " and restart the controller"

	patchForbidden skipReason = "patching the CRD " + extension.CRDName + " is forbidden. Grant patch on it, " +
		applyExtension + ", or set --extend-crd=false. The next try is in an hour, or after a restart"

	patchFailing skipReason = "patching the CRD keeps failing, with the error logged above"

	strippedAtAdmission skipReason = "an admission webhook or policy takes the extension out of each patch to the CRD. " +
		"Exempt " + extension.CRDName + " from it, or set --extend-crd=false. The next try is in an hour"
)

const layoutContested = "something keeps changing the layout of the columns back. " +
	"Give --columns here, --columns of extend-crd and the chart's columns the same value. The next try is in an hour"

func strippedBy(manager string) skipReason {
	who := "something, perhaps a GitOps tool,"
	if manager != "" {
		who = fmt.Sprintf("the field manager %q", manager)
	}
	return skipReason(who + " keeps stripping the extension from the CRD. " +
		"Keep the output of this release's `disruption-status extend-crd` where that tool reads the CRD from, " +
		"install the chart's admission policy, or set --extend-crd=false; docs/gitops.md has the steps. The next try is in an hour")
}

func explain(served extension.Served, why skipReason) string {
	const partly = "reporting only part of status.disruption, since the CRD extension lacks some fields. "
	const fallback = "reporting the conditions, events and metrics only; status.disruption and the columns are missing because "
	switch {
	case served.IsWhole():
		return "reporting status.disruption, the conditions, events and metrics"
	case served.Presence == extension.Ours && why == "":
		return partly + "It has been edited: take Karpenter's own CRD, and " + applyExtension
	case served.Presence == extension.Ours:
		return partly + "It stays so because " + string(why)
	case served.Presence == extension.Foreign:
		return fallback + "the NodePool CRD has a status.disruption that is not ours. " +
			"If it is Karpenter's own, you may no longer need this add-on"
	case served.Presence == extension.Unsuitable:
		return fallback + "the NodePool CRD has no v1 status schema to add to. Install the CRDs of Karpenter 1.x"
	default:
		return fallback + string(why)
	}
}
