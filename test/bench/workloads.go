package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/awslabs/operatorpkg/status"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// These make 10 nodes a second, where Karpenter was seen to pick about one. Two cores cannot serve twice as many.
const (
	poolsPerWave = 5
	wavePeriod   = 5 * time.Second
)

// moveWorkloads takes one controller from the largest stall through a rollout of every node.
func (b *bench) moveWorkloads() {
	b.erase(recordsFolder)
	r := b.startController()
	defer r.Stop()
	b.awaitAll(func(p fixtures.Pool) bool { return p.Name == flipping || isStalled(p) })
	r.medianPass(2, interval+time.Second)
	stallPeak := r.peak()

	b.dropPDBs(0, appsPerPool/2)
	b.blockersWithOutages()
	b.dropPDBs(appsPerPool/2, appsPerPool)

	since, largest := time.Now(), 0
	b.judgeWrites("writes in a rollout of every node and pod", r, func() {
		for first := 0; first < nodesPerPool; first += podsPerDeployment {
			b.progress("replacing %d nodes with their pods", b.loaded.pools*podsPerDeployment)
			for _, pools := range lo.Chunk(lo.Range(b.loaded.pools), poolsPerWave) {
				next := time.After(wavePeriod)
				b.replaceWithPods(pools, first, func() { largest = max(largest, b.largestStatus()) })
				<-next
			}
		}
		b.note("time in which every node and pod is replaced", "%s", short(time.Since(since)))
		b.awaitAll(func(p fixtures.Pool) bool { return p.Name == flipping || isRolledOut(p) })
	})
	var records []v1.DisruptionRecord
	Eventually(func() int {
		records = b.WholeRecords("")
		return lo.CountBy(records, func(record v1.DisruptionRecord) bool {
			return record.EndTime != nil && !slices.ContainsFunc(record.Workloads, v1.Workload.IsDown)
		})
	}).WithPolling(interval).Should(Equal(b.loaded.nodes), "records that are whole")

	peak := r.peak()
	b.judge("peak memory in that rollout", "1.15 times that with every node held", ratio(peak, stallPeak) <= 1.15,
		"%s, %.2f times %s", peak, ratio(peak, stallPeak), stallPeak)
	b.judge("size of a pool's status in that rollout", "under 16 KiB", largest < 16<<10, "%.1f KiB", float64(largest)/1024)
	b.judgeRecordWrites(records, b.requestsSince(r, since))
}

// dropPDBs deletes those of a half-open range of every pool's apps.
func (b *bench) dropPDBs(from, to int) {
	inParallel(0, b.loaded.pools, func(pool int) {
		for app := from; app < to; app++ {
			b.erase(fmt.Sprint(pdbsFolder, namespaceOf(pool), "/service-", app))
		}
	})
}

// blockersWithOutages has half the workloads hold their nodes, while the other half would go down.
func (b *bench) blockersWithOutages() {
	blockers := b.runPlugin("blockers")
	unprotected := b.loaded.nodes * appsPerPool / podsPerDeployment / 2
	Expect(strings.Join(strings.Fields(blockers.output()), " ")).
		To(ContainSubstring(fmt.Sprint(" ", unprotected, " workloads would go down")))
	b.judgeLength("length of `blockers` with 2,500 outages", 350, blockers)
	kubectl := b.getEverything(func(soFar cost) bool { return blockersShares.areMet(blockers, soFar) })
	b.judgeCommand("`blockers` with 2,500 outages and every node held", blockersShares, blockers, kubectl)
}

// replaceWithPods plays one wave, which takes all the pods of some Deployments. In every tenth pool they go before
// their successors are Ready, which is an outage.
func (b *bench) replaceWithPods(pools []int, first int, look func()) {
	waves := make([]wave, len(pools))
	inParallel(0, len(waves), func(i int) {
		waves[i] = b.launchWave(pools[i], first)
		if pools[i]%10 != 0 {
			storeEach(b, podsFolder, waves[i].pods(b, true))
		}
		evicted, now := waves[i].pods(b, false), metav1.Now()
		for _, pod := range evicted {
			pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = &now, new(int64(0))
			target := corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, LastTransitionTime: now}
			pod.Status.Conditions = append(pod.Status.Conditions, target)
		}
		storeEach(b, podsFolder, evicted)
		removeEach(b, podsFolder, evicted)
	})
	look()
	inParallel(0, len(waves), func(i int) {
		w := waves[i]
		removeEach(b, nodesFolder, w.nodes)
		removeEach(b, claimsFolder, w.claims)
		if w.pool%10 == 0 {
			storeEach(b, podsFolder, w.pods(b, true))
		}
	})
	look()
}

// wave has the old machines of one pool that go together.
type wave struct {
	pool, first int
	claims      []*karpv1.NodeClaim
	nodes       []*corev1.Node
}

