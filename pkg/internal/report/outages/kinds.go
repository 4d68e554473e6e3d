package outages

import (
	"fmt"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Kind says why a workload would go down.
type Kind string

// The kinds.
const (
	IgnoredAnnotation Kind = "IgnoredAnnotation"
	NeverEvicted      Kind = "NeverEvicted"
	NoOwner           Kind = "NoOwner"
	SingleReplica     Kind = "SingleReplica"
	ReplicasTogether  Kind = "ReplicasTogether"
)

// kinds has the order in which judge tries them.
var kinds = []Kind{IgnoredAnnotation, NeverEvicted, NoOwner, SingleReplica, ReplicasTogether}

// maxPodsInCommand keeps a command short enough to read before it is run.
const maxPodsInCommand = 10

// judge takes the pods of a workload that are on nodes which would go. The first kind that fits decides.
func (s *search) judge(key snapshot.WorkloadKey, going []*snapshot.Pod) (Outage, bool) {
	annotated := lo.Filter(going, func(pod *snapshot.Pod, _ int) bool {
		return pod.Workload.Value().IgnoredAnnotation != ""
	})
	tolerating := lo.Filter(going, func(pod *snapshot.Pod, _ int) bool { return !pod.Drainable })
	switch {
	case len(annotated) > 0:
		return s.ignoredAnnotation(annotated), true
	case !going[0].IsReplica():
		return Outage{}, false
	case len(tolerating) > 0:
		o := s.newOutage(NeverEvicted, tolerating)
		o.Message = "It tolerates the taint " + karpv1.DisruptedTaintKey + ", so Karpenter never evicts it. It dies " +
			"with the instance, and no PodDisruptionBudget is asked."
		o.Fix = "Narrow its tolerations to the taints that it needs. One with the operator Exists and no key " +
			"matches every taint. The change restarts its pods, so let its owner choose the moment."
		return o, true
	case going[0].Workload.Value().Kind == "":
		o := s.newOutage(NoOwner, going)
		o.Message = "It has no owner, so nothing will create it again once it is evicted."
		o.Fix = "Start a Deployment or a StatefulSet to take its place, and then delete the pod."
		return o, true
	default:
		return s.judgeReplicas(key, going)
	}
}

func (s *search) ignoredAnnotation(pods []*snapshot.Pod) Outage {
	o, first := s.newOutage(IgnoredAnnotation, pods), pods[0]
	o.Message = fmt.Sprintf("It relies on the annotation %s, which Karpenter 1.x ignores, so that does not protect %s.",
		first.Workload.Value().IgnoredAnnotation, lo.Ternary(len(pods) == 1, "its pod", "its "+words.Count(len(pods), "pod")))
	if kind := first.Workload.Value().Kind; kind == "DaemonSet" || kind == "Node" {
		o.Fix = "Remove it, since such a pod goes with its node. With " + karpv1.DoNotDisruptAnnotationKey +
			" in its place, it would hold every node that it runs on."
		return o
	}
	protection := karpv1.DoNotDisruptAnnotationKey + "=true"
	o.Fix = "Set " + protection + " on the running pods, which restarts none. " +
		"Each then holds its node until it ends or somebody moves it."
	if lo.SomeBy(pods, s.isForcedOut) {
		o.Fix += " The node's terminationGracePeriod limits how long."
	}
	if first.Workload.Value().Kind != "" {
		o.Fix += " Set it in their template too, once its owner can afford the restart that this brings."
	}
	if len(pods) <= maxPodsInCommand {
		names := lo.Map(pods, func(pod *snapshot.Pod, _ int) string { return "pod/" + pod.Name })
		args := append(append([]string{"annotate"}, names...), "-n", o.Namespace, protection, "--overwrite")
		o.Command = shell.Kubectl(args...)
	}
	return o
}
