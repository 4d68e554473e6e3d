package manifest

import (
	"bytes"
	"encoding/json"

	"github.com/samber/lo"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"
)

// decodeAsKubectl reads so many documents with kubectl's library, for which `yes` is true and `0x10` is 16. The part
// must have passed the limits. It stops at an error, and drops that, since its text can repeat any value.
func (p Part) decodeAsKubectl(count int) (documents []any) {
	const enoughToTellJSON = 4096
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(p.Text), enoughToTellJSON)
	for range count {
		var raw json.RawMessage
		var document any
		if decoder.Decode(&raw) != nil || kjson.UnmarshalCaseSensitivePreserveInts(raw, &document) != nil {
			break
		}
		documents = append(documents, document)
	}
	return documents
}

// AsKubectlReads gives the values of Objects(d.Root) in the same order, or nil if kubectl cannot read the document.
func (d Document) AsKubectlReads() []any {
	documents := d.ofPart()
	if d.index >= len(documents) {
		return nil
	}
	if objects := flatten(documents[d.index]); len(objects) == len(Objects(d.Root)) {
		return objects
	}
	return nil
}

func flatten(value any) []any {
	items, isList := value.([]any)
	if object, _ := value.(map[string]any); object["items"] != nil {
		items, _ = object["items"].([]any)
	} else if !isList {
		return []any{value}
	}
	return lo.FlatMap(items, func(item any, _ int) []any { return flatten(item) })
}
