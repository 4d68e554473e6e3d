package plugin

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of the plugin and the controller",
		Long: `Print the version of the plugin, and that of the controller if the cluster tells
it within two seconds. The controller's version is the tag of its pods' image.

It goes to standard error, so standard output has only the plugin's line.
"` + name + ` --version" prints that line and asks no cluster.`,
		Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			cmd.Println(name, "version", cmd.Root().Version)
			loader := view.Loader{Connection: a.connection}
			switch versions, err := loader.ControllerVersions(cmd.Context()); {
			case errors.Is(err, view.ErrNoCluster):
			case err != nil:
				a.log.Prose("", "The controller's version is not known: "+err.Error())
			case len(versions) == 0:
				a.log.Prose("", "The controller's version is not known: found no running pod of its chart.")
			default:
				a.log.Line(terminal.Plain, "disruption-status controller version "+strings.Join(versions, ", "))
			}
		},
	}
}
