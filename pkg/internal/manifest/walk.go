package manifest

import (
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// toolDirectories hold what tools have stored or downloaded, and nothing of the user's.
var toolDirectories = []string{".git", ".terraform", ".terragrunt-cache"}

// Patterns are globs, each of which can match at any depth.
type Patterns []string

// Add appends a glob such as "charts/", "*.tf" or "env/**/test".
func (p *Patterns) Add(glob string) error {
	glob = path.Clean(filepath.ToSlash(glob))
	if !doublestar.ValidatePattern(glob) {
		return fmt.Errorf("%q is not a pattern; close each [ and {", glob)
	}
	*p = append(*p, glob)
	return nil
}

// Match tells whether a pattern matches the path below the root, or a directory between them.
func (p Patterns) Match(root, below string) bool {
	return slices.ContainsFunc(p, func(glob string) bool {
		return doublestar.MatchUnvalidated("**/"+glob+"/**", filepath.ToSlash(filepath.Clean(below))) ||
			doublestar.MatchUnvalidated(glob, filepath.ToSlash(filepath.Join(root, below)))
	})
}

// Walk yields the regular files of a directory, and each directory that cannot be read with its error.
func Walk(dir string, recursive bool, exclude Patterns) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		// The separator makes the walk follow a path that is a link to a directory.
		root := dir + string(filepath.Separator)
		_ = filepath.WalkDir(root, func(found string, entry fs.DirEntry, err error) error {
			below, _ := filepath.Rel(root, found)
			isExcluded := found != root && exclude.Match(dir, below)
			switch {
			case err != nil, !isExcluded && isRegular(found, entry):
				if !yield(found, err) {
					return fs.SkipAll
				}
			case entry.IsDir() && found != root && (!recursive || isExcluded || slices.Contains(toolDirectories, entry.Name())):
				return fs.SkipDir
			}
			return nil
		})
	}
}

// isRegular follows a link. Reading anything else, such as a named pipe, might never end.
func isRegular(path string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.Type().IsRegular()
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsDirectory tells whether a path of the command line is a directory.
func IsDirectory(path string) bool {
	info, err := os.Stat(path)
	return path != Stdin && err == nil && info.IsDir()
}
