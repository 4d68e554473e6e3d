package holds

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

var podDoNotDisrupt = &kind{
	name: v1.HoldPodDoNotDisrupt,
	find: func(s *search) {
		for c, f := range s.pods {
			if !f.Pod.DeletionTime.IsZero() || !hasDoNotDisrupt(f.Pod, s.now) {
				continue
			}
			f.Since = lo.Latest(f.Since, f.Pod.Since)
			lapse, forced := f.Pod.DoNotDisruptUntil, c.Claim.DrainDeadline
			switch {
			case lapse.IsZero() && !endsByItself(f.Pod):
				f = f.lasting()
			case forced.IsZero() || lapse.Before(forced):
				f.Until = lapse
			}
			s.add(c, f)
		}
	},
	listAfter: usually,
	reads:     reading(snapshot.SourcePods),
	message: func(g Group) string {
		return fmt.Sprintf("The do-not-disrupt annotation on pods (%s) holds %s.", g.names(), g.held())
	},
	detail: func(g Group, now time.Time) string {
		text := fmt.Sprintf("do-not-disrupt is set on %s, on %s", g.somePods(), g.someNodes())
		if lapse := g.LapseTime(); !lapse.IsZero() {
			text += ", until " + words.Relative(lapse, now)
		}
		return text + ". " + g.effectOfPods(now)
	},
	advice: func(g Group, in Situation) Advice {
		switch {
		case !g.LapseTime().IsZero() && !in.IsOverdue:
			return Advice{Fix: "Wait for the annotation to lapse, or remove it."}
		case !g.IsUnread() && endsByItself(g.first().Pod):
			return adviseOnFinishing(in)
		default:
			return Advice{Fix: "Remove karpenter.sh/do-not-disrupt from the pods and their pod template, or move them yourself when safe."}
		}
	},
}

func hasDoNotDisrupt(pod *snapshot.Pod, now time.Time) bool {
	return pod.DoNotDisrupt && (pod.DoNotDisruptUntil.IsZero() || now.Before(pod.DoNotDisruptUntil))
}

// LapseTime is when the pod's annotation lapses, if that is the hold and gives a duration.
func (f Finding) LapseTime() time.Time {
	if f.Kind != v1.HoldPodDoNotDisrupt {
		return time.Time{}
	}
	return f.Pod.DoNotDisruptUntil
}

// LapseTime is when all the annotations have lapsed, or zero.
func (g Group) LapseTime() time.Time { return g.latest(Finding.LapseTime) }

func adviseOnFinishing(in Situation) Advice {
	if in.IsOverdue {
		return Advice{Fix: "Check that the pods will still finish. If they rightly take this long, give the pool a longer " + v1.AnnotationProgressDeadline + "."}
	}
	return Advice{Fix: "Wait for the pods to finish."}
}
