package kubelet

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// kubelet plays the kubelets of all nodes. It makes a request only when a pod changes.
type kubelet struct {
	client client.Client
	pods   map[types.UID]*worker
	// leaders has the Ready pod of each owner whose pods elect one.
	leaders map[types.UID]types.UID
}

// worker is what a kubelet keeps of a pod that it has admitted.
type worker struct {
	Start
	started time.Time
	written corev1.ContainerStatus
}

// Run plays the pods that have a Script, until stop is called.
func Run(config *rest.Config, c client.Client) (stop func(), err error) {
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	scripted := func(options *metav1.ListOptions) { options.LabelSelector = scriptKey }
	source := cache.NewFilteredListWatchFromClient(core.RESTClient(), "pods", metav1.NamespaceAll, scripted)
	informer := cache.NewSharedInformer(source, &corev1.Pod{}, 0)
	k := &kubelet{client: c, pods: map[types.UID]*worker{}, leaders: map[types.UID]types.UID{}}

	ctx, cancel := context.WithCancel(context.Background())
	var group wait.Group
	group.StartWithContext(ctx, informer.RunWithContext)
	group.Start(func() {
		wait.Until(func() { k.syncAll(ctx, informer.GetStore()) }, 250*time.Millisecond, ctx.Done())
	})
	return func() { cancel(); group.Wait() }, nil
}

func (k *kubelet) syncAll(ctx context.Context, store cache.Store) {
	pods, _ := lo.FromAnySlice[*corev1.Pod](store.List())
	isLive := lo.SliceToMap(pods, func(p *corev1.Pod) (types.UID, bool) { return p.UID, p.DeletionTimestamp == nil })
	k.leaders = lo.PickBy(k.leaders, func(_, pod types.UID) bool { return isLive[pod] })
	for _, pod := range pods {
		if pod.Spec.NodeName != "" {
			// The next round makes up for a request that failed.
			_ = k.sync(ctx, pod)
		}
	}
}

func (k *kubelet) sync(ctx context.Context, pod *corev1.Pod) (err error) {
	w, now := k.pods[pod.UID], time.Now()
	if pod.DeletionTimestamp != nil {
		grace := time.Duration(lo.FromPtr(pod.DeletionGracePeriodSeconds)) * time.Second
		if w != nil && now.Before(pod.DeletionTimestamp.Add(min(w.StopAfter-grace, 0))) {
			return nil
		}
		return k.client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	}
	if w == nil {
		if w, err = k.admit(ctx, pod); err != nil {
			return err
		}
		k.pods[pod.UID] = w
	}
	status := w.containerAt(w.started, now)
	if owner := metav1.GetControllerOf(pod); w.Elects && status.Ready && owner != nil {
		k.leaders[owner.UID] = lo.ValueOr(k.leaders, owner.UID, pod.UID)
		status.Ready = k.leaders[owner.UID] == pod.UID
	}
	if reflect.DeepEqual(status, w.written) {
		return nil
	}
	pod = pod.DeepCopy()
	setStatus(pod, status, w.started, now)
	if err = k.client.Status().Update(ctx, pod); err == nil {
		w.written = status
	}
	return err
}

func (k *kubelet) admit(ctx context.Context, pod *corev1.Pod) (*worker, error) {
	var script Script
	// A user of the demo may copy a workload's labels without its annotations.
	text := lo.ValueOr(pod.Annotations, scriptKey, "{}")
	lo.Must0(json.Unmarshal([]byte(text), &script), "the script of pod %s", pod.Name)
	image, err := k.imageOf(ctx, pod.Spec.NodeName)
	return &worker{Start: script.on(image), started: time.Now()}, err
}

func (k *kubelet) imageOf(ctx context.Context, name string) (string, error) {
	var node corev1.Node
	if err := k.client.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
		return "", err
	}
	pool := node.Labels[karpv1.NodePoolLabelKey]
	if image := node.Labels[ImageLabel]; image != "" || pool == "" {
		return image, nil
	}
	var claims karpv1.NodeClaimList
	if err := k.client.List(ctx, &claims, client.MatchingLabels{karpv1.NodePoolLabelKey: pool}); err != nil {
		return "", err
	}
	for _, claim := range claims.Items {
		if claim.Status.ProviderID == node.Spec.ProviderID {
			return claim.Status.ImageID, nil
		}
	}
	return "", fmt.Errorf("node %s has no NodeClaim yet", name)
}
