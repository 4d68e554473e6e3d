package deploy

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

// Removal is the outcome of `helm uninstall`.
type Removal struct {
	ExitCode int
	// HookLogs has what each pod of the hook printed.
	HookLogs []string
}

// HookPod returns the spec of the installed release's hook's pod.
func (s Site) HookPod() corev1.PodSpec {
	GinkgoHelper()
	var job batchv1.Job
	hooks := lo.Must(cluster.Output(s.HelmCommand("get", "hooks", Name, "--namespace", Namespace)))
	Expect(yaml.Unmarshal([]byte(hooks), &job)).To(Succeed())
	Expect(job.Kind).To(Equal("Job"))
	return job.Spec.Template.Spec
}

// Uninstall runs `helm uninstall`, and the binary as the pods of its hook, as a Job controller would.
func (s Site) Uninstall(binary string) (removal Removal) {
	GinkgoHelper()
	ctx := context.Background()
	helm, err := s.Run(s.HelmCommand("uninstall", Name, "--namespace", Namespace))
	Expect(err).NotTo(HaveOccurred())
	job := &batchv1.Job{}
	// A Job that has started is left from an earlier try.
	Eventually(func() (*metav1.Time, error) {
		*job = batchv1.Job{}
		err := s.Client.Get(ctx, Key(HookName), job)
		return job.Status.StartTime, err
	}).Should(BeNil(), helm.Log)

	job.Status.StartTime = ptr.To(metav1.Now())
	for job.Status.Succeeded == 0 && job.Status.Failed <= *job.Spec.BackoffLimit {
		log, err := s.ContainerCommand(binary, job.Spec.Template.Spec).CombinedOutput()
		removal.HookLogs = append(removal.HookLogs, string(log))
		GinkgoWriter.Print(string(log))
		if err == nil {
			job.Status.Succeeded++
		} else {
			job.Status.Failed++
		}
	}
	outcome := []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}
	if job.Status.Succeeded > 0 {
		outcome = []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}
		job.Status.CompletionTime = ptr.To(metav1.Now())
	}
	for _, kind := range outcome {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue})
	}
	Expect(s.Client.Status().Update(ctx, job)).To(Succeed())
	Eventually(helm.Exited()).Should(BeClosed(), helm.Log)
	GinkgoWriter.Print(helm.Log())
	removal.ExitCode = helm.State().ExitCode()
	return removal
}
