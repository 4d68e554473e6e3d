package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/blockers"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func (a *app) blockers() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "blockers [POOL...]",
		Short: "List what would hold the nodes if they drifted now",
		Long: `List all that would hold a node if it drifted now, whether or not any has, with
the fix. It tells what blocks a node until somebody acts, what is killed after a
terminationGracePeriod instead, and what only delays.

With -n, list only that namespace's workloads. For that, it is enough to be
allowed to list its pods and PodDisruptionBudgets.`,
		Example: `  # Which teams must change what before the upgrade?
  kubectl karpenter-budgets blockers

  # Is my namespace in anyone's way?
  kubectl karpenter-budgets blockers -n shop --check

  # Which nodes are left, and what holds each?
  kubectl karpenter-budgets blockers web --by node`,
	}
	s := a.selecting(cmd)
	s.addAtFlag(cmd)
	s.addZoneFlag(cmd)
	s.output.addFlag(cmd)
	by, orders := "workload", []string{"workload", "node"}
	cmd.Flags().Var(parsed[string]{&by, oneOf(orders...), "order", by}, "by", "list by workload or by node")
	suggest(cmd, "by", orders...)
	refuseRepeats(cmd, "by")
	check := cmd.Flags().Bool("check", false, "exit 1 if a cause is lasting, even behind a terminationGracePeriod")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		question := blockers.Question{Namespace: lo.FromPtr(a.connection.Namespace), ByNode: by == "node"}
		if cmd.Flags().Changed("namespace") && len(validation.IsDNS1123Label(question.Namespace)) > 0 {
			return fmt.Errorf("-n %q is not the name of a namespace", question.Namespace)
		}
		view, err := s.viewOfBlockers(cmd.Context(), question.Namespace)
		if err != nil {
			return err
		}
		report := question.Answer(view)
		render(a.out, s.output, report, blockers.Print)
		switch {
		case !*check:
			return nil
		case report.HasLasting():
			return errFindings
		case view.Workloads.Lacks(snapshot.SourcePods) || view.Workloads.Lacks(snapshot.SourcePDBs):
			return errors.New("cannot check without the pods and the PodDisruptionBudgets")
		case question.Namespace == "" && (view.Namespace() != "" || view.LacksPools()):
			return errors.New("cannot check the whole cluster, since not all of it could be read; to check one namespace, name it with -n")
		default:
			return nil
		}
	}
	return cmd
}

// viewOfBlockers reads the pods of the namespace or, if that is empty, all that the user may.
func (s *source) viewOfBlockers(ctx context.Context, namespace string) (fleet.View, error) {
	l, err := s.load(ctx)
	// Without their nodes, the pods of some pools cannot be told from the rest.
	if refusal := l.refusal(err); refusal != nil && len(s.selection.names) == 0 && s.selection.selector.Empty() {
		return s.viewOfPodsAlone(ctx, l, namespace, refusal)
	}
	if err = errors.Join(err, l.uncounted); err != nil {
		return fleet.View{}, err
	}
	view := l.view()
	if err := s.addWorkloads(ctx, l.config, &view, observe.WorkloadQuery{Namespace: namespace}); err != nil || namespace == "" {
		return view, err
	}
	return view, needPods(view)
}
