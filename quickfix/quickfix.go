// Package quickfix turns fixes into text edits that follow the file's layout.
package quickfix

import (
	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

// Edit replaces a span of a file with Text.
type Edit struct {
	Span source.Span
	Text string
}

// Files returns the current text of a path, or nil. (*analysis.Project).File is one.
type Files func(path string) *source.File

// Edits returns, by path, sorted and disjoint edits that carry out the fixes.
// A fix that collides with an earlier one is left out; applied counts the others.
func Edits(files Files, fixes ...diag.Fix) (edits map[string][]Edit, applied int) { return nil, 0 }

// Apply returns text with sorted, disjoint edits made.
func Apply(text string, edits []Edit) string { return text }

// Suppress returns the fix that silences a finding with a NOLINT comment.
func Suppress(file *source.File, finding diag.Diagnostic) diag.Fix { return diag.Fix{} }

// Policy says which fixes may be applied without asking. The zero value allows safe fixes.
type Policy struct {
	// Sync prefers the fix that also synchronizes, wherever one is offered.
	Sync bool
	// Unsafe allows fixes that change behaviour.
	Unsafe bool
}

// Choose returns the fix that the policy applies to a finding.
func (p Policy) Choose(finding diag.Diagnostic) (diag.Fix, bool) { return diag.Fix{}, false }

// Target is what Converge works on.
type Target interface {
	// File returns the current text of any file that a fix may touch.
	File(path string) *source.File
	// Findings checks the current text of the files.
	Findings(paths []string) []diag.Diagnostic
	// Update replaces a file's text in memory.
	Update(path, text string)
	// Writable reports whether fixes may touch a file.
	Writable(path string) bool
}

// Outcome is the result of Converge.
type Outcome struct {
	// Originals holds the first text of each changed file; the target has the last.
	Originals map[string]*source.File
	Applied   int
	// HeldBack counts the remaining findings whose fixes the policy does not allow.
	HeldBack  int
	Remaining []diag.Diagnostic
}

// Converge applies fixes to the findings in paths until nothing changes.
func Converge(target Target, paths []string, policy Policy) Outcome { return Outcome{} }
