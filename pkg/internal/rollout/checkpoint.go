package rollout

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// updateCheckpoint notes all but the deadline of what the objects themselves do not tell of a rollout.
func (s *step) updateCheckpoint() {
	s.checkpoint.AgreedHash = s.Sync.AgreedHash
	s.compareSpec()
	s.compareNodeClass()
	s.countOlderNodeClaims()
	s.countFailures()
}

func (s *step) isNewGeneration() bool { return s.Previous.ObservedGeneration != s.Pool.Generation }

// compareSpec tells the edits that bear on a rollout from those of, say, the weight.
func (s *step) compareSpec() {
	c, spec := &s.checkpoint, s.Pool.Spec
	if c.TemplateHash != "" && !s.isNewGeneration() {
		return
	}
	templateHash := hash(spec.Template.Raw, lo.Must(json.Marshal(spec.Limits)))
	budgetsHash := hash(lo.Must(json.Marshal(spec.Disruption.Budgets)))
	if c.TemplateHash != templateHash {
		c.TemplateTime, s.isTemplateEdited = snapshot.Stamp(s.Edits.PoolTime), s.isNewGeneration()
	}
	s.isEdited = s.isTemplateEdited || s.isNewGeneration() && c.BudgetsHash != budgetsHash
	c.TemplateHash, c.BudgetsHash = templateHash, budgetsHash
}

// compareNodeClass takes a new image for an edit too, since it can be the cure of one that does not boot.
func (s *step) compareNodeClass() {
	c, class := &s.checkpoint, s.NodeClass
	if class == nil {
		return
	}
	images := lo.Map(class.Images, func(image snapshot.Image, _ int) string { return image.ID })
	digest := hash(fmt.Append(nil, class.UID, class.Generation, images, class.KubernetesVersion))
	if c.NodeClassHash == digest {
		return
	}
	changeTime := s.Edits.NodeClassChangeTime()
	if c.NodeClassHash != "" {
		changeTime, s.isEdited, s.isTemplateEdited = lo.Latest(changeTime, s.Edits.StatusTime), true, true
	}
	c.NodeClassHash = digest
	c.TemplateTime = snapshot.Stamp(lo.Earliest(s.now, lo.Latest(timeOf(c.TemplateTime), changeTime)))
}

func hash(parts ...[]byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(slices.Concat(parts...))) }

// countOlderNodeClaims also notices marks that have vanished. The template foretells those of its own reasons.
func (s *step) countOlderNodeClaims() {
	c := &s.checkpoint
	hasProviderReason := slices.ContainsFunc(s.previous.DriftReasons, func(d v1.DriftReason) bool {
		return d.Reason != drift.ReasonHash && d.Reason != drift.ReasonRequirements
	})
	if gone, isKnown := s.countGone(); isKnown && hasProviderReason && s.previous.Outdated-gone > s.status.Outdated {
		c.UnmarkedTime = snapshot.Stamp(s.ChangeTime)
	}
	var newest time.Time
	for _, outdated := range s.Outdated {
		newest = lo.Latest(newest, outdated.Claim.Created)
	}
	c.NewestOutdatedTime, c.OlderNodeClaims = snapshot.Stamp(newest), s.countCreatedBy(newest)
}

// countGone counts the NodeClaims that have gone since the step before, of those as old as the ones that were outdated.
func (s *step) countGone() (count int32, isKnown bool) {
	c := s.previous.Checkpoint
	if c == nil || c.NewestOutdatedTime == nil {
		return 0, false
	}
	return max(0, c.OlderNodeClaims-s.countCreatedBy(c.NewestOutdatedTime.Time)), true
}

func (s *step) countCreatedBy(at time.Time) int32 {
	return int32(lo.CountBy(s.Members, func(m snapshot.Member) bool {
		return m.Claim.Pool == s.Pool.Name && !m.Claim.Created.After(at)
	}))
}

// countFailures does not wait for a failed NodeClaim to go, since its instance can take minutes to end.
func (s *step) countFailures() {
	var failed []snapshot.Departure
	add := func(member snapshot.Member, at time.Time) {
		if !at.IsZero() && !member.IsInitialized() && !s.isOutdated(member) {
			failed = append(failed, snapshot.Departure{Member: member, Time: at})
		}
	}
	for _, gone := range s.Departures {
		add(gone.Member, lo.CoalesceOrEmpty(gone.Claim.Deleted, gone.Time))
	}
	for _, member := range s.Members {
		add(member, member.Claim.Deleted)
	}
	clearTime := lo.Latest(timeOf(s.checkpoint.TemplateTime), timeOf(s.status.LastProgressTime))
	s.checkpoint.Failures = holds.CountFailures(s.checkpoint.Failures, failed, s.Snapshot, clearTime)
}
