package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/awslabs/operatorpkg/status"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// usualBudgets freezes one reason once a week, on a day that no run of the benchmark reaches.
func usualBudgets() string {
	return fmt.Sprintf(`[{nodes: "20%%"}, {nodes: "0", reasons: [Underutilized], schedule: "0 9 * * %d", duration: 8h}]`, (time.Now().UTC().Weekday()+3)%7)
}

func poolName(i int) string { return fmt.Sprint("pool-", i) }
func nodeName(i int) string { return fmt.Sprint("node-", i) }

// load adds pools and nodes up to the given totals. The nodes fill one pool after another.
func (b *bench) load(pools, nodes int) {
	progress("loading %d pools and %d nodes", pools, nodes)
	if pools > b.pools {
		inParallel(b.pools, pools, func(i int) { b.addNodeClass(poolName(i)) })
		took := lo.Duration(func() {
			inParallel(b.pools, pools, func(i int) { b.CreatePool(poolName(i), usualBudgets(), onNodeClass(poolName(i))) })
		})
		b.poolCost = took / time.Duration(pools-b.pools)
	}
	inParallel(b.nodes, nodes, func(i int) { b.CreateMachine(cloudMachine(poolName(i/nodesPerPool), nodeName(i))) })
	b.pools, b.nodes = pools, nodes
}

func inParallel(from, to int, do func(i int)) {
	const workers = 4
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := from + worker; i < to; i += workers {
				do(i)
			}
		})
	}
	group.Wait()
}

// cloudMachine has a real cloud's size: 20 labels, 30 images and five long requirements.
func cloudMachine(pool, name string) fixtures.Machine {
	machine := fixtures.NewMachine(pool, name)
	node, claim := machine.Node, machine.Claim
	claim.Spec.NodeClassRef, claim.Status.ImageID = &karpv1.NodeClassReference{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass", Name: pool}, fixtures.Image(1)
	for i := len(node.Labels); i < 20; i++ {
		node.Labels[fmt.Sprint("cloud.example.com/instance-property-", i)] = fmt.Sprint("value-", i)
	}
	maps.Copy(claim.Labels, node.Labels)

	capacity := corev1.ResourceList{"cpu": resource.MustParse("16"), "memory": resource.MustParse("64Gi"), "pods": resource.MustParse("110"), "ephemeral-storage": resource.MustParse("100Gi")}
	node.Status.Capacity, node.Status.Allocatable = capacity, capacity
	claim.Status.Capacity, claim.Status.Allocatable = capacity, capacity
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
			Type: pressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNo" + string(pressure), Message: "kubelet has no pressure of this kind",
			LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		})
	}
	node.Status.Images = lo.Times(30, func(i int) corev1.ContainerImage {
		repository := fmt.Sprint("images.example.com/platform/team/service-", i)
		return corev1.ContainerImage{SizeBytes: 1e8, Names: []string{fmt.Sprintf("%s@sha256:%x", repository, sha256.Sum256([]byte(repository))), repository + ":v1.23.4"}}
	})
	claim.Spec.Requirements = lo.Times(5, func(i int) karpv1.NodeSelectorRequirementWithMinValues {
		return karpv1.NodeSelectorRequirementWithMinValues{
			Key: fmt.Sprint("cloud.example.com/requirement-", i), Operator: corev1.NodeSelectorOpIn,
			Values: lo.Times(20, func(j int) string { return fmt.Sprintf("m%dg.%dxlarge", i, j) }),
		}
	})
	claim.Status.Conditions = lo.Map([]string{"Launched", "Registered", "Initialized", "ConsistentStateFound", "Ready"}, func(name string, _ int) status.Condition {
		return status.Condition{Type: name, Status: metav1.ConditionTrue, Reason: name, LastTransitionTime: metav1.Now()}
	})
	return machine
}

// storedPools reads all pools in one request.
func (b *bench) storedPools() []fixtures.Pool {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: "karpenter.sh", Version: "v1", Kind: "NodePoolList"})
	Expect(b.Client.List(ctx, list)).To(Succeed())
	var decoded struct{ Items []fixtures.Pool }
	Expect(json.Unmarshal(lo.Must(list.MarshalJSON()), &decoded)).To(Succeed())
	return decoded.Items
}

// awaitAll waits until every pool is current and passes the check.
func (b *bench) awaitAll(check func(fixtures.Pool) bool) {
	Eventually(func() int {
		return lo.CountBy(b.storedPools(), func(p fixtures.Pool) bool { return p.Disruption().ObservedGeneration == p.Generation && check(p) })
	}).WithPolling(time.Second).Should(Equal(b.pools))
}
