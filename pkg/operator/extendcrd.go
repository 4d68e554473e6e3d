package operator

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension/rewrite"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

func newExtendCRDCommand() *cobra.Command {
	var paths []string
	var layout extension.Layout
	command := &cobra.Command{
		Use:   "extend-crd -f FILE",
		Short: "Print Karpenter's manifests with status.disruption and the columns added to the NodePool CRD",
		Long: "Prints a YAML or JSON file with status.disruption and the columns added to the NodePool CRD, for those who\n" +
			"keep CRDs in Git. Other documents pass through, and its own output passes unchanged. It needs no cluster.",
		Example: "  disruption-status extend-crd -f karpenter.sh_nodepools.yaml > extended.yaml",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 || len(paths) != 1 {
				return usageError{errors.New("name one file with -f, or -f - for standard input")}
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			result, err := extendCRD(command.Context(), paths[0], command.InOrStdin(), layout)
			if err != nil {
				return errors.New(words.Escape(err.Error()))
			}
			for _, warning := range result.Warnings {
				command.PrintErrln("warning:", words.Escape(warning))
			}
			if _, err := command.OutOrStdout().Write(result.Text); err != nil {
				return fmt.Errorf("cannot write the result: %w", err)
			}
			return nil
		},
	}
	// A list, so that a second -f is refused and does not silently replace the first.
	command.Flags().StringArrayVarP(&paths, "filename", "f", nil, "the `file` with Karpenter's CRDs, or - for standard input")
	bindColumns(command.Flags(), &layout)
	return command
}

// extendCRD ends with the context, though a read from a terminal or a pipe cannot be interrupted.
func extendCRD(ctx context.Context, path string, stdin io.Reader, layout extension.Layout) (rewrite.Result, error) {
	select {
	case <-ctx.Done():
		return rewrite.Result{}, errors.New("interrupted")
	case read := <-lo.Async2(func() (manifest.File, error) { return manifest.Read(path, stdin) }):
		file, err := read.Unpack()
		if err != nil {
			return rewrite.Result{}, fmt.Errorf("%s: %w", file.Name, err)
		}
		return rewrite.Extend(file, layout)
	}
}
