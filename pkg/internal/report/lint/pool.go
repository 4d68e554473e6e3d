package lint

import (
	"fmt"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// checkSettings finds the settings beside the budgets that stop every rollout.
func checkSettings(spec snapshot.Spec) (findings []Finding) {
	if spare, isLimited := spec.SpareNodes(); isLimited && spare == 0 && *spec.Replicas > 0 {
		findings = append(findings, Finding{
			Code: StaticPoolAtLimit,
			Message: fmt.Sprintf("limits.nodes (%.0f) leaves no room above replicas (%d). Karpenter starts a replacement before it "+
				"removes a node, so drifted nodes will never be replaced, whatever the budgets allow.",
				spec.Limits[snapshot.ResourceNodes], *spec.Replicas),
			Fix: fmt.Sprintf("Raise limits.nodes to at least %d. Each node above replicas lets one more be replaced at a time.", *spec.Replicas+1),
		})
	}
	if spec.Template.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true" {
		findings = append(findings, Finding{
			Code: TemplateDoNotDisrupt,
			Message: "The template gives every node the annotation " + karpv1.DoNotDisruptAnnotationKey + ". Karpenter will neither " +
				"replace these nodes for drift nor consolidate them, whatever the budgets allow, though expiry still takes them.",
			Fix: `Annotate the pods that need it instead, or use a budget of "0", which can have a schedule. ` +
				"Nodes that exist keep the annotation until you remove it from them.",
		})
	}
	return findings
}

func checkUnknownFields(file *snapshot.PoolFile) (findings []Finding) {
	if file == nil {
		return nil
	}
	for _, field := range file.UnknownFields {
		findings = append(findings, Finding{
			Code: UnknownField, Location: field.Location,
			Message: words.Quote(field.Path) + " is not a field of Karpenter v1.15, and the pool was checked as if it were absent.",
			Fix:     "Remove it, unless your Karpenter is newer and has it. A cluster that lacks the field refuses or drops it.",
		})
	}
	return findings
}
