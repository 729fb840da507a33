package quickfix

import (
	"maps"
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

// Policy says which fixes may be applied without asking. The zero value allows safe fixes.
type Policy struct {
	// Sync prefers the fix that also synchronizes, wherever one is offered.
	Sync bool
	// Unsafe allows fixes that change behaviour.
	Unsafe bool
}

// Choose returns the fix that the policy applies to a finding.
func (p Policy) Choose(finding diag.Diagnostic) (diag.Fix, bool) {
	i := slices.IndexFunc(finding.Fixes, func(fix diag.Fix) bool { return p.Sync && fix.Synchronizes })
	if i < 0 {
		i = slices.IndexFunc(finding.Fixes, func(fix diag.Fix) bool { return !fix.Synchronizes && (fix.Safe || p.Unsafe) })
	}
	if i < 0 {
		return diag.Fix{}, false
	}
	return finding.Fixes[i], true
}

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

// maxRounds is far more than fixes need; it only keeps a faulty one from running for ever.
const maxRounds = 50

// Converge applies fixes to the findings in paths until nothing changes.
func Converge(target Target, paths []string, policy Policy) Outcome {
	outcome := Outcome{Originals: map[string]*source.File{}}
	unsettled := paths
	for round := 0; ; round++ {
		outcome.Remaining = target.Findings(unsettled)
		var fixes []diag.Fix
		fixable := map[string]bool{}
		outcome.HeldBack = 0
		for _, finding := range outcome.Remaining {
			if fix, ok := policy.Choose(finding); !ok && len(finding.Fixes) > 0 {
				outcome.HeldBack++
			} else if ok && !slices.ContainsFunc(fix.Intents, func(intent diag.Intent) bool { return !target.Writable(intent.Path) }) {
				fixes, fixable[finding.Path] = append(fixes, fix), true
			}
		}
		edits, applied := Edits(target.File, headersFirst(fixes)...)
		if len(edits) == 0 || round >= maxRounds {
			if len(unsettled) == len(paths) {
				return outcome
			}
			unsettled = paths
			continue
		}
		outcome.Applied += applied
		for _, path := range slices.Sorted(maps.Keys(edits)) {
			file := target.File(path)
			if outcome.Originals[path] == nil {
				outcome.Originals[path] = file
			}
			target.Update(path, Apply(file.Text, edits[path]))
		}
		// In a large project few files have fixes. The others are checked again once those have settled.
		unsettled = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !fixable[path] && edits[path] == nil })
	}
}

// headersFirst puts off the fixes of source files while a header is getting a checker, which they can then use.
func headersFirst(fixes []diag.Fix) []diag.Fix {
	inHeader := func(intent diag.Intent) bool { return source.KindOf(intent.Path).IsHeader() }
	if !slices.ContainsFunc(fixes, func(fix diag.Fix) bool {
		return slices.ContainsFunc(fix.Intents, func(intent diag.Intent) bool { return intent.Action == diag.Declare && inHeader(intent) })
	}) {
		return fixes
	}
	return slices.DeleteFunc(fixes, func(fix diag.Fix) bool { return !slices.ContainsFunc(fix.Intents, inHeader) })
}
