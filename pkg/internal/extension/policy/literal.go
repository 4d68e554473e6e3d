package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// margin is the indentation of an expression in the template.
const margin = "      "

// literal spells the JSON form of a value in CEL.
func literal(value any) string {
	var tree any
	lo.Must0(json.Unmarshal(lo.Must(json.Marshal(value)), &tree))
	return spell(tree, margin)
}

func spell(value any, indent string) string {
	// Kubernetes refuses a literal whose members differ in type, unless each is dyn.
	member := func(value any) string { return "dyn(" + spell(value, indent+"  ") + ")" }
	block := func(open string, members []string, end string) string {
		return open + "\n" + indent + "  " + strings.Join(members, ",\n"+indent+"  ") + "\n" + indent + end
	}
	switch value := value.(type) {
	case map[string]any:
		return block("{", lo.Map(slices.Sorted(maps.Keys(value)), func(key string, _ int) string {
			return strconv.Quote(key) + ": " + member(value[key])
		}), "}")
	case []any:
		return block("[", lo.Map(value, func(item any, _ int) string { return member(item) }), "]")
	case string:
		return strconv.Quote(value)
	default:
		return fmt.Sprint(value)
	}
}
