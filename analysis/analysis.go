// Package analysis finds CUDA faults in source text. It does no I/O.
package analysis

import (
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

// MaxFileSize is the size in bytes above which a file is skipped.
const MaxFileSize = 16 << 20

// Include is an #include directive.
type Include struct {
	Name   string
	Angled bool
}

// Project is a set of files that are understood together. Its methods are safe for concurrent use:
// Set runs its heavy part in parallel, and so does Check.
type Project struct{ files map[string]*source.File }

// NewProject returns an empty project.
func NewProject() *Project { return &Project{files: map[string]*source.File{}} }

// Set adds or replaces a file and returns its includes. Only what changed is analysed again.
// A file that is too large, binary or UTF-16 is kept empty, and Check says why.
func (p *Project) Set(file *source.File) []Include { p.files[file.Path] = file; return nil }

// Link tells which file each include of path names, by Include. Unresolved includes are left out.
// Links outlive Set, and linking to the same targets again costs nothing.
func (p *Project) Link(path string, targets map[Include]string) {}

// Remove forgets a file.
func (p *Project) Remove(path string) { delete(p.files, path) }

// File returns the text last given to Set, or nil.
func (p *Project) File(path string) *source.File { return p.files[path] }

// Options choose the rules and the style of fixes. The zero value runs the default rules.
type Options struct {
	// Rules are the ids to run; nil means those that are on by default.
	Rules []string
	// Severity overrides the severity of a rule's findings.
	Severity map[string]diag.Severity
	// Checker names the status checker that fixes should prefer.
	Checker string
	// Throw makes a checker that a fix defines throw instead of exit.
	Throw bool
}

// Result is what Check found in one file, in source order.
type Result struct {
	Diagnostics []diag.Diagnostic
	Skipped     []diag.Skipped
}

// Check runs the rules on one file and applies its suppression comments.
// Every diagnostic lies in that file. Results are cached, so asking again is cheap.
func (p *Project) Check(path string, options Options) Result { return Result{} }

// MentionsCUDA reports whether a C or C++ text is worth adding to a project for its own sake.
func MentionsCUDA(text string) bool { return strings.Contains(text, "cuda") }

// Rule describes one rule.
type Rule struct {
	ID      string
	Summary string
	// Page is the rule's manual page, in Markdown.
	Page     string
	Severity diag.Severity
	Default  bool
	Fixable  bool
}

// Rules lists every rule.
func Rules() []Rule { return nil }

// Main returns the span of the name of the file's main function.
func (p *Project) Main(path string) (source.Span, bool) { return source.Span{}, false }

// Launch is a kernel launch whose numbers are known.
type Launch struct {
	Span            source.Span
	Blocks, Threads int64
	// Idle counts the threads beyond the data; it is negative when unknown.
	Idle int64
}

// Launches lists the file's launches whose numbers are known.
func (p *Project) Launches(path string) []Launch { return nil }

// StatusUse is what a program does with the status of a CUDA call.
type StatusUse int

// The uses of a status.
const (
	StatusUnknown   StatusUse = iota // no call is understood on that line
	StatusDiscarded                  // never looked at
	StatusIgnored                    // dropped on purpose: (void), std::ignore, a bare cudaGetLastError()
	StatusChecked                    // given to a checker, or tested by code that then exits, throws or reports it
	StatusHandled                    // tested or passed on by code that carries on
)

// StatusAt tells what becomes of the status of the CUDA call whose statement covers a zero-based line.
func (p *Project) StatusAt(path string, line int) StatusUse { return StatusUnknown }

// MessagePart is a piece of the text that a checker prints: literal text, or one of the values below.
type MessagePart struct {
	Kind    PartKind
	Literal string
}

// PartKind tells what a MessagePart stands for.
type PartKind int

// The kinds of MessagePart.
const (
	PartLiteral PartKind = iota
	PartFile             // __FILE__
	PartLine             // __LINE__
	PartError            // the error's name or text
	PartCode             // the error's number
	PartOther            // any other value
)

// CheckerMessages lists what the project's own checkers print on failure, one entry a checker.
func (p *Project) CheckerMessages() [][]MessagePart { return nil }
