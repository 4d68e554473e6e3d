package holds

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

var nodePoolNotReady = &kind{
	name: v1.HoldNodePoolNotReady,
	find: func(s *search) {
		if f, isNotReady := s.notReady(); isNotReady {
			s.addToAll(f, v1.StageDrifted)
		}
	},
	reads: reading(),
	message: func(g Group) string {
		return fmt.Sprintf("The NodePool is not Ready (%s), which holds %s.", g.first().Detail, g.held())
	},
	advice: adviseOnReadiness,
}

// reasonTerminating is Karpenter's word for a NodeClass that was deleted, and waits for its NodeClaims.
const reasonTerminating = "NodeClassTerminating"

func adviseOnReadiness(g Group, in Situation) Advice {
	cause, class := lo.FromPtr(readinessCause(in.Pool)), in.Pool.Spec.Template.NodeClassRef()
	advice := Advice{
		Fix: "Check that the NodeClass " + words.Quote(class.Name) +
			" in spec.template.spec.nodeClassRef exists and is Ready.",
		Command: onFirst("describe", strings.ToLower(class.Kind)+"."+class.Group, []string{class.Name}),
	}
	switch {
	case cause.Type == karpv1.ConditionTypeValidationSucceeded:
		advice = Advice{Fix: "Correct what Karpenter's message names in the NodePool's spec."}
	case cause.Reason == reasonTerminating:
		advice = Advice{
			Fix: "The NodeClass " + words.Quote(class.Name) + " was deleted, and waits for its NodeClaims. Point " +
				"spec.template.spec.nodeClassRef at another, and Karpenter replaces the nodes at the budgets' pace.",
			OtherFix: "Delete the NodeClaims. No budget slows that and this pool replaces none, " +
				"so it can stop the last Ready pod of every workload on them.",
			OtherCommand: shell.Kubectl("delete", "nodeclaims", "-l", karpv1.NodePoolLabelKey+"="+in.Pool.Name),
		}
	case cause.Reason == "NodeClassNotFound":
		advice.Fix = "Create the NodeClass " + words.Quote(class.Name) +
			", or point spec.template.spec.nodeClassRef at one that exists."
		advice.Command = shell.Kubectl("get", strings.ToLower(class.Kind)+"."+class.Group)
	}
	if !isName(strings.ToLower(class.Kind) + "." + class.Group) {
		advice.Command = ""
	}
	return warning(func(Group, Situation) Advice { return advice })(g, in)
}

var readinessConditions = []string{karpv1.ConditionTypeNodeClassReady, karpv1.ConditionTypeValidationSucceeded}

func (s *search) notReady() (Finding, bool) {
	ready := s.Pool.Status.Condition(status.ConditionReady)
	// An edit that Karpenter has yet to see may be the cure.
	mayBeCured := s.Sync.IsBehind && s.now.Sub(s.TemplateTime) < karpenter.MarkingTime
	if ready == nil || ready.Status == metav1.ConditionTrue || mayBeCured {
		return Finding{}, false
	}
	cause := readinessCause(s.Pool)
	f := Finding{Objects: []string{s.Pool.Name}, Since: cause.LastTransitionTime.Time, Detail: WhyNotReady(s.Pool)}.lasting()
	// Ready is Unknown for a moment after each edit.
	if cause.Status == metav1.ConditionUnknown {
		f = f.lastingFrom(f.Since.Add(karpenter.MarkingTime), s.now)
	}
	return f, f.Lasting
}

// notReadyLong is how long a pool must have been Ready=False to be worth an alarm.
const notReadyLong = 2 * time.Minute

// CannotLaunch reports whether a pool has nodes and has been Ready=False for two minutes. An edit of the last minute
// may be the cure.
func CannotLaunch(s snapshot.Snapshot, now time.Time) bool {
	ready := s.Pool.Status.Condition(status.ConditionReady)
	if ready == nil || ready.Status != metav1.ConditionFalse || len(s.Members) == 0 || s.Pool.Deleting {
		return false
	}
	editTime := lo.Latest(s.Pool.SpecTime, lo.FromPtr(s.NodeClass).SpecTime)
	return now.Sub(ready.LastTransitionTime.Time) >= notReadyLong && now.Sub(editTime) >= karpenter.MarkingTime
}

// DescribeNotReady takes a pool that has the condition Ready.
func DescribeNotReady(pool *snapshot.Pool) string {
	return "The NodePool is not Ready (" + WhyNotReady(pool) + "), so it can launch no node."
}

// WhyNotReady gives Karpenter's reason, for a pool that has the condition Ready.
func WhyNotReady(pool *snapshot.Pool) string {
	cause := readinessCause(pool)
	return fmt.Sprintf("%s: %s", words.Plain(cause.Reason), words.Plain(cmp.Or(cause.Message, cause.Type)))
}

func readinessCause(pool *snapshot.Pool) *metav1.Condition {
	cause := pool.Status.Condition(status.ConditionReady)
	for _, conditionType := range readinessConditions {
		if c := pool.Status.Condition(conditionType); c != nil && c.Status != metav1.ConditionTrue {
			cause = c
		}
	}
	return cause
}

// readyTime is since when the pool has been Ready. Ready's own time won't do, since each edit moves it.
func (s *search) readyTime() (since time.Time) {
	for _, conditionType := range readinessConditions {
		since = lo.Latest(since, lo.FromPtr(s.Pool.Status.Condition(conditionType)).LastTransitionTime.Time)
	}
	return since
}
