package holds

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Halt is a rollout whose workloads fail, and that has to be stopped in every pool of its NodeClass.
type Halt struct {
	// Failing is the pool in which they fail, and Pools are all those of its NodeClass.
	Failing *snapshot.Pool
	Pools   []*snapshot.Pool
	// NodeClass can be nil.
	NodeClass *snapshot.NodeClass
	// Changes are those of the rollout, the oldest first, and LastChange is the last of them in words.
	Changes    []v1.Change
	LastChange string
}

// Frozen is a pool as FreezeCommand leaves it, with the nodes that wait, and how many of them can then go at once.
type Frozen struct {
	Pool   *snapshot.Pool
	Nodes  []string
	AtOnce int32
}

// The budget goes first in the list, so that one command finds it in every pool. It reads 0% where users write 0, so
// that no freeze of theirs is taken for it and removed.
const (
	freezeBudget = `{"nodes":"0%","reasons":["Drifted"]}`
	freezePatch  = `[{"op":"add","path":"/spec/disruption/budgets/0","value":` + freezeBudget + `}]`
	thawPatch    = `[{"op":"test","path":"/spec/disruption/budgets/0","value":` + freezeBudget + `},` +
		`{"op":"remove","path":"/spec/disruption/budgets/0"}]`
)

// FreezeCommand keeps Karpenter from picking any more drifted nodes of the pools. It is empty if that is so already.
func FreezeCommand(pools ...*snapshot.Pool) string {
	return patchPools(lo.Reject(pools, func(pool *snapshot.Pool, _ int) bool { return IsFrozenByCommand(pool) }), freezePatch)
}

// thaw undoes FreezeCommand.
func thaw(pools []*snapshot.Pool) Advice {
	return Advice{
		// Until Karpenter has taken its marks off the good nodes, it could pick one of those.
		Fix: "Once the cause is fixed and only the bad nodes are marked Drifted, end the freeze in " + poolNames(pools) +
			", so that Karpenter replaces them.",
		Command: patchPools(pools, thawPatch),
	}
}

func poolNames(pools []*snapshot.Pool) string {
	return words.Some(lo.Map(pools, func(pool *snapshot.Pool, _ int) string { return pool.Name }))
}

// IsFrozenByCommand reports whether the pool is as FreezeCommand leaves it.
func IsFrozenByCommand(pool *snapshot.Pool) bool {
	budgets := pool.Spec.Disruption.Budgets
	return len(budgets) > 0 && string(lo.Must(json.Marshal(budgets[0]))) == freezeBudget
}

func patchPools(pools []*snapshot.Pool, patch string) string {
	if len(pools) == 0 {
		return ""
	}
	objects := lo.Map(pools, func(pool *snapshot.Pool, _ int) string { return "nodepool/" + pool.Name })
	return shell.Kubectl(slices.Concat([]string{"patch"}, objects, []string{"--type=json", "-p", patch})...)
}

// Advice stops the rollout, and leads back.
func (h *Halt) Advice() Advice {
	undo := thaw(h.Pools)
	a := Advice{
		Fix: "Stop the rollout: freeze drift in " + poolNames(h.Pools) + ". Nodes that are picked already still go, and a " +
			"GitOps tool can undo the freeze.",
		Command: FreezeCommand(h.Pools...),
		Revert:  "Find out from the pods' events and logs what is wrong with the new nodes, and revert that.",
		Undo:    undo.Fix + " Run blockers first, to see who would go down.", UndoCommand: undo.Command,
	}
	if a.Command == "" {
		a.Fix = "Keep drift frozen in " + poolNames(h.Pools) + " for now."
	}
	if h.LastChange != "" {
		a.Revert = "Revert the change, in Git too if it came from there. " + h.LastChange
	}
	if h.isReleasedByAzure() {
		a.Revert = "There is no edit to revert, and an AKSNodeClass cannot go back to an older image or version. Fix " +
			"the workloads, wait for a newer image, or try another spec.imageFamily. " + h.LastChange
	}
	if image := h.imageBefore(); image != "" {
		patch := fmt.Sprintf(`{"spec":{"%s":[{"id":%s}]}}`, karpenter.FieldAMISelector, lo.Must(json.Marshal(image)))
		a.RevertCommand = shell.Kubectl("patch", "ec2nodeclass/"+h.NodeClass.Name, "--type=merge", "-p", patch)
		if len(h.Changes) > 1 {
			a.Revert += " The command goes back to the image from before the rollout."
		}
	}
	return a
}

// isReleasedByAzure reports whether all that has changed is what Azure's provider follows by itself.
func (h *Halt) isReleasedByAzure() bool {
	isRelease := func(c v1.Change) bool {
		return c.Manager == "" && (c.Field == snapshot.FieldImage || c.Field == snapshot.FieldVersion)
	}
	isOnAzure := h.Failing.Spec.Template.NodeClassRef().Group == karpenter.GroupAzure
	return isOnAzure && len(h.Changes) > 0 && lo.EveryBy(h.Changes, isRelease)
}

// imageBefore is the one from before the rollout, since each later one may be bad too. It is empty unless all that has
// changed is the one image that an EC2NodeClass selects by its ID.
func (h *Halt) imageBefore() string {
	isImage := func(c v1.Change) bool { return c.Field == snapshot.FieldImage }
	if len(h.Changes) == 0 || !lo.EveryBy(h.Changes, isImage) || h.NodeClass == nil || h.NodeClass.Group != karpenter.GroupAWS {
		return ""
	}
	before, selected := h.Changes[0].Before, h.NodeClass.Fields[karpenter.FieldAMISelector].Value
	after, _, _ := strings.Cut(h.Changes[len(h.Changes)-1].After, " ")
	return lo.Ternary(after == selected && before != selected && strings.HasPrefix(before, "ami-"), before, "")
}

// Instead takes the place of all advice that would free a node.
func (h *Halt) Instead() Advice {
	return Advice{
		Fix:     "Free no node yet, since workloads are failing on the new nodes of " + h.Failing.Name + ". Stop that rollout first.",
		Command: shell.Kubectl("karpenter-budgets", "explain", h.Failing.Name),
	}
}
