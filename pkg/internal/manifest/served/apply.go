package served

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	kjson "sigs.k8s.io/json"
)

// maxValues bounds one object, since the validator's time grows with the square of the faults. A pool that lists every
// instance type of a cloud has about a thousand.
const maxValues = 10_000

// Object is a manifest or a live object, in the form that the API server's libraries take.
type Object = map[string]any

// Outcome is what applying a manifest would do.
type Outcome struct {
	Metadata metav1.ObjectMeta
	// Before and After are the spec. Before is nil for a new object.
	Before, After json.RawMessage
	// Unsure names the fields that count as removed since the manifest lacks them, but that another tool may have set.
	Unsure []string
}

// Apply takes the live object, or nil. It returns an outcome only if there is no refusal.
func (s *Schema) Apply(manifest Object, live json.RawMessage) (Outcome, []Refusal) {
	if countValues(manifest) > maxValues {
		return Outcome{}, []Refusal{{Cause: fmt.Sprintf("it has more than the limit of %d values", maxValues)}}
	}
	metadata, refusals := checkMetadata(manifest["metadata"])
	outcome, written := Outcome{Metadata: metadata}, encodeContent(manifest)
	result, isMerged := decode(written), false
	var old Object
	if live != nil {
		current := encodeContent(decode(live))
		old = decode(current)
		if merged, err := mergeAsKubectl(metadata, written, current, live); err == nil {
			result, isMerged = decode(merged), true
		}
		outcome.Before = lo.Must(json.Marshal(old["spec"]))
	}
	refusals = append(refusals, s.prune(result)...)
	defaulting.PruneNonNullableNullsWithoutDefaults(result, s.structure)
	defaulting.Default(result, s.structure)
	if refusals = append(refusals, s.validate(result, old)...); len(refusals) > 0 {
		return Outcome{}, refusals
	}
	if outcome.After = lo.Must(json.Marshal(result["spec"])); !isMerged {
		outcome.Unsure = omitted("", s.structure, decode(written), old, result)
	}
	return outcome, nil
}

// IsPatch tells whether a manifest's spec lacks what no spec can do without.
func (s *Schema) IsPatch(manifest Object) bool {
	given, _ := manifest["spec"].(Object)
	spec := s.structure.Properties["spec"]
	return slices.ContainsFunc(lo.FromPtr(spec.ValueValidation).Required, func(name string) bool {
		return given[name] == nil && spec.Properties[name].Default.Object == nil
	})
}

// mergeAsKubectl keeps the fields that others have set, as `kubectl apply` does. It fails unless the object is
// kubectl's, since any other tool has its own idea of which fields a manifest used to have.
func mergeAsKubectl(metadata metav1.ObjectMeta, written, current, live []byte) ([]byte, error) {
	var object metav1.PartialObjectMetadata
	if err := json.Unmarshal(live, &object); err != nil {
		return nil, err
	}
	lastApplied := decode([]byte(object.Annotations[corev1.LastAppliedConfigAnnotation]))
	isExported := lo.HasKey(metadata.Annotations, corev1.LastAppliedConfigAnnotation)
	isAnother := func(entry metav1.ManagedFieldsEntry) bool { return mayBeAnotherApplier(entry, isExported) }
	if lastApplied == nil || slices.ContainsFunc(object.ManagedFields, isAnother) {
		return nil, errors.New("kubectl does not apply it")
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(encodeContent(lastApplied), written, current)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(current, patch)
}

// mayBeAnotherApplier is false for commands such as `kubectl edit`, and for whoever keeps kubectl's annotation up to date.
// A manifest that was exported from a cluster has that annotation too, and any tool then owns a stale copy of it.
func mayBeAnotherApplier(entry metav1.ManagedFieldsEntry, isExported bool) bool {
	var owned struct {
		Metadata struct {
			Annotations map[string]struct{} `json:"f:annotations"`
		} `json:"f:metadata"`
		Spec *struct{} `json:"f:spec"`
	}
	_ = json.Unmarshal(lo.FromPtr(entry.FieldsV1).Raw, &owned)
	return owned.Spec != nil && entry.Subresource == "" && !strings.HasPrefix(entry.Manager, "kubectl-") &&
		(isExported || !lo.HasKey(owned.Metadata.Annotations, "f:"+corev1.LastAppliedConfigAnnotation))
}

// omitted lists the fields that change only since the manifest lacks them. It gives a map for its keys, which are users' text.
func omitted(path string, schema *structural.Structural, written, old, result Object) (paths []string) {
	for _, name := range slices.Sorted(maps.Keys(old)) {
		property, isKnown := schema.Properties[name]
		child := strings.TrimPrefix(path+"."+name, ".")
		writtenChild, isMap := written[name].(Object)
		oldChild, _ := old[name].(Object)
		resultChild, _ := result[name].(Object)
		switch {
		case !lo.HasKey(written, name) && !reflect.DeepEqual(old[name], result[name]):
			paths = append(paths, lo.Ternary(isKnown, child, path))
		case isMap && isKnown:
			paths = append(paths, omitted(child, &property, writtenChild, oldChild, resultChild)...)
		}
	}
	return lo.Compact(lo.Uniq(paths))
}

// encodeContent leaves out what has no bearing on the spec.
func encodeContent(object Object) []byte {
	return lo.Must(json.Marshal(lo.OmitByKeys(object, []string{"metadata", "status"})))
}

// decode gives nil for what is no object.
func decode(raw []byte) (object Object) {
	_ = kjson.UnmarshalCaseSensitivePreserveInts(raw, &object)
	return object
}

func countValues(value any) int {
	children, _ := value.([]any)
	if fields, isMap := value.(Object); isMap {
		children = lo.Values(fields)
	}
	return 1 + lo.SumBy(children, countValues)
}
