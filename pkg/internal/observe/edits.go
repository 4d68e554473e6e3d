package observe

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func nodeClassEdits(before, after *snapshot.NodeClass, now time.Time) []v1.Change {
	return lo.Map(snapshot.ChangedFields(before.Fields, after.Fields), func(name string, _ int) v1.Change {
		manager, _ := after.Managers.Of("spec", name)
		return v1.Change{
			Object: after.String(), Field: snapshot.Shorten("spec." + name), Before: before.Fields[name].Value, After: after.Fields[name].Value,
			Time: snapshot.Stamp(now), Manager: manager,
		}
	})
}

func templateEdits(before, after *snapshot.Pool, now time.Time) []v1.Change {
	was, is := snapshot.SplitTemplate(before.Spec.Template.Raw), snapshot.SplitTemplate(after.Spec.Template.Raw)
	return lo.Map(lo.Slice(was.Differences(is), 0, snapshot.MaxChanges), func(name snapshot.TemplateField, _ int) v1.Change {
		manager, _ := after.Managers.Of(name.Path()...)
		return v1.Change{
			Object: after.String(), Field: snapshot.Shorten(name.String()), Before: was.Show(name), After: is.Show(name),
			Time: snapshot.Stamp(now), Manager: manager,
		}
	})
}

// withEdits keeps the latest.
func withEdits(earlier, later []v1.Change) []v1.Change {
	all := slices.Concat(earlier, later)
	return all[max(0, len(all)-snapshot.MaxChanges):]
}
