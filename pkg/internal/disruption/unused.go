package disruption

import (
	"cmp"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// AwaitingPod returns the oldest of the pending pods that Karpenter has meant for one of the pool's nodes, or nil.
// byClaim has them by the name of that NodeClaim.
func AwaitingPod(byClaim map[string][]*snapshot.Pod, records []v1.Record, members []snapshot.Member) *snapshot.Pod {
	var pods []*snapshot.Pod
	for _, member := range members {
		pods = append(pods, byClaim[member.Claim.Name]...)
	}
	for _, r := range records {
		pods = append(pods, byClaim[r.NodeClaim]...)
	}
	return lo.MinBy(pods, func(a, b *snapshot.Pod) bool {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Key(), b.Key())) < 0
	})
}

// SummarizeAwaited takes the records of a pool for which a pod has been pending since a time, which can be zero.
// Events and older records do not say whether an empty node was used. One that came and went meanwhile was not.
func SummarizeAwaited(records []v1.Record, since time.Time) []*snapshot.RecordSummary {
	return lo.Map(records, func(r v1.Record, _ int) *snapshot.RecordSummary {
		summary := snapshot.Summarize(&r)
		if r.Cause == v1.Cause(v1.ReasonEmpty) && r.Used == nil && !since.IsZero() {
			summary.IsUnused = since.Before(summary.LaunchTime)
		}
		return summary
	})
}

// MayLaunchInVain spares the search for that pod, unless the pool would churn with unused nodes if there were one.
func MayLaunchInVain(records []v1.Record, members []snapshot.Member, now time.Time) bool {
	churn := FindChurn(SummarizeAwaited(records, time.Unix(0, 0)), members, now)
	return churn != nil && churn.Unused > 0
}