// successorOf names what replaces a node or one of its pods. As in a cluster, the name is no longer than the old one.
func successorOf(name string) string { return strings.Replace(name, "node-", "next-", 1) }

// launchWave adds the new machines, and has the old ones begin to drain.
func (b *bench) launchWave(pool, first int) wave {
	w, now := wave{pool: pool, first: first}, metav1.Now()
	var claims []*karpv1.NodeClaim
	var nodes []*corev1.Node
	for _, name := range b.loaded.nodeNames[pool][first : first+podsPerDeployment] {
		claim, node := &karpv1.NodeClaim{}, &corev1.Node{}
		Expect(b.Client.Get(ctx, client.ObjectKey{Name: name}, claim)).To(Succeed())
		Expect(b.Client.Get(ctx, client.ObjectKey{Name: name}, node)).To(Succeed())
		newClaim, newNode := copyAs(claim, successorOf(name)), copyAs(node, successorOf(name))
		newClaim.CreationTimestamp, newNode.Spec.ProviderID = now, "test://"+newNode.Name
		newClaim.Status.NodeName, newClaim.Status.ProviderID = newNode.Name, newNode.Spec.ProviderID
		newClaim.Status.Conditions = slices.DeleteFunc(newClaim.Status.Conditions, func(c status.Condition) bool {
			return c.Type == karpv1.ConditionTypeDrifted
		})
		claim.DeletionTimestamp, claim.Finalizers = &now, []string{karpv1.TerminationFinalizer}
		picked := trueCondition(karpv1.ConditionTypeDisruptionReason, "Drifted")
		claim.Status.Conditions = append(claim.Status.Conditions, picked)
		w.claims, w.nodes = append(w.claims, claim), append(w.nodes, node)
		claims, nodes = append(claims, newClaim), append(nodes, newNode)
	}
	storeEach(b, nodesFolder, nodes)
	storeEach(b, claimsFolder, append(claims, w.claims...))
	return w
}

// pods returns those of the old nodes, or their successors.
func (w wave) pods(b *bench, areSuccessors bool) []*corev1.Pod {
	return lo.Times(appsPerPool*podsPerDeployment, func(i int) *corev1.Pod {
		pod := b.replica(w.pool, i%appsPerPool, w.first+i/appsPerPool)
		if areSuccessors {
			pod = copyAs(pod, successorOf(pod.Name))
			pod.CreationTimestamp, pod.Spec.NodeName = metav1.Now(), successorOf(pod.Spec.NodeName)
			setReady(pod, true)
		}
		return pod
	})
}

// largestStatus counts Karpenter's conditions too.
func (b *bench) largestStatus() (bytes int) {
	list := untypedPools()
	Expect(b.Client.List(ctx, list)).To(Succeed())
	for _, pool := range list.Items {
		bytes = max(bytes, len(lo.Must(json.Marshal(pool.Object["status"]))))
	}
	return bytes
}

func (b *bench) judgeOutages(down []v1.DisruptionRecord) {
	var expected []string
	for pool := 0; pool < b.loaded.pools; pool += 10 {
		expected = append(expected, b.loaded.nodeNames[pool]...)
	}
	missed, invented := lo.Difference(expected, lo.Map(down, func(r v1.DisruptionRecord, _ int) string { return r.NodeName }))
	if wrong := slices.Concat(missed, invented); len(wrong) > 0 {
		b.progress("the wrong records include those of %s", strings.Join(lo.Slice(wrong, 0, 10), ", "))
	}
	b.judge("outages in that rollout", "in the record of each node that had one, and in no other",
		len(missed)+len(invented) == 0, "%d of %d, and %d others", len(expected)-len(missed), len(expected), len(invented))
}

func (b *bench) judgeRecordWrites(records []v1.DisruptionRecord, requests []cluster.Request) {
	writes := lo.Filter(requests, func(request cluster.Request, _ int) bool {
		return request.IsWrite() && request.ObjectRef.Resource == v1.RecordResource
	})
	closest := measureSpacing(writes, time.Time{}, nil).closest
	counts := lo.CountValuesBy(writes, nameOf)
	down, others := lo.FilterReject(records, func(record v1.DisruptionRecord, _ int) bool {
		return lo.SomeBy(record.Workloads, func(w v1.Workload) bool { return w.Outage != nil })
	})
	b.judgeOutages(down)
	most := func(records []v1.DisruptionRecord) int {
		return lo.Max(lo.Map(records, func(record v1.DisruptionRecord, _ int) int { return counts[record.Name] }))
	}
	Expect(most(others)).NotTo(BeZero(), "the audit log names no record")
	b.judge("writes to a record in that rollout", "an interval apart, and three in all when nothing is held or down",
		closest >= interval && most(others) <= 3, "at least %s apart; at most %d, and %d for the %d with an outage",
		closest.Truncate(time.Millisecond), most(others), most(down), len(down))
}
