package holds

import (
	"fmt"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

var podDoNotDisrupt = &kind{
	name: v1.HoldPodDoNotDisrupt,
	find: func(s *search) {
		for c, f := range s.pods {
			if !f.Pod.DeletionTime.IsZero() || !hasDoNotDisrupt(f.Pod, s.now) {
				continue
			}
			f.Since = lo.Latest(f.Since, f.Pod.Since)
			lapse, forced := f.Pod.DoNotDisruptUntil(), c.Claim.DrainDeadline
			f.mayBeIgnored = !lapse.IsZero() && !s.Pool.Status.HasKeyedConditions
			switch {
			case lapse.IsZero() && !s.mayEnd(f.Pod):
				f = f.lasting()
			case forced.IsZero() || lapse.Before(forced):
				f.Until = lapse
			}
			s.add(c, f)
		}
	},
	listAfter: defaultListAfter,
	reads:     reading(snapshot.SourcePods),
	message: func(g Group) string {
		return fmt.Sprintf("The do-not-disrupt annotation on pods (%s) holds %s.", g.names(), g.held()) + g.doubtOfDuration()
	},
	detail: func(g Group, now time.Time) string {
		text := fmt.Sprintf("do-not-disrupt is set on %s, on %s", g.somePods(), g.someNodes())
		if lapse := g.LapseTime(); !lapse.IsZero() {
			text += ", until " + words.Relative(lapse, now)
		}
		return text + "." + g.effectOfPods(now) + g.doubtOfDuration()
	},
	advice: func(g Group, in Situation) Advice {
		if g.IsUnchecked() {
			return Advice{Fix: "Remove karpenter.sh/do-not-disrupt from the pods and their pod template, " +
				"which stops the last Ready pod of a workload that has only one."}
		}
		switch pod := g.firstPod(); {
		case !g.LapseTime().IsZero() && !in.IsOverdue:
			return adviseOnAnnotation(g, in).insteadOf("Wait for the annotation to lapse.")
		case mayNeverEnd(pod, in.Now):
			advice := adviseOnAnnotation(g, in)
			advice.Fix = fmt.Sprintf("Pod %s has no owner and has run for %s, so it may never end. %s",
				pod.Key(), words.Span(runTime(pod, in.Now)), advice.Fix)
			return advice
		case endsByItself(pod):
			return adviseOnFinishing(g, in)
		default:
			return adviseOnAnnotation(g, in)
		}
	},
}

func (g Group) doubtOfDuration() string {
	if !lo.SomeBy(g.Findings, func(f Finding) bool { return f.mayBeIgnored }) {
		return ""
	}
	return " A duration protects nothing before Karpenter v1.12, and the cluster does not show the version."
}

// firstPod is one of the workload that the group names first.
func (g Group) firstPod() *snapshot.Pod {
	return lo.FindOrElse(g.Findings, g.first(), func(f Finding) bool { return f.Pod.Owner() == g.objects[0] }).Pod
}

// adviseOnAnnotation leaves the pod template to its owner, since a change of it restarts every pod.
func adviseOnAnnotation(g Group, in Situation) Advice {
	key := g.firstPod().WorkloadKey()
	own := Group{Findings: lo.Filter(g.Findings, func(f Finding, _ int) bool { return f.Pod.WorkloadKey() == key })}
	pods := sortedSet(lo.Map(own.Findings, func(f Finding, _ int) string { return f.Pod.Name }))
	fix := "Remove karpenter.sh/do-not-disrupt from the pods of " + key.String() + ", and later from its pod template."
	if key.Kind == "Pod" {
		fix = "Remove karpenter.sh/do-not-disrupt from " + key.String() + "."
	}
	return in.guarded(Advice{
		Fix:     fix + theRest(pods),
		Command: onFirst("annotate", "pod", pods, "-n", key.Namespace, karpv1.DoNotDisruptAnnotationKey+"-"),
	}, in.exposedBy(release{nodes: own.NodeNames(), unprotected: []snapshot.WorkloadKey{key}}))
}

func hasDoNotDisrupt(pod *snapshot.Pod, now time.Time) bool {
	return pod.DoNotDisrupt && (pod.DoNotDisruptUntil().IsZero() || now.Before(pod.DoNotDisruptUntil()))
}

// LapseTime is when the pod's annotation lapses, if that is the hold and gives a duration.
func (f Finding) LapseTime() time.Time {
	if f.Kind != v1.HoldPodDoNotDisrupt {
		return time.Time{}
	}
	return f.Pod.DoNotDisruptUntil()
}

// LapseTime is when all the annotations have lapsed, or zero.
func (g Group) LapseTime() time.Time { return g.latest(Finding.LapseTime) }

func adviseOnFinishing(g Group, in Situation) Advice {
	const check = "Check that the pods will still finish."
	switch {
	case !in.IsOverdue:
		return Advice{Fix: "Wait for the pods to finish."}
	case g.Stage == v1.StageConsolidatable:
		return Advice{Fix: check}
	default:
		return Advice{Fix: check + " If they rightly take this long, give the pool a longer " +
			v1.AnnotationProgressDeadline + "."}
	}
}
