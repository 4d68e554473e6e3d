package upgrade_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
)

var (
	// prose are the fields for people, whose wording can change.
	prose = []string{"message", "summary", "fix", "command", "when", "effect", "why", "error", "assumptions", "warnings", "unforeseen"}
	// ofTheMoment are those that go by when they were last worked out.
	ofTheMoment = []string{"observedTime", "lastUpdateTime", "secondsAtLimit", "secondsWaiting", "secondsStalled"}
)

// lostPaths describes each path of a released JSON document that the current one lacks, or has with another type or
// value. Of the loose fields, only the type counts.
func lostPaths(released, current string, loose ...string) []string {
	GinkgoHelper()
	var before, after any
	Expect(json.Unmarshal([]byte(released), &before)).To(Succeed(), released)
	Expect(json.Unmarshal([]byte(current), &after)).To(Succeed(), current)
	return compare("", before, after, loose)
}

func compare(path string, before, after any, loose []string) (lost []string) {
	if reflect.TypeOf(before) != reflect.TypeOf(after) {
		return []string{fmt.Sprintf("%s was a %T, and is a %T", path, before, after)}
	}
	switch before := before.(type) {
	case map[string]any:
		for key, was := range before {
			is, found := after.(map[string]any)[key]
			if !found && key == "command" {
				// One that takes a workload down is only the second choice.
				is, found = after.(map[string]any)["otherCommand"]
			}
			if !found {
				lost = append(lost, fmt.Sprintf("%s.%s is gone, and was %v", path, key, was))
			} else if !slices.Contains(loose, key) || reflect.TypeOf(was) != reflect.TypeOf(is) {
				lost = append(lost, compare(path+"."+key, was, is, loose)...)
			}
		}
	case []any:
		after := after.([]any)
		if len(before) != len(after) {
			return []string{fmt.Sprintf("%s had %d items, and has %d", path, len(before), len(after))}
		}
		for i := range before {
			lost = append(lost, compare(fmt.Sprintf("%s[%d]", path, i), before[i], after[i], loose)...)
		}
	default:
		if before != after {
			return []string{fmt.Sprintf("%s was %v, and is %v", path, before, after)}
		}
	}
	return lost
}

func toJSON(value any) string { return string(lo.Must(json.Marshal(value))) }

var _ = DescribeTable("the comparison of JSON finds", func(current string, want ...string) {
	Expect(lostPaths(`{"items": [{"nodes": 1, "end": null, "message": "old"}]}`, current, prose...)).To(ConsistOf(want))
},
	Entry("nothing in a new field or wording", `{"items": [{"nodes": 1, "end": null, "message": "new", "more": 2}]}`),
	Entry("a field that is gone", `{"items": [{"nodes": 1, "message": "old"}]}`, ".items[0].end is gone, and was <nil>"),
	Entry("another value", `{"items": [{"nodes": 2, "end": null, "message": "old"}]}`, ".items[0].nodes was 1, and is 2"),
	Entry("another type, in prose too", `{"items": [{"nodes": 1, "end": null, "message": true}]}`, ".items[0].message was a string, and is a bool"),
	Entry("an item that is gone", `{"items": []}`, ".items had 1 items, and has 0"),
)
