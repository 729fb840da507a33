package main

import (
	"context"
	"errors"
	"fmt"
	"io"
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

const maxLogSize = 1 << 30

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
asserts and exceptions, nvcc, compute-sanitizer (text and XML) and cuda-gdb, and needs no toolkit.

Exit status: 0 with no error or warning, 1 with some, 2 if the job could not be done.`,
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
	log, err := readLog(args)
	if err != nil {
		return err
	}
	w := workspace.New(workspace.Options{})
	root, settings, err := loadProject(ctx, w, dir, chosen)
	if err != nil {
		return err
	}
	result := gpurun.Annotate(log, root, w.Project(), settings.Options())
	r := newReport()
	r.Files, r.Diagnostics, r.Source, r.NoSummary = len(result.Files), result.Diagnostics, result.File, true
	if err := r.Write(stdout(), f.format); err != nil {
		return err
	}
	if tally := r.Tally(); f.format == report.Text && tally == "" {
		fmt.Println("Found no CUDA failure in the log.")
	} else if f.format == report.Text {
		fmt.Println("Found " + tally + " in the log.")
	}
	if result.Failed() {
		return exitFindings
	}
	return nil
}

func readLog(args []string) (string, error) {
	file := os.Stdin
	if len(args) > 0 && args[0] != "-" {
		var err error
		if file, err = os.Open(args[0]); err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }()
	} else if len(args) == 0 && isTerminal(file) {
		return "", errors.New("name a log, or pipe one in; `cuda-lsp annotate -` reads what you paste")
	}
	// PowerShell saves redirected output as UTF-16.
	decoded := transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder()))
	log, err := io.ReadAll(io.LimitReader(decoded, maxLogSize+1))
	if len(log) > maxLogSize {
		return "", errors.New("the log is larger than 1 GiB; pipe in a part of it, with tail or grep")
	}
	return string(log), err
}
