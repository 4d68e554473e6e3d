package rollout

import (
	"strings"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// addTemplate stands in for an edit that no watch saw, as far as a NodeClaim shows what the template had.
func (l *changeLog) addTemplate() {
	old, markTime := l.newest(func(o drift.Outdated) bool { return o.Reason == drift.ReasonHash })
	isOfHash := func(c v1.Change) bool {
		return c.Object == l.Pool.String() && !strings.Contains(c.Field, snapshot.SectionRequirements)
	}
	if old.Claim == nil || l.has(isOfHash) {
		return
	}
	fields, shape := snapshot.SplitTemplate(l.Pool.Spec.Template.Raw), old.Claim.Shape.Value()
	for name := range fields {
		if name.Section == snapshot.SectionLabels && shape.Labels.Get(name.Key) != fields.Show(name) {
			l.addOfPool(name, shape.Labels.Get(name.Key), fields.Show(name), markTime)
		}
	}
	compare := func(key, before, after string) {
		was, _ := time.ParseDuration(before)
		if is, _ := time.ParseDuration(after); was != is {
			l.addOfPool(snapshot.TemplateField{Section: snapshot.SectionSpec, Key: key}, words.Shorten(before), words.Shorten(after), markTime)
		}
	}
	compare("expireAfter", old.Claim.ExpireAfter, l.Pool.Spec.Template.ExpireAfter)
	compare("terminationGracePeriod", old.Claim.TerminationGracePeriod, l.Pool.Spec.Template.GracePeriod())
	if name := l.Pool.Spec.Template.NodeClass; shape.NodeClass != "" && shape.NodeClass != name {
		l.addOfPool(snapshot.TemplateField{Section: snapshot.SectionSpec, Key: "nodeClassRef"}, words.Shorten(shape.NodeClass), words.Shorten(name), markTime)
	}
	if !l.has(isOfHash) {
		manager, at := l.Pool.Managers.Of("spec", "template")
		if editTime := budget.Earliest(markTime, l.Edits.PoolTime); editTime.Sub(at) > karpenter.MarkingTime {
			// That write is too old to be the edit, which may have been a patch that only removed something.
			manager, at = "", editTime
		}
		l.changes = append(l.changes, v1.Change{
			Object: l.Pool.String(), Field: "spec.template", Time: snapshot.Stamp(budget.Earliest(markTime, at)), Manager: manager,
		})
	}
}

// addRequirement names the key that an outdated node does not meet.
func (l *changeLog) addRequirement() {
	old, markTime := l.newest(func(o drift.Outdated) bool { return o.Reason == drift.ReasonRequirements })
	if old.Claim == nil || l.has(func(c v1.Change) bool { return strings.Contains(c.Field, snapshot.SectionRequirements) }) {
		return
	}
	// In a loop the pool asks for what it always did.
	if key := drift.NewTemplate(l.Pool).UnmetKey(old.Claim); key != "" && l.status.DriftChain == nil {
		name := snapshot.TemplateField{Section: snapshot.SectionRequirements, Key: key}
		l.addOfPool(name, "", snapshot.SplitTemplate(l.Pool.Spec.Template.Raw).Show(name), markTime)
	}
}

// addOfPool dates a change by its manager's last write, unless a node was marked before that.
func (l *changeLog) addOfPool(name snapshot.TemplateField, before, after string, markTime time.Time) {
	manager, at := l.Pool.Managers.Of(name.Path()...)
	l.changes = append(l.changes, v1.Change{
		Object: l.Pool.String(), Field: words.Shorten(name.String()), Before: before, After: after,
		Time: snapshot.Stamp(budget.Earliest(markTime, at)), Manager: manager,
	})
}
