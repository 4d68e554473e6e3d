package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// usualBudgets freezes one reason once a week, on a day that no run of the benchmark reaches.
func usualBudgets() string {
	const format = `[{nodes: "20%%"}, {nodes: "0", reasons: [Underutilized], schedule: "0 9 * * %d", duration: 8h}]`
	return fmt.Sprintf(format, (time.Now().UTC().Weekday()+3)%7)
}

// freezeAfter returns budgets that freeze at the first whole minute after the given delay.
func freezeAfter(delay time.Duration) (budgets string, edge time.Time) {
	edge = time.Now().UTC().Add(delay + time.Minute).Truncate(time.Minute)
	const format = `[{nodes: "20%%"}, {nodes: "0", schedule: "%d %d * * *", duration: 1h}]`
	return fmt.Sprintf(format, edge.Minute(), edge.Hour()), edge
}

// onNodeClass is a patch for a pool's spec.
func onNodeClass(name string) string {
	return "{template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: " + name + "}}}}"
}

// addNodeClass adds one of a real cloud's size: 4 KiB of user data, 20 tags and two disks.
func (b *bench) addNodeClass(name string) {
	tags := lo.Times(20, func(i int) string { return fmt.Sprintf("example.com/tag-%d: value-%d", i, i) })
	b.CreateEC2NodeClass(name, fmt.Sprintf(`{userData: %q, tags: {%s}, blockDeviceMappings: [
		{deviceName: /dev/xvda, ebs: {volumeSize: 20Gi, volumeType: gp3, encrypted: true}},
		{deviceName: /dev/xvdb, ebs: {volumeSize: 200Gi, volumeType: gp3, encrypted: true}}]}`,
		strings.Repeat("echo a line of a start-up script\n", 128), strings.Join(tags, ", ")))
	b.resolve(name, 1, 0)
}

// resolve writes a status as the provider does: five images, and six subnets in an order that the turn changes.
func (b *bench) resolve(name string, generation int64, turn int) {
	images := lo.Times(5, func(i int) string {
		return fmt.Sprintf(`{"id": %q, "name": "amazon-eks-node-al2023-x86_64-standard-1.34-v2026010%d",
			"requirements": [{"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]}]}`,
			fixtures.Image(i+1), i)
	})
	subnets := lo.Times(6, func(i int) string {
		return fmt.Sprintf(`{"id": "subnet-%017d", "zone": "zone-%d"}`, (i+turn)%6, (i+turn)%3)
	})
	kinds := []string{
		"AMIsReady", "SubnetsReady", "SecurityGroupsReady", "InstanceProfileReady", "ValidationSucceeded", "Ready",
	}
	conditions := lo.Map(kinds, func(kind string, _ int) string {
		return fmt.Sprintf(`{"type": %[1]q, "reason": %[1]q, "status": "True", "message": "", "observedGeneration": %d,
			"lastTransitionTime": "2026-01-01T00:00:00Z"}`, kind, generation)
	})
	patch := fmt.Appendf(nil, `{"status": {"amis": [%s], "subnets": [%s], "conditions": [%s]}}`,
		strings.Join(images, ","), strings.Join(subnets, ","), strings.Join(conditions, ","))
	class := &unstructured.Unstructured{}
	Expect(class.UnmarshalJSON(fixtures.EC2NodeClass(name))).To(Succeed())
	Expect(b.Client.Status().Patch(ctx, class, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
}

// Karpenter's own type would drop our part of a pool's status, so pools are read without a type.
func untypedPool(name string) *unstructured.Unstructured {
	pool := &unstructured.Unstructured{}
	pool.SetAPIVersion("karpenter.sh/v1")
	pool.SetKind("NodePool")
	pool.SetName(name)
	return pool
}

func untypedPools() *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("karpenter.sh/v1")
	list.SetKind("NodePoolList")
	return list
}

func decodePool(object runtime.Object) (pool fixtures.Pool) {
	Expect(json.Unmarshal(lo.Must(json.Marshal(object)), &pool)).To(Succeed())
	return pool
}

// awaitAll waits until every pool is current and passes the check.
func (b *bench) awaitAll(check func(fixtures.Pool) bool) {
	Eventually(func() []string {
		list := untypedPools()
		Expect(b.Client.List(ctx, list)).To(Succeed())
		for _, item := range list.Items {
			if pool := decodePool(&item); !pool.IsCurrent() || !check(pool) {
				return []string{pool.Name, pool.Rollout().Summary, pool.RolledOut().Message}
			}
		}
		return nil
	}).WithPolling(time.Second).Should(BeEmpty(), "a pool did not get the status that was waited for")
}

func isRolledOut(pool fixtures.Pool) bool { return pool.RolledOut().Status == metav1.ConditionTrue }
