package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cuda-lsp/internal/gpurun"
	"cuda-lsp/internal/report"
	"cuda-lsp/internal/workspace"
)

type annotateFlags struct {
	root   string
	format report.Format
}

func init() { register(newAnnotateCommand) }

func newAnnotateCommand() *cobra.Command {
	var flags annotateFlags
	command := &cobra.Command{
		Use:   "annotate [LOG]",
		Short: "Put the failures in a saved log on the source",
		Long: `Put the failures in a saved log, or standard input, on the source. It reads the messages of error checkers,
asserts, exceptions and Python's tracebacks, nvcc, compute-sanitizer (text and XML) and cuda-gdb, and needs no toolkit.

Exit status: 0 with no error or warning, 1 with some, 2 if the job could not be done,
or if the log shows no failure and its sanitizer did not check the program.`,
		Example: `  cuda-lsp annotate slurm-4711.out
  ssh gpu-box ./train 2>&1 | cuda-lsp annotate --root ~/train`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return flags.run(command.Context(), args) },
	}
	command.Flags().StringVar(&flags.root, "root", "", "look for the log's files in `DIR` (default: the current project)")
	_ = command.MarkFlagDirname("root")
	addFormatFlag(command, &flags.format)
	return command
}

func (f *annotateFlags) run(ctx context.Context, args []string) error {
	dir, err := filepath.Abs(f.root)
	if err != nil {
		return err
	}
	chosen := ""
	if f.root != "" {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("--root: %s is not a folder", f.root)
		}
		chosen = dir
	}
	file, err := openLog(args)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	w := workspace.New(workspace.Options{})
	root, settings, err := loadProject(ctx, w, dir, chosen)
	if err != nil && !workspace.Passable(err) {
		return err
	}
	// PowerShell saves redirected output as UTF-16.
	log := transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder()))
	result, err := gpurun.AnnotateLog(log, root, w.Project(), settings.Options())
	if err != nil {
		return err
	}
	switch err := f.print(result); {
	case err != nil:
		return err
	case result.Failed():
		return exitFindings
	case result.Incomplete:
		return exitTrouble
	}
	return nil
}

func (f *annotateFlags) print(result *gpurun.Result) error {
	r := newReport()
	r.Files, r.Diagnostics, r.Source, r.Notes, r.NoSummary = len(result.Files), result.Diagnostics, result.File, result.Notes, true
	if err := r.Write(stdout(), f.format); err != nil || f.format != report.Text {
		return err
	}
	summary := "Found no CUDA failure in the log."
	if tally := r.Tally(); tally != "" {
		summary = "Found " + tally + " in the log."
	} else if result.Incomplete {
		summary = "The log does not tell whether the program is sound."
	}
	for _, note := range result.Notes {
		summary += "\n" + report.Harmless(note)
	}
	_, err := fmt.Fprintln(stdout(), summary)
	return err
}

func openLog(args []string) (*os.File, error) {
	switch {
	case len(args) > 0 && args[0] != "-":
		return os.Open(args[0])
	case len(args) == 0 && isTerminal(os.Stdin):
		return nil, errors.New("name a log, or pipe one in; `cuda-lsp annotate -` reads what you paste")
	}
	return os.Stdin, nil
}
