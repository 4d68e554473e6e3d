// Package operator is the disruption-status program: its flags, its checks at start-up and its
// subcommands.
package operator

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/version"
)

// usageError is a mistake on the command line.
type usageError struct{ error }

// Run runs the program until it is done or the context ends, and returns its exit code: 0 for success,
// 1 for a failure and 2 for a mistake on the command line.
func Run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(in)
	root.SetOut(out)
	root.SetErr(errOut)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.As(err, &usageError{}):
		root.PrintErrf("error: %v. See `%s --help`.\n", err, command.CommandPath())
		return 2
	default:
		root.PrintErrf("error: %v\n", err)
		return 1
	}
}

func newRootCommand() *cobra.Command {
	var flags controllerFlags
	var kubeconfig kubeconfigFlag
	root := &cobra.Command{
		Use:   "disruption-status",
		Short: "Report on every Karpenter NodePool what its disruption budgets allow, and how its rollout is going",
		Long: "Reports on every Karpenter NodePool what its disruption budgets allow right now, and whether its\n" +
			"rollout is done, moving or stalled: as status.disruption, the DisruptionBlocked and RolledOut conditions,\n" +
			"events, and columns in `kubectl get nodepools`.",
		Version:           version.String(),
		Args:              noArguments,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE: func(command *cobra.Command, _ []string) error {
			return runController(command.Context(), &kubeconfig, flags, command.ErrOrStderr())
		},
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	kubeconfig.bind(root.PersistentFlags())
	flags.bind(root.Flags())
	root.AddCommand(newCleanupCommand(&kubeconfig), newExtendCRDCommand())
	return root
}

func noArguments(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case args[0] == "true" || args[0] == "false":
		return usageError{fmt.Errorf("a boolean flag takes its value after an equals sign, as in --extend-crd=%s", args[0])}
	default:
		return usageError{fmt.Errorf("unknown command or argument %q", args[0])}
	}
}
