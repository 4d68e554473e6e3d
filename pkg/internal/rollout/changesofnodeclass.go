package rollout

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// addImages has one change for each image that old nodes give way to.
func (l *changeLog) addImages() {
	byImage := map[string]*snapshot.NodeClaim{}
	var markTime time.Time
	for _, o := range l.Outdated {
		image := o.Claim.Shape.Value().ImageID
		if image == "" || !karpenter.IsImageDrift(o.Reason) && !drift.HasOldImage(l.NodeClass, o.Claim) {
			continue
		}
		if markTime = budget.Earliest(markTime, o.Claim.DriftTime); byImage[image] == nil || o.Claim.Created.After(byImage[image].Created) {
			byImage[image] = o.Claim
		}
	}
	newestFirst := slices.SortedFunc(maps.Values(byImage), func(a, b *snapshot.NodeClaim) int {
		return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.Name, b.Name))
	})
	at, manager := l.dateImages(markTime)
	for _, claim := range newestFirst {
		change := v1.Change{
			Object: l.nodeClassName(), Field: snapshot.FieldImage, Before: shortImage(claim.Shape.Value().ImageID), After: l.imageAfter(claim),
			Time: snapshot.Stamp(at), Manager: manager,
		}
		switch i := slices.IndexFunc(l.changes, func(c v1.Change) bool { return isSameImageChange(c, change) }); {
		case i < 0:
			l.changes = append(l.changes, change)
		case l.changes[i].After == "":
			l.changes[i].After = change.After
		}
	}
}

func isSameImageChange(a, b v1.Change) bool {
	if a.Field != snapshot.FieldImage {
		return false
	}
	idOf := func(c v1.Change) string { return strings.Split(c.After, " ")[0] }
	if a.After == "" || b.After == "" {
		return a.Before == b.Before
	}
	return idOf(a) == idOf(b)
}

// shortImage keeps the end of Azure's long IDs, which has the version.
func shortImage(id string) string {
	const maxRunes = 70
	if runes := []rune(id); len(runes) > maxRunes {
		return "..." + string(runes[len(runes)-maxRunes:])
	}
	return id
}

// imageAfter goes by the NodeClass or else by a node of the same architecture that was launched since. It is empty if neither tells.
func (l *changeLog) imageAfter(old *snapshot.NodeClaim) string {
	if l.NodeClass.Has(old) && len(l.NodeClass.Images) > 0 {
		image, _ := drift.ImageFor(l.NodeClass, old)
		if image.Name == "" {
			return shortImage(image.ID)
		}
		return words.Shorten(shortImage(image.ID) + " (" + image.Name + ")")
	}
	was := old.Shape.Value()
	for _, member := range l.Members {
		is := member.Claim.Shape.Value()
		isSuccessor := !member.Claim.Drifted && !member.Claim.Created.Before(old.DriftTime) && is.ImageID != "" && is.ImageID != was.ImageID
		if isSuccessor && is.Labels.Get(corev1.LabelArchStable) == was.Labels.Get(corev1.LabelArchStable) {
			return shortImage(is.ImageID)
		}
	}
	return ""
}

// dateImages takes the time and the manager of the selector's edit, unless the cloud has found the image by itself.
func (l *changeLog) dateImages(markTime time.Time) (at time.Time, manager string) {
	class := lo.FromPtr(l.NodeClass)
	isTaken := func(at time.Time) bool {
		return l.has(func(c v1.Change) bool { return c.Field == snapshot.FieldImage && !timeOf(c.Time).Before(at) })
	}
	if edit, _, isSeen := lo.FindLastIndexOf(l.changes, func(c v1.Change) bool { return c.Field == l.selector() }); isSeen && !isTaken(timeOf(edit.Time)) {
		return timeOf(edit.Time), edit.Manager
	}
	manager, at = class.Managers.Of(strings.Split(l.selector(), ".")...)
	switch {
	case len(l.Edits.OfNodeClass) == 0 && class.Generation > 1 && class.Generation != l.previous.NodeClassGeneration && !at.Before(l.from) && !isTaken(at):
		return at, manager
	case l.Edits.IsStatusSeen || markTime.IsZero():
		return l.Edits.StatusTime, ""
	default:
		return markTime, ""
	}
}

func (l *changeLog) addVersion() {
	old, markTime := l.newest(func(o drift.Outdated) bool { return drift.HasOldVersion(l.NodeClass, o.Member) })
	if old.Claim == nil {
		return
	}
	change := v1.Change{
		Object: l.nodeClassName(), Field: snapshot.FieldVersion, Before: old.Node.KubeletVersion, After: words.Shorten(l.NodeClass.KubernetesVersion),
		Time: snapshot.Stamp(budget.Earliest(markTime, l.Edits.StatusTime)),
	}
	if !l.has(func(c v1.Change) bool { return c.Field == snapshot.FieldVersion && c.After == change.After }) {
		l.changes = append(l.changes, change)
	}
}

// addNodeClassSpec stands in for an edit that no watch saw. The managed fields do not tell which field it changed.
func (l *changeLog) addNodeClassSpec() {
	old, markTime := l.newest(func(o drift.Outdated) bool {
		return o.Reason != drift.ReasonHash && o.Reason != drift.ReasonRequirements && !karpenter.IsImageDrift(o.Reason)
	})
	isOfHash := old.Reason == karpenter.DriftNodeClass
	isKnown := l.has(func(c v1.Change) bool {
		// The hash has the family of the images too.
		mayBeCause := !isOfHash || c.Field == snapshot.FieldImage || drift.Explains(c, old.Reason, l.Pool.Spec.Template.Provider)
		return c.Object == l.nodeClassName() && mayBeCause
	})
	if old.Claim == nil || isKnown {
		return
	}
	class, covered := lo.FromPtr(l.NodeClass), l.previous.NodeClassGeneration
	manager, at := class.Managers.Of("spec")
	change := v1.Change{Object: l.nodeClassName(), Field: "spec", Time: snapshot.Stamp(budget.Earliest(markTime, l.Edits.StatusTime))}
	// The cloud can change what a selector finds, and AWS's hash has the cluster's CA in it. So the times must fit.
	switch mayBeUnseen := class.Generation > 1 && len(l.Edits.OfNodeClass) == 0; {
	case mayBeUnseen && !at.Before(l.from) && (markTime.IsZero() || !at.After(markTime)):
		change.Time, change.Manager = snapshot.Stamp(at), manager
	case !isOfHash:
		return
	case !mayBeUnseen || covered == 0 || covered == class.Generation:
		change.Field = snapshot.FieldHash
	}
	l.changes = append(l.changes, change)
}
