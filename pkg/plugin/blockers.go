package plugin

import (
	"errors"
	"fmt"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/blockers"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

func (a *app) blockers() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "blockers [POOL...]",
		Short: "List what would hold the nodes if they drifted now",
		Long: `List all that would hold a node if it drifted now, whether or not any has, with
the fix. It tells what blocks a node until somebody acts, what is killed after a
terminationGracePeriod instead, and what only delays. It also lists the
workloads that would go down, which change no exit code.

With -n, list only that namespace's workloads. For that, it is enough to be
allowed to list its pods and PodDisruptionBudgets.`,
		Example: `  # Which teams must change what before the upgrade?
  kubectl karpenter-budgets blockers

  # Is my namespace in anyone's way?
  kubectl karpenter-budgets blockers -n shop --check

  # Which nodes are left, and what holds each?
  kubectl karpenter-budgets blockers web --by node`,
	}
	s := a.reporting(cmd)
	s.addSnapshotFlag(cmd)
	by, orders := "workload", []string{"workload", "node"}
	cmd.Flags().Var(parsed[string]{&by, oneOf(orders...), "order", by}, "by", "list by workload or by node")
	suggest(cmd, "by", orders...)
	refuseRepeats(cmd, "by")
	check := cmd.Flags().Bool("check", false, "exit 1 if a node would be blocked until somebody acts, or drained by force")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		question := blockers.Question{Namespace: lo.FromPtr(a.connection.Namespace), ByNode: by == "node"}
		if cmd.Flags().Changed("namespace") && len(validation.IsDNS1123Label(question.Namespace)) > 0 {
			return fmt.Errorf("-n %q is not the name of a namespace", question.Namespace)
		}
		needs := view.Needs{
			Nodes: view.Required, NodeClasses: view.Optional, Pods: view.Always, Namespace: question.Namespace,
		}
		// Without their nodes, the pods of some pools cannot be told from the rest.
		if s.Selection.IsAll() {
			needs.PodsAlone = &question.Namespace
		}
		loaded, err := s.Load(cmd.Context(), needs)
		if err != nil {
			return err
		}
		report := question.Answer(loaded.View)
		render(a.out, s.output, report, blockers.Print)
		switch {
		case !*check:
			return nil
		case report.HasLasting():
			return errFindings
		case loaded.Workloads.Lacks(snapshot.SourcePods) || loaded.Workloads.Lacks(snapshot.SourcePDBs):
			return errors.New("cannot check without the pods and the PodDisruptionBudgets")
		case question.Namespace == "" && (loaded.Namespace() != "" || loaded.LacksPools()):
			return errors.New("cannot check the whole cluster, since not all of it could be read; to check one namespace, name it with -n")
		default:
			return nil
		}
	}
	return cmd
}
