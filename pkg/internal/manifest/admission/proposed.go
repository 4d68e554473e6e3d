package admission

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/served"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// maxRefusals bounds what is listed for one object.
const maxRefusals = 10

// Proposed is a NodePool or a NodeClass as kubectl would send it, which only a cluster's schema can judge.
type Proposed struct {
	snapshot.Location
	Kind schema.GroupVersionKind
	Name string
	// Pool is nil for a NodeClass. Its spec is not to be used before Admit.
	Pool *snapshot.Pool

	content served.Object
	node    *yaml.Node
	// explanations are what lint would refuse in a pool. They say more than the schema can.
	explanations []snapshot.Problem
}

var (
	nodeClassKind = regexp.MustCompile(`^\w{0,54}NodeClass$`)
	nodeClassLine = regexp.MustCompile(`(?m)^kind: *["']?\w{0,54}NodeClass\b`)
)

func isNodeClass(object *yaml.Node) bool {
	return nodeClassKind.MatchString(manifest.Text(object, "kind"))
}

// propose keeps an object. The content is nil if kubectl cannot read its document.
func (r *reader) propose(object *yaml.Node, content any) {
	proposed := &Proposed{
		Location: r.locate(object.Line), Name: manifest.Text(object, "metadata", "name"), node: object,
		Kind: schema.FromAPIVersionAndKind(manifest.Text(object, "apiVersion"), manifest.Text(object, "kind")),
	}
	if isNodeClass(object) {
		r.label = proposed.label()
	} else {
		offline := &reader{file: r.file, current: r.current}
		proposed.Pool, proposed.explanations = offline.nodePool(object), offline.Errors
	}
	switch proposed.content, _ = content.(served.Object); {
	case languages[extension(r.file.Name)] != "" && hasPlaceholder(object):
		r.refuseLine(object.Line, manifest.Unrendered+renderFirst)
	case proposed.content == nil:
		r.refuseLine(object.Line, "kubectl cannot turn this document into JSON"+r.conversionAdvice(object))
	default:
		r.Proposed = append(r.Proposed, proposed)
	}
}

const renderFirst = "; render the file first"

// conversionAdvice stands in for the library's error, which can repeat any value.
func (r *reader) conversionAdvice(object *yaml.Node) string {
	switch {
	case !bytes.Contains(r.file.Text, []byte("\n")) && bytes.Contains(r.file.Text, []byte("\r")):
		return "; end the lines with LF or CRLF, and not with CR alone"
	case hasPlaceholder(object) && bytes.Contains(r.file.Text, []byte(manifest.GoTemplate)):
		return renderFirst
	default:
		return "; `kubectl apply --dry-run=client` says why"
	}
}

// refuseNodeClass refuses a document that did not parse, if it is a NodeClass by its text.
func (r *reader) refuseNodeClass(err *manifest.Error) (isRefused bool) {
	if !r.proposes || !nodeClassLine.Match(err.Text) {
		return false
	}
	r.current = current{label: err.Object}
	r.refuseLine(err.Line, err.Cause+lo.Ternary(err.Placeholder == "", "", renderFirst))
	return true
}

func (p *Proposed) label() string { return cmp.Or(p.Kind.Kind, kind) + " " + quote(p.Name) }

// Problem says something of the whole object.
func (p *Proposed) Problem(message string) snapshot.Problem {
	return snapshot.Problem{Location: p.Location, Message: p.label() + ": " + message}
}

// Admit applies it to the live object, which can be nil. It gives a pool the spec that the cluster would store.
func (p *Proposed) Admit(by *served.Schema, live json.RawMessage) (served.Outcome, []snapshot.Problem) {
	if p.Pool == nil && by.IsPatch(p.content) {
		return served.Outcome{}, []snapshot.Problem{p.Problem("plan needs the whole NodeClass, and this lacks " +
			"fields that the cluster requires; for a patch, use -k")}
	}
	outcome, refusals := by.Apply(p.content, live)
	if len(refusals) > 0 {
		return outcome, lo.Slice(lo.Uniq(lo.FlatMap(lo.Slice(refusals, 0, maxRefusals), p.explain)), 0, maxRefusals)
	}
	if p.Pool == nil {
		return outcome, nil
	}
	p.Pool.Labels, p.Pool.Annotations, p.Pool.Spec = outcome.Metadata.Labels, outcome.Metadata.Annotations, snapshot.Spec{}
	if err := json.Unmarshal(outcome.After, &p.Pool.Spec); err != nil {
		return outcome, []snapshot.Problem{p.Problem("the plugin cannot read its spec: " + err.Error())}
	}
	budgets := p.Pool.Spec.Disruption.Budgets
	if len(p.Pool.File.Budgets) != len(budgets) {
		p.Pool.File.Budgets = nil
	}
	// Every release has this among its CEL rules, and no forecast could be made of such a budget.
	if slices.ContainsFunc(budgets, func(b snapshot.Budget) bool { return (b.Schedule == nil) != (b.Duration == nil) }) {
		return outcome, []snapshot.Problem{p.Problem(budgetsPath + ": schedule and duration must be set together")}
	}
	return outcome, nil
}

// explain repeats neither a key nor a value of a NodeClass, since a slip of indentation can make either of its userData.
func (p *Proposed) explain(refusal served.Refusal, _ int) []snapshot.Problem {
	line, value := p.find(append(slices.Clone(refusal.Path), refusal.Key))
	at := snapshot.Location{File: p.File, Line: lo.Ternary(p.Line == 0, 0, line)}
	if better := lo.Filter(p.explanations, func(e snapshot.Problem, _ int) bool { return e.Location == at }); len(better) > 0 {
		return better
	}
	what := refusal.Field()
	switch {
	case refusal.Key != "" && p.Pool == nil:
		what = "a field of " + cmp.Or(what, "it")
	case refusal.Key != "":
		what += "[" + quote(refusal.Key) + "]"
	}
	if p.Pool != nil && value != "" {
		what = quote(value) + " in " + what
	}
	problem := p.Problem(fmt.Sprintf("the cluster would refuse %s: %s", cmp.Or(what, "it"), refusal.Cause))
	problem.Location = at
	return []snapshot.Problem{problem}
}

// find gives the line of the last step that the file has, and the scalar at the end of all, if there is one.
func (p *Proposed) find(steps []string) (line int, value string) {
	node, line := p.node, p.node.Line
	for _, step := range lo.Compact(steps) {
		index, err := strconv.Atoi(strings.Trim(step, "[]"))
		field, _, isField := lo.FindLastIndexOf(manifest.Fields(node), func(f manifest.Field) bool { return f.Key.Value == step })
		switch items := manifest.Items(node); {
		case isField:
			node, line = field.Value, field.Key.Line
		case err == nil && index >= 0 && index < len(items):
			node, line = items[index], items[index].Line
		default:
			return line, ""
		}
	}
	return line, node.Value
}
