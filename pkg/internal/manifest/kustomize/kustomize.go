// Package kustomize renders a kustomization as kubectl does, but from local files alone. Checking a pull
// request must not run git, fetch URLs or start programs at that pull request's word.
package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
)

// IsKustomization tells by a file's name whether kustomize would take it for one.
func IsKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// Render returns the objects of a directory's kustomization, and the real paths of the files that went into them.
func Render(dir string) (rendered manifest.File, sources []string, err error) {
	disk := &localDisk{FileSystem: filesys.MakeFsOnDisk()}
	rendered = manifest.File{Name: dir, Rendered: true}
	if !disk.IsDir(dir) {
		return rendered, nil, errors.New("not a local directory; -k takes the one that holds a kustomization.yaml")
	}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if disk.Exists(filepath.Join(dir, name)) {
			rendered.Name = filepath.Join(dir, name)
		}
	}
	// An absolute path is never taken for a repository's URL.
	root, err := filepath.Abs(dir)
	if err != nil {
		return rendered, nil, err
	}
	// The default options allow only built-in plugins, no Helm, and no file outside its kustomization's directory.
	objects, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, root)
	if err = cmp.Or(disk.refusal, err); err != nil {
		return rendered, nil, disk.withoutSecrets(err)
	}
	rendered.Text, err = objects.AsYaml()
	return rendered, disk.read, err
}

// localDisk sees each file before kustomize acts on it. The library has no option to stay offline.
type localDisk struct {
	filesys.FileSystem
	read []string
	// refusal is kept here because kustomize replaces some errors of reading with its own.
	refusal      error
	hasNodeClass bool
}

func (d *localDisk) ReadFile(path string) ([]byte, error) {
	file, err := manifest.Read(path, nil)
	if err == nil {
		err = checkLocal(file, IsKustomization(path))
	} else if !errors.Is(err, manifest.ErrTooLarge) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err != nil {
		d.refusal = cmp.Or(d.refusal, fmt.Errorf("%s: %w", path, err))
		return nil, d.refusal
	}
	d.read, d.hasNodeClass = append(d.read, path), d.hasNodeClass || nodeClassKind.Match(file.Text)
	return file.Text, nil
}

var (
	nodeClassKind = regexp.MustCompile(`(?m)^[\s{-]*"?kind"?: *["']?\w*NodeClass\b`)
	// quotedContent is where kustomize's errors go on with a whole object, a patch or a value.
	quotedContent = regexp.MustCompile(`(?s)(\n|\\n|[{"` + "`" + `]|map\[|patch: |value: |anchor ').*`)
)

// withoutSecrets cuts an error short that could repeat the spec of a NodeClass.
func (d *localDisk) withoutSecrets(err error) error {
	if short := quotedContent.ReplaceAllString(err.Error(), "[...]"); d.hasNodeClass && d.refusal == nil && short != err.Error() {
		return errors.New(short + " (`kubectl kustomize` prints the rest, which can hold a NodeClass's secrets)")
	}
	return err
}
