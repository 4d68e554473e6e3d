package holds

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// It is never lasting, since capacity comes back by itself.
var insufficientCapacity = &kind{
	name: v1.HoldInsufficientCapacity,
	find: func(s *search) {
		if f, isRefused := s.refusal(); isRefused {
			s.addToAll(f, v1.StagePicked, v1.StageDrifted)
			return
		}
		for c, event := range s.events(karpenter.CauseReservationsFull) {
			s.add(c, Finding{Since: s.eventTime(event), Detail: "No reserved capacity is free for a replacement"})
		}
		for c, event := range s.events(karpenter.CauseUnschedulable) {
			if s.followsShortage(event) {
				s.add(c, Finding{Since: s.eventTime(event), Detail: noInstance})
			}
		}
	},
	reads:   reading(snapshot.SourceEvents),
	message: func(g Group) string { return fmt.Sprintf("%s, which holds %s.", g.first().Detail, g.held()) },
	advice: warning(func(_ Group, in Situation) Advice {
		const widen = "more instance types, zones or capacity types, or raise the quota or the reservation."
		if in.IsOverdue {
			return Advice{Fix: "Allow " + widen}
		}
		return Advice{Fix: "Karpenter tries again by itself. If it lasts, allow " + widen}
	}),
}

const noInstance = "The cloud has no instance to give"

// refusal finds the launches that the cloud has refused the pool since it last gave it an instance.
func (s *search) refusal() (Finding, bool) {
	if s.Workloads == nil || len(s.Workloads.Shortages) == 0 {
		return Finding{}, false
	}
	since := s.TemplateTime
	for member := range s.upToDate {
		if member.Claim.Launched && !member.IsDeleting() {
			since = lo.Latest(since, member.Claim.Created)
		}
	}
	var f Finding
	var code string
	isCurrent := false
	for _, event := range s.Workloads.Shortages {
		if event.Cause == karpenter.CauseRefused && s.Pool.NamesClaim(event.Object) && event.Last.After(since) {
			f.Since, code, isCurrent = budget.Earliest(f.Since, event.First), max(code, event.ErrorCode), isCurrent || event.IsCurrent(s.now)
		}
	}
	f.Detail = noInstance + inParentheses(code)
	return f, isCurrent
}

// followsShortage reports whether pods may fit nowhere only because the provider hides an offering for a while.
// It hides one from all pools. If that leaves a pool none, the scheduler may not speak of that pool at all.
func (s *search) followsShortage(event *snapshot.Event) bool {
	return !slices.Contains(event.PoolsAtLimit, s.Pool.Name) && slices.ContainsFunc(s.Workloads.Shortages, func(shortage *snapshot.Event) bool {
		return s.hidesOffering(shortage, event.Last) && (event.LacksOffering || s.Pool.NamesClaim(shortage.Object))
	})
}

// mayFollowShortage reports whether another pool's shortage could have left this one no offering. Nothing in the
// event shows that, so only a repeat after the offering is back rules it out.
func (s *search) mayFollowShortage(event *snapshot.Event) bool {
	return slices.ContainsFunc(s.Workloads.Shortages, func(shortage *snapshot.Event) bool {
		return s.hidesOffering(shortage, event.First) && event.Last.Sub(event.First) < s.hiddenFor(shortage)
	})
}

func (s *search) hidesOffering(shortage *snapshot.Event, at time.Time) bool {
	return !shortage.First.After(at) && at.Sub(shortage.Last) < s.hiddenFor(shortage)
}

func (s *search) hiddenFor(shortage *snapshot.Event) time.Duration {
	return shortage.HiddenFor(s.Pool.Spec.Template.NodeClassRef().Group)
}

// wasRefused reports whether a NodeClaim went for lack of capacity. Karpenter deletes such a one before it notes
// any error on it, but Azure gives a provider ID first.
func wasRefused(claim *snapshot.NodeClaim, workloads *snapshot.Workloads) bool {
	// Until the events have been read, there is no telling.
	isOnAzure := claim.Shape.Value().Provider == karpenter.GroupAzure
	if isOnAzure && workloads.IsLoading() && workloads.Lacks(snapshot.SourceEvents) {
		return true
	}
	isItsRefusal := func(event *snapshot.Event) bool {
		return event.Cause == karpenter.CauseRefused && event.Object == claim.Name
	}
	return claim.ProviderID == "" && claim.LaunchError == "" || slices.ContainsFunc(lo.FromPtr(workloads).Shortages, isItsRefusal)
}

// restsOnRefusal reports whether the failure that decides was a refusal by Azure, whose event a busy Karpenter sent only
// after it had been counted.
func restsOnRefusal(failures *v1.Failures, s snapshot.Snapshot) bool {
	// The provider deletes the VM between its event and the deletion of the NodeClaim.
	const cleanUp, clockSlack = time.Minute, 2 * time.Second
	if s.Pool.Spec.Template.NodeClassRef().Group != karpenter.GroupAzure {
		return false
	}
	at := lo.FromPtrOr(failures.LastingTime, failures.LastTime).Time
	return slices.ContainsFunc(lo.FromPtr(s.Workloads).Shortages, func(event *snapshot.Event) bool {
		return event.Cause == karpenter.CauseRefused && s.Pool.NamesClaim(event.Object) &&
			event.First.Sub(at) <= clockSlack && at.Sub(event.First) <= cleanUp
	})
}
