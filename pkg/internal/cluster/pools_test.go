package cluster

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var _ = Describe("the view of the pools", func() {
	var pools *Pools
	var changes int
	BeforeEach(func() {
		pools = newPools()
		pools.OnChange = func() { changes++ }
		pools.Put(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "9", Generation: 1})
		changes = 0
	})

	It("keeps a reply until the watch has passed it", func() {
		reply := &snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "11", Generation: 1, Status: snapshot.PoolStatus{Disruption: &v1.DisruptionStatus{}}}
		pools.updateFromResponse(reply)
		pools.Put(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "10", Generation: 1})
		pools.Put(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "11", Generation: 1})
		Expect(pools.Get("web")).To(BeIdenticalTo(reply))
		Expect(changes).To(BeZero())

		pools.Put(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "12", Generation: 1})
		Expect(pools.Get("web").ResourceVersion).To(Equal("12"))
		Expect(changes).To(Equal(1), "the field has gone")
	})

	It("lets no late reply bring back a deleted pool", func() {
		pools.Delete(&snapshot.Pool{Name: "web", UID: "first"})
		pools.updateFromResponse(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "10"})
		Expect(pools.List()).To(BeEmpty())
	})

	It("lets no late deletion remove a successor", func() {
		pools.updateFromResponse(&snapshot.Pool{Name: "web", UID: "second", ResourceVersion: "20", Generation: 1})
		pools.Delete(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "15"})
		Expect(pools.Get("web")).To(HaveField("UID", BeEquivalentTo("second")))
	})

	It("takes a fresh list even if its versions are lower, as after a restore of etcd", func() {
		pools.Replace([]*snapshot.Pool{{Name: "web", UID: "first", ResourceVersion: "3", Generation: 1}})
		pools.Put(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "4", Generation: 2})
		Expect(pools.Get("web").Generation).To(BeEquivalentTo(2))
	})

	It("takes a status.disruption of another shape as not ours", func() {
		Expect(trimPool(overlaid[nodePoolObject](`status: {disruption: {allowed: many}}`, "")).Status.Disruption).To(BeNil())
	})
})
