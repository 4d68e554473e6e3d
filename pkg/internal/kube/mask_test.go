package kube

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

func podMasks() masks {
	m, mask := masks{}, Mask{Fields: []string{"spec.nodeName", "status.conditions.type"}, Annotation: "wanted"}
	m.add("Pod", mask.Of(&corev1.Pod{}).(masked).fields)
	return m
}

func encodedPod() []byte {
	return lo.Must(runtime.Encode(protobuf.NewSerializer(nil, nil), &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: "7", Annotations: map[string]string{
			"wanted": "yes", "other": "no", metav1.InitialEventsAnnotationKey: "true",
		}},
		Spec:   corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "app"}}},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: "A", Message: "long"}, {Type: "B"}}},
	}))
}

func decodePod(data []byte) (*corev1.Pod, error) {
	scheme, pod := runtime.NewScheme(), &corev1.Pod{}
	_, _, err := protobuf.NewSerializer(scheme, scheme).Decode(data, nil, pod)
	return pod, err
}

func TestMaskKeepsItsFieldsAndWhatFollowNeeds(t *testing.T) {
	NewWithT(t).Expect(decodePod(podMasks().apply(encodedPod()))).To(Equal(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: "7", Annotations: map[string]string{
			"wanted": "yes", metav1.InitialEventsAnnotationKey: "true",
		}},
		Spec:   corev1.PodSpec{NodeName: "n"},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: "A"}, {Type: "B"}}},
	}))
}

func TestMaskLetsNoTruncatedObjectPassForWhole(t *testing.T) {
	g, whole, m := NewWithT(t), encodedPod(), podMasks()
	for size := range whole {
		_, unmaskedErr := decodePod(whole[:size])
		_, err := decodePod(m.apply(whole[:size]))
		g.Expect(err != nil).To(Equal(unmaskedErr != nil), "%d bytes", size)
	}
}

func TestMaskRefusesUnknownField(t *testing.T) {
	NewWithT(t).Expect(func() { Mask{Fields: []string{"spec.nodename"}}.Of(&corev1.Pod{}) }).To(Panic())
}

func TestWatchEventsDecodeAsUsual(t *testing.T) {
	g, usual := NewWithT(t), protobuf.NewRawSerializer(runtime.NewScheme(), runtime.NewScheme())
	whole := lo.Must((&metav1.WatchEvent{Type: "MODIFIED", Object: runtime.RawExtension{Raw: encodedPod()}}).Marshal())
	for size := range len(whole) + 1 {
		var ours, theirs metav1.WatchEvent
		_, _, ourErr := watchEventDecoder{usual}.Decode(whole[:size], nil, &ours)
		_, _, theirErr := usual.Decode(whole[:size], nil, &theirs)
		g.Expect(ours).To(Equal(theirs), "%d bytes", size)
		g.Expect(ourErr == nil).To(Equal(theirErr == nil), "%d bytes", size)
	}
}
