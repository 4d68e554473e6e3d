package rollout

import (
	"fmt"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// findTroubles notes what calls for a person, in a rollout or outside one.
func (s *step) findTroubles() {
	before := lo.FromPtr(s.previous.Troubles)
	s.troubles = s.describeStuck(before)
	s.troubles.CannotLaunch = s.cannotLaunch(before)
	s.status.Stuck, s.status.Troubles = int32(len(s.held.StuckMembers)), lo.EmptyableToPtr(s.troubles)
}

// describeTroubles ends the message of RolledOut, so that a pool which stores nothing else is written too.
func describeTroubles(troubles v1.Troubles) (text string) {
	if troubles.CannotLaunch {
		text += " The NodePool has not been Ready for two minutes, and can launch no node."
	}
	if troubles.StuckMessage != "" {
		text += " " + troubles.StuckMessage
	}
	return text
}

// cannotLaunch stays true through edits that cure nothing, each of which can make Ready Unknown for a moment.
func (s *step) cannotLaunch(before v1.Troubles) bool {
	ready := s.Pool.Status.Condition(status.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue || len(s.Members) == 0 || s.Pool.Deleting {
		return false
	}
	return before.CannotLaunch || holds.CannotLaunch(s.Snapshot, s.now)
}

// describeStuck keeps the evidence as it was first found for as long as the same nodes are stuck in the same steps,
// since Karpenter can reword its conditions at each try.
func (s *step) describeStuck(before v1.Troubles) v1.Troubles {
	members := s.held.StuckMembers
	if len(members) == 0 {
		return v1.Troubles{}
	}
	steps := words.Some(lo.Map(members, func(m snapshot.Member, _ int) string {
		step, since := m.Step()
		return fmt.Sprintf("NodeClaim %s (%s since %s)", m.Claim.Name, step, words.Stamp(since))
	}))
	stepsHash := hash([]byte(steps))
	if stepsHash == before.StuckHash {
		return before
	}
	latest := holds.EvidenceOf(members[len(members)-1], s.Workloads, s.now)
	return v1.Troubles{StuckHash: stepsHash, StuckMessage: fmt.Sprintf("Stuck: %s. What showed of %s at %s: %s",
		steps, latest.NodeClaim, words.Stamp(s.now), latest.Facts(words.Stamp))}
}
