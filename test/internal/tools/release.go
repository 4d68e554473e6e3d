package tools

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// Release is the commit of a release.
type Release string

const (
	// LastRelease is the one whose promises the checkout must keep.
	LastRelease Release = "88da364"
	// FirstRelease is the oldest that can be upgraded from. It knows nothing of rollouts.
	FirstRelease Release = "bfeea2d"
)

// ReleaseSource returns a folder with the files of the last release.
func ReleaseSource() (string, error) { return LastRelease.Source() }

// Source returns a folder with the release's files. It needs the checkout's history.
func (r Release) Source() (string, error) {
	commit := string(r)
	return cached("release-source-"+commit, "unpacking the release "+commit, func(dir string) error {
		archive := dir + ".tar"
		return errors.Join(
			os.MkdirAll(dir, 0o750),
			run(exec.Command("git", "-C", Root(), "archive", "--output", archive, commit)),
			run(exec.Command("tar", "-xf", archive, "-C", dir)),
			os.Remove(archive),
		)
	})
}

// Product returns the path of one of the release's programs under cmd.
func (r Release) Product(name string) (string, error) {
	source, err := r.Source()
	if err != nil {
		return "", err
	}
	dir, err := cached("release-"+string(r)+"-"+name, "building "+name+" of the release "+string(r), func(dir string) error {
		return run(exec.Command("go", "-C", source, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir+"/", "./cmd/"+name))
	})
	return filepath.Join(dir, name), err
}
