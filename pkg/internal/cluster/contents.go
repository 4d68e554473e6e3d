package cluster

import (
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

// The kinds in a snapshot's file, besides NodeClasses.
var (
	poolKind     = kube.KarpenterV1.WithKind("NodePool")
	claimKind    = kube.KarpenterV1.WithKind("NodeClaim")
	nodeKind     = corev1.SchemeGroupVersion.WithKind("Node")
	podKind      = corev1.SchemeGroupVersion.WithKind("Pod")
	eventKind    = corev1.SchemeGroupVersion.WithKind("Event")
	pdbKind      = policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget")
	leaseKind    = coordinationv1.SchemeGroupVersion.WithKind("Lease")
	recordKind   = v1.RecordGroupVersion.WithKind(v1.RecordKind)
	contentsKind = v1.RecordGroupVersion.WithKind("Snapshot")
)

// podEventsList names the second list of events. Every other list has the name of its kind, with the group.
const podEventsList = "PodEvent"

// contents is the last item of a snapshot's file. A List has no other place that tools would keep.
type contents struct {
	metav1.TypeMeta `json:",inline"`
	Time            metav1.Time       `json:"time"`
	Versions        map[string]string `json:"versions"`
	// Lists tells a kind of which the cluster has no object from one that was not read.
	Lists map[string]listOutcome `json:"lists"`
}

// listOutcome is empty for a list that was read in full.
type listOutcome struct {
	Refusal *metav1.Status `json:"refusal,omitempty"`
	// Namespace is the one that was read in spite of the refusal, if any.
	Namespace string `json:"namespace,omitempty"`
}
