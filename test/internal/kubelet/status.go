package kubelet

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// syncTime is how long a kubelet takes to create a container, or to act on one that has ended.
	syncTime = time.Second
	// crashTime is how long a run lasts that crashes.
	crashTime = 2 * time.Second
)

// nextBackOff serves for crashes and for pulls.
func nextBackOff(last time.Duration) time.Duration {
	return lo.Clamp(2*last, 10*time.Second, 5*time.Minute)
}

// containerAt is the status, but for its name and image, of a container of a pod that started at a given time.
func (s Start) containerAt(started, now time.Time) corev1.ContainerStatus {
	run := started.Add(syncTime)
	switch {
	case now.Before(run):
		return corev1.ContainerStatus{State: waiting("ContainerCreating", "")}
	case s.CannotPull:
		return corev1.ContainerStatus{State: pullAt(run, now)}
	}
	var status corev1.ContainerStatus
	for backOff := time.Duration(0); run.Sub(started) <= s.CrashFor; backOff = nextBackOff(backOff) {
		end := run.Add(crashTime)
		if now.Before(end) {
			status.State, status.Ready = running(run), s.NoProbe
			return status
		}
		crashed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: 1, Reason: "Error", StartedAt: metav1.NewTime(run), FinishedAt: metav1.NewTime(end),
		}}
		if now.Before(end.Add(syncTime)) {
			status.State = crashed
			return status
		}
		status.LastTerminationState = crashed
		if run = end.Add(max(backOff, syncTime)); now.Before(run) {
			status.State = waiting("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container", backOff))
			return status
		}
		status.RestartCount++
	}
	status.State, status.Ready = running(run), s.NoProbe || now.Sub(run) >= s.ReadyAfter
	return status
}

func pullAt(try, now time.Time) corev1.ContainerState {
	for backOff := nextBackOff(0); !now.Before(try.Add(backOff)); backOff = nextBackOff(backOff) {
		try = try.Add(backOff)
	}
	if now.Before(try.Add(syncTime)) {
		return waiting("ErrImagePull", "failed to pull and unpack image")
	}
	return waiting("ImagePullBackOff", "Back-off pulling image")
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func running(since time.Time) corev1.ContainerState {
	return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(since)}}
}

// setStatus gives each of the pod's containers that status, and the pod what follows from it.
func setStatus(pod *corev1.Pod, status corev1.ContainerStatus, started, now time.Time) {
	hasRun := status.State.Waiting == nil || status.LastTerminationState.Terminated != nil
	pod.Status.Phase = lo.Ternary(hasRun, corev1.PodRunning, corev1.PodPending)
	pod.Status.StartTime = new(metav1.NewTime(started))
	pod.Status.ContainerStatuses = nil
	var names []string
	for _, container := range pod.Spec.Containers {
		status.Name, status.Image, status.Started = container.Name, container.Image, new(status.State.Running != nil)
		pod.Status.ContainerStatuses, names = append(pod.Status.ContainerStatuses, status), append(names, container.Name)
	}
	set := func(kind corev1.PodConditionType, isTrue bool, reason, message string) {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(now)}
		if !isTrue {
			condition.Status, condition.Reason, condition.Message = corev1.ConditionFalse, reason, message
		}
		i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
		if i < 0 {
			pod.Status.Conditions = append(pod.Status.Conditions, condition)
		} else if pod.Status.Conditions[i].Status != condition.Status {
			pod.Status.Conditions[i] = condition
		}
	}
	set(corev1.PodReadyToStartContainers, now.Sub(started) >= syncTime, "", "")
	set(corev1.PodInitialized, true, "", "")
	for _, kind := range []corev1.PodConditionType{corev1.PodReady, corev1.ContainersReady} {
		set(kind, status.Ready, "ContainersNotReady", fmt.Sprint("containers with unready status: ", names))
	}
}
