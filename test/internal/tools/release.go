package tools

import (
	"errors"
	"os"
	"os/exec"
)

// LastRelease is the commit whose promises the checkout must keep.
const LastRelease = "bfeea2d"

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
