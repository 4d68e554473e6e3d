package fleet

import (
	"fmt"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

var consequences = map[snapshot.Source]string{
	snapshot.SourcePools:       "NodePools or their nodes could not be read, so whether Karpenter manages a node, what else holds it, and which nodes can go together, is unknown",
	snapshot.SourceNodes:       "nodes could not be counted, so who uses the budgets and what holds nodes is unknown",
	snapshot.SourcePDBs:        "PodDisruptionBudgets could not be read, so one may hold nodes unseen",
	snapshot.SourcePods:        "pods could not be read, so a PodDisruptionBudget or do-not-disrupt may hold nodes unseen",
	snapshot.SourceEvents:      "Karpenter's events could not be read, so limits or pods that fit nowhere may hold nodes unseen",
	snapshot.SourceNodeClasses: "NodeClasses could not be read, so only Karpenter's marks tell what a change of one does",
	snapshot.SourceRecords:     "DisruptionRecords could not be read",
	snapshot.SourceLease:       "the controller's Lease could not be read, so whether it runs is unknown",
}

const unseenDrains = " Without those pods, a long drain cannot be told from a stuck one."

// Gaps are what a report lacks.
type Gaps struct {
	Unread []snapshot.Unread `json:"unread,omitempty"`
	// Namespace is the only one whose pods were read, if any.
	Namespace string `json:"namespace,omitempty"`
}

// Gaps are those of every report on the view.
func (v View) Gaps() Gaps { return Gaps{Unread: v.Unread, Namespace: v.Namespace()} }

// PrintGaps writes a note for each.
func (g Gaps) PrintGaps(page *terminal.Page) {
	for _, u := range g.Unread {
		text := fmt.Sprintf("%s (%s).", consequences[u.Source], u.Error)
		if u.Source == snapshot.SourcePods {
			text += unseenDrains
		}
		if u.Source == snapshot.SourcePods && u.Forbidden && g.Namespace == "" {
			text += " To see the holds of one namespace, add -n NAMESPACE."
		}
		page.Prose("Not shown: ", text)
	}
	if g.Namespace != "" {
		page.Prose("Not shown: ", "pods and PodDisruptionBudgets outside the namespace "+g.Namespace+"."+unseenDrains)
	}
}

// PrintStale says which verdicts may differ from what the NodePools say, and which rest on an assumed deadline.
func PrintStale(page *terminal.Page, lines []Line) {
	own := lo.Filter(lines, func(line Line, _ int) bool {
		return line.Stale != "" && line.Stale != StaleNoCondition && line.State != StateUnknown
	})
	for _, alike := range lo.PartitionBy(own, func(line Line) StaleReason { return line.Stale }) {
		names := lo.Map(alike, func(line Line, _ int) string { return line.Name })
		page.Prose("Note: ", "the state of "+words.Some(names)+" is worked out from the live objects, since "+
			alike[0].Stale.Clause()+".")
	}
	assumed := lo.FilterMap(lines, func(line Line, _ int) (string, bool) { return line.Name, line.DeadlineAssumed })
	if len(assumed) > 0 {
		page.Prose("Note: ", fmt.Sprintf("for %s a progress deadline of %s is assumed, since the controller's is not "+
			"known here. If nodes rightly take longer, annotate the NodePool, as with %s=2h.",
			words.Some(assumed), words.Span(evaluate.DefaultProgressDeadline), v1.AnnotationProgressDeadline))
	}
}
