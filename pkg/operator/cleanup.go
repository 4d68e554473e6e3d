package operator

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cleanup"
)

func newCleanupCommand(kubeconfig *kubeconfigFlag) *cobra.Command {
	var options cleanup.Options
	var uninstall bool
	command := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove all that disruption-status has added to the NodePools and their CRD",
		Long: "Removes the DisruptionBlocked and RolledOut conditions and status.disruption from every NodePool, and the\n" +
			"field and the columns from their CRD. Stop the controller and delete its admission policy first;\n" +
			"`helm uninstall` runs this with --uninstall, which does both. It is safe to run again.",
		Args: noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			if uninstall && options.LeaseNamespace == "" {
				return usageError{errors.New("--uninstall needs the release's namespace in --leader-election-namespace")}
			}
			config, err := kubeconfig.load()
			if err != nil {
				return err
			}
			options.Report = func(done string) { command.Println(done) }
			if uninstall {
				return cleanup.Uninstall(command.Context(), config, options)
			}
			return cleanup.Run(command.Context(), config, options)
		},
	}
	command.Flags().BoolVar(&options.DeleteHistory, "delete-history", false, "also delete all DisruptionRecords and their CRD, which nothing else does")
	command.Flags().BoolVar(&options.KeepCRD, "keep-crd", false, "clean the NodePools alone, as when their CRD is kept in Git")
	command.Flags().StringVar(&options.LeaseNamespace, "leader-election-namespace", "", "also delete the controller's Lease in this `namespace`")
	command.Flags().BoolVar(&uninstall, "uninstall", false,
		"for the chart's hook: first revoke the controller's permissions and unbind the admission policy")
	return command
}
