package snapshot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// NodeClassField stands for the value of a field at the top of a NodeClass's spec. The zero value is one that is not set.
type NodeClassField struct {
	// Digest tells any two values apart. LooseDigest is the same for those that a provider may take for the same.
	Digest, LooseDigest uint64
	// Value is empty unless the field holds nothing but images or versions.
	Value string
}

// digestSeed differs in each process, so that no digest could be matched with a guess at a secret.
var digestSeed = maphash.MakeSeed()

// NodeClassFields digests a spec.
func NodeClassFields(spec map[string]json.RawMessage) map[string]NodeClassField {
	fields := make(map[string]NodeClassField, len(spec))
	for name, raw := range spec {
		var value any
		if json.Unmarshal(raw, &value) != nil || value == nil {
			continue
		}
		field := NodeClassField{Digest: maphash.Bytes(digestSeed, lo.Must(json.Marshal(value))), Value: imagesIn(name, raw)}
		if text := loosely(value); text != "" {
			field.LooseDigest = maphash.String(digestSeed, text)
		}
		fields[name] = field
	}
	return fields
}

// ChangedFields names the fields that differ, in order.
func ChangedFields(before, after map[string]NodeClassField) []string {
	names := slices.Sorted(maps.Keys(lo.Assign(before, after)))
	return slices.DeleteFunc(names, func(name string) bool { return before[name].Digest == after[name].Digest })
}

// imagesIn gives "ami-0aaa, ami-0bbb" or "al2023@v20260101". Terms that select by a name or by tags have free text.
func imagesIn(name string, raw json.RawMessage) (text string) {
	switch name {
	case "amiFamily", "imageFamily":
		_ = json.Unmarshal(raw, &text)
	case karpenter.FieldAMISelector:
		var terms []struct{ ID, Alias string }
		_ = json.Unmarshal(raw, &terms)
		var images []string
		for _, term := range terms {
			images = append(images, cmp.Or(term.ID, term.Alias))
		}
		if !slices.Contains(images, "") {
			text = strings.Join(images, ", ")
		}
	}
	return words.Shorten(text)
}

var smallQuantity = regexp.MustCompile(`^[0-9.]{1,20}([kMGT]|[KMGT]i)$`)

// loosely spells a value without its order, its empty parts, and the units of its quantities and durations.
func loosely(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if text := loosely(child); text != "" {
				parts = append(parts, strconv.Quote(key)+text)
			}
		}
	case []any:
		parts = lo.Compact(lo.Map(value, func(item any, _ int) string { return loosely(item) }))
	case string:
		if smallQuantity.MatchString(value) {
			quantity, _ := resource.ParseQuantity(value)
			return fmt.Sprint(quantity.AsApproximateFloat64())
		}
		if duration, err := time.ParseDuration(value); err == nil {
			return duration.String()
		}
		return lo.Ternary(value == "", "", strconv.Quote(value))
	default:
		return lo.Ternary(value == nil || value == false || value == 0.0, "", fmt.Sprint(value))
	}
	slices.Sort(parts)
	return lo.Ternary(len(parts) == 0, "", "("+strings.Join(slices.Compact(parts), ",")+")")
}
