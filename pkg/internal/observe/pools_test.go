package observe

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var _ = Describe("the view of the pools", func() {
	var pools *Pools
	var news int
	BeforeEach(func() {
		pools = &Pools{byName: map[string]*snapshot.Pool{}, OnChange: func() { news++ }}
		pools.Put(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "9", Generation: 1})
		news = 0
	})

	It("keeps a reply until the watch has passed it", func() {
		reply := &snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "11", Generation: 1, Status: snapshot.PoolStatus{Disruption: &v1.DisruptionStatus{}}}
		pools.updateFromResponse(reply)
		pools.Put(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "10", Generation: 1})
		pools.Put(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "11", Generation: 1})
		Expect(pools.Get("web")).To(BeIdenticalTo(reply))
		Expect(news).To(BeZero())

		pools.Put(&snapshot.Pool{Name: "web", UID: "first", ResourceVersion: "12", Generation: 1})
		Expect(pools.Get("web").ResourceVersion).To(Equal("12"))
		Expect(news).To(Equal(1), "the field has gone")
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

	It("takes a status.disruption of another shape as not ours", func() {
		Expect(trimPool(overlaid[nodePoolObject](`status: {disruption: {allowed: many}}`, "")).Status.Disruption).To(BeNil())
	})
})
