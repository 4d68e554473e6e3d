package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// cannotStart are the kubelet's reasons for a container that it fails to pull or to create.
var cannotStart = []string{
	"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "ImageInspectError", "InvalidImageName",
	"RegistryUnavailable", "SignatureValidationFailed", "CreateContainerError", "CreateContainerConfigError",
}

// containerFields has all that failureOf reads.
func containerFields() (paths []string) {
	for _, statuses := range []string{"status.initContainerStatuses.", "status.containerStatuses."} {
		for _, field := range []string{
			"restartCount", "state.waiting.reason", "state.running.startedAt", "state.terminated.exitCode",
			"state.terminated.finishedAt", "lastState.terminated.finishedAt",
		} {
			paths = append(paths, statuses+field)
		}
	}
	return paths
}

// failureOf tells of the container that is the worst off, or is nil.
func failureOf(pod *corev1.Pod) (worst *snapshot.PodFailure) {
	// A container's turn comes once the init containers before it are done.
	turn := lo.FromPtrOr(pod.Status.StartTime, pod.CreationTimestamp).UTC()
	for i, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for _, status := range statuses {
			if done := status.State.Terminated; i == 0 && done != nil && done.ExitCode == 0 {
				turn = lo.Latest(turn, done.FinishedAt.UTC())
			} else if failure := containerFailure(status, turn); failure != nil && (worst == nil || isWorse(failure, worst)) {
				worst = failure
			}
		}
	}
	return worst
}

func containerFailure(status corev1.ContainerStatus, turn time.Time) *snapshot.PodFailure {
	waiting := lo.FromPtr(status.State.Waiting).Reason
	if i := slices.Index(cannotStart, waiting); i >= 0 {
		ended := lo.FromPtr(status.LastTerminationState.Terminated).FinishedAt.UTC()
		return &snapshot.PodFailure{Reason: cannotStart[i], Since: lo.Latest(turn, ended)}
	}
	if status.RestartCount <= 0 {
		return nil
	}
	crash := lo.FromPtr(cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)).FinishedAt.UTC()
	failure := &snapshot.PodFailure{CrashTime: crash, RunningSince: lo.FromPtr(status.State.Running).StartedAt.UTC()}
	// A container that runs again has waited once more than the time of its last crash shows.
	waits := status.RestartCount - lo.Ternary[int32](status.State.Running != nil, 1, 0)
	failure.Since = lo.Latest(turn, crash.Add(-leastBackOff(waits)))
	if status.RestartCount >= 2 {
		failure.Reason = snapshot.ReasonCrashLoop
	}
	return failure
}

// leastBackOff is how long a kubelet has waited in all, after so many restarts in a row. The first is at once.
func leastBackOff(restarts int32) (total time.Duration) {
	const first, longest, doublings = 10 * time.Second, 5 * time.Minute, 5
	for i := range min(restarts-1, doublings) {
		total += first << i
	}
	return total + longest*time.Duration(lo.Clamp(restarts-1-doublings, 0, 1<<20))
}

// isWorse puts a container that does not run before one that does, and of those the one that crashed last.
func isWorse(a, b *snapshot.PodFailure) bool {
	switch {
	case a.RunningSince.IsZero() != b.RunningSince.IsZero():
		return a.RunningSince.IsZero()
	case a.RunningSince.IsZero():
		return a.Reason != "" && b.Reason == ""
	default:
		return a.RunningSince.After(b.RunningSince)
	}
}
