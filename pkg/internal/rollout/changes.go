package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// changeLog gathers what has changed, from the previous status, the edits that were seen, and what the objects show.
type changeLog struct {
	*step
	// from is how long before the rollout an edit can have been its cause.
	from    time.Time
	changes []v1.Change
}

// listChanges keeps the first change, and the latest of the rest.
func (s *step) listChanges() []v1.Change {
	l := &changeLog{step: s, from: s.causesFrom(), changes: slices.Clone(s.status.Changes)}
	for _, edit := range slices.Concat(s.Edits.OfPool, s.Edits.OfNodeClass) {
		if !edit.Time.Time.Before(l.from) && !l.has(func(c v1.Change) bool { return equality.Semantic.DeepEqual(c, edit) }) {
			l.changes = append(l.changes, edit)
		}
	}
	l.addImages()
	l.addVersion()
	l.addNodeClassSpec()
	l.addTemplate()
	l.addRequirement()

	// An image tells more than the edit of its selector.
	all := lo.Reject(l.changes, func(edit v1.Change, _ int) bool {
		return edit.Field == l.selector() && l.has(func(c v1.Change) bool { return c.Field == snapshot.FieldImage && c.Time.Equal(edit.Time) })
	})
	slices.SortStableFunc(all, func(a, b v1.Change) int {
		return cmp.Or(timeOf(a.Time).Compare(timeOf(b.Time)), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Field, b.Field), cmp.Compare(a.After, b.After))
	})
	if !s.continues {
		all = s.fromCause(all)
	}
	if extra := len(all) - snapshot.MaxChanges; extra > 0 {
		all = slices.Delete(all, 1, 1+extra)
	}
	return lo.Ternary(len(all) == 0, nil, all)
}

// fromCause leaves out the harmless edits from before the one that began the rollout, if that can be told.
func (s *step) fromCause(changes []v1.Change) []v1.Change {
	cause, isKnown := lo.Find(changes, func(c v1.Change) bool {
		// An earlier edit of a template that can be trusted would have outdated the nodes at once.
		isEarlier := s.Template != nil && slices.Contains(s.Edits.OfPool, c) && !c.Time.Equal(snapshot.Stamp(s.Edits.PoolTime))
		return !isEarlier && explainsDrift(c, &s.status, s.Pool.Spec.Template.Provider)
	})
	return lo.DropWhile(changes, func(c v1.Change) bool { return isKnown && c.Time != nil && c.Time.Before(cause.Time) })
}

func explainsDrift(c v1.Change, status *v1.RolloutStatus, provider string) bool {
	return lo.SomeBy(status.DriftReasons, func(r v1.DriftReason) bool { return drift.Explains(c, r.Reason, provider) })
}

func (s *step) causesFrom() time.Time {
	if s.continues {
		return s.Progress.since
	}
	from := s.now
	if s.RolledOut.Status == metav1.ConditionUnknown {
		from = lo.Earliest(from, s.RolledOut.LastTransitionTime.Time)
	}
	for _, outdated := range s.Outdated {
		from = budget.Earliest(from, outdated.Claim.DriftTime)
	}
	return lo.Latest(from.Add(-karpenter.MarkingTime), timeOf(s.previous.EndTime))
}

func (l *changeLog) has(fits func(v1.Change) bool) bool { return slices.ContainsFunc(l.changes, fits) }

func (l *changeLog) nodeClassName() string { return l.Pool.Spec.Template.NodeClassRef().String() }

func (l *changeLog) selector() string {
	return "spec." + karpenter.ImageSelectors[l.Pool.Spec.Template.Provider]
}

// newest returns the youngest outdated member that fits, and when the first that does was marked.
func (l *changeLog) newest(fits func(drift.Outdated) bool) (newest drift.Outdated, markTime time.Time) {
	for _, outdated := range l.Outdated {
		if !fits(outdated) {
			continue
		}
		if markTime = budget.Earliest(markTime, outdated.Claim.DriftTime); newest.Claim == nil || outdated.Claim.Created.After(newest.Claim.Created) {
			newest = outdated
		}
	}
	return newest, markTime
}

// DescribeChange gives "EC2NodeClass/web: image changed from ami-0aaa to ami-0bbb, by terraform."
func DescribeChange(c v1.Change) string {
	text := words.Plain(c.Object) + ": " + words.Plain(c.Field) + " changed"
	if c.Before != "" {
		text += " from " + words.Plain(c.Before)
	}
	if c.After != "" {
		text += " to " + words.Plain(c.After)
	}
	if c.Manager != "" {
		text += ", by " + words.Plain(c.Manager)
	}
	return text + "."
}

// describeFirstChange prefers, of the fields that one write has changed, one that outdates nodes.
func describeFirstChange(status *v1.RolloutStatus, provider string) []string {
	first, isKnown := lo.First(status.Changes)
	if !isKnown {
		return nil
	}
	return []string{DescribeChange(lo.FindOrElse(status.Changes, first, func(c v1.Change) bool {
		return c.Time.Equal(first.Time) && explainsDrift(c, status, provider)
	}))}
}
