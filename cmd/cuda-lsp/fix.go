package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/mattn/go-colorable"
	"github.com/spf13/cobra"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/internal/report"
	"cuda-lsp/internal/rewrite"
	"cuda-lsp/quickfix"
)

type fixFlags struct {
	inputFlags
	policy quickfix.Policy
	diff   bool
}

func init() { register(newFixCommand) }

func newFixCommand() *cobra.Command {
	var flags fixFlags
	command := &cobra.Command{
		Use:   "fix [PATH...]",
		Short: "Apply fixes to files and folders",
		Long: `Apply fixes to files and folders until nothing changes: the current folder if none is named.
For "-", read standard input and write the fixed text to standard output.

Only safe fixes are applied: those that leave the program's behaviour alone while no CUDA call fails.

Exit status: 0 if no error or warning is left, 1 if some is or --diff shows a change,
2 if the job could not be done.`,
		Example: `  cuda-lsp fix --diff
  cuda-lsp fix --sync --unsafe saxpy.cu`,
		RunE: func(command *cobra.Command, args []string) error { return flags.run(command.Context(), args) },
	}
	flags.add(command)
	command.Flags().BoolVar(&flags.diff, "diff", false, "print the changes as a patch, and write nothing")
	command.Flags().BoolVar(&flags.policy.Sync, "sync", false, "also wait for each launch and check that, wherever it is legal")
	command.Flags().BoolVar(&flags.policy.Unsafe, "unsafe", false, "also apply fixes that change behaviour, such as bounds guards")
	return command
}

func (f *fixFlags) run(ctx context.Context, args []string) error {
	in, err := f.load(ctx, args)
	if err != nil {
		return err
	}
	var access writeAccess
	writable := access.allows
	if in.stdin != nil {
		writable = func(path string) bool { return path == in.stdin.Path }
	} else if f.diff {
		writable = func(string) bool { return true }
	}
	in.SetNewFiles(in.stdin == nil)
	outcome := in.Fix(in.Files, f.policy, writable, in.progress.phase("Fixing"))
	var changes []rewrite.Change
	for _, path := range outcome.Created {
		changes = append(changes, rewrite.Change{Path: path, New: in.File(path).Text, Create: true})
	}
	for _, path := range slices.Sorted(maps.Keys(outcome.Originals)) {
		changes = append(changes, rewrite.Change{Path: path, Old: outcome.Originals[path].Text, New: in.File(path).Text})
	}
	left := in.check(ctx)

	summary := stdout()
	switch {
	case f.diff:
		err = writePatch(left.Report, changes)
	case in.stdin != nil:
		text := in.stdin.Text
		if len(changes) > 0 {
			text = changes[0].New
		}
		if isTerminal(os.Stdout) {
			text = report.Harmless(text)
		}
		_, err = io.WriteString(os.Stdout, text)
	default:
		err = writeChanges(ctx, changes)
	}
	if err != nil {
		return err
	}
	if f.diff || in.stdin != nil {
		summary, left.Color = colorable.NewColorableStderr(), useColor(os.Stderr)
	}
	if err := f.summarise(summary, left.Report, outcome, changes); err != nil {
		return err
	}
	if err := access.err(); err != nil {
		return err
	}
	if f.diff && len(changes) > 0 && !left.incomplete {
		return exitFindings
	}
	return left.status()
}

// writeAccess remembers which of the files that fixes would touch cannot be written.
type writeAccess struct {
	mu     sync.Mutex
	errors map[string]error
}

func (a *writeAccess) allows(path string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.errors == nil {
		a.errors = map[string]error{}
	}
	if _, known := a.errors[path]; !known {
		if a.errors[path] = rewrite.Writable(path); errors.Is(a.errors[path], fs.ErrNotExist) {
			a.errors[path] = rewrite.Creatable(path)
		}
	}
	return a.errors[path] == nil
}

func (a *writeAccess) err() (err error) {
	for _, path := range slices.Sorted(maps.Keys(a.errors)) {
		err = errors.Join(err, a.errors[path])
	}
	return err
}

