package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"cuda-lsp/internal/config"
	"cuda-lsp/internal/workspace"
)

// machineFlags choose the toolkit and the GPU, for run and doctor alike.
type machineFlags struct {
	run      config.Run
	launcher string
}

func (f *machineFlags) add(command *cobra.Command) {
	set := command.Flags()
	set.StringVar(&f.run.NVCC, "nvcc", "", "the compiler's `PATH`")
	set.StringVar(&f.run.Host, "host", "", "build and run on the machine that ssh knows by this `NAME`")
	set.StringVar(&f.launcher, "launcher", "", "start the program through this `COMMAND`, such as \"srun --gpus=1\"")
}

// workspace returns an empty workspace in which the flags beat the configuration.
func (f *machineFlags) workspace() (w *workspace.Workspace, err error) {
	if f.launcher != "" {
		if f.run.Launcher, err = config.SplitCommand(f.launcher); err != nil {
			return nil, fmt.Errorf("--launcher: %w", err)
		}
	}
	return workspace.New(workspace.Options{Flags: config.Settings{Run: f.run}}), nil
}

// parseTimeout takes a bare number as seconds, as the configuration does.
func parseTimeout(text string) (time.Duration, error) {
	length, err := time.ParseDuration(text)
	if err != nil {
		length, err = time.ParseDuration(text + "s")
	}
	if err != nil || length <= 0 {
		return 0, fmt.Errorf("--timeout must be a positive number of seconds or a time such as 90s or 5m, not %q", text)
	}
	return length, nil
}
