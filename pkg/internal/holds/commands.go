package holds

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
)

// maxInCommand keeps a command short enough to read before running it.
const maxInCommand = 10

// onFirst gives kubectl's verb with the first few objects of a kind, and is empty for none.
func onFirst(verb, kind string, names []string, flags ...string) string {
	if len(names) == 0 {
		return ""
	}
	objects := lo.Map(lo.Slice(names, 0, maxInCommand), func(name string, _ int) string { return kind + "/" + name })
	return shell.Kubectl(append(append([]string{verb}, objects...), flags...)...)
}

// theRest tells that onFirst leaves some out.
func theRest(names []string) string {
	if len(names) <= maxInCommand {
		return ""
	}
	return fmt.Sprintf(" The command takes the first %d; look again for the next.", maxInCommand)
}

func (g Group) claimNames() []string {
	return sortedSet(lo.Map(g.Findings, func(f Finding, _ int) string { return f.Member.Claim.Name }))
}

// PatchPool gives the command that merges fields, which are JSON, into a pool's spec. A pool of a file has none.
func PatchPool(pool *snapshot.Pool, fields string) string {
	return patchPool(pool, "merge", `{"spec":{`+fields+`}}`)
}

// PatchBudgets gives the command for some JSON Patch operations. Unlike a merge, they keep the other budgets.
func PatchBudgets(pool *snapshot.Pool, operations ...string) string {
	return patchPool(pool, "json", "["+strings.Join(operations, ",")+"]")
}

func patchPool(pool *snapshot.Pool, patchType, patch string) string {
	if pool.Origin != "" || pool.Name == "" {
		return ""
	}
	return shell.Kubectl("patch", "nodepool/"+pool.Name, "--type="+patchType, "-p", patch)
}

func patchPDB(pdb *snapshot.PDB, fields string) string {
	return shell.Kubectl("patch", "pdb/"+pdb.Name, "-n", pdb.Namespace, "-p", `{"spec":{`+fields+`}}`)
}

// setMinAvailable and allowOneUnavailable remove the other field, since a PodDisruptionBudget can have only one.
func setMinAvailable(pdb *snapshot.PDB, pods int) string {
	other := lo.Ternary(pdb.MaxUnavailable != nil, `,"maxUnavailable":null`, "")
	return patchPDB(pdb, fmt.Sprintf(`"minAvailable":%d%s`, pods, other))
}

func allowOneUnavailable(pdb *snapshot.PDB) string {
	return patchPDB(pdb, `"maxUnavailable":1`+lo.Ternary(pdb.MinAvailable != nil, `,"minAvailable":null`, ""))
}
