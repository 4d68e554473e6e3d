// Package kubelet starts the pods that have a Script as a real kubelet would, where kwok makes every other pod Ready
// at once. It runs in each cluster that runs Karpenter, and imports nothing of this module.
package kubelet

import (
	"encoding/json"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// KwokIgnores is the annotation, with the value "true", that keeps kwok away from a pod or a Node.
	KwokIgnores = "test.invalid/own-status"
	// ImageLabel, in a pool's template, stands for the image of its nodes, since the kwok provider has none.
	ImageLabel = "test.invalid/image"
	// scriptKey is the annotation that holds a pod's script, and the label by which such pods are watched.
	scriptKey = "test.invalid/script"
)

// Forever outlasts any test.
const Forever = 1000 * time.Hour

// Start says how a pod's containers behave. With the zero value, the pod is Ready a second after it has a node.
type Start struct {
	// CannotPull keeps the pod Pending, with ErrImagePull and ImagePullBackOff in turn.
	CannotPull bool
	// CrashFor makes each run crash that begins so soon after the pod's start. A run then lasts two seconds. The
	// first restart is at once, and the next ones after 10, 20, 40 seconds and so on, up to five minutes.
	CrashFor time.Duration
	// ReadyAfter is how long the run that does not crash takes to pass its readiness probe.
	ReadyAfter time.Duration
	// NoProbe makes the pod Ready whenever it runs, and so between its crashes too.
	NoProbe bool
	// Elects lets only one pod of an owner be Ready. Another takes over once that one is deleted.
	Elects bool
	// StopAfter is how long the pod takes to end once it is deleted, if its grace period allows that.
	StopAfter time.Duration
}

// OtherImages, in a Script, stands for every image that it does not name.
const OtherImages = "*"

// Script says how a workload's pods start, by the image of their node: its ImageLabel, or else its NodeClaim's
// imageID. This one is slow everywhere but on the second image, where it crash-loops:
//
//	kubelet.Script{
//		kubelet.OtherImages: {ReadyAfter: 20 * time.Second},
//		fixtures.Image(2):   {CrashFor: kubelet.Forever},
//	}.Apply(&deployment.Spec.Template.ObjectMeta)
type Script map[string]Start

// Apply gives the script to a pod or a pod template that is yet to be stored. Init containers are not played.
func (s Script) Apply(pod *metav1.ObjectMeta) {
	// The maps are copied, since a selector often shares the labels.
	pod.Labels = lo.Assign(pod.Labels, map[string]string{scriptKey: "true"})
	pod.Annotations = lo.Assign(pod.Annotations, map[string]string{
		KwokIgnores: "true", scriptKey: string(lo.Must(json.Marshal(s))),
	})
}

func (s Script) on(image string) Start { return lo.ValueOr(s, image, s[OtherImages]) }
