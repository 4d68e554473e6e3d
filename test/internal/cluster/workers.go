package cluster

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/disruptionstatus/disruption-status/test/internal/kubelet"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// KwokIgnores is the annotation, with the value "true", by which a test takes over a Node's status.
const KwokIgnores = kubelet.KwokIgnores

// rareCollection has the cluster's own programs spend memory to save processor time.
const rareCollection = "GOGC=300"

type programs struct {
	kubernetesDir, etcd, kwok, karpenter string
	crds, stages                         []string
}

func (p programs) kubernetes(name string) string { return filepath.Join(p.kubernetesDir, name) }

func (c *Cluster) findPrograms() error {
	var errs []error
	find := func(path string, err error) string {
		errs = append(errs, err)
		return path
	}
	p := &c.programs
	p.kubernetesDir, p.etcd = find(tools.Kubernetes(c.options.Kubernetes)), find(tools.Etcd())
	p.crds = []string{find(tools.KarpenterCRDs(c.options.Karpenter))}
	if c.options.AWS {
		p.crds = append(p.crds, find(tools.AWSCRDs()))
	}
	if c.options.Azure {
		p.crds = append(p.crds, find(tools.AzureCRDs()))
	}
	if c.options.Records {
		p.crds = append(p.crds, tools.RecordCRD())
	}
	if !c.options.RunKarpenter {
		return errors.Join(errs...)
	}
	switch p.kwok = find(tools.Kwok()); {
	case c.options.AWS:
		p.karpenter = find(tools.KarpenterAWS())
	case c.options.Azure:
		p.karpenter = find(tools.KarpenterAzure())
	default:
		p.karpenter = find(tools.Karpenter(c.options.Karpenter))
	}
	var err error
	p.stages, err = tools.KwokStages()
	return errors.Join(append(errs, err)...)
}

// startWorkers starts what makes pods and nodes come and go.
func (c *Cluster) startWorkers() error {
	if !c.options.RunKarpenter {
		return nil
	}
	kubeconfig := "--kubeconfig=" + c.Kubeconfig
	for _, command := range [][]string{
		{c.programs.kubernetes("kube-scheduler"), kubeconfig, "--secure-port=0", "--leader-elect=false"},
		{c.programs.kubernetes("kube-controller-manager"), kubeconfig, "--secure-port=0", "--leader-elect=false",
			"--kube-api-qps=200", "--kube-api-burst=300",
			"--controllers=deployment,replicaset,statefulset,daemonset,disruption,garbagecollector,nodelifecycle,podgc",
			"--flex-volume-plugin-dir=" + c.Dir},
		{c.programs.kwok, kubeconfig, "--config=" + strings.Join(c.programs.stages, ","), "--node-lease-duration-seconds=40",
			"--manage-nodes-with-annotation-selector=kwok.x-k8s.io/node=fake", "--disregard-status-with-annotation-selector=" + KwokIgnores + "=true"},
	} {
		worker := c.Command(command[0], command[1:]...)
		worker.Env = append(worker.Env, rareCollection)
		if _, err := c.Run(worker); err != nil {
			return err
		}
	}
	stopKubelet, err := kubelet.Run(c.Config, c.Client)
	if err != nil {
		return err
	}
	c.onStop(func() error { stopKubelet(); return nil })
	return c.StartKarpenter()
}

// StartKarpenter starts Karpenter, at first or after KillKarpenter. It has no setting for the address
// of its metrics and probes, so they listen on every interface; we reach them over loopback.
func (c *Cluster) StartKarpenter() (err error) {
	if c.metricsPort, err = FreePort(); err != nil {
		return err
	}
	command := c.Command(c.programs.karpenter)
	command.Env = append(command.Env, fmt.Sprint("METRICS_PORT=", c.metricsPort), "HEALTH_PROBE_PORT=0",
		"CLUSTER_NAME=local", "DISABLE_LEADER_ELECTION=true", "BATCH_IDLE_DURATION=500ms", "BATCH_MAX_DURATION=2s", rareCollection)
	command.Env = append(command.Env, c.options.KarpenterEnv...)
	c.karpenter, err = c.Run(command)
	return err
}

// KillKarpenter ends Karpenter as a crash would.
func (c *Cluster) KillKarpenter() { c.karpenter.Kill() }

// PauseKarpenter stops Karpenter until resume is called. Unlike a kill, that keeps the instances of the AWS provider, which are in its memory.
func (c *Cluster) PauseKarpenter() (resume func()) {
	_ = syscall.Kill(c.karpenter.PID(), syscall.SIGSTOP)
	return func() { _ = syscall.Kill(c.karpenter.PID(), syscall.SIGCONT) }
}

// KarpenterLog returns what the current Karpenter has logged.
func (c *Cluster) KarpenterLog() string { return c.karpenter.Log() }

// KarpenterMetricsURL is where the current Karpenter serves its metrics.
func (c *Cluster) KarpenterMetricsURL() string {
	return fmt.Sprintf("http://127.0.0.1:%d/metrics", c.metricsPort)
}

// FreePort returns a port that nothing on loopback listens on.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
