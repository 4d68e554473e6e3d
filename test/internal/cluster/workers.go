package cluster

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// KwokIgnores is the annotation, with the value "true", by which a test takes over a Node's status.
const KwokIgnores = "test.invalid/own-status"

// rareCollection has the cluster's own programs spend memory to save processor time.
const rareCollection = "GOGC=300"

type programs struct {
	kubernetesDir, etcd, crds, kwok, karpenter string
	stages                                     []string
}

func (p programs) kubernetes(name string) string { return filepath.Join(p.kubernetesDir, name) }

func (c *Cluster) findPrograms() error {
	var errs [6]error
	p := &c.programs
	p.kubernetesDir, errs[0] = tools.Kubernetes(c.options.Kubernetes)
	p.etcd, errs[1] = tools.Etcd()
	p.crds, errs[2] = tools.KarpenterCRDs(c.options.Karpenter)
	if c.options.RunKarpenter {
		p.kwok, errs[3] = tools.Kwok()
		p.stages, errs[4] = tools.KwokStages()
		p.karpenter, errs[5] = tools.Karpenter(c.options.Karpenter)
	}
	return errors.Join(errs[:]...)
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
			"--controllers=deployment,replicaset,disruption,garbagecollector,nodelifecycle,podgc", "--flex-volume-plugin-dir=" + c.Dir},
		{c.programs.kwok, kubeconfig, "--config=" + strings.Join(c.programs.stages, ","), "--node-lease-duration-seconds=40",
			"--manage-nodes-with-annotation-selector=kwok.x-k8s.io/node=fake", "--disregard-status-with-annotation-selector=" + KwokIgnores + "=true"},
	} {
		worker := c.Command(command[0], command[1:]...)
		worker.Env = append(worker.Env, rareCollection)
		if _, err := c.Run(worker); err != nil {
			return err
		}
	}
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
		"DISABLE_LEADER_ELECTION=true", "BATCH_IDLE_DURATION=500ms", "BATCH_MAX_DURATION=2s", rareCollection)
	command.Env = append(command.Env, c.options.KarpenterEnv...)
	c.karpenter, err = c.Run(command)
	return err
}

// KillKarpenter ends Karpenter as a crash would.
func (c *Cluster) KillKarpenter() { c.karpenter.Kill() }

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
