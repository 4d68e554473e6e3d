package faults_test

import (
	"encoding/json"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// describe prints a part of each pool's status. It leaves the trial's name out, also of the keys.
func (t *trial) describe(pools []fixtures.Pool, part func(fixtures.Pool) fixtures.Pool) map[string]string {
	anonymous := strings.NewReplacer(t.name+"-", "").Replace
	return lo.SliceToMap(pools, func(pool fixtures.Pool) (string, string) {
		// The name goes before YAML folds the lines.
		status := anonymous(string(lo.Must(json.Marshal(part(pool).Status))))
		return anonymous(pool.Name), string(lo.Must(yaml.JSONToYAML([]byte(status))))
	})
}

// expectEndOf holds the trial's end against that of a clean run.
func (t *trial) expectEndOf(clean *trial) {
	GinkgoHelper()
	expectSuccess(t)
	Expect(t.budgetsAtEnd).To(BeComparableTo(clean.budgetsAtEnd), howToRepeat())
	for pool, verdict := range t.verdicts {
		if last := t.written(t.name + "-" + pool); last.DeletionTimestamp != nil {
			// A pool that is being deleted never stalls.
			Expect(last.Rollout().Summary).To(Equal("1/2 Progressing, 1 stuck"))
			Expect(last.Disruption().Holds).To(BeEmpty())
			continue
		}
		Expect(verdict).To(BeComparableTo(clean.verdicts[pool]), howToRepeat())
	}
}

// pathInMessage matches the times in the message of RolledOut, and the edit that it ends with.
var pathInMessage = regexp.MustCompile(`\d{4}-\S+Z| NodePool/.*| The moved pods were not checked\.`)

// verdictOf keeps all of a status but what tells the way there: times, generations, the checkpoint, and the edits
// that the controller happened to see.
func verdictOf(pool fixtures.Pool) fixtures.Pool {
	pool.Status.Disruption.ObservedGeneration = 0
	r := pool.Status.Disruption.Rollout
	r.StartTime, r.LastProgressTime, r.LastUpdateTime = nil, nil, nil
	r.EstimatedEndTime, r.ProgressDeadlineTime = nil, nil
	r.SecondsAtLimit, r.SecondsWaiting, r.SecondsStalled, r.Checkpoint, r.Changes = 0, 0, 0, nil, nil
	// Whether nodes went unseen depends on the fault, and the hash of the stuck ones on the name of the trial.
	r.Workloads, r.Troubles = nil, nil
	for i, condition := range pool.Status.Conditions {
		if condition.Type == v1.ConditionTypeDisruptionBlocked || condition.Type == v1.ConditionTypeRolledOut {
			pool.Status.Conditions[i].ObservedGeneration, pool.Status.Conditions[i].LastTransitionTime = 0, metav1.Time{}
		}
	}
	rolledOut := meta.FindStatusCondition(pool.Status.Conditions, v1.ConditionTypeRolledOut)
	rolledOut.Message = pathInMessage.ReplaceAllString(rolledOut.Message, "")
	return pool
}

// budgetsOf keeps what does not depend on the time that has passed. It is compared before the clock jumps, since
// the writes that follow would mend a status that a fault has left stale.
func budgetsOf(pool fixtures.Pool) fixtures.Pool {
	field, rollout := verdictOf(pool).Status.Disruption, pool.Rollout()
	field.Rollout, field.Holds = &v1.RolloutStatus{Outdated: rollout.Outdated, DriftReasons: rollout.DriftReasons}, nil
	rolledOut := meta.FindStatusCondition(pool.Status.Conditions, v1.ConditionTypeRolledOut)
	rolledOut.Reason, rolledOut.Message = "", ""
	return pool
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
	if is.Stuck > was.Stuck {
		owed = append(owed, v1.EventDisruptionStuck)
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
