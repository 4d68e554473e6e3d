package admission

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/kustomize"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

var manifestExtensions = []string{".yaml", ".yml", ".json"}

// Files says where to look for NodePools.
type Files struct {
	// Paths are files, directories or manifest.Stdin.
	Paths          []string
	Recursive      bool
	Exclude        manifest.Patterns
	Kustomizations []string
	Stdin          io.Reader
	// Proposes leaves the judging to a cluster's schema.
	Proposes bool
}

// AreGiven tells whether the command line asks for files, and so not for the cluster.
func (f Files) AreGiven() bool {
	return len(f.Paths)+len(f.Kustomizations)+len(f.Exclude) > 0 || f.Recursive
}

// HaveStdin tells whether reading them would wait for standard input.
func (f Files) HaveStdin() bool { return slices.Contains(f.Paths, manifest.Stdin) }

// Place names the files, to follow "found no NodePool in".
func (f Files) Place() string {
	place := words.Commas(append(lo.ReplaceAll(f.Paths, manifest.Stdin, snapshot.StandardInput), f.Kustomizations...))
	if !f.Recursive && slices.ContainsFunc(f.Paths, manifest.IsDirectory) {
		place += " (-R reads subdirectories too)"
	}
	return place
}

// Read reads all that it can. What goes wrong with one file is among the contents, and hides no other file.
func (f Files) Read(ctx context.Context) Contents {
	if len(f.Paths)+len(f.Kustomizations) == 0 {
		return Contents{Errors: []snapshot.Problem{{Message: "-R and --exclude apply to files; name some with -f"}}}
	}
	var all Contents
	for _, path := range f.Paths {
		if manifest.IsDirectory(path) {
			all.add(f.readDirectory(ctx, path))
		} else if path == manifest.Stdin || !f.Exclude.Match("", path) {
			file, err := manifest.Read(path, f.Stdin)
			if errors.Is(err, manifest.ErrTooLarge) {
				err = fmt.Errorf("%w; the dump of a cluster is read with --snapshot", err)
			}
			all.add(f.readOrRefuse(file, err))
		}
	}
	for _, dir := range f.Kustomizations {
		rendered, sources, err := kustomize.Render(dir)
		// What went into a kustomization is checked with it.
		all.Skipped = slices.DeleteFunc(all.Skipped, func(skip snapshot.Problem) bool { return slices.Contains(sources, realPath(skip.File)) })
		all.add(f.readOrRefuse(rendered, err))
	}
	return all
}

func (f Files) readOrRefuse(file manifest.File, err error) Contents {
	if err != nil {
		return Contents{Errors: problemWith(file.Name, err)}
	}
	return f.ReadFile(file)
}

func (f Files) readDirectory(ctx context.Context, dir string) (all Contents) {
	for path, err := range manifest.Walk(dir, f.Recursive, f.Exclude) {
		switch {
		case ctx.Err() != nil:
			return Contents{Errors: problemWith(dir, ctx.Err())}
		case err != nil:
			all.Skipped = append(all.Skipped, problemWith(path, manifest.WithoutPath(err))...)
		case slices.Contains(manifestExtensions, extension(path)) || languages[extension(path)] != "" || kustomize.IsKustomization(path):
			all.add(f.readFound(path))
		}
	}
	return all
}

func (f Files) readFound(path string) Contents {
	file, err := manifest.Read(path, nil)
	if err == nil {
		file.Found = true
		return f.ReadFile(file)
	}
	if errors.Is(err, manifest.ErrTooLarge) {
		if found, searchErr := manifest.Contains(path, kind); searchErr == nil && !found {
			return Contents{}
		}
	}
	return Contents{Skipped: problemWith(path, err)}
}

func problemWith(name string, err error) []snapshot.Problem {
	return []snapshot.Problem{{Location: snapshot.Location{File: name}, Message: err.Error()}}
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}
