package plugin_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

var _ = Describe("a pool whose nodes go as Empty a few minutes after their launch", func() {
	const loop = "14 were launched, never used and removed, while pod mon/metrics-0 stays pending"
	var w *world
	BeforeEach(func() { w = recorded("empty-launch-loop") })

	DescribeTable("churns if a pod waits for them all the while", func(hasRecords bool) {
		if !hasRecords {
			for i, record := range w.objects["disruptionrecords"] {
				name, launch := record.GetName(), ago(time.Duration(6+4*i)*time.Minute)
				w.add("events", &corev1.Event{
					TypeMeta: servedKinds["events"], ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
					InvolvedObject: corev1.ObjectReference{Kind: "NodeClaim", Name: name, UID: types.UID("nodeclaim-" + name)},
					Reason:         "Launched", FirstTimestamp: launch, LastTimestamp: launch,
				})
			}
			delete(w.objects, "disruptionrecords")
		}
		for _, command := range []string{"status", "explain apps"} {
			Expect(w.onMonday(command).Text()).To(And(
				ContainSubstring("14 nodes went in the last 55m, most as Empty"), ContainSubstring(loop),
				ContainSubstring("kubectl describe pod/metrics-0 -n mon"), Not(ContainSubstring("nothing consolidates")),
			), command)
		}
	},
		Entry("by its records", true),
		Entry("by Karpenter's events", false),
	)

	It("does not if that pod is as new as the node that it waits for, as in a batch pool", func() {
		for _, pod := range w.objects["pods"] {
			pod.SetCreationTimestamp(ago(90 * time.Second))
		}
		Expect(w.onMonday("explain apps").Text()).To(And(ContainSubstring("apps: up to date"), Not(ContainSubstring("nodes went"))))
	})

	It("does not if Karpenter launches nothing for that pod", func() {
		delete(w.objects, "events")
		Expect(w.onMonday("explain apps").Text()).To(And(ContainSubstring("apps: up to date"), Not(ContainSubstring("nodes went"))))
	})
})
