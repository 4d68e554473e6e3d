package cluster

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

var _ = DescribeTable("a pod that started at 09:00, seen at 09:05", func(status, reason, since string, isSteady bool) {
	var pod corev1.Pod
	Expect(yaml.UnmarshalStrict([]byte(`status: {startTime: "2026-03-02T09:00:00Z", `+strings.Join(strings.Fields(status), " ")+`}`), &pod)).To(Succeed())
	kept, now := trimPod(&pod), time.Date(2026, 3, 2, 9, 5, 0, 0, time.UTC)
	Expect(kept.FailureReason(now)).To(Equal(reason))
	Expect(kept.IsSteady(now)).To(Equal(isSteady))
	if since == "" {
		Expect(kept.Failure).To(BeNil())
	} else {
		Expect(kept.Failure.Since.Format(time.TimeOnly)).To(Equal(since))
	}
},
	Entry("is only slow while its image is pulled",
		`containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]`, "", "", false),
	Entry("has been unable to pull since its init container ended",
		`initContainerStatuses: [{state: {terminated: {exitCode: 0, finishedAt: "2026-03-02T09:04:00Z"}}}],
		containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]`, "ErrImagePull", "09:04:00", false),
	Entry("is in no crash loop after one restart",
		`containerStatuses: [{restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}},
		lastState: {terminated: {finishedAt: "2026-03-02T09:04:55Z"}}}]`, "", "09:04:55", false),
	Entry("has crashed for as long as its back-off shows, in an init container too",
		`initContainerStatuses: [{restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}},
		lastState: {terminated: {exitCode: 1, finishedAt: "2026-03-02T09:04:10Z"}}}]`, "CrashLoopBackOff", "09:03:00", false),
	Entry("is Ready at once if only an init container that is done has restarted",
		`conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T09:04:50Z"}],
		initContainerStatuses: [{restartCount: 3, state: {terminated: {exitCode: 0}}}]`, "", "", true),
	Entry("does not count as Ready just after a restart, even if the condition has not changed",
		`conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T09:00:10Z"}],
		containerStatuses: [{restartCount: 2, state: {running: {startedAt: "2026-03-02T09:04:40Z"}},
		lastState: {terminated: {finishedAt: "2026-03-02T09:04:30Z"}}}]`, "CrashLoopBackOff", "09:04:30", false),
	Entry("does a minute after it",
		`conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T09:04:00Z"}],
		containerStatuses: [{restartCount: 2, state: {running: {startedAt: "2026-03-02T09:03:50Z"}},
		lastState: {terminated: {finishedAt: "2026-03-02T09:03:40Z"}}}]`, "", "09:03:40", true),
)
