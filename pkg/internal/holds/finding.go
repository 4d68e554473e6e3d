package holds

import (
	"cmp"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Finding is one thing that holds one node.
type Finding struct {
	Kind v1.HoldKind
	// Stage is empty where the cause lies with the pool and not with the node.
	Stage  v1.Stage
	Member snapshot.Member
	Pod    *snapshot.Pod
	PDBs   []*snapshot.PDB
	// Unfit are the pods that would fit on no other node, as far as they could be read.
	Unfit []*snapshot.Pod
	// Objects name what to change, unless the PDBs, the pod or the node do.
	Objects []string
	// Detail is the part of the message that the kind does not tell.
	Detail string
	// Since is when it began to hold. Until is when it ends by itself, or zero if that is not known.
	Since, Until time.Time
	// Lasting says that it stays until somebody acts.
	Lasting bool
	// Latent says that it does not hold the node yet, but will hold its drain.
	Latent bool

	lastingSince time.Time
	// isPastDeadline says that Karpenter has not ended the drain when it should have.
	isPastDeadline bool
	// mayBeIgnored says that it is an annotation with a duration, and that Karpenter may be too old to read one.
	mayBeIgnored bool
}

// lastingFrom makes the finding lasting once the given time has come.
func (f Finding) lastingFrom(from, now time.Time) Finding {
	f.Lasting, f.lastingSince = !now.Before(from), from
	return f
}

// lasting makes the finding lasting from its beginning.
func (f Finding) lasting() Finding {
	f.Lasting, f.lastingSince = true, f.Since
	return f
}

// ForcedTime is when Karpenter ends the drain whatever holds it, or zero.
func (f Finding) ForcedTime() time.Time {
	if f.Stage != v1.StageDraining || f.Member.Claim.InstanceTerminating || f.isPastDeadline {
		return time.Time{}
	}
	return f.Member.Claim.DrainDeadline
}

// ObjectNames names what to look at or change.
func (f Finding) ObjectNames() []string {
	switch {
	case len(f.PDBs) > 0:
		return lo.Map(f.PDBs, func(pdb *snapshot.PDB, _ int) string { return pdb.Key() })
	case f.Pod != nil:
		return []string{f.Pod.Owner()}
	case f.Stage == "" || len(f.Objects) > 0:
		return f.Objects
	default:
		return []string{cmp.Or(f.Member.NodeName(), f.Member.Claim.Name)}
	}
}
