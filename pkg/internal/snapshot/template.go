package snapshot

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

type object = map[string]json.RawMessage

// TemplateFields is a template, cut into the parts that can be changed one at a time. A field that this release
// does not know is a part like any other.
type TemplateFields map[TemplateField]json.RawMessage

// TemplateField names such a part.
type TemplateField struct{ Section, Key string }

// The sections of a template.
const (
	SectionLabels       = "metadata.labels"
	SectionAnnotations  = "metadata.annotations"
	SectionRequirements = "spec.requirements"
	SectionSpec         = "spec"
)

func (f TemplateField) String() string {
	if f.Section == SectionSpec {
		return "spec.template.spec." + f.Key
	}
	return "spec.template." + f.Section + "[" + f.Key + "]"
}

// Path is the field as the managed fields have it. They know the requirements only as a whole.
func (f TemplateField) Path() []string {
	path := strings.Split("spec.template."+f.Section, ".")
	if f.Section == SectionRequirements {
		return path
	}
	return append(path, f.Key)
}

type templateParts struct {
	Metadata struct {
		Labels      object `json:"labels,omitempty"`
		Annotations object `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec object `json:"spec"`
}

// SplitTemplate leaves out what is not of the shape that the CRD requires.
func SplitTemplate(template json.RawMessage) TemplateFields {
	var parts templateParts
	var requirements []object
	_ = json.Unmarshal(template, &parts)
	_ = json.Unmarshal(parts.Spec["requirements"], &requirements)
	delete(parts.Spec, "requirements")
	byKey := object{}
	for key, alike := range lo.GroupBy(requirements, func(r object) string { return string(bytes.Trim(r["key"], `"`)) }) {
		byKey[key] = lo.Must(json.Marshal(alike))
	}
	all := TemplateFields{}
	sections := map[string]object{
		SectionLabels: parts.Metadata.Labels, SectionAnnotations: parts.Metadata.Annotations, SectionRequirements: byKey, SectionSpec: parts.Spec,
	}
	for section, values := range sections {
		for key, value := range values {
			if value = canonical(value); string(value) != "null" {
				all[TemplateField{section, key}] = value
			}
		}
	}
	return all
}

// Differences lists the fields that the two do not have alike, by name.
func (f TemplateFields) Differences(other TemplateFields) []TemplateField {
	names := lo.Reject(lo.Union(lo.Keys(f), lo.Keys(other)), func(name TemplateField, _ int) bool { return bytes.Equal(f[name], other[name]) })
	slices.SortFunc(names, func(a, b TemplateField) int { return strings.Compare(a.String(), b.String()) })
	return names
}

// Show gives a value for the status, cut short. Annotations can hold anything, so they give none.
func (f TemplateFields) Show(name TemplateField) string {
	var requirements []karpv1.NodeSelectorRequirementWithMinValues
	text := string(f[name])
	switch name.Section {
	case SectionAnnotations:
		return ""
	case SectionRequirements:
		_ = json.Unmarshal(f[name], &requirements)
		text = strings.Join(lo.Map(requirements, func(r karpv1.NodeSelectorRequirementWithMinValues, _ int) string {
			return strings.TrimSpace(string(r.Operator) + " " + strings.Join(r.Values, ","))
		}), " and ")
	default:
		_ = json.Unmarshal(f[name], &text)
	}
	return words.Shorten(text)
}

// Partition separates the requirements from what goes into Karpenter's hash.
func (f TemplateFields) Partition() (requirements, hashed TemplateFields) {
	isRequirement := func(name TemplateField, _ json.RawMessage) bool { return name.Section == SectionRequirements }
	return lo.PickBy(f, isRequirement), lo.OmitBy(f, isRequirement)
}

// Join gives the template again.
func (f TemplateFields) Join() json.RawMessage {
	parts := templateParts{Spec: object{}}
	parts.Metadata.Labels, parts.Metadata.Annotations = object{}, object{}
	requirements := []object{}
	for name, value := range f {
		switch name.Section {
		case SectionLabels:
			parts.Metadata.Labels[name.Key] = value
		case SectionAnnotations:
			parts.Metadata.Annotations[name.Key] = value
		case SectionSpec:
			parts.Spec[name.Key] = value
		case SectionRequirements:
			var alike []object
			lo.Must0(json.Unmarshal(value, &alike))
			requirements = append(requirements, alike...)
		}
	}
	parts.Spec["requirements"] = lo.Must(json.Marshal(requirements))
	return lo.Must(json.Marshal(parts))
}

// canonical sorts the keys of a value, and drops its white space. It gives null for what does not decode.
func canonical(value json.RawMessage) json.RawMessage {
	var decoded any
	_ = json.Unmarshal(value, &decoded)
	return lo.Must(json.Marshal(decoded))
}
