package survival

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// anyRevision is what a record without a revision proves.
	anyRevision  = "*"
	maxRevisions = 4
)

// workload is what is remembered of one. There can be one for each pod of the cluster, so it is small.
type workload struct {
	key unique.Handle[snapshot.WorkloadKey]
	// proven has the revisions that were Ready on an outdated node, between spaces. The one in onTrial has been so for
	// less than a minute, which a pod with no probe is before its first crash too.
	proven, onTrial string
	// node is the new node on which it has survived, or has not recovered.
	node string
	// notReadyBefore counts its pods that were not Ready before it moved, out of podsBefore.
	notReadyBefore, podsBefore int32
	// standbys counts those that had moved unseen and were not Ready, and have shown no fault since.
	standbys int32
	// trouble is nil unless it has not recovered.
	trouble                      *trouble
	isSeen, isMoved, hasSurvived bool
}

// trouble is never modified once a step has ended.
type trouble struct {
	since time.Time
	// reason is empty until the workload is failing.
	reason string
	// failureTime is since when its moved pods have crashed or could not be started, or zero.
	failureTime time.Time
	// isExcused says that its pods on outdated nodes fail too, and excusedTime is when they stopped.
	isExcused   bool
	excusedTime time.Time
	// emptyTime is since when it has had no pod, or zero.
	emptyTime time.Time
}

func (w *workload) isFailing() bool { return w.trouble != nil && w.trouble.reason != "" }

func (w *workload) noteOldPod(pod *snapshot.Pod, now time.Time) {
	switch revision := pod.Workload.Value().Revision; {
	case pod.ReadyFor(snapshot.SteadyAfter, now):
		w.prove(revision)
	case pod.Failure != nil && w.onTrial == revision:
		w.onTrial = ""
	case pod.IsSteady(now) && !w.isProven(revision):
		w.onTrial = revision
	}
}

// prove keeps the latest few.
func (w *workload) prove(revision string) {
	if w.onTrial == revision {
		w.onTrial = ""
	}
	if w.proven == "" {
		w.proven = revision
	} else if !w.isProven(revision) {
		all := append(strings.Fields(w.proven), revision)
		w.proven = strings.Join(all[max(0, len(all)-maxRevisions):], " ")
	}
}

func (w *workload) isProven(revision string) bool {
	for proven := range strings.FieldsSeq(w.proven) {
		if proven == revision || proven == anyRevision {
			return true
		}
	}
	return revision != "" && revision == w.onTrial
}

func (w *workload) revisions() []string {
	return slices.Sorted(strings.FieldsSeq(w.proven + " " + w.onTrial))
}

// compare puts the failing first, and of each kind those that no pool tolerates and then the oldest.
func compare(a, b workload) int {
	first := func(a, b bool) int {
		switch {
		case a == b:
			return 0
		case a:
			return -1
		default:
			return 1
		}
	}
	return cmp.Or(
		first(a.isFailing(), b.isFailing()), first(a.key.Value().IsDaemonSet(), b.key.Value().IsDaemonSet()),
		a.trouble.since.Compare(b.trouble.since), a.key.Value().Compare(b.key.Value()),
	)
}
