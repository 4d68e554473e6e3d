package main

import (
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/awslabs/operatorpkg/status"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// lastingNode is the node of each pool from which the others are copied. A rollout replaces a pool's first nodes,
// and departures take its last.
const lastingNode = nodesPerPool / 2

// cloudMachine has a real cloud's size: 20 labels, 30 images and five long requirements.
func cloudMachine(pool, name string) fixtures.Machine {
	machine := fixtures.NewMachine(pool, name)
	node, claim := machine.Node, machine.Claim
	claim.Spec.NodeClassRef = &karpv1.NodeClassReference{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass", Name: pool}
	claim.Status.ImageID = fixtures.Image(1)
	for i := len(node.Labels); i < 20; i++ {
		node.Labels[fmt.Sprint("cloud.example.com/instance-property-", i)] = fmt.Sprint("value-", i)
	}
	maps.Copy(claim.Labels, node.Labels)

	capacity := corev1.ResourceList{
		"cpu": resource.MustParse("16"), "memory": resource.MustParse("64Gi"),
		"pods": resource.MustParse("110"), "ephemeral-storage": resource.MustParse("100Gi"),
	}
	node.Status.Capacity, node.Status.Allocatable = capacity, capacity
	claim.Status.Capacity, claim.Status.Allocatable = capacity, capacity
	for _, pressure := range []corev1.NodeConditionType{
		corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure,
	} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
			Type: pressure, Status: corev1.ConditionFalse,
			Reason: "KubeletHasNo" + string(pressure), Message: "kubelet has no pressure of this kind",
			LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		})
	}
	node.Status.Images = lo.Times(30, func(i int) corev1.ContainerImage {
		repository := fmt.Sprint("images.example.com/platform/team/service-", i)
		return corev1.ContainerImage{SizeBytes: 1e8, Names: []string{withDigest(repository), repository + ":v1.23.4"}}
	})
	claim.Spec.Requirements = lo.Times(5, func(i int) karpv1.NodeSelectorRequirementWithMinValues {
		return karpv1.NodeSelectorRequirementWithMinValues{
			Key: fmt.Sprint("cloud.example.com/requirement-", i), Operator: corev1.NodeSelectorOpIn,
			Values: lo.Times(20, func(j int) string { return fmt.Sprintf("m%dg.%dxlarge", i, j) }),
		}
	})
	conditions := []string{"Launched", "Registered", "Initialized", "ConsistentStateFound", "Ready"}
	claim.Status.Conditions = lo.Map(conditions, func(name string, _ int) status.Condition {
		return trueCondition(name, name)
	})
	return machine
}

func trueCondition(kind, reason string) status.Condition {
	return status.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, LastTransitionTime: metav1.Now()}
}

func withDigest(repository string) string {
	return fmt.Sprintf("%s@sha256:%x", repository, sha256.Sum256([]byte(repository)))
}

// copyMachines gives a pool the machines of a half-open range.
func (b *bench) copyMachines(pool, from, to int) {
	key := client.ObjectKey{Name: nodeName(pool, lastingNode)}
	firstClaim, firstNode := &karpv1.NodeClaim{}, &corev1.Node{}
	Expect(b.Client.Get(ctx, key, firstClaim)).To(Succeed())
	Expect(b.Client.Get(ctx, key, firstNode)).To(Succeed())
	var claims []*karpv1.NodeClaim
	var nodes []*corev1.Node
	for i := from; i < to; i++ {
		name := nodeName(pool, i)
		claim, node := copyAs(firstClaim, name), copyAs(firstNode, name)
		node.Spec.ProviderID = "test://" + name
		claim.Status.NodeName, claim.Status.ProviderID = name, node.Spec.ProviderID
		claims, nodes = append(claims, claim), append(nodes, node)
	}
	store(b, claimsFolder, claims)
	store(b, nodesFolder, nodes)
}

// markHeld does what Karpenter would to the nodes of a pool: it marks each Drifted, and says on it why it stays.
func (b *bench) markHeld(pool int) {
	claims, now := lo.ToSlicePtr(b.NodeClaims(poolName(pool))), metav1.Now()
	var events []*corev1.Event
	for _, claim := range claims {
		drifted := trueCondition(karpv1.ConditionTypeDrifted, "NodePoolDrifted")
		claim.Status.Conditions = append(claim.Status.Conditions, drifted)
		events = append(events, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: metav1.NamespaceDefault, Name: claim.Name + ".blocked",
				UID: uuid.NewUUID(), CreationTimestamp: now,
			},
			InvolvedObject: corev1.ObjectReference{APIVersion: "karpenter.sh/v1", Kind: "NodeClaim", Name: claim.Name},
			Type:           corev1.EventTypeNormal, Reason: "DisruptionBlocked",
			Source:         corev1.EventSource{Component: "karpenter"},
			Message:        "Pdb prevents pod evictions (PodDisruptionBudget=[" + namespaceOf(pool) + "/service-0])",
			FirstTimestamp: now, LastTimestamp: now,
		})
	}
	store(b, claimsFolder, claims)
	store(b, eventsFolder, events)
}
