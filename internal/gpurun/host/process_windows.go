package host

import (
	"context"
	"os"
	"os/exec"
	"strconv"
)

func isolate(*exec.Cmd) {}

func exitStatus(state *os.ProcessState) int { return state.ExitCode() }

func stopTree(leader int, _ string) error {
	return exec.CommandContext(context.Background(), "taskkill", "/T", "/F", "/PID", strconv.Itoa(leader)).Run()
}
