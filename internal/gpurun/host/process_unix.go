//go:build unix

package host

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

func isolate(process *exec.Cmd) { process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// stopTree asks a command's processes to end, and kills those that are left after the grace period.
func stopTree(leader int, marker string) error {
	signalTree(leader, marker, syscall.SIGTERM)
	for deadline := time.Now().Add(grace); time.Now().Before(deadline) && syscall.Kill(-leader, 0) == nil; {
		time.Sleep(20 * time.Millisecond)
	}
	signalTree(leader, marker, syscall.SIGKILL)
	return nil
}

func signalTree(leader int, marker string, signal syscall.Signal) {
	_ = syscall.Kill(-leader, signal)
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		environment, _ := os.ReadFile(path)
		pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if err != nil || !bytes.Contains(environment, []byte(marker)) {
			continue
		}
		if group, _ := syscall.Getpgid(pid); group != leader {
			_ = syscall.Kill(pid, signal)
		}
	}
}
