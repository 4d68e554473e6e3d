package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// cloudNodeClass has a real cloud's size: 4 KiB of user data, 20 tags and two disks.
func cloudNodeClass() string {
	tags := lo.Times(20, func(i int) string { return fmt.Sprintf("example.com/tag-%d: value-%d", i, i) })
	return fmt.Sprintf(`{userData: %q, tags: {%s}, blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 20Gi, volumeType: gp3, encrypted: true}},
		{deviceName: /dev/xvdb, ebs: {volumeSize: 200Gi, volumeType: gp3, encrypted: true}}]}`, strings.Repeat("echo a line of a start-up script\n", 128), strings.Join(tags, ", "))
}

// onNodeClass is a patch for a pool's spec.
func onNodeClass(name string) string {
	return "{template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: " + name + "}}}}"
}

// resolve writes a status as the provider does: five images, and six subnets in an order that the turn changes.
func (b *bench) resolve(name string, generation int64, turn int) {
	images := lo.Times(5, func(i int) string {
		return fmt.Sprintf(`{"id": %q, "name": "amazon-eks-node-al2023-x86_64-standard-1.34-v2026010%d", "requirements": [{"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]}]}`, fixtures.Image(i+1), i)
	})
	subnets := lo.Times(6, func(i int) string {
		return fmt.Sprintf(`{"id": "subnet-%017d", "zone": "zone-%d"}`, (i+turn)%6, (i+turn)%3)
	})
	conditions := lo.Map([]string{"AMIsReady", "SubnetsReady", "SecurityGroupsReady", "InstanceProfileReady", "ValidationSucceeded", "Ready"}, func(kind string, _ int) string {
		return fmt.Sprintf(`{"type": %[1]q, "reason": %[1]q, "status": "True", "message": "", "observedGeneration": %d, "lastTransitionTime": "2026-01-01T00:00:00Z"}`, kind, generation)
	})
	class := &unstructured.Unstructured{}
	Expect(class.UnmarshalJSON(fixtures.EC2NodeClass(name))).To(Succeed())
	Expect(b.Client.Status().Patch(ctx, class, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"amis": [%s], "subnets": [%s], "conditions": [%s]}}`,
		strings.Join(images, ","), strings.Join(subnets, ","), strings.Join(conditions, ","))))).To(Succeed())
}

func (b *bench) addNodeClass(name string) {
	b.CreateEC2NodeClass(name, cloudNodeClass())
	b.resolve(name, 1, 0)
}

// rewriteNodeClasses has the provider rewrite every status twice.
func (b *bench) rewriteNodeClasses() {
	for turn, ticks := 0, time.Tick(30*time.Millisecond); turn < 2*b.pools; turn++ {
		<-ticks
		b.resolve(poolName(turn%b.pools), 1, rand.Intn(6))
	}
}

// editNodeClasses leaves every pool on a NodeClass that is still at its first generation.
func (b *bench) editNodeClasses() {
	isTrue := func(p fixtures.Pool) bool { return p.RolledOut().Status == metav1.ConditionTrue }
	const shared = "shared"
	b.addNodeClass(shared)
	r := b.startController()
	defer r.Stop()
	b.awaitAll(isTrue)

	// Each edit follows the last answer at once, which is the worst case for a pass a second.
	edited := min(20, b.pools)
	delays := lo.Times(edited, func(i int) time.Duration {
		return lo.Duration(func() {
			b.EditEC2NodeClass(poolName(i), "{ipPrefixCount: 1}")
			Eventually(func() bool { return isTrue(b.Pool(poolName(i))) }).WithPolling(10 * time.Millisecond).Should(BeFalse())
		})
	})
	slices.Sort(delays)
	p95 := delays[len(delays)*95/100-1]
	report("from an edit of a NodeClass to RolledOut leaving True, p95", "1.5s", p95 <= 1500*time.Millisecond, "%s", short(p95))

	useNodeClass := func(nameOf func(int) string) {
		inParallel(0, b.pools, func(i int) { b.EditPool(poolName(i), onNodeClass(nameOf(i))) })
		b.awaitAll(isTrue)
	}
	useNodeClass(func(int) string { return shared })
	time.Sleep(interval)
	since := time.Now()
	b.resolve(shared, b.EditEC2NodeClass(shared, "{ipPrefixCount: 1}"), 0)
	b.awaitAll(func(p fixtures.Pool) bool { return !isTrue(p) })
	b.awaitAll(isTrue)
	writes := lo.GroupBy(b.statusWritesSince(r, since), func(write cluster.Request) string { return write.ObjectRef.Name })
	closest := time.Hour
	for _, ofPool := range writes {
		for i := 1; i < len(ofPool); i++ {
			closest = min(closest, ofPool[i].Received.Sub(ofPool[i-1].Received))
		}
	}
	report(fmt.Sprintf("writes for an edit of a NodeClass that %d pools share", b.pools), "one a pool an interval", closest >= interval,
		"%d in all, at least %s apart for a pool", len(lo.Flatten(lo.Values(writes))), short(closest))

	for i := range edited {
		Expect(b.Kubectl("delete", "ec2nodeclass", poolName(i))).NotTo(BeEmpty())
		b.addNodeClass(poolName(i))
	}
	useNodeClass(poolName)
}
