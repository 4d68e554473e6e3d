package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// StopAPIServer stops the API server and leaves etcd running.
func (c *Cluster) StopAPIServer() error { return c.environment.ControlPlane.APIServer.Stop() }

// KillAPIServer ends it as a crash would.
func (c *Cluster) KillAPIServer() error {
	if err := signalTied(c.environment.ControlPlane.APIServer.Path, syscall.SIGKILL); err != nil {
		return err
	}
	// envtest fails to stop a process that has ended, until it has noticed that.
	return wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, time.Minute, false, func(context.Context) (bool, error) {
		return c.StopAPIServer() == nil, nil
	})
}

// StartAPIServer starts it again, at the same address.
func (c *Cluster) StartAPIServer() error { return c.environment.ControlPlane.APIServer.Start() }

// BackUpEtcd copies etcd's files while it is suspended, and returns the folder.
func (c *Cluster) BackUpEtcd() (string, error) {
	backup, err := os.MkdirTemp(c.Dir, "backup-")
	if err != nil {
		return "", err
	}
	return backup, errors.Join(
		signalTied(c.etcd().Path, syscall.SIGSTOP),
		os.CopyFS(backup, os.DirFS(c.etcdDir())),
		signalTied(c.etcd().Path, syscall.SIGCONT),
	)
}

// RestoreEtcd restarts the control plane from a backup, which it uses up. Resource versions go back too.
func (c *Cluster) RestoreEtcd(backup string) error {
	return errors.Join(
		c.StopAPIServer(), c.etcd().Stop(),
		os.RemoveAll(c.etcdDir()), os.Rename(backup, c.etcdDir()),
		c.etcd().Start(), c.StartAPIServer(),
	)
}

func (c *Cluster) etcd() *envtest.Etcd { return c.environment.ControlPlane.Etcd }
func (c *Cluster) etcdDir() string     { return filepath.Join(c.Dir, "etcd-data") }

// signalTied signals the process that one of our scripts has started.
func signalTied(script string, signal syscall.Signal) error {
	text, err := os.ReadFile(script + ".pid")
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return err
	}
	return syscall.Kill(pid, signal)
}
