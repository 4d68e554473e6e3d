package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/nodepool"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/lint"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// fileFlags are the flags by which a command reads NodePools from files.
type fileFlags struct {
	app   *app
	files nodepool.Files
}

func (a *app) addFileFlags(cmd *cobra.Command) *fileFlags {
	f, flags := &fileFlags{app: a}, cmd.Flags()
	flags.VarP(list(&f.files.Paths), "filename", "f", "read NodePools from this `path`: a file, a directory, or - for standard input")
	flags.BoolVarP(&f.files.Recursive, "recursive", "R", false, "read the subdirectories of a directory too")
	flags.VarP(list(&f.files.Kustomizations), "kustomize", "k", "read the NodePools that the kustomization in this `directory` renders")
	flags.Func("exclude", "leave out the files and directories that match this `glob`, such as charts or '*.tf'", func(text string) error {
		globs, err := splitLines(text)
		for _, glob := range globs {
			err = errors.Join(err, f.files.Exclude.Add(glob))
		}
		return err
	})
	lo.Must0(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	lo.Must0(cmd.MarkFlagDirname("kustomize"))
	return f
}

// given tells whether the command line asks for files, and so not for the cluster.
func (f *fileFlags) given() bool {
	return len(f.files.Paths)+len(f.files.Kustomizations)+len(f.files.Exclude) > 0 || f.files.Recursive
}

func (f *fileFlags) readsStdin() bool { return slices.Contains(f.files.Paths, manifest.Stdin) }

// place names the files, to follow "found no NodePool in".
func (f *fileFlags) place() string {
	place := strings.Join(append(lo.ReplaceAll(f.files.Paths, manifest.Stdin, snapshot.StandardInput), f.files.Kustomizations...), ", ")
	if !f.files.Recursive && slices.ContainsFunc(f.files.Paths, manifest.IsDirectory) {
		place += " (-R reads subdirectories too)"
	}
	return place
}

func (f *fileFlags) read(ctx context.Context) nodepool.Contents {
	if len(f.files.Paths)+len(f.files.Kustomizations) == 0 {
		return nodepool.Contents{Errors: []snapshot.Problem{{Message: "-R and --exclude apply to files; name some with -f"}}}
	}
	return f.files.Read(ctx, f.app.streams.In)
}

// readPools is for the commands that have no use for NodeClasses.
func (f *fileFlags) readPools(ctx context.Context) nodepool.Contents {
	contents := f.read(ctx)
	contents.NodeClasses = nil
	return contents
}

// pools returns the NodePools of the files, in their order, and warns of what it leaves out. An error in
// any file fails them all.
func (f *fileFlags) pools(contents nodepool.Contents) ([]*snapshot.Pool, error) {
	if contents.Incomplete || len(contents.Pools)+len(contents.NodeClasses) == 0 {
		contents.Errors = append(contents.Errors, contents.Skipped...)
	}
	if err := joinProblems(contents.Errors); err != nil {
		return nil, err
	}
	for _, skip := range contents.Skipped {
		f.app.warn(skip.Error())
	}
	for _, pool := range contents.Pools {
		for _, field := range pool.File.UnknownFields {
			if !lint.Ignores(pool, lint.UnknownField) {
				f.app.warn(fmt.Sprintf("%s: %q is not a field of Karpenter v1.15, and its effect is unknown", field.Origin(), field.Path))
			}
		}
	}
	return contents.Pools, nil
}

// withoutPatches leaves out each patch whose pool is there too, since it would show as a second pool of that name.
func (f *fileFlags) withoutPatches(pools []*snapshot.Pool) []*snapshot.Pool {
	isWhole := map[string]bool{}
	for _, pool := range pools {
		isWhole[pool.Name] = isWhole[pool.Name] || !pool.File.Fragment
	}
	kept, patches := lo.FilterReject(pools, func(pool *snapshot.Pool, _ int) bool { return !pool.File.Fragment || !isWhole[pool.Name] })
	for _, patch := range patches {
		f.app.warn(fmt.Sprintf("%s: this patch of NodePool %q is left out; -k applies patches", patch.Origin, patch.Name))
	}
	return kept
}

func joinProblems(problems []snapshot.Problem) error {
	return errors.Join(lo.Map(problems, func(problem snapshot.Problem, _ int) error { return problem })...)
}

// isPath recognizes an argument that lacks its -f. A directory can well have the name of a pool.
func isPath(arg string) bool {
	_, err := os.Stat(arg)
	return err == nil && strings.ContainsAny(arg, `./\`)
}
