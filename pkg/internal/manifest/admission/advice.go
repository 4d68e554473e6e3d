package admission

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/kustomize"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
)

const (
	lintCommand = "kubectl karpenter-budgets lint"
	intoLint    = " | " + lintCommand + " -f -"
)

// advice is text that leads up to a command, if there is one.
type advice struct {
	text    string
	command snapshot.Command
}

var (
	byHelm      = by("helm template CHART" + intoLint)
	byTerraform = by(`terraform show -json PLAN | jq -r '.resource_changes[].change.after | .yaml_body // .manifest // empty | "---", .'` + intoLint)
	byOverlay   = by(lintCommand + " -k OVERLAY")
	byOtherTool = advice{"check it with its own tool, as in", snapshot.Command{Line: "TOOL" + intoLint}}
)

func by(line string) advice { return advice{"check it with", snapshot.Command{Line: line}} }

// because puts first why something was skipped.
func (a advice) because(cause string) advice { return advice{cause + "; " + a.text, a.command} }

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

func sourceAdvice(file manifest.File) advice {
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
	return how.because("this is " + string(written) + ", and its NodePool was not checked")
}

func unrendered(what string, syntax manifest.Syntax, file manifest.File) advice {
	return renderer(syntax, file).because(what + " is an unrendered template, and was not checked")
}

func renderer(syntax manifest.Syntax, file manifest.File) advice {
	switch syntax {
	case manifest.GoTemplate:
		return byHelm
	case manifest.TerraformDirective:
		return byTerraform
	case manifest.KustomizeVariable:
		return byOverlay
	case manifest.ShellVariable:
		command := "envsubst < " + shellWord(file.Name)
		if file.Rendered {
			command = "kubectl kustomize " + shellWord(filepath.Dir(file.Name)) + " | envsubst"
		} else if file.Name == snapshot.StandardInput {
			command = "... | envsubst"
		}
		return advice{"check it with its variables set:", snapshot.Command{Line: command + intoLint, Remark: "for Flux, `flux envsubst`"}}
	default:
		return byOtherTool
	}
}

func embeddedAdvice(root *yaml.Node, file manifest.File) advice {
	const notChecked = ", which was not checked"
	switch holder := manifest.Text(root, "kind"); {
	case kustomize.IsKustomization(file.Name) && !file.Rendered:
		dir := shellWord(filepath.Dir(file.Name))
		if holder == "Component" {
			dir = "OVERLAY"
		}
		return by(lintCommand + " -k " + dir).because("an inline patch changes a NodePool" + notChecked)
	case holder == "Kustomization":
		return by("flux build kustomization NAME --path DIR" + intoLint).because("an inline patch changes a NodePool" + notChecked)
	case isPatchList(root), strings.HasSuffix(holder, "Transformer"):
		return byOverlay.because("a patch changes a NodePool" + notChecked)
	case holder == "" && root.Kind == yaml.MappingNode, slices.Contains(chartInstallers, holder):
		return by("helm template CHART -f VALUES" + intoLint).because("Helm values hold budgets or a NodePool" + notChecked)
	default:
		return byOtherTool.because("this document holds budgets or a NodePool" + notChecked)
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

// shellWord keeps a path one word in a command that users copy.
func shellWord(path string) string { return shell.Word(filepath.ToSlash(path)) }
