package plan

import (
	"bytes"
	"encoding/json"

	"github.com/samber/lo"
)

type object = map[string]json.RawMessage

// fields is a template, cut into the parts that can be changed one at a time. A field that this release
// does not know is a part like any other.
type fields map[field]json.RawMessage

type field struct{ section, key string }

const (
	sectionLabels       = "metadata.labels"
	sectionAnnotations  = "metadata.annotations"
	sectionRequirements = "spec.requirements"
	sectionSpec         = "spec"
)

func (f field) String() string {
	if f.section == sectionSpec {
		return "spec.template.spec." + f.key
	}
	return "spec.template." + f.section + "[" + f.key + "]"
}

type templateParts struct {
	Metadata struct {
		Labels      object `json:"labels,omitempty"`
		Annotations object `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec object `json:"spec"`
}

// split leaves out what is not of the shape that the CRD requires.
func split(template json.RawMessage) fields {
	var parts templateParts
	var requirements []object
	_ = json.Unmarshal(template, &parts)
	_ = json.Unmarshal(parts.Spec["requirements"], &requirements)
	delete(parts.Spec, "requirements")
	byKey := object{}
	for key, alike := range lo.GroupBy(requirements, func(r object) string { return string(bytes.Trim(r["key"], `"`)) }) {
		byKey[key] = encode(alike)
	}
	all := fields{}
	sections := map[string]object{
		sectionLabels: parts.Metadata.Labels, sectionAnnotations: parts.Metadata.Annotations, sectionRequirements: byKey, sectionSpec: parts.Spec,
	}
	for section, values := range sections {
		for key, value := range values {
			if value = canonical(value); string(value) != "null" {
				all[field{section, key}] = value
			}
		}
	}
	return all
}

// partition separates the requirements from what goes into Karpenter's hash.
func (f fields) partition() (requirements, hashed fields) {
	isRequirement := func(name field, _ json.RawMessage) bool { return name.section == sectionRequirements }
	return lo.PickBy(f, isRequirement), lo.OmitBy(f, isRequirement)
}

func (f fields) join() json.RawMessage {
	parts := templateParts{Spec: object{}}
	parts.Metadata.Labels, parts.Metadata.Annotations = object{}, object{}
	requirements := []object{}
	for name, value := range f {
		switch name.section {
		case sectionLabels:
			parts.Metadata.Labels[name.key] = value
		case sectionAnnotations:
			parts.Metadata.Annotations[name.key] = value
		case sectionSpec:
			parts.Spec[name.key] = value
		case sectionRequirements:
			var alike []object
			lo.Must0(json.Unmarshal(value, &alike))
			requirements = append(requirements, alike...)
		}
	}
	parts.Spec["requirements"] = encode(requirements)
	return encode(parts)
}

// canonical sorts the keys of a value, and drops its white space.
func canonical(value json.RawMessage) json.RawMessage {
	var decoded any
	lo.Must0(json.Unmarshal(value, &decoded))
	return encode(decoded)
}

func encode[T any](value T) json.RawMessage { return lo.Must(json.Marshal(value)) }
