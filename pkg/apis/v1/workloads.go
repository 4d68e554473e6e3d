package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The workloads that had a Ready pod on an outdated node during the rollout, and have had one on a new node since.
type MovedWorkloads struct {
	// How many have moved, without DaemonSets.
	Moved int32 `json:"moved"`
	// How many have a moved pod that is not Ready, and more pods that are not Ready than before.
	NotRecovered int32 `json:"notRecovered,omitempty"`
	// How many of those cannot start on the new nodes.
	Failing int32 `json:"failing,omitempty"`
	// How many may fail without stalling the rollout. A DaemonSet never may.
	Tolerated int32 `json:"tolerated,omitempty"`
	// When the first of this rollout began to count as failing.
	FirstFailureTime *metav1.Time `json:"firstFailureTime,omitempty"`
	// Until when workloads that have recovered are still looked at. Absent while a node is outdated.
	JudgeUntilTime *metav1.Time `json:"judgeUntilTime,omitempty"`
	// Whether the pods may not be read, or some may have moved unseen.
	Unchecked bool `json:"unchecked,omitempty"`
	// Up to 15 of those that have not recovered: first the failing ones, and then the oldest.
	// +listType=atomic
	Items []MovedWorkload `json:"items,omitempty"`
}

// A workload that has not recovered from its move.
type MovedWorkload struct {
	// Its namespace.
	Namespace string `json:"namespace"`
	// Its kind, such as Deployment.
	Kind string `json:"kind"`
	// Its name.
	Name string `json:"name"`
	// Since when it has not recovered.
	Since metav1.Time `json:"since"`
	// Why it is failing: the kubelet's reason, such as CrashLoopBackOff, or NotReady past the progress deadline.
	// Absent unless it is failing.
	Reason string `json:"reason,omitempty"`
	// The new node on which a pod is not Ready. Absent for a pod that has none.
	NodeName string `json:"nodeName,omitempty"`
	// Since when its moved pods have crashed or could not be started. Scripts should not read it.
	FailureTime *metav1.Time `json:"failureTime,omitempty"`
	// When its pods on outdated nodes last recovered from failing too. Scripts should not read it.
	ExcusedTime *metav1.Time `json:"excusedTime,omitempty"`
	// Since when it has had no pod. Scripts should not read it.
	EmptyTime *metav1.Time `json:"emptyTime,omitempty"`
	// How many of its pods were not Ready before it moved. Scripts should not read it.
	NotReadyBefore int32 `json:"notReadyBefore,omitempty"`
	// Hashes of its revisions that were Ready on outdated nodes. Scripts should not read it.
	// +listType=atomic
	Revisions []string `json:"revisions,omitempty"`
}

// FailingNotReady is the reason of a workload whose moved pod has not become Ready within the progress deadline.
const FailingNotReady = "NotReady"
