package cluster

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/rest"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/randfill"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// protobufLists answers a request for a resource with its list.
type protobufLists map[string]runtime.Object

func (l protobufLists) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := runtime.Encode(protobuf.NewSerializer(nil, nil), l[path.Base(request.URL.Path)])
	return &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {runtime.ContentTypeProtobuf}},
		Body: io.NopCloser(bytes.NewReader(body)),
	}, err
}

// filler fills every field, and draws its strings from those that make a difference to what is kept.
func filler() *randfill.Filler {
	texts := []string{
		"", "true", "2h", "True", "False", "Ready", "DisruptionTarget", "Pending", "Never", "Exists", "NoSchedule",
		"ErrImagePull", "taints", "v1", "apps/v1", "Node", "DaemonSet", "StatefulSet", "ReplicaSet",
		"karpenter.sh/disrupted",
		karpv1.DoNotDisruptAnnotationKey, karpv1.NodePoolLabelKey, karpv1.NodeInitializedLabelKey,
		"karpenter.sh/do-not-evict",
	}
	text := func(c randfill.Continue) string { return texts[c.Intn(len(texts))] }
	return randfill.NewWithSeed(GinkgoRandomSeed()).NilChance(0.1).NumElements(1, 4).MaxDepth(7).Funcs(
		func(s *string, c randfill.Continue) { *s = text(c) },
		func(s *corev1.PodConditionType, c randfill.Continue) { *s = corev1.PodConditionType(text(c)) },
		func(s *corev1.NodeConditionType, c randfill.Continue) { *s = corev1.NodeConditionType(text(c)) },
		func(s *corev1.ConditionStatus, c randfill.Continue) { *s = corev1.ConditionStatus(text(c)) },
		func(s *corev1.PodPhase, c randfill.Continue) { *s = corev1.PodPhase(text(c)) },
		func(s *corev1.RestartPolicy, c randfill.Continue) { *s = corev1.RestartPolicy(text(c)) },
		func(s *corev1.TaintEffect, c randfill.Continue) { *s = corev1.TaintEffect(text(c)) },
		func(s *corev1.TolerationOperator, c randfill.Continue) { *s = corev1.TolerationOperator(text(c)) },
		func(f *metav1.FieldsV1, c randfill.Continue) { f.Raw = []byte(`{"f:` + text(c) + `":{}}`) },
	)
}

var _ = It("keeps the same of a pod and a Node, whether all their fields are decoded or only the mask's", func() {
	pods := &corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
	nodes := &corev1.NodeList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}}
	pods.Items, nodes.Items = make([]corev1.Pod, 1000), make([]corev1.Node, 1000)
	random := filler()
	for i := range pods.Items {
		random.Fill(&pods.Items[i])
		random.Fill(&nodes.Items[i])
	}
	sources := lo.Must(newSources(&rest.Config{Transport: protobufLists{"pods": pods, "nodes": nodes}}))
	var wholePods corev1.PodList
	var wholeNodes corev1.NodeList
	Expect(wholePods.Unmarshal(lo.Must(pods.Marshal()))).To(Succeed())
	Expect(wholeNodes.Unmarshal(lo.Must(nodes.Marshal()))).To(Succeed())

	sources.pods.Trim = func(pod *corev1.Pod) *snapshot.Pod {
		Expect(pod.Spec.NodeSelector).To(BeEmpty())
		return trimPod(pod)
	}
	keptPods, _ := lo.Must2(sources.pods.List(context.Background()))
	keptNodes, _ := lo.Must2(sources.nodes.List(context.Background()))
	for i := range pods.Items {
		Expect(keptPods[i]).To(Equal(trimPod(&wholePods.Items[i])))
		Expect(keptNodes[i]).To(Equal(trimNode(&wholeNodes.Items[i])))
	}
	Expect(keptPods).To(ContainElements(
		HaveField("DoNotDisrupt", true), HaveField("IsEvicted", true), HaveField("Drainable", false),
	))
})
