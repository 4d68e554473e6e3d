package suite

import (
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
)

// Outage is a time in which a workload that had been up had no pod that was Ready and not being deleted. End is zero
// while it lasts. The times are those at which the watch told of it.
type Outage struct{ Start, End time.Time }

// Availability keeps the outages of all workloads, from a watch of its own and with none of the product's code.
type Availability struct {
	mu      sync.Mutex
	serving map[types.NamespacedName]sets.Set[types.UID]
	outages map[types.NamespacedName][]Outage
}

// RecordAvailability starts to record, until the calling node ends.
func (e *Env) RecordAvailability() *Availability {
	a := &Availability{
		serving: map[types.NamespacedName]sets.Set[types.UID]{}, outages: map[types.NamespacedName][]Outage{},
	}
	var pods corev1.PodList
	changes := e.Changes(&pods)
	for i := range pods.Items {
		a.see(&pods.Items[i], false)
	}
	go func() {
		for change := range changes {
			if pod, isPod := change.Object.(*corev1.Pod); isPod {
				a.see(pod, change.Type == watch.Deleted)
			}
		}
	}()
	return a
}

// Outages returns those of a Deployment, of another owner of pods or of a pod that has none, oldest first.
func (a *Availability) Outages(namespace, name string) []Outage {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.outages[types.NamespacedName{Namespace: namespace, Name: name}])
}

func (a *Availability) see(pod *corev1.Pod, isGone bool) {
	workload := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
	if owner := metav1.GetControllerOf(pod); owner != nil {
		workload.Name = strings.TrimSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	}
	isReady := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	serving, outages := a.serving[workload], a.outages[workload]
	switch isServing := isReady && !isGone && pod.DeletionTimestamp == nil; {
	case isServing && serving == nil:
		a.serving[workload] = sets.New(pod.UID)
	case isServing:
		if serving.Len() == 0 {
			outages[len(outages)-1].End = time.Now()
		}
		serving.Insert(pod.UID)
	case serving.Has(pod.UID):
		if serving.Delete(pod.UID).Len() == 0 {
			a.outages[workload] = append(outages, Outage{Start: time.Now()})
		}
	}
}
