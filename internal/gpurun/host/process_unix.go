//go:build unix

package host

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

func isolate(process *exec.Cmd) { process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// start starts a process beside a watcher, which ends it and all that it started when stop is called or we are killed.
func start(process *exec.Cmd) (stop func(), err error) {
	marker := newMarker()
	watcher := exec.Command("/bin/sh", "-c", watchScript, "sh", marker)
	watcher.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	isolate(watcher)
	lifeline, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return nil, err
	}
	stop = sync.OnceFunc(func() {
		_ = lifeline.Close()
		_ = watcher.Wait()
	})
	process.Env = append(process.Environ(), marker)
	isolate(process)
	if err := process.Start(); err != nil {
		stop()
		return nil, err
	}
	fmt.Fprintln(lifeline, process.Process.Pid)
	return stop, nil
}
