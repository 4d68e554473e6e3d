package plugin_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// went adds the record of a node that began to go so long ago, and took three minutes.
func (w *world) went(pool string, cause v1.Cause, since, lifetime time.Duration, workloads ...v1.Workload) *v1.Record {
	name := fmt.Sprint("gone-", len(w.objects[v1.RecordResource]))
	record := &v1.DisruptionRecord{TypeMeta: servedKinds[v1.RecordResource], ObjectMeta: metav1.ObjectMeta{Name: name}, Record: v1.Record{
		NodePool: pool, NodeClaim: name, NodeName: "ip-" + name, Cause: cause, Workloads: workloads,
		LaunchTime: new(ago(since + lifetime)), StartTime: new(ago(since)), EndTime: new(ago(since - 3*time.Minute)),
	}}
	w.add(v1.RecordResource, record)
	return &record.Record
}

func deployment(namespace, name string, isForced bool) v1.Workload {
	return v1.Workload{Namespace: namespace, Kind: "Deployment", Name: name, Pods: 2, Forced: isForced}
}

var _ = Describe("history", func() {
	var w *world
	BeforeEach(func() {
		w = newWorld()
		w.machine(w.pool("web", "{}"), 1)
		w.went("web", "Drifted", 7*time.Hour, 10*time.Hour, deployment("shop", "cart", true), deployment("search", "indexer", false))
		w.went("web", v1.CauseInterrupted, time.Hour, 2*time.Hour, deployment("search", "indexer", false))
		w.went("retired", v1.CauseExpired, 50*time.Hour, 720*time.Hour, deployment("shop", "cart", false))
	})

	DescribeTable("lists the newest first", func(flags string, want ...string) {
		items := decode[struct{ Items []v1.Record }](w.onMonday("history -o json " + flags)).Items
		Expect(lo.Map(items, func(r v1.Record, _ int) string { return r.NodeClaim })).To(HaveExactElements(want))
	},
		Entry(nil, "", "gone-1", "gone-0"),
		Entry(nil, "--since 3D", "gone-1", "gone-0", "gone-2"),
		Entry(nil, "--since 7d -n shop", "gone-0", "gone-2"),
		Entry(nil, "--since 7d retired", "gone-2"),
		Entry(nil, "--cause interrupted", "gone-1"),
		Entry(nil, "-n absent"),
	)

	It("sums up each pool, and says how far back it can see", func() {
		Expect(w.onMonday("history").prose()).To(And(ContainSubstring("web 2 6h 1 Drifted, 1 Interrupted"), ContainSubstring("The records reach back to Sat 2026-02-28")))
	})

	It("tells a namespace what was forced, and nothing of other namespaces", func() {
		Expect(w.onMonday("history -n shop").prose()).To(And(ContainSubstring("Deployment shop/cart 2 yes 6h57m ago"), Not(ContainSubstring("indexer"))))
	})

	It("stays bounded", func() {
		for i := range 3000 {
			w.went(fmt.Sprint("pool-", i%100), "Drifted", time.Hour, time.Hour, deployment("shop", fmt.Sprint("app-", i), false))
		}
		Expect(strings.Count(w.onMonday("history").out, "\n")).To(BeNumerically("<", 60))
	})

	DescribeTable("refuses", func(flags, want string) {
		Expect(w.onMonday("history " + flags)).To(And(HaveField("Code()", 2), HaveField("Text()", ContainSubstring(want))))
	},
		Entry(nil, "wbe", "wbe"),
		Entry(nil, "--cause Bored", "Interrupted"),
		Entry(nil, "--since yesterday", "--since"),
	)

	It("falls back on Karpenter's events, and says so", func() {
		Expect(recorded("node-is-gone").onMonday("history").prose()).To(And(
			MatchRegexp(`node-7 Drifted \S+ shop/web`), ContainSubstring("from Karpenter's events")))
	})

	It("gives explain a node that is gone, and estimate a pace", func() {
		Expect(w.onMonday("explain node/ip-gone-0").prose()).To(And(
			ContainSubstring("It went 6h57m ago as Drifted"), ContainSubstring("forced out Deployment shop/cart"), ContainSubstring("evicted Deployment search/indexer")))
		Expect(w.onMonday("estimate web -o json").Text()).To(And(ContainSubstring(`"perNodeSeconds": 180`), ContainSubstring(`"perNodeBasis": "Recorded"`)))
	})
})

var _ = DescribeTable("churn, where 12 nodes went within an hour,", func(size int, cause v1.Cause, lifetime time.Duration, isChurn bool) {
	w := newWorld()
	pool := w.pool("web", "{}")
	for n := range size {
		w.machine(pool, n).claim.CreationTimestamp = ago(lo.Ternary(n < 2, 5*time.Minute, 50*time.Hour))
	}
	for i := range 12 {
		w.went("web", cause, time.Duration(4+4*i)*time.Minute, lifetime, deployment("shop", "cart", false))
	}
	for _, command := range []string{"status", "explain web"} {
		Expect(strings.Contains(w.onMonday(command).Text(), "Moved most: Deployment shop/cart (24 pods)")).To(Equal(isChurn), command)
	}
},
	Entry("is told of a small pool that consolidates them", 3, v1.Cause("Underutilized"), 8*time.Minute, true),
	Entry("is told of one whose nodes the cloud takes back", 3, v1.CauseInterrupted, 8*time.Minute, true),
	Entry("is not told of a pool of 40", 40, v1.Cause("Underutilized"), 8*time.Minute, false),
	Entry("is not told of a rollout", 3, v1.Cause("Drifted"), 8*time.Minute, false),
	Entry("is not told of a pool that shrinks", 2, v1.Cause("Underutilized"), 10*time.Hour, false),
	Entry("is not told of a batch pool whose nodes go once they are empty", 2, v1.Cause("Empty"), 8*time.Minute, false),
	Entry("is not told of a batch pool that scales to nothing and back", 2, v1.Cause("Underutilized"), time.Minute, false),
)
