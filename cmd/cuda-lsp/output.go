package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/mattn/go-colorable"
	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"cuda-lsp/internal/report"
)

func isTerminal(file *os.File) bool {
	return isatty.IsTerminal(file.Fd()) || isatty.IsCygwinTerminal(file.Fd())
}

// useColor follows the conventions of NO_COLOR and FORCE_COLOR.
func useColor(file *os.File) bool {
	if os.Getenv("NO_COLOR") != "" {
		return false
	}
	force := os.Getenv("FORCE_COLOR")
	return force != "" && force != "0" || isTerminal(file) && os.Getenv("TERM") != "dumb"
}

// stdout understands colour on every platform.
func stdout() io.Writer { return colorable.NewColorableStdout() }

// newReport returns an empty report that is set up for standard output.
func newReport() report.Report {
	dir, _ := os.Getwd()
	return report.Report{Dir: dir, Color: useColor(os.Stdout), Version: version()}
}

// formatValue is the value of a --format flag.
type formatValue struct {
	format  *report.Format
	allowed []report.Format
}

func (v formatValue) String() string { return string(*v.format) }
func (v formatValue) Type() string   { return "FORMAT" }

func (v formatValue) Set(name string) error {
	if !slices.Contains(v.allowed, report.Format(name)) {
		return fmt.Errorf("must be %s", v.choices())
	}
	*v.format = report.Format(name)
	return nil
}

func (v formatValue) choices() (text string) {
	for i, format := range v.allowed {
		if i == len(v.allowed)-1 {
			text += " or "
		} else if i > 0 {
			text += ", "
		}
		text += string(format)
	}
	return text
}

// addFormatFlag adds --format, which is text unless given. Text and JSON are always allowed.
func addFormatFlag(command *cobra.Command, format *report.Format, others ...report.Format) {
	*format = report.Text
	value := formatValue{format, append([]report.Format{report.Text, report.JSON}, others...)}
	command.Flags().Var(value, "format", "output format: "+value.choices())
	var names []string
	for _, format := range value.allowed {
		names = append(names, string(format))
	}
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

func absolutePaths(paths []string) ([]string, error) {
	absolute := make([]string, len(paths))
	for i, path := range paths {
		var err error
		if absolute[i], err = filepath.Abs(path); err != nil {
			return nil, err
		}
	}
	return absolute, nil
}
