package holds

import (
	"fmt"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
)

var karpenterInactive = &kind{
	name: v1.HoldKarpenterInactive,
	find: func(s *search) {
		if s.Edits.PoolTime.IsZero() {
			return
		}
		if s.Sync.IsBehind {
			s.findUnseenEdit()
		} else {
			s.findUnmarked()
		}
	},
	reads: reading(),
	message: func(g Group) string {
		return fmt.Sprintf("Karpenter %s, which holds %s; check that it is running.", g.first().Detail, g.held())
	},
	advice: warning(func(_ Group, in Situation) Advice {
		if karpenter.IsRunByCloud(in.Pool.Spec.Template.Provider) {
			return Advice{Fix: AskKarpenter(in.Pool)}
		}
		return Advice{
			Fix:     "Check that Karpenter's pods are running and hold their Lease, and read their log.",
			Command: shell.Kubectl("get", "pods", "-A", "-l", "app.kubernetes.io/name=karpenter"),
		}
	}),
}

func (s *search) findUnseenEdit() {
	f := Finding{Since: s.Edits.PoolTime, Detail: "has not seen the last edit of the NodePool"}
	f = f.lastingFrom(f.Since.Add(karpenter.MarkingTime), s.now)
	for _, c := range s.candidates {
		if c.isOutdated && f.Lasting {
			s.add(c, f)
		}
	}
}

// findUnmarked gives Karpenter its time anew with each mark, since it takes long over a large pool.
func (s *search) findUnmarked() {
	// Karpenter may mark no node of a pool that is not Ready.
	if s.isNotReady {
		return
	}
	since := lo.Latest(s.TemplateTime, s.readyTime())
	for _, outdated := range s.Outdated {
		if outdated.Claim.Drifted {
			since = lo.Latest(since, outdated.Claim.DriftTime)
		}
	}
	for _, c := range s.candidates {
		// Karpenter marks no NodeClaim that is launching or deleting.
		if !c.isOutdated || c.Claim.Drifted || !c.Claim.Launched || c.IsDeleting() {
			continue
		}
		patience := karpenter.MarkingTime
		f := Finding{Since: lo.Latest(since, c.Claim.LaunchTime), Detail: "has not marked the outdated nodes as Drifted"}
		switch {
		case c.driftReason == drift.ReasonRequirements && s.Sync.IsWorking(s.Pool):
			// We may be the ones who are wrong, and soon drop the prediction.
			continue
		case c.driftReason != drift.ReasonRequirements && c.driftReason != drift.ReasonHash:
			if s.Edits.StatusTime.IsZero() {
				continue
			}
			f.Since, patience = lo.Latest(f.Since, s.Edits.StatusTime, c.Claim.InitializedTime), karpenter.RecheckTime
		}
		if f = f.lastingFrom(f.Since.Add(patience), s.now); f.Lasting {
			s.add(c, f)
		}
	}
}
