package publish

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var _ = DescribeTable("an update that has settled is needed again", func(change func(*Update)) {
	settled, update := Settled{}, edit(&snapshot.Pool{}, frozen, whole)
	Expect(settled.IsNeeded(update)).To(BeTrue())
	update.Pool = written(update)
	for range 2 {
		Expect(settled.IsNeeded(update)).To(BeFalse())
	}

	update.Assessment = new(*update.Assessment)
	change(&update)
	for range 2 {
		Expect(settled.IsNeeded(update)).To(BeTrue())
	}
},
	Entry("when the pool loses the field", func(u *Update) {
		u.Pool = new(*u.Pool)
		u.Pool.Status.Disruption = nil
	}),
	Entry("when a count changes", func(u *Update) { u.Assessment.Status.Nodes++ }),
	Entry("when the rollout changes", func(u *Update) {
		u.Assessment.Status.Rollout = new(*u.Assessment.Status.Rollout)
		u.Assessment.Status.Rollout.Replaced++
	}),
	Entry("when only a condition changes", func(u *Update) {
		u.Assessment.Conditions = edit(&snapshot.Pool{}, open, whole).Assessment.Conditions
	}),
)

var _ = It("an update that has settled without the field is needed once the CRD has it", func() {
	settled, update := Settled{}, edit(&snapshot.Pool{}, frozen, absent)
	update.Pool = written(update)
	Expect(settled.IsNeeded(update)).To(BeFalse())
	update.Served = whole
	Expect(settled.IsNeeded(update)).To(BeTrue())
})
