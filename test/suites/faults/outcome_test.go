package faults_test

import (
	"strings"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// endState is the pools' whole status, less what depends on the trial's name and on the way there.
func (t *trial) endState(pools []fixtures.Pool) string {
	var text []byte
	for _, pool := range pools {
		field, rollout := pool.Status.Disruption, pool.Rollout()
		// Whether a rollout under way has stalled yet, and what is listed as holding it, depends on how long the trial took.
		field.ObservedGeneration, field.Holds = 0, nil
		field.Rollout = &v1.RolloutStatus{Outdated: rollout.Outdated, DriftReasons: rollout.DriftReasons}
		for i, condition := range pool.Status.Conditions {
			switch condition.Type {
			case v1.ConditionTypeDisruptionBlocked:
				pool.Status.Conditions[i].ObservedGeneration, pool.Status.Conditions[i].LastTransitionTime = 0, metav1.Time{}
			case v1.ConditionTypeRolledOut:
				pool.Status.Conditions[i] = metav1.Condition{Type: condition.Type, Status: condition.Status}
			}
		}
		text = append(text, lo.Must(yaml.Marshal(map[string]any{pool.Name: pool.Status}))...)
	}
	return strings.ReplaceAll(string(text), t.name+"-", "")
}

// expectOrderlyHistory holds the events against the writes that reached the server. Every write changes
// something. Every event belongs to a transition that was stored, and is its only one. A transition
// lacks its event only after a crash or a lost reply, or if it shows in nothing but a pruned field.
func (t *trial) expectOrderlyHistory(g Gomega, pool string) {
	events := lo.GroupBy(env.Events(pool), func(e eventsv1.Event) string { return e.Regarding.ResourceVersion })
	var before fixtures.Pool
	for _, write := range t.Writes(pool) {
		if write.UID != before.UID {
			before = fixtures.Pool{}
		}
		sent := lo.Map(events[write.ResourceVersion], func(e eventsv1.Event, _ int) string { return e.Reason })
		delete(events, write.ResourceVersion)
		owed := append(budgetEvents(before, write.Pool), rolloutEvents(before, write.Pool)...)
		where := "the events of " + pool + " at resourceVersion " + write.ResourceVersion
		if t.changesCRD && (before.Status.Disruption == nil || write.Status.Disruption == nil) {
			// The cause of a stall is not there to compare.
			sent, owed = lo.Without(sent, v1.EventRolloutStalled), lo.Without(owed, v1.EventRolloutStalled)
		}
		g.Expect(owed).To(ContainElements(sent), where)
		if t.changesCRD && before.Condition().Status == metav1.ConditionTrue && write.Condition().Status == metav1.ConditionTrue {
			owed = lo.Without(owed, v1.EventZeroDisruptionsAllowed, v1.EventDisruptionUnblocked)
		}
		if !write.IsOrphaned() {
			g.Expect(sent).To(ContainElements(owed), where)
		}
		if !t.changesCRD {
			g.Expect(write.ResourceVersion).NotTo(Equal(before.ResourceVersion), "a write changed nothing")
		}
		before = write.Pool
	}
	g.Expect(events).To(BeEmpty(), "events of versions that no write stored")
}

func rolloutEvents(before, after fixtures.Pool) (owed []string) {
	if after.DeletionTimestamp != nil {
		return nil
	}
	wasUnderWay, isUnderWay := before.RolledOut().Status == metav1.ConditionFalse, after.RolledOut().Status == metav1.ConditionFalse
	if isUnderWay && !wasUnderWay {
		owed = append(owed, v1.EventRolloutStarted)
	}
	if wasUnderWay && !isUnderWay {
		owed = append(owed, v1.EventRolloutCompleted)
	}
	was, is := before.Rollout(), after.Rollout()
	if is.State == v1.RolloutStalled && (is.LastStallCause != was.LastStallCause || is.Replaced != was.Replaced) {
		owed = append(owed, v1.EventRolloutStalled)
	}
	return owed
}

func budgetEvents(before, after fixtures.Pool) []string {
	owed := []string{}
	if invalid := string(v1.StateInvalidBudget); after.Condition().Reason == invalid && before.Condition().Reason != invalid {
		owed = append(owed, v1.EventInvalidBudget)
	}
	unblocked, blocked := lo.Difference(blockedReasons(before), blockedReasons(after))
	if len(blocked) > 0 {
		owed = append(owed, v1.EventZeroDisruptionsAllowed)
	}
	if len(unblocked) > 0 {
		owed = append(owed, v1.EventDisruptionUnblocked)
	}
	return owed
}

// blockedReasons reads the message, since that is there even if the server pruned the field.
func blockedReasons(pool fixtures.Pool) (reasons []string) {
	for sentence := range strings.SplitSeq(pool.Condition().Message, ". ") {
		if names, _, isBlocked := strings.Cut(sentence, ": 0 allowed"); isBlocked {
			reasons = append(reasons, strings.Split(names, ", ")...)
		}
	}
	return reasons
}
