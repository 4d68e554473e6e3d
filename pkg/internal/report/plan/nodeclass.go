package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// NodeClass is a manifest of one, with what the cluster has of it.
type NodeClass struct {
	snapshot.NodeClassFile
	// Live is nil if there is a Gap.
	Live   *snapshot.NodeClass
	Gap    snapshot.NodeClassGap
	Schema apiextensionsv1.JSONSchemaProps
}

// nodeClassEdit is a manifest that can be compared with the live NodeClass.
type nodeClassEdit struct {
	NodeClass
	fields  map[string]snapshot.NodeClassField
	changed []string
	// imageIDs are those that the selector names, or nil if it also selects in another way.
	imageIDs []string
}

// compareNodeClasses returns the edits, and a warning for each manifest that is left out.
func compareNodeClasses(manifests []NodeClass) (edits map[snapshot.NodeClassRef]*nodeClassEdit, warnings []string) {
	edits = map[snapshot.NodeClassRef]*nodeClassEdit{}
	for _, class := range manifests {
		edit, why := class.compare()
		if first := edits[class.NodeClassRef]; first != nil && edit != nil {
			edit, why = nil, "is left out, since "+first.Origin()+" has it too; plan one version at a time"
		}
		if edit != nil {
			edits[class.NodeClassRef] = edit
		}
		if why != "" {
			warnings = append(warnings, fmt.Sprintf("%s: %s %s.", class.Origin(), strings.TrimSuffix(class.String(), "/"), why))
		}
	}
	return edits, warnings
}

const leftOutUnrendered = "is left out, since it has placeholders or does not parse; render the file first"

// compare says why it returns no edit, unless the report does so under Unread.
func (c NodeClass) compare() (edit *nodeClassEdit, why string) {
	var spec map[string]any
	switch {
	case json.Unmarshal(c.Spec, &spec) != nil:
		return nil, leftOutUnrendered
	case c.Gap == snapshot.GapForbidden || c.Gap == snapshot.GapFailing:
		return nil, ""
	case c.Live == nil:
		return nil, "is new, or no pool uses its kind, so it replaces no node"
	case slices.ContainsFunc(c.Schema.Required, func(name string) bool { return spec[name] == nil }):
		return nil, "is left out, since it is only a patch; -k applies patches"
	}
	admit(spec, c.Schema)
	var raw map[string]json.RawMessage
	lo.Must0(json.Unmarshal(lo.Must(json.Marshal(spec)), &raw))
	edit = &nodeClassEdit{NodeClass: c, fields: snapshot.NodeClassFields(raw), imageIDs: imageIDsIn(raw[karpenter.FieldAMISelector])}
	edit.changed = snapshot.ChangedFields(c.Live.Fields, edit.fields)
	for _, name := range edit.changed {
		if !c.Live.Fields[name].MayBeScript && hasPlaceholder(name, raw[name]) {
			return nil, leftOutUnrendered
		}
	}
	return edit, ""
}

var (
	placeholder         = regexp.MustCompile(`\{\{|\$[{(A-Za-z_]`)
	placeholderInScript = regexp.MustCompile(`\{\{|\$\{`)
)

func hasPlaceholder(field string, value json.RawMessage) bool {
	return lo.Ternary(field == "userData", placeholderInScript, placeholder).Match(value)
}

// admit does to a value what the API server does: it drops what is null, and sets the defaults.
func admit(value any, schema apiextensionsv1.JSONSchemaProps) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			admit(item, lo.FromPtr(lo.FromPtr(schema.Items).Schema))
		}
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, child any) bool { return child == nil })
		for name, property := range schema.Properties {
			child := value[name]
			if child == nil && property.Default != nil && json.Unmarshal(property.Default.Raw, &child) == nil {
				value[name] = child
			}
			admit(child, property)
		}
	}
}

func imageIDsIn(selector json.RawMessage) (ids []string) {
	var terms []struct{ ID string }
	_ = json.Unmarshal(selector, &terms)
	for _, term := range terms {
		if term.ID == "" {
			return nil
		}
		ids = append(ids, term.ID)
	}
	return ids
}
