package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"cuda-lsp/internal/config"
	"cuda-lsp/internal/gpurun"
)

func init() { register(newDoctorCommand) }

func newDoctorCommand() *cobra.Command {
	var flags machineFlags
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is needed to run on a GPU, and what is missing",
		Long: `Look for nvcc, a host compiler, the driver, a GPU, the sanitizer and the configuration, and say what to do about each gap.

Exit status: 0 if programs can be run, 1 if not. Checking and fixing need none of this.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := interruptible(command.Context())
			defer stop()
			w, err := flags.workspace()
			if err != nil {
				return err
			}
			here, err := filepath.Abs(config.FileName)
			if err != nil {
				return err
			}
			settings, err := w.Settings(here)
			configuration := gpurun.Check{Name: "config", Found: cmp.Or(w.ConfigFile(here), "no "+config.FileName+", so the defaults apply")}
			if err != nil {
				configuration.Found, configuration.Remedy = err.Error(), "Correct that line"
			}
			checks := append(gpurun.Doctor(ctx, gpurun.SettingsOf(settings.Run)), configuration)
			fmt.Print(checks)
			if !checks.Ready() {
				return exitFindings
			}
			return nil
		},
	}
	flags.add(command)
	return command
}
