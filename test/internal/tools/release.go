package tools

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// LastRelease is the commit whose promises the checkout must keep.
const LastRelease = "2361bee"

// ReleaseSource returns a folder with the files of the last release. It needs the checkout's history.
func ReleaseSource() (string, error) {
	return cached("release-source-"+LastRelease, "unpacking the release "+LastRelease, func(dir string) error {
		archive := dir + ".tar"
		return errors.Join(
			os.MkdirAll(dir, 0o750),
			run(exec.Command("git", "-C", Root(), "archive", "--output", archive, LastRelease)),
			run(exec.Command("tar", "-xf", archive, "-C", dir)),
			os.Remove(archive),
		)
	})
}

// ReleasedProduct returns the path of one of the last release's programs under cmd.
func ReleasedProduct(name string) (string, error) {
	source, err := ReleaseSource()
	if err != nil {
		return "", err
	}
	doing := "building " + name + " of the release " + LastRelease
	dir, err := cached("release-"+LastRelease+"-"+name, doing, func(dir string) error {
		return run(exec.Command("go", "-C", source, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir+"/", "./cmd/"+name))
	})
	return filepath.Join(dir, name), err
}
