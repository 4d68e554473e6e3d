package records

import (
	"errors"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var _ = DescribeTable("the surplus records", func(options Options, want ...string) {
	aged := func(name string, hours time.Duration, open *v1.Record) *snapshot.RecordSummary {
		return &snapshot.RecordSummary{Name: name, LastTime: noon.Add(-hours * time.Hour), Open: open}
	}
	all := []*snapshot.RecordSummary{
		aged("new", 1, nil), aged("old", 3, nil),
		aged("draining", 9, &v1.Record{}), aged("abandoned", 5, &v1.Record{}),
	}
	names := []string{}
	for _, summary := range options.surplus(all, func(name string) bool { return name == "draining" }, noon) {
		names = append(names, summary.Name)
	}
	Expect(names).To(HaveExactElements(want))
},
	Entry("are none within the bounds", Options{Retention: 24 * time.Hour, Limit: 4}),
	Entry("are the old, but for a node that still drains",
		Options{Retention: 2 * time.Hour, Limit: 4}, "abandoned", "old"),
	Entry("are the oldest beyond the limit", Options{Retention: 24 * time.Hour, Limit: 3}, "abandoned"),
)

var _ = It("deletes the surplus behind any number of records that stay, and tries those again only rarely", func() {
	surplus := lo.Times(100, func(i int) *snapshot.RecordSummary { return &snapshot.RecordSummary{Name: fmt.Sprint(i)} })
	tries, counts := deletions{}, map[string]int{}
	for round := range 34 {
		before := lo.Sum(lo.Values(counts))
		tries.round(surplus, noon.Add(time.Duration(round)*retentionInterval), func(name string) error {
			counts[name]++
			return errors.New("denied")
		})
		Expect(lo.Sum(lo.Values(counts)) - before).To(Equal(maxFailures))
	}
	Expect(counts).To(And(HaveLen(100), HaveKeyWithValue("0", 2), HaveKeyWithValue("2", 1)))
})
