package kubelet

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
)

// timeline lists the second and the pod's status at each change in its first minute.
func timeline(start Start) (changes []string) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}}}
	started, last := time.Unix(0, 0), ""
	for now := started; now.Unix() < 60; now = now.Add(time.Second) {
		setStatus(pod, start.containerAt(started, now), started, now)
		status := pod.Status.ContainerStatuses[0]
		line := fmt.Sprint(pod.Status.Phase, " ", status.RestartCount, " ", lo.FromPtr(status.State.Waiting).Reason,
			lo.FromPtr(status.State.Terminated).Reason, lo.Ternary(status.State.Running != nil, "runs", ""))
		for _, c := range pod.Status.Conditions {
			if c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue {
				line += fmt.Sprint(", Ready since ", c.LastTransitionTime.Unix())
			}
		}
		if line != last {
			changes, last = append(changes, fmt.Sprint(now.Unix(), ": ", line)), line
		}
	}
	return changes
}

func TestTimelines(t *testing.T) {
	const creating = "0: Pending 0 ContainerCreating"
	for start, want := range map[Start][]string{
		{}:                             {creating, "1: Running 0 runs, Ready since 1"},
		{ReadyAfter: 30 * time.Second}: {creating, "1: Running 0 runs", "31: Running 0 runs, Ready since 31"},
		{CannotPull: true}: {
			creating, "1: Pending 0 ErrImagePull", "2: Pending 0 ImagePullBackOff", "11: Pending 0 ErrImagePull",
			"12: Pending 0 ImagePullBackOff", "31: Pending 0 ErrImagePull", "32: Pending 0 ImagePullBackOff",
		},
		{CrashFor: 10 * time.Second}: {
			creating, "1: Running 0 runs", "3: Running 0 Error", "4: Running 1 runs", "6: Running 1 Error",
			"7: Running 1 CrashLoopBackOff", "16: Running 2 runs, Ready since 16",
		},
		{CrashFor: Forever, NoProbe: true}: {
			creating, "1: Running 0 runs, Ready since 1", "3: Running 0 Error",
			"4: Running 1 runs, Ready since 4", "6: Running 1 Error", "7: Running 1 CrashLoopBackOff",
			"16: Running 2 runs, Ready since 16", "18: Running 2 Error", "19: Running 2 CrashLoopBackOff",
			"38: Running 3 runs, Ready since 38", "40: Running 3 Error", "41: Running 3 CrashLoopBackOff",
		},
	} {
		NewWithT(t).Expect(timeline(start)).To(Equal(want), "%+v", start)
	}
}
