package deploy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

// Pod is a binary that runs as a pod's one container would.
type Pod struct {
	*cluster.Process
	Container corev1.Container
	// addresses has the loopback address that stands for each of the container's ports, by name.
	addresses map[string]string
}

// Username is how the API server knows a ServiceAccount of the release.
func Username(account string) string { return "system:serviceaccount:" + Namespace + ":" + account }

// Deployment reads the release's Deployment.
func (s Site) Deployment() *appsv1.Deployment {
	GinkgoHelper()
	deployment := &appsv1.Deployment{}
	Expect(s.Client.Get(context.Background(), Key(Name), deployment)).To(Succeed())
	return deployment
}

// StartReplica runs a binary as a pod of the Deployment, and returns once its readiness probe passes.
// It ends with the calling node, and its log shows if the spec fails.
func (s Site) StartReplica(binary string) *Pod {
	GinkgoHelper()
	spec := s.Deployment().Spec.Template.Spec
	pod, command := &Pod{Container: spec.Containers[0], addresses: map[string]string{}}, s.ContainerCommand(binary, spec)
	// Each pod has a network of its own, for which a free port on loopback stands.
	for _, port := range pod.Container.Ports {
		free, err := cluster.FreePort()
		Expect(err).NotTo(HaveOccurred())
		pod.addresses[port.Name] = fmt.Sprint("127.0.0.1:", free)
		i := slices.IndexFunc(command.Args, func(arg string) bool { return strings.HasSuffix(arg, fmt.Sprint("=:", port.ContainerPort)) })
		Expect(i).To(BeNumerically(">", 0), "no argument opens the port "+port.Name)
		flag, _, _ := strings.Cut(command.Args[i], "=")
		command.Args[i] = flag + "=" + pod.addresses[port.Name]
	}
	var err error
	pod.Process, err = s.Run(command)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() {
		pod.Stop()
		GinkgoWriter.Print(pod.Log())
	})
	Eventually(pod.Probe).WithArguments(pod.Container.ReadinessProbe).Should(Equal("ok"), pod.Log)
	return pod
}

// ContainerCommand has the container's arguments and environment, and its ServiceAccount's token.
func (s Site) ContainerCommand(binary string, spec corev1.PodSpec) *exec.Cmd {
	GinkgoHelper()
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"pod": {Server: s.Config.Host, CertificateAuthorityData: s.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"pod": {Token: s.Token(spec.ServiceAccountName)}},
		Contexts:       map[string]*clientcmdapi.Context{"pod": {Cluster: "pod", AuthInfo: "pod"}},
		CurrentContext: "pod",
	}, kubeconfig)).To(Succeed())

	Expect(spec.Containers).To(ConsistOf(HaveField("Command", BeEmpty())))
	command := exec.Command(binary, spec.Containers[0].Args...)
	command.Dir, command.Env = "/", []string{"KUBECONFIG=" + kubeconfig}
	for _, variable := range spec.Containers[0].Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	return command
}

// Token returns a token for a ServiceAccount of the release.
func (s Site) Token(accountName string) string {
	GinkgoHelper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: accountName}}
	token := &authenticationv1.TokenRequest{}
	Expect(s.Client.SubResource("token").Create(context.Background(), account, token)).To(Succeed())
	return token.Status.Token
}

// Probe makes a probe's request, and returns the body.
func (p *Pod) Probe(probe *corev1.Probe) (string, error) {
	return p.Get(probe.HTTPGet.Port.String(), probe.HTTPGet.Path)
}

// Metrics scrapes the pod.
func (p *Pod) Metrics() (string, error) { return p.Get("metrics", "/metrics") }

// MetricsAddress is where the pod serves its metrics.
func (p *Pod) MetricsAddress() string { return p.addresses["metrics"] }

// Get makes a request to a named port.
func (p *Pod) Get(port, path string) (string, error) {
	response, err := http.Get("http://" + p.addresses[port] + path)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}
