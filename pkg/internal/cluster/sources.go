package cluster

import (
	"errors"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// sources say where each kind is read, and how it is trimmed.
type sources struct {
	pools  kube.Source[*nodePoolObject, *snapshot.Pool]
	claims kube.Source[*nodeClaimObject, *snapshot.NodeClaim]
	nodes  kube.Source[*corev1.Node, *snapshot.Node]
	pods   kube.Source[*corev1.Pod, *snapshot.Pod]
	pdbs   kube.Source[*policyv1.PodDisruptionBudget, *snapshot.PDB]
	events kube.Source[*corev1.Event, *snapshot.Event]
	leases kube.Source[*coordinationv1.Lease, *snapshot.Lease]
	// records are whole, for the plugin.
	records kube.Source[*recordObject, v1.Record]
}

func newSources(config *rest.Config) (sources, error) {
	karpenter, karpenterErr := kube.NewClient(config, kube.KarpenterV1, runtime.ContentTypeJSON, kube.Kinds{
		"NodePool": &nodePoolObject{}, "NodePoolList": &list[nodePoolObject]{},
		"NodeClaim": &nodeClaimObject{}, "NodeClaimList": &list[nodeClaimObject]{},
	})
	core, coreErr := kube.NewClient(config, corev1.SchemeGroupVersion, runtime.ContentTypeProtobuf, kube.Kinds{
		"Node": nodeMask.Of(&corev1.Node{}), "NodeList": nodeMask.OfList(&corev1.NodeList{}),
		"Pod": podMask.Of(&corev1.Pod{}), "PodList": podMask.OfList(&corev1.PodList{}),
		"Event": &corev1.Event{}, "EventList": &corev1.EventList{},
	})
	policy, policyErr := kube.NewClient(config, policyv1.SchemeGroupVersion, runtime.ContentTypeProtobuf, kube.Kinds{
		"PodDisruptionBudget":     &policyv1.PodDisruptionBudget{},
		"PodDisruptionBudgetList": &policyv1.PodDisruptionBudgetList{},
	})
	leases, leasesErr := kube.NewClient(config, coordinationv1.SchemeGroupVersion, runtime.ContentTypeProtobuf, kube.Kinds{
		"Lease": &coordinationv1.Lease{}, "LeaseList": &coordinationv1.LeaseList{},
	})
	records, recordsErr := recordSource(config, wholeRecord)
	return sources{
		pools: kube.Source[*nodePoolObject, *snapshot.Pool]{Client: karpenter, Resource: "nodepools", Trim: trimPool},
		claims: kube.Source[*nodeClaimObject, *snapshot.NodeClaim]{
			Client: karpenter, Resource: "nodeclaims", Trim: trimNodeClaim,
		},
		nodes: kube.Source[*corev1.Node, *snapshot.Node]{
			Client: core, Resource: "nodes", LabelSelector: karpv1.NodePoolLabelKey, Trim: trimNode,
		},
		pods: kube.Source[*corev1.Pod, *snapshot.Pod]{
			Client: core, Resource: "pods", FieldSelector: "status.phase!=Succeeded,status.phase!=Failed",
			Trim: trimPod, Resumes: true,
		},
		pdbs: kube.Source[*policyv1.PodDisruptionBudget, *snapshot.PDB]{
			Client: policy, Resource: "poddisruptionbudgets", Trim: trimPDB,
		},
		// Kubernetes keeps the events of cluster-scoped objects in the default namespace. A field selector has no "or",
		// so for NodeClaims and Nodes it can only leave out the most common other kind.
		events: kube.Source[*corev1.Event, *snapshot.Event]{
			Client: core, Resource: "events", Namespace: metav1.NamespaceDefault,
			FieldSelector: "involvedObject.kind!=Pod", Trim: trimEvent,
		},
		// The controller's Lease is in whichever namespace it was installed.
		leases: kube.Source[*coordinationv1.Lease, *snapshot.Lease]{
			Client: leases, Resource: "leases", FieldSelector: "metadata.name=" + v1.Reporter, Trim: trimLease,
		},
		records: records,
	}, errors.Join(karpenterErr, coreErr, policyErr, leasesErr, recordsErr)
}