func writeChanges(ctx context.Context, changes []rewrite.Change) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := rewrite.All(ctx, changes)
	if failure, ok := errors.AsType[*rewrite.Error](err); ok && failure.Written > 0 {
		return fmt.Errorf("%w; %s before it had been fixed", err, report.Count(failure.Written, "file"))
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil {
		return fmt.Errorf("%w; no file was changed", err)
	}
	return nil
}

func (f *fixFlags) summarise(out io.Writer, left report.Report, outcome quickfix.Outcome, changes []rewrite.Change) error {
	var text strings.Builder
	applied := fmt.Sprintf("%s in %s", report.Count(outcome.Applied, "fix"), report.Count(len(outcome.Originals), "file"))
	switch {
	case len(changes) == 0:
		fmt.Fprintf(&text, "Changed nothing in %s.\n", report.Count(left.Files, "file"))
	case f.diff:
		for _, path := range outcome.Created {
			fmt.Fprintf(&text, "Would create %s.\n", left.Name(path))
		}
		fmt.Fprintf(&text, "Would apply %s.\n", applied)
	default:
		for _, change := range changes {
			verb := "fixed"
			if change.Create {
				verb = "created"
			}
			fmt.Fprintf(&text, "%s %s\n", left.Paint(report.Green, verb), left.Name(change.Path))
		}
		fmt.Fprintf(&text, "Applied %s.\n", applied)
	}
	if outcome.HeldBack > 0 {
		fmt.Fprintf(&text, "Held back %s that would change behaviour; add %s to apply.\n", report.Count(outcome.HeldBack, "fix"), f.missingFlags(outcome.Remaining))
	}
	explainOmissions(&text, left, outcome)
	if tally := left.Tally(); tally != "" {
		fmt.Fprintf(&text, "That leaves %s; see `cuda-lsp check`.\n", tally)
	}
	if left.Baselined > 0 {
		fmt.Fprintf(&text, "Left %s in the baseline alone; add --no-baseline to fix old ones too.\n", report.Count(left.Baselined, "finding"))
	}
	left.Diagnostics, left.NoSummary = nil, true
	if err := left.Write(out, report.Text); err != nil {
		return err
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// explainOmissions tells of the fixes that the policy allows and that were not applied all the same.
func explainOmissions(out io.Writer, left report.Report, outcome quickfix.Outcome) {
	const mostListed = 10
	if len(outcome.Withheld) > 0 {
		fmt.Fprintf(out, "Withheld %s that did not pass when tried:\n", report.Count(len(outcome.Withheld), "fix"))
	}
	for i, withheld := range outcome.Withheld {
		if i == mostListed {
			fmt.Fprintf(out, "  and %d more\n", len(outcome.Withheld)-i)
			break
		}
		at := withheld.Finding
		fmt.Fprintf(out, "  %s:%d: %s: %s\n", left.Name(at.Path), left.Source(at.Path).LineOf(at.Span.Start)+1, at.Rule, report.Harmless(withheld.Err.Error()))
	}
	for _, obstacle := range outcome.Obstacles {
		verb := "change"
		if obstacle.Create {
			verb = "create"
		}
		fmt.Fprintf(out, "Left out %s that would %s %s: %s.\n", report.Count(obstacle.Fixes, "fix"), verb, left.Name(obstacle.Path), report.Harmless(obstacle.Err.Error()))
	}
}

// missingFlags names the flags that would let the fixes that were held back through.
func (f *fixFlags) missingFlags(remaining []diag.Diagnostic) string {
	var flags []string
	for _, finding := range remaining {
		if _, allowed := f.policy.Choose(finding); allowed || len(finding.Fixes) == 0 {
			continue
		}
		if _, allowed := (quickfix.Policy{Unsafe: true}).Choose(finding); allowed {
			flags = append(flags, "--unsafe")
		} else {
			flags = append(flags, "--sync")
		}
	}
	slices.Sort(flags)
	return strings.Join(slices.Compact(flags), " ")
}
