package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// tether ends the cluster's processes even if ours dies of a panic, a time-out or a signal. Each leaves
// its id in a file, and a shell waits for its standard input to close without a word from us.
func (c *Cluster) tether() error {
	shell := exec.Command("sh", "-c", `read -r _ || { kill -9 $(cat "$0"/*.pid); sleep 1; rm -rf "$0"; }`, c.Dir)
	// In a group of its own, it outlives a signal to ours.
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := shell.StdinPipe()
	if err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return err
	}
	c.onStop(func() error {
		_, err := fmt.Fprintln(stdin, "stopped")
		return errors.Join(err, shell.Wait())
	})
	return nil
}

// tie notes the id of a process that we started, until untie is called.
func (c *Cluster) tie(pid int) (untie func(), err error) {
	path := filepath.Join(c.Dir, fmt.Sprint(pid, ".pid"))
	return func() { _ = os.Remove(path) }, os.WriteFile(path, fmt.Appendln(nil, pid), 0o600)
}

// tied returns a script that runs a program for envtest, which does not tell the ids of its processes.
func (c *Cluster) tied(program string) (string, error) {
	script := filepath.Join(c.Dir, filepath.Base(program)+"-tied")
	// A process forked while the script is open for writing would make it unfit to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return script, errors.Join(
		os.Symlink(program, filepath.Join(c.Dir, filepath.Base(program))),
		os.WriteFile(script, []byte("#!/bin/sh\necho $$ >\"$0.pid\"\nexport "+rareCollection+"\nexec \"${0%-tied}\" \"$@\"\n"), 0o700),
	)
}
