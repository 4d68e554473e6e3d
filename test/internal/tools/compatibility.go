package tools

import (
	"os/exec"
	"path/filepath"
)

// ReleasedProduct builds one of the programs under cmd from the last release, and returns its path.
func ReleasedProduct(name string) (string, error) {
	source, err := ReleaseSource()
	if err != nil {
		return "", err
	}
	path := filepath.Join(Root(), "bin", LastRelease, name)
	return path, run(exec.Command("go", "-C", source, "build", "-buildvcs=false", "-o", path, "./cmd/"+name))
}

// Apidiff returns the path of apidiff.
func Apidiff() (string, error) { return program("apidiff") }
