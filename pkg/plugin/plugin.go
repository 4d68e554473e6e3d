// Package plugin is the command line of `kubectl karpenter-budgets`: flags, help and exit codes.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/version"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

const name = "kubectl karpenter-budgets"

// errFindings has been reported already, as the findings themselves.
var errFindings = errors.New("there are findings")

// Run runs one command, given without the program's name, and returns its exit code: 0 for success,
// 1 for a negative answer, such as lint's findings or wait's timeout, and 2 if the command could not do its work.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	a := &app{
		streams: streams, out: terminal.NewPage(streams.Out), log: terminal.NewPage(streams.ErrOut),
		connection: genericclioptions.NewConfigFlags(false),
	}
	root := a.root()
	root.SetArgs(append([]string{}, args...))
	// The client's own log lines would only repeat the errors that it returns.
	err := errors.Join(root.ExecuteContext(logr.NewContext(ctx, logr.Discard())), a.out.Err())
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings) && a.out.Err() == nil:
		return 1
	}
	for line := range strings.Lines("error: " + err.Error()) {
		a.log.Line(terminal.Plain, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  "))
	}
	if errors.Is(err, view.ErrTimeout) || errors.Is(err, view.ErrStalled) {
		return 1
	}
	return 2
}

// app is what all commands share.
type app struct {
	streams    genericiooptions.IOStreams
	out, log   *terminal.Page
	connection *genericclioptions.ConfigFlags
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "kubectl-karpenter_budgets",
		Short: "Follow Karpenter's node rollouts, and find out what holds them up",
		Long: `See whether a rollout of Karpenter's nodes is done, moving or stalled, what
holds it up, and whether your workloads survived it. Start with "status", and
then run "explain" on the pool that needs attention.

The plugin changes nothing in the cluster. It works with or without the
disruption-status controller.`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: name},
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// kubectl does the completing, and asks the plugin through "__complete".
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetIn(a.streams.In)
	root.SetOut(a.streams.Out)
	root.SetErr(a.streams.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
	})
	a.connection.AddFlags(root.PersistentFlags())
	addGroup(root, "Follow a rollout", a.status(), a.explain(), a.wait(), a.history())
	addGroup(root, "Check a change before you make it", a.plan(), a.blockers(), a.estimate())
	addGroup(root, "Write and check disruption budgets", a.lint(), a.timeline(), a.window(), a.freeze())
	addGroup(root, "Other commands", a.snapshot(), a.version(), a.options(root.PersistentFlags()))
	root.SetUsageTemplate(usage)
	return root
}

// The commands of a group are listed in the order in which they are used.
func init() { cobra.EnableCommandSorting = false }

func addGroup(root *cobra.Command, job string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: job, Title: job + ":"})
	for _, cmd := range commands {
		cmd.GroupID = job
	}
	root.AddCommand(commands...)
}

// usage leaves out the connection flags, as kubectl's does.
const usage = `Usage:
  {{if .HasParent}}{{.UseLine}}{{else}}{{.CommandPath}} COMMAND [flags]{{range $group := .Groups}}

{{.Title}}{{range $.Commands}}{{if eq .GroupID $group.ID}}
  {{rpad .Name .NamePadding}}{{.Short}}{{end}}{{end}}{{end}}{{end}}{{if .HasExample}}

Examples:
{{.Example}}{{end}}{{if .HasParent}}

Flags:
{{.LocalFlags.FlagUsagesWrapped 80 | trimTrailingWhitespaces}}{{end}}

"` + name + ` options" lists the connection flags.
`

func (a *app) options(flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "options",
		Short: "List the connection flags",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Print(flags.FlagUsagesWrapped(terminal.Width)) },
	}
}
