package fleet

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

var consequences = map[snapshot.Source]string{
	snapshot.SourcePools:       "NodePools or their nodes could not be read, so whether Karpenter manages a node, and what else holds it, is unknown",
	snapshot.SourceNodes:       "nodes could not be counted, so who uses the budgets and what holds nodes is unknown",
	snapshot.SourcePDBs:        "PodDisruptionBudgets could not be read, so one may hold nodes unseen",
	snapshot.SourcePods:        "pods could not be read, so a PodDisruptionBudget or do-not-disrupt may hold nodes unseen",
	snapshot.SourceEvents:      "Karpenter's events could not be read, so limits or pods that fit nowhere may hold nodes unseen",
	snapshot.SourceNodeClasses: "NodeClasses could not be read, so only Karpenter's marks tell what a change of one does",
	snapshot.SourceRecords:     "DisruptionRecords could not be read",
	snapshot.SourceLease:       "the controller's Lease could not be read, so whether it runs is unknown",
}

// PrintGaps says what a report lacks. The namespace is the only one whose pods were read, or empty.
func PrintGaps(page *terminal.Page, unread []snapshot.Unread, namespace string) {
	for _, u := range unread {
		text := fmt.Sprintf("%s (%s).", consequences[u.Source], u.Error)
		if u.Source == snapshot.SourcePods && u.Forbidden && namespace == "" {
			text += " To see the holds of one namespace, add -n NAMESPACE."
		}
		page.Prose("Not shown: ", text)
	}
	if namespace != "" {
		page.Prose("Not shown: ", "pods and PodDisruptionBudgets outside the namespace "+namespace+".")
	}
}

// PrintOwnLooks says which verdicts are not the NodePools' own, and why.
func PrintOwnLooks(page *terminal.Page, lines []Line) {
	own := lo.Filter(lines, func(line Line, _ int) bool { return line.OwnLook != "" && line.State != StateUnknown })
	for _, alike := range lo.PartitionBy(own, func(line Line) Doubt { return line.OwnLook }) {
		names := lo.Map(alike, func(line Line, _ int) string { return line.Name })
		page.Prose("Note: ", "for "+words.Some(names)+" this is the plugin's own look, since "+alike[0].OwnLook.Clause()+".")
	}
}
