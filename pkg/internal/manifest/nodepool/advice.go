package nodepool

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/kustomize"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	lintCommand = "kubectl karpenter-budgets lint"
	intoLint    = " | " + lintCommand + " -f -`"

	byHelm      = "`helm template CHART" + intoLint
	byTerraform = "`terraform show -json PLAN | jq -r '.resource_changes[].change.after | .yaml_body // .manifest // empty | \"---\", .'" + intoLint
	byOtherTool = "its own tool, as in `TOOL" + intoLint
)

type language string

const (
	terraform language = "Terraform"
	template  language = "a template"
)

// languages gives the extensions of the files that can hold a pool, but are not manifests.
var languages = map[string]language{
	".tf": terraform, ".tofu": terraform, ".tfvars": terraform, ".hcl": terraform, ".tftpl": terraform,
	".tpl": template, ".tmpl": template, ".gotmpl": template, ".template": template, ".j2": template, ".jinja": template,
	".jsonnet": "Jsonnet", ".libsonnet": "Jsonnet", ".cue": "CUE",
}

func sourceAdvice(file manifest.File) string {
	written, how := languages[extension(file.Name)], byOtherTool
	syntax := manifest.PlaceholderIn(string(file.Text))
	switch {
	case written == terraform:
		how = byTerraform
	case extension(file.Name) == ".tpl" && syntax != manifest.GoTemplate:
		written, how = "a template, probably Terraform's", byTerraform
	case extension(file.Name) == ".tpl":
		how = byHelm
	case syntax == manifest.ShellVariable && written == template:
		how = renderer(syntax, file)
	}
	return "this is " + string(written) + ", and its NodePool was not checked; check it with " + how
}

func unrendered(what string, syntax manifest.Syntax, file manifest.File) string {
	return what + " is an unrendered template, and was not checked; check it with " + renderer(syntax, file)
}

func renderer(syntax manifest.Syntax, file manifest.File) string {
	switch syntax {
	case manifest.GoTemplate:
		return byHelm
	case manifest.TerraformDirective:
		return byTerraform
	case manifest.KustomizeVariable:
		return "`" + lintCommand + " -k OVERLAY`"
	case manifest.ShellVariable:
		command := "envsubst < " + shellWord(file.Name)
		if file.Rendered {
			command = "kubectl kustomize " + shellWord(filepath.Dir(file.Name)) + " | envsubst"
		} else if file.Name == snapshot.StandardInput {
			command = "... | envsubst"
		}
		return "its variables set: `" + command + intoLint + " (for Flux, `flux envsubst`)"
	default:
		return byOtherTool
	}
}

func embeddedAdvice(root *yaml.Node, file manifest.File) string {
	const notChecked = ", which was not checked; check it with "
	switch holder := manifest.Text(root, "kind"); {
	case kustomize.IsKustomization(file.Name) && !file.Rendered:
		dir := shellWord(filepath.Dir(file.Name))
		if holder == "Component" {
			dir = "OVERLAY"
		}
		return "an inline patch changes a NodePool" + notChecked + "`" + lintCommand + " -k " + dir + "`"
	case holder == "Kustomization":
		return "an inline patch changes a NodePool" + notChecked + "`flux build kustomization NAME --path DIR" + intoLint
	case isPatchList(root), strings.HasSuffix(holder, "Transformer"):
		return "a patch changes a NodePool" + notChecked + "`" + lintCommand + " -k OVERLAY`"
	case holder == "" && root.Kind == yaml.MappingNode, slices.Contains(chartInstallers, holder):
		return "Helm values hold budgets or a NodePool" + notChecked + "`helm template CHART -f VALUES" + intoLint
	default:
		return "this document holds budgets or a NodePool" + notChecked + byOtherTool
	}
}

// chartInstallers are the kinds of Flux, k3s and Argo CD that carry Helm values.
var chartInstallers = []string{"HelmRelease", "HelmChart", "Application", "ApplicationSet"}

// isPatchList recognizes a JSON patch, and kustomize's replacements.
func isPatchList(root *yaml.Node) bool {
	return slices.ContainsFunc(manifest.Items(root), func(item *yaml.Node) bool {
		return manifest.Get(item, "op") != nil || manifest.Get(item, "targets") != nil
	})
}

var plainWord = regexp.MustCompile(`^[\w./][\w./@+-]*$`)

// shellWord keeps a path one word in a command that users copy.
func shellWord(path string) string {
	if path = filepath.ToSlash(path); plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
