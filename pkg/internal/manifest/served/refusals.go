package served

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/spelling"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Refusal is a reason why the cluster would refuse a manifest.
type Refusal struct {
	// Path has the fields, and indexes such as "[0]", as far as the schema names them. Key is the rest, which is the
	// user's text. Cause repeats nothing of the spec.
	Path       []string
	Key, Cause string
}

// Field joins the path.
func (r Refusal) Field() string { return strings.ReplaceAll(strings.Join(r.Path, "."), ".[", "[") }

func checkMetadata(written any) (metadata metav1.ObjectMeta, refusals []Refusal) {
	faults, err := kjson.UnmarshalStrict(lo.Must(json.Marshal(written)), &metadata)
	if err != nil {
		faults = []error{err}
	} else {
		// kubectl drops the namespace, and the server sets the rest.
		checked := &metav1.ObjectMeta{Name: metadata.Name, Labels: metadata.Labels, Annotations: metadata.Annotations}
		for _, fault := range apivalidation.ValidateObjectMeta(checked, false, apivalidation.NameIsDNSSubdomain, nil) {
			faults = append(faults, fault)
		}
	}
	return metadata, lo.Map(faults, func(fault error, _ int) Refusal {
		return Refusal{Path: []string{"metadata"}, Cause: words.Cut(fault.Error(), 200, "...")}
	})
}

// prune refuses each field that it takes out, as kubectl asks the server to.
func (s *Schema) prune(object Object) []Refusal {
	paths := pruning.PruneWithOptions(object, s.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	return lo.Map(paths, func(path string, _ int) Refusal {
		refusal, parent := s.locate(path)
		refusal.Cause = "unknown field"
		if known := slices.Sorted(maps.Keys(parent.Properties)); spelling.Closest(refusal.Key, known) != "" {
			refusal.Cause += "; " + spelling.Advise(refusal.Key, known)
		}
		return refusal
	})
}

// validate lets an invalid value pass that the live object has too, as the server does.
func (s *Schema) validate(object, old Object) []Refusal {
	var faults field.ErrorList
	if old == nil {
		faults = validation.ValidateCustomResource(nil, object, s.validator)
	} else {
		faults = validation.ValidateCustomResourceUpdate(nil, object, old, s.validator, validation.WithRatcheting(nil))
	}
	if len(listtype.ValidateListSetsAndMaps(nil, s.structure, old)) == 0 {
		faults = append(faults, listtype.ValidateListSetsAndMaps(nil, s.structure, object)...)
	}
	slices.SortStableFunc(faults, func(a, b *field.Error) int { return cmp.Compare(a.Field, b.Field) })
	refusals := lo.Map(faults, func(fault *field.Error, _ int) Refusal {
		refusal, _ := s.locate(fault.Field)
		refusal.Cause = causeOf(fault)
		return refusal
	})
	// A fault without a field only sums up others.
	if placed := lo.Filter(refusals, func(r Refusal, _ int) bool { return len(r.Path) > 0 }); len(placed) > 0 {
		return placed
	}
	return refusals
}

// brokenRule finds the rule in the validator's sentence, between the field and the value.
var brokenRule = regexp.MustCompile(`^\S* in body (should .*|must be of type [\w,-]+)`)

func causeOf(fault *field.Error) string {
	switch fault.Type {
	case field.ErrorTypeNotSupported, field.ErrorTypeTooLong, field.ErrorTypeTooMany:
		return fault.Detail
	case field.ErrorTypeRequired:
		return "is required"
	}
	if match := brokenRule.FindStringSubmatch(fault.Detail); match != nil {
		return match[1]
	}
	return strings.ToLower(fault.Type.String())
}

var firstStep = regexp.MustCompile(`^(\[\d+\]|[^.\[]+)\.?`)

// locate follows a path as far as the schema names its steps, and returns the schema there.
func (s *Schema) locate(path string) (Refusal, *structural.Structural) {
	refusal, at := Refusal{Key: path}, s.structure
	for step := firstStep.FindStringSubmatch(path); step != nil; step = firstStep.FindStringSubmatch(refusal.Key) {
		if property, isKnown := at.Properties[step[1]]; isKnown {
			at = &property
		} else if at.Items != nil && step[1][0] == '[' {
			at = at.Items
		} else {
			break
		}
		refusal.Path, refusal.Key = append(refusal.Path, step[1]), refusal.Key[len(step[0]):]
	}
	return refusal, at
}
