package lint

import (
	"fmt"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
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

func checkProgressDeadline(pool *snapshot.Pool) []Finding {
	if _, isValid := rollout.ProgressDeadline(pool, 0); isValid {
		return nil
	}
	return []Finding{{
		Code: InvalidProgressDeadline,
		Message: fmt.Sprintf("The annotation %s is %s, which is not a duration of 0 or more. It is ignored, "+
			"and the controller's own deadline applies.",
			v1.AnnotationProgressDeadline, words.Quote(pool.Annotations[v1.AnnotationProgressDeadline])),
		Fix: `Write a duration such as 45m, 2h or 4d, or "0" for no deadline.`,
	}}
}

func checkMaxFailing(pool *snapshot.Pool) []Finding {
	if _, isValid := survival.ToleranceOf(pool); isValid {
		return nil
	}
	return []Finding{{
		Code: InvalidMaxFailing,
		Message: fmt.Sprintf("The annotation %s is %s, which is neither a count nor a percentage. It is ignored, "+
			"and 10%% of the moved workloads may fail.",
			v1.AnnotationMaxFailing, words.Quote(pool.Annotations[v1.AnnotationMaxFailing])),
		Fix: `Write a whole number such as "2", or a percentage from 0% to 100%.`,
	}}
}

func checkUnknownFields(pool *snapshot.Pool) (findings []Finding) {
	if pool.File == nil {
		return checkNewerKarpenter(pool)
	}
	for _, field := range pool.File.UnknownFields {
		findings = append(findings, Finding{
			Code: UnknownField, Location: field.Location,
			Message: words.Quote(field.Path) + " is not a field of Karpenter v1.15, and the pool was checked as if it " +
				"were absent" + field.Consequence() + ".",
			Fix: "Remove it, unless your Karpenter is newer and has it. A cluster that lacks the field refuses or drops it.",
		})
	}
	return findings
}

func checkNewerKarpenter(pool *snapshot.Pool) []Finding {
	caveat := pool.Spec.Disruption.Caveat()
	if caveat == "" {
		return nil
	}
	return []Finding{{
		Code: UnknownField, Message: caveat,
		Fix: "Upgrade disruption-status. Until then, see in Karpenter's documentation whether that changes what the " +
			"budgets allow.",
	}}
}
