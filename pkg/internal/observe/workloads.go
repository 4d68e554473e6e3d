package observe

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// workloadSources are the sources of snapshot.Workloads.
type workloadSources struct {
	pods   kube.Source[*corev1.Pod, *snapshot.Pod]
	pdbs   kube.Source[*policyv1.PodDisruptionBudget, *snapshot.PDB]
	events kube.Source[*corev1.Event, *snapshot.Event]
}

func newWorkloadSources(config *rest.Config) (workloadSources, error) {
	core, coreErr := kube.NewClient(config, corev1.SchemeGroupVersion, runtime.ContentTypeProtobuf, kube.Kinds{
		"Pod": &corev1.Pod{}, "PodList": &corev1.PodList{}, "Event": &corev1.Event{}, "EventList": &corev1.EventList{},
	})
	policy, policyErr := kube.NewClient(config, policyv1.SchemeGroupVersion, runtime.ContentTypeProtobuf, kube.Kinds{
		"PodDisruptionBudget": &policyv1.PodDisruptionBudget{}, "PodDisruptionBudgetList": &policyv1.PodDisruptionBudgetList{},
	})
	return workloadSources{
		pods: kube.Source[*corev1.Pod, *snapshot.Pod]{
			Client: core, Resource: "pods", FieldSelector: "status.phase!=Succeeded,status.phase!=Failed", Trim: trimPod, Resumes: true,
		},
		pdbs: kube.Source[*policyv1.PodDisruptionBudget, *snapshot.PDB]{Client: policy, Resource: "poddisruptionbudgets", Trim: trimPDB},
		// Kubernetes keeps the events of cluster-scoped objects in this namespace.
		events: kube.Source[*corev1.Event, *snapshot.Event]{Client: core, Resource: "events", Namespace: metav1.NamespaceDefault, Trim: trimEvent},
	}, errors.Join(coreErr, policyErr)
}

// WorkloadQuery says what ListWorkloads reads.
type WorkloadQuery struct {
	// Namespace confines the pods and PodDisruptionBudgets. It is empty for all namespaces.
	Namespace string
	// SkipPods leaves out both, and reads the events alone.
	SkipPods bool
}

// ListWorkloads reads the pods, the PodDisruptionBudgets and the events on NodeClaims and Nodes, with one paged
// list of each. What cannot be read is left out, and named in Unread.
func ListWorkloads(ctx context.Context, config *rest.Config, query WorkloadQuery) (*snapshot.Workloads, error) {
	sources, err := newWorkloadSources(config)
	if err != nil {
		return nil, err
	}
	sources.pods.Namespace, sources.pdbs.Namespace = query.Namespace, query.Namespace
	sources.events.FieldSelector = notOfPods

	var pods []*snapshot.Pod
	var pdbs []*snapshot.PDB
	var podsErr, pdbsErr error
	var reads sync.WaitGroup
	if !query.SkipPods {
		reads.Go(func() { pods, _, podsErr = sources.pods.List(ctx) })
		reads.Go(func() { pdbs, _, pdbsErr = sources.pdbs.List(ctx) })
	}
	events, _, eventsErr := sources.events.List(ctx)
	reads.Wait()

	events = lo.Filter(events, func(event *snapshot.Event, _ int) bool { return event.Kind == "NodeClaim" || event.Kind == "Node" })
	return &snapshot.Workloads{
		Pods:           lo.GroupBy(lo.Filter(pods, isScheduled), func(pod *snapshot.Pod) string { return pod.Node }),
		UnfinishedPods: countUnfinished(pdbs, slices.Values(pods)),
		Shortages:      lo.Filter(events, isShortage),
		Namespace:      query.Namespace,
		PDBs:           snapshot.NewPDBIndex(pdbs),
		Events:         lo.GroupBy(events, func(event *snapshot.Event) string { return event.Object }),
		Unread:         unreadOf(map[snapshot.Source]error{snapshot.SourcePDBs: pdbsErr, snapshot.SourcePods: podsErr, snapshot.SourceEvents: eventsErr}),
	}, nil
}

func isScheduled(pod *snapshot.Pod, _ int) bool { return pod.Node != "" }

func isShortage(event *snapshot.Event, _ int) bool {
	return event.Kind == "NodeClaim" && event.IsShortage()
}

func unreadOf(failures map[snapshot.Source]error) (unread []snapshot.Unread) {
	for _, source := range []snapshot.Source{snapshot.SourcePDBs, snapshot.SourcePods, snapshot.SourceEvents} {
		err := failures[source]
		if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
			err = status
		}
		if err != nil {
			unread = append(unread, snapshot.Unread{Source: source, Forbidden: apierrors.IsForbidden(err), Error: err.Error()})
		}
	}
	return unread
}
