package plugin

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/nodepool"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// fileFlags are the flags by which a command reads NodePools from files.
type fileFlags struct {
	app       *app
	paths     []string
	recursive bool
}

func (a *app) addFileFlags(cmd *cobra.Command) *fileFlags {
	f, flags := &fileFlags{app: a}, cmd.Flags()
	flags.StringSliceVarP(&f.paths, "filename", "f", nil, "read NodePools from this `path`: a file, a directory, or - for standard input")
	flags.BoolVarP(&f.recursive, "recursive", "R", false, "read the subdirectories of a directory too")
	lo.Must0(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	return f
}

// given tells whether the command line names any files.
func (f *fileFlags) given() bool { return len(f.paths) > 0 }

func (f *fileFlags) readsStdin() bool { return slices.Contains(f.paths, manifest.Stdin) }

// place names the files, to follow "found no NodePool in".
func (f *fileFlags) place() string {
	place := strings.Join(lo.ReplaceAll(f.paths, manifest.Stdin, "standard input"), ", ")
	if !f.recursive && slices.ContainsFunc(f.paths, isDirectory) {
		place += " (-R reads subdirectories too)"
	}
	return place
}

// pools returns the NodePools of the files, in their order. An error in any file fails them all.
func (f *fileFlags) pools(_ context.Context) ([]*snapshot.Pool, error) {
	var pools []*snapshot.Pool
	var errs []error
	for _, path := range f.paths {
		expanded, err := manifest.Expand(path, f.recursive)
		errs = append(errs, err)
		for _, name := range expanded {
			file, err := manifest.Read(name, f.app.streams.In)
			found, readErr := nodepool.Read(file)
			pools, errs = append(pools, found...), append(errs, err, readErr)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return pools, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
