package kustomize

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
)

const pipeAdvice = "render it yourself with `kubectl kustomize%s DIR`, and pipe that into -f -"

// pathFields are those of a kustomization, or of a built-in plugin's configuration, that name something to load.
var pathFields = []string{
	"bases", "components", "configurations", "crds", "env", "envs", "files", "generators", "patchesstrategicmerge",
	"path", "paths", "resources", "targetfilepath", "transformers", "validators",
}

// remote matches what kustomize would fetch or clone. A generator's file can have "KEY=" before it.
var remote = regexp.MustCompile(`(?i)^([^=\s]*=)?(git::)?([a-z]+://|github\.com[/:]|[a-z][a-z0-9-]*@[^/]*[:/])`)

// checkLocal refuses a file that would make kustomize reach past the disk, or that is past our limits.
func checkLocal(file manifest.File, isKustomization bool) error {
	var inline []string
	for root, err := range file.Documents() {
		if err != nil {
			// Any other file can be a generator's data, which need not be YAML.
			if isKustomization || err.IsPastLimit && (isYAML(file.Name) || mayHaveAliases(string(file.Text))) {
				return errors.New(err.Cause)
			}
			continue
		}
		if isKustomization && manifest.Get(root, "helmCharts") != nil {
			return fmt.Errorf("helmCharts would run Helm, which -k never does; "+pipeAdvice, " --enable-helm")
		}
		for _, object := range manifest.Objects(root) {
			if isKustomization || manifest.Text(object, "apiVersion") == "builtin" {
				if err := checkPaths(object, false); err != nil {
					return err
				}
				inline = appendAliasedTexts(inline, object)
			}
		}
	}
	return checkInline(inline)
}

func isYAML(name string) bool {
	return strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
}

func checkPaths(node *yaml.Node, isPath bool) error {
	var errs []error
	switch {
	case node.Kind != yaml.ScalarNode:
		for _, field := range manifest.Fields(node) {
			errs = append(errs, checkPaths(field.Value, slices.Contains(pathFields, strings.ToLower(field.Key.Value))))
		}
		for _, item := range manifest.Items(node) {
			errs = append(errs, checkPaths(item, isPath))
		}
	case isPath && remote.MatchString(node.Value):
		return fmt.Errorf("%.200q is remote, and -k reads only local files; "+pipeAdvice, node.Value, "")
	case isPath:
		// A plugin's configuration can stand in place of its path.
		return checkLocal(manifest.File{Text: []byte(node.Value)}, false)
	}
	return errors.Join(errs...)
}
