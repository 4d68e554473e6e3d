package fleet

import (
	"cmp"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// expiresSoon is how near an expiry must be for a pool that cannot launch to be the most urgent of all.
const expiresSoon = 24 * time.Hour

// maxObjects is as for a hold.
const maxObjects = 10

// Line sums up a pool.
type Line struct {
	Name string `json:"name"`
	// State is that of the rollout, the reason why RolledOut is Unknown, or Unknown.
	State v1.RolloutState `json:"state"`
	// Stale says why the state is the plugin's own. It is absent where the state is that of RolledOut.
	Stale    StaleReason `json:"ownLook,omitempty"`
	Outdated int32       `json:"outdated"`
	// Replaced is absent unless the controller has followed the present rollout.
	Replaced   *int32   `json:"replaced,omitempty"`
	Stuck      int32    `json:"stuck,omitempty"`
	DriftState v1.State `json:"driftState"`
	// DriftAllowed is absent if the pool's size is not known.
	DriftAllowed *int32 `json:"driftAllowed,omitempty"`
	// Cause is that of the stall, the kind of the first hold, the step of a stuck node, or the state of a
	// budget that blocks drift.
	Cause   string   `json:"cause,omitempty"`
	Objects []string `json:"objects,omitempty"`
	// Lasting says that the cause stays until somebody acts.
	Lasting  bool      `json:"lasting"`
	OpenTime time.Time `json:"openTime,omitzero"`
	EndTime  time.Time `json:"estimatedEndTime,omitzero"`
	// NotReady says that the pool has nodes, and can launch no more. ExpiryTime is then when the first expires, if that is soon.
	NotReady   bool        `json:"notReady,omitempty"`
	ExpiryTime time.Time   `json:"expiryTime,omitzero"`
	Churn      *Churn      `json:"churn,omitempty"`
	ExpiryWave *ExpiryWave `json:"expiryWave,omitempty"`
	// DeadlineAssumed says that a node is stuck by the default deadline, and the controller may have another.
	DeadlineAssumed bool `json:"deadlineAssumed,omitempty"`
}

// Line sums up the pool.
func (p Pool) Line() Line {
	drift := p.Budgets.Verdict(v1.ReasonDrifted)
	line := Line{Name: p.Pool.Name, State: p.State(), Stale: p.Stale, DriftState: drift.State, OpenTime: drift.UnblockTime}
	if p.Disruption() != nil {
		line.DriftAllowed = &drift.Allowed
	}
	if r := p.Rollout; r != nil {
		line.Outdated, line.Stuck, line.EndTime = r.Outdated, r.Stuck, lo.FromPtr(r.EstimatedEndTime).UTC()
		if r.State != v1.RolloutComplete && r.StartTime != nil {
			line.Replaced = &r.Replaced
		}
	}
	hasNodes := len(p.Members) > 0 || p.Basis == sizing.BasisStoredStatus && p.Tally.Nodes > 0
	if line.NotReady = hasNodes && lo.FromPtr(p.Pool.Status.Condition(status.ConditionReady)).Status == metav1.ConditionFalse; line.NotReady {
		line.ExpiryTime = lo.FirstOrEmpty(p.ExpiriesSoon())
	}
	line.Cause, line.Lasting = p.cause(line.NotReady)
	if p.Pool.IsGone {
		line.DriftState = v1.StateDisabled
	}
	line.Churn, line.ExpiryWave, line.DeadlineAssumed = p.churn(), p.expiryWave(), p.isStuckByAssumption()
	if line.Cause == "" && line.State == v1.RolloutComplete {
		line.Cause = lo.FirstOrEmpty(line.Turnover(p.at)).Cause
	}
	if hold, isHeld := p.HoldOf(line.Cause); isHeld {
		line.Objects, line.Lasting = hold.Objects, hold.Lasting
	}
	if stuck := p.StuckMembers(); len(stuck) > 0 && !line.explains(stuck[0]) {
		step := holds.EvidenceOf(stuck[0], p.Workloads, p.at).Step
		line.Cause, line.Objects = string(step), lo.FilterMap(stuck, func(m snapshot.Member, _ int) (string, bool) {
			return m.Claim.Name, holds.EvidenceOf(m, p.Workloads, p.at).Step == step
		})
		line.Objects = lo.Slice(line.Objects, 0, maxObjects)
	}
	return line
}

// explains reports whether the cause is worth more than the step of a stuck member.
func (l Line) explains(stuck snapshot.Member) bool {
	isHold := len(l.Objects) > 0 && l.Cause != string(v1.HoldUnknown)
	return l.State == v1.RolloutStalled || l.Lasting || isHold && stuck.IsDeleting()
}

// IsCauseStep reports whether the cause is the step of a stuck node.
func (l Line) IsCauseStep() bool { return snapshot.Step(l.Cause).Phrase() != "" }

func (p Pool) cause(isNotReady bool) (cause string, isLasting bool) {
	drift, first := p.Budgets.Verdict(v1.ReasonDrifted), lo.FirstOrEmpty(p.Holds)
	_, isAtFault := holds.Input{Snapshot: p.Snapshot, Drift: drift.ReasonStatus}.BudgetFault(p.at)
	switch {
	case p.State() == v1.RolloutStalled && p.Rollout.LastStallCause != "":
		return p.Rollout.LastStallCause, isAtFault
	case isAtFault && first.Kind != v1.HoldKarpenterInactive:
		return string(drift.State), true
	case isNotReady && !first.Lasting:
		return string(v1.HoldNodePoolNotReady), true
	case first.Kind != "":
		return string(first.Kind), first.Lasting
	case drift.State == v1.StateNodesNotReady || drift.Blocked && lo.FromPtr(p.Rollout).Outdated > 0:
		return string(drift.State), false
	default:
		return "", false
	}
}

// HoldOf returns the first hold of the kind that a cause names.
func (p Pool) HoldOf(cause string) (holds.Group, bool) {
	return lo.Find(p.Holds, func(g holds.Group) bool { return string(g.Kind) == cause })
}

// FirstObject gives "shop/checkout", or "shop/checkout, ..." of several. It is empty if that is the pool itself.
func (l Line) FirstObject() string {
	if len(l.Objects) == 0 || l.Objects[0] == l.Name {
		return ""
	}
	return l.Objects[0] + lo.Ternary(len(l.Objects) > 1, ", ...", "")
}

// IsFailing reports whether somebody must act.
func (l Line) IsFailing() bool {
	return l.State == v1.RolloutStalled || l.DriftState == v1.StateInvalidBudget || l.Stuck > 0 || l.NotReady
}

// Compare puts the more urgent pool first.
func Compare(a, b Line) int {
	return cmp.Or(a.rank()-b.rank(), cmp.Compare(b.Outdated, a.Outdated), cmp.Compare(a.Name, b.Name))
}

func (l Line) rank() int {
	switch {
	case !l.ExpiryTime.IsZero():
		return 0
	case l.State == v1.RolloutStalled:
		return 1
	case l.IsFailing():
		return 2
	case l.Lasting:
		return 3
	case l.State == v1.RolloutProgressing:
		return 4
	case l.State != v1.RolloutComplete || l.Cause != "":
		return 5
	default:
		return 6
	}
}
