package cluster

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Command prepares a program whose home, kubeconfig and kubectl are the cluster's, not the user's.
func (c *Cluster) Command(path string, args ...string) *exec.Cmd {
	command := exec.Command(path, args...)
	command.Env = []string{
		"HOME=" + c.Dir,
		"GORACE=atexit_sleep_ms=0",
		"KUBECONFIG=" + c.Kubeconfig,
		"PATH=" + c.programs.kubernetesDir + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
	return command
}

// KubectlCommand prepares the real kubectl, as the administrator.
func (c *Cluster) KubectlCommand(args ...string) *exec.Cmd {
	return c.Command(c.programs.kubernetes("kubectl"), args...)
}

// Kubectl runs the real kubectl, as the administrator, and returns its standard output.
func (c *Cluster) Kubectl(args ...string) (string, error) {
	return Output(c.KubectlCommand(args...))
}

// Output runs a command to its end and returns its standard output. An error carries both streams.
func Output(command *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", command, err, stdout, &stderr)
	}
	return string(stdout), err
}

// Process is a program that runs beside the cluster, and at the latest ends with it.
type Process struct {
	command *exec.Cmd
	logPath string
	exited  chan struct{}
}

// Run starts a command in the background, with both its streams going to a file.
func (c *Cluster) Run(command *exec.Cmd) (*Process, error) {
	log, err := os.CreateTemp(c.Dir, filepath.Base(command.Path)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, logPath: log.Name(), exited: make(chan struct{})}
	untie, err := c.tie(p.PID())
	go func() {
		_ = command.Wait()
		untie()
		close(p.exited)
	}()
	c.onStop(func() error {
		p.Kill()
		if _, race, found := strings.Cut(p.Log(), "WARNING: DATA RACE"); found {
			return fmt.Errorf("%s has a data race:%s", command.Path, race)
		}
		return nil
	})
	return p, err
}

// PID is the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Log returns what the process has written so far.
func (p *Process) Log() string {
	content, _ := os.ReadFile(p.logPath)
	return string(content)
}

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// State waits for the process to end, and tells how it did.
func (p *Process) State() *os.ProcessState {
	<-p.exited
	return p.command.ProcessState
}

// Stop ends the process as a kubelet would, and returns its exit code, or -1 if a signal ended it.
func (p *Process) Stop() int {
	_ = p.command.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(30*time.Second, p.Kill).Stop()
	return p.State().ExitCode()
}

// Kill ends the process at once.
func (p *Process) Kill() {
	_ = p.command.Process.Kill()
	<-p.exited
}

func tail(path string) string {
	content, _ := os.ReadFile(path)
	lines := strings.Split(string(content), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}
