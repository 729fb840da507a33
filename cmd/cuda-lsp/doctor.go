package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"cuda-lsp/internal/config"
	"cuda-lsp/internal/gpurun"
	"cuda-lsp/internal/report"
)

func init() { register(newDoctorCommand) }

func newDoctorCommand() *cobra.Command {
	var flags machineFlags
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is needed to run on a GPU, and what is missing",
		Long: `Look for nvcc, a host compiler, the driver, a GPU, the sanitizer and the configuration, and say what to do about each gap.
It executes nothing that the project's configuration names, and does not connect to its host.

Exit status: 1 if something that a run needs is missing, or else 0. Checking and fixing need none of this.`,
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
				configuration.Found, configuration.Remedy = err.Error(), "Correct that file"
			}
			checks := append(gpurun.Doctor(ctx, flags.run, settings.Run), configuration)
			fmt.Print(report.Harmless(checks.String()))
			if slices.ContainsFunc(checks, func(check gpurun.Check) bool { return check.Untried }) {
				fmt.Println("If you trust this project, --host, --nvcc and --launcher try what you name with them.")
			}
			if !checks.Ready() {
				return exitFindings
			}
			return nil
		},
	}
	flags.add(command)
	return command
}
