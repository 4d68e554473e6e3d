package rollout

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const maxDriftReasons = 10

// Record is the stored rollout, carried forward to the present nodes.
type Record struct {
	Input
	// Journal is for the next call of Recall.
	Journal Journal

	now time.Time
	// status lacks the verdict, and checkpoint the deadline.
	status     v1.RolloutStatus
	checkpoint v1.Checkpoint
	// wasOpen says that the pool shows a rollout that has not ended. isOpen also covers one that begins now.
	wasOpen, isOpen bool
	// These say what has happened since the pool was written. isEdited covers isTemplateEdited, and the budgets.
	hasProgressed, isEdited, isTemplateEdited bool
	// isPending says that the workloads have not been read yet.
	isPending bool
	// terminating are the outdated NodeClaims that have stopped using budget.
	terminating   []*snapshot.NodeClaim
	lastDeparture time.Time
}

// Recall takes in a snapshot.
func Recall(in Input, journal Journal, now time.Time) *Record {
	previous := in.Previous.Rollout
	// Stored times have no fractions.
	r := &Record{Input: in, now: now.UTC().Truncate(time.Second), status: *previous, wasOpen: IsOpen(previous), isPending: in.Workloads == nil}
	// Between two nodes of a loop, the rollout can have ended.
	chain := lo.LatestBy([]*v1.DriftChain{previous.DriftChain, journal.chain}, func(c *v1.DriftChain) time.Time { return lo.FromPtr(c).MarkTime.Time })
	chain = drift.ExtendChain(chain, in.Snapshot, in.Outdated, r.now)
	r.status.DriftChain, r.status.NodeClassGeneration, r.Journal.chain = chain, r.nodeClassGeneration(), chain
	if r.isOpen = r.wasOpen || len(in.Outdated) > 0 || r.IsLooping(); !r.isOpen {
		return r
	}
	if r.wasOpen {
		r.checkpoint = lo.FromPtr(previous.Checkpoint)
	}
	r.Journal = journal.advance(r)
	r.Journal.chain = chain
	if !r.wasOpen {
		r.status = v1.RolloutStatus{
			StartTime: snapshot.Stamp(r.Journal.startTime), SecondsPerNode: previous.SecondsPerNode,
			DriftChain: chain, NodeClassGeneration: r.status.NodeClassGeneration,
		}
	}
	r.countProgress()
	r.compareSpec()
	r.compareNodeClass()
	r.countOlderNodeClaims()
	r.countFailures()
	r.status.Changes = r.listChanges()
	return r
}

// IsLooping reports whether every new node drifts again.
func (r *Record) IsLooping() bool { return drift.IsLoop(r.status.DriftChain) && !r.Pool.Deleting }

// nodeClassGeneration stays as it is stored while the NodeClass fails to be read.
func (r *Record) nodeClassGeneration() int64 {
	if r.NodeClass == nil && r.NodeClassGap == snapshot.GapFailing {
		return r.Previous.Rollout.NodeClassGeneration
	}
	return lo.FromPtr(r.NodeClass).Generation
}

// HoldsInput is what the search for holds needs.
func (r *Record) HoldsInput() holds.Input {
	in := holds.Input{
		Snapshot: r.Snapshot, Outdated: r.Outdated, Drift: r.Drift.ReasonStatus, Sync: r.Sync, Deadline: r.Deadline,
		TemplateTime: timeOf(r.checkpoint.TemplateTime), Failures: r.checkpoint.Failures, Chain: r.status.DriftChain,
		Stored: r.Previous.Holds, StoredStuck: r.Previous.Rollout.Stuck,
	}
	if r.isOpen {
		in.LastProgressTime = timeOf(r.status.LastProgressTime)
	}
	if r.isTemplateEdited {
		in.Stored = holds.AfterEdit(in.Stored)
	}
	if r.hasProgressed {
		in.Stored = nil
	}
	return in
}

func (r *Record) countProgress() {
	status, lastProgress, perNode := &r.status, r.Journal.lastProgress, slices.Clip(r.Journal.perNode)
	status.Outdated, status.DriftReasons = int32(len(r.Outdated)), driftReasons(r.Outdated)
	if r.Journal.replaced > status.Replaced {
		status.Replaced, r.lastDeparture = r.Journal.replaced, r.Journal.lastDeparture
	}
	for _, outdated := range r.Outdated {
		claim := outdated.Claim
		if claim.InstanceTerminating && outdated.IsInitialized() && r.isOfThisRollout(claim.TerminationStepTime) {
			r.terminating, lastProgress = append(r.terminating, claim), lo.Latest(lastProgress, claim.TerminationStepTime)
			perNode = appendSpan(perNode, claim.CauseTime, claim.TerminationStepTime)
		}
	}
	if latest := snapshot.Stamp(lastProgress); latest != nil && latest.After(timeOf(status.LastProgressTime)) {
		status.LastProgressTime, status.LastStallCause, r.hasProgressed = latest, "", true
	}
	if len(perNode) > 0 {
		status.SecondsPerNode = max(1, int64(median(perNode).Round(time.Second).Seconds()))
	}
}

// isOfThisRollout leaves out what another process may have counted, where the start is not stored.
func (r *Record) isOfThisRollout(at time.Time) bool {
	return at.After(cmp.Or(timeOf(r.status.StartTime), r.Journal.since))
}

