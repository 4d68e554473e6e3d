package plugin

import (
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

func (a *app) snapshot() *cobra.Command {
	return &cobra.Command{
		Use:   "snapshot",
		Short: "Print what the plugin reads, so that its answers can be replayed",
		Long: `Print what the plugin reads of the cluster, as a Kubernetes List in JSON. With
--snapshot, status, explain, blockers, history and estimate answer from that
file, as of its time and with no cluster.

Only listed fields are printed. So it has no environment variable, argument or
unrelated annotation, and no value of a NodeClass but images and versions.`,
		Example: `  # Keep the evidence of a stall, and look at it later
  kubectl karpenter-budgets snapshot > snapshot.json
  kubectl karpenter-budgets explain web --snapshot snapshot.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			loader := view.Loader{Connection: a.connection, Log: a.log}
			if err := loader.Save(cmd.Context(), a.out); err != nil || a.out.Err() != nil {
				return err
			}
			loader.Warn("the snapshot has the names and labels of your nodes and workloads, their images and " +
				"instance IDs, the NodePools' whole specs, hash annotations, field managers, and the messages of " +
				"conditions and events. Look through it before you share it.")
			return nil
		},
	}
}

// addSnapshotFlag is for the commands that take one look, and compare it with no file.
func (s *source) addSnapshotFlag(cmd *cobra.Command) {
	path := func(text string) (string, error) { return text, lo.Ternary(text == "", errEmptyValue, nil) }
	cmd.Flags().Var(parsed[string]{&s.Snapshot, path, "file", ""}, "snapshot",
		"answer from the output of snapshot or of kubectl get, as of its time; - is standard input")
	refuseRepeats(cmd, "snapshot")
	lo.Must0(cmd.MarkFlagFilename("snapshot", "json", "yaml", "yml"))
}