// compareSpec tells the edits that bear on a rollout from those of, say, the weight.
func (r *Record) compareSpec() {
	c, spec := &r.checkpoint, r.Pool.Spec
	c.AgreedHash = r.Sync.AgreedHash
	isNewGeneration := r.Previous.ObservedGeneration != r.Pool.Generation
	if c.TemplateHash != "" && !isNewGeneration {
		return
	}
	templateHash, budgetsHash := hash(spec.Template.Raw, lo.Must(json.Marshal(spec.Limits))), hash(lo.Must(json.Marshal(spec.Disruption.Budgets)))
	if c.TemplateHash != templateHash {
		c.TemplateTime, r.isTemplateEdited = snapshot.Stamp(r.Sync.EditTime), isNewGeneration
	}
	r.isEdited = r.isTemplateEdited || isNewGeneration && c.BudgetsHash != budgetsHash
	c.TemplateHash, c.BudgetsHash = templateHash, budgetsHash
}

// compareNodeClass takes a new image for an edit too, since it can be the cure of one that does not boot.
func (r *Record) compareNodeClass() {
	c, class := &r.checkpoint, r.NodeClass
	if class == nil {
		return
	}
	images := lo.Map(class.Images, func(image snapshot.Image, _ int) string { return image.ID })
	digest := hash(fmt.Append(nil, class.UID, class.Generation, images, class.KubernetesVersion))
	switch c.NodeClassHash {
	case digest:
	case "":
		c.TemplateTime = snapshot.Stamp(lo.Earliest(r.now, lo.Latest(timeOf(c.TemplateTime), class.ChangeTime())))
	default:
		c.TemplateTime = snapshot.Stamp(lo.Earliest(r.now, lo.Latest(timeOf(c.TemplateTime), class.EditTime(), class.StatusTime)))
		r.isEdited, r.isTemplateEdited = true, true
	}
	c.NodeClassHash = digest
}

func hash(parts ...[]byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(slices.Concat(parts...))) }

// countOlderNodeClaims also notices marks that have vanished. The template foretells those of its own reasons.
func (r *Record) countOlderNodeClaims() {
	c, previous := &r.checkpoint, r.Previous.Rollout
	isOfProvider := func(d v1.DriftReason) bool {
		return d.Reason != drift.ReasonHash && d.Reason != drift.ReasonRequirements
	}
	if gone, isKnown := r.gone(); isKnown && previous.Outdated-gone > r.status.Outdated && slices.ContainsFunc(previous.DriftReasons, isOfProvider) {
		c.UnmarkedTime = snapshot.Stamp(r.now)
	}
	var newest time.Time
	for _, outdated := range r.Outdated {
		newest = lo.Latest(newest, outdated.Claim.Created)
	}
	c.NewestOutdatedTime, c.OlderNodeClaims = snapshot.Stamp(newest), r.createdBy(newest)
}

// gone counts the NodeClaims that have gone since the pool was written, of those as old as the ones that were outdated.
func (r *Record) gone() (count int32, isKnown bool) {
	stored := r.Previous.Rollout.Checkpoint
	if stored == nil || stored.NewestOutdatedTime == nil {
		return 0, false
	}
	return max(0, stored.OlderNodeClaims-r.createdBy(stored.NewestOutdatedTime.Time)), true
}

func (r *Record) createdBy(at time.Time) int32 {
	return int32(lo.CountBy(r.Members, func(m snapshot.Member) bool { return m.Claim.Pool == r.Pool.Name && !m.Claim.Created.After(at) }))
}

// countFailures does not wait for a failed NodeClaim to go, since its instance can take minutes to end.
func (r *Record) countFailures() {
	failed := slices.Clip(r.Journal.failed)
	for _, member := range r.Members {
		if member.IsDeleting() && r.hasFailed(member) {
			failed = append(failed, snapshot.Departure{Member: member, Time: member.Claim.Deleted})
		}
	}
	clearTime := lo.Latest(timeOf(r.checkpoint.TemplateTime), timeOf(r.status.LastProgressTime))
	if r.checkpoint.Failures = holds.CountFailures(r.checkpoint.Failures, failed, r.Snapshot, clearTime); r.checkpoint.Failures == nil {
		r.Journal.failed = nil
	}
}

// hasFailed is asked of a member that is deleting or gone.
func (r *Record) hasFailed(member snapshot.Member) bool {
	return !member.IsInitialized() && !r.isOutdated(member)
}

func (r *Record) isOutdated(member snapshot.Member) bool {
	return member.Claim.Drifted || r.Template.Reason(member.Claim) != "" || drift.NodeClassReason(r.NodeClass, member) != ""
}

func driftReasons(outdated []drift.Outdated) []v1.DriftReason {
	var reasons []v1.DriftReason
	for reason, nodes := range lo.CountValuesBy(outdated, func(o drift.Outdated) string { return o.Reason }) {
		reasons = append(reasons, v1.DriftReason{Reason: reason, Nodes: int32(nodes)})
	}
	slices.SortFunc(reasons, func(a, b v1.DriftReason) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Reason, b.Reason))
	})
	return reasons[:min(len(reasons), maxDriftReasons)]
}
