package lsp

import (
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/gpurun"
	"cuda-lsp/quickfix"
)

// runs is the run in hand, and the marks that it or the last one left on the source.
type runs struct {
	current *task
	// number counts the runs, so that one which was replaced leaves no marks.
	number int
	token  protocol.ProgressToken

	// marks are the run's diagnostics, with their places moved to fit files. Their fixes still fit built.
	marks        []diag.Diagnostic
	files, built map[string]*source.File
	// inputs are the sources and headers of the run, as they last were.
	inputs map[string]*source.File
	// mending is the line with a build error that was edited last.
	mending fileLine
	// shownCauses holds the messages of those causes of marks that have been on show as findings.
	shownCauses map[string]bool
}

func (r *runs) file(path string) *source.File { return r.files[path] }

// paths lists the files that have marks.
func (r *runs) paths() (paths []string) {
	for _, mark := range r.marks {
		if mark.Path != "" {
			paths = append(paths, mark.Path)
		}
	}
	return paths
}

// setMarks replaces the marks by those of result, which may be nil, and publishes them at once.
func (s *server) setMarks(result *gpurun.Result) {
	s.publishEdited()
	affected := s.runs.paths()
	s.runs.marks, s.runs.files, s.runs.built = nil, nil, nil
	s.runs.shownCauses = map[string]bool{}
	if result != nil {
		s.runs.marks, s.runs.files, s.runs.built = slices.Clone(result.Diagnostics), maps.Clone(result.Files), result.Files
	}
	// The user may have typed on while the program ran.
	for _, doc := range s.documents.open {
		s.runs.follow(doc.file, nil)
	}
	for _, path := range append(affected, s.runs.paths()...) {
		s.publish(path, false)
	}
}

func (s *server) followOnDisk(path string) {
	input := s.runs.inputs[path]
	if s.runs.files[path] == nil && input == nil || s.documents.open[path] != nil {
		return
	}
	file := s.workspace.Source(path)
	if file == nil {
		file = source.NewFile(path, "")
	}
	if input != nil {
		s.dropBuildErrors(input, file)
	}
	s.runs.follow(file, nil)
}

// follow moves the marks in a file to fit its new text, and drops those whose own line changed.
// replaced is the part of the old text that the edit replaced, or nil if that is not known.
func (r *runs) follow(after *source.File, replaced *source.Span) {
	before := r.files[after.Path]
	if before == nil {
		return
	}
	r.files[after.Path] = after
	change := textChange{before: before, after: after, replaced: replaced}
	var kept []diag.Diagnostic
	for _, mark := range r.marks {
		if !change.move(&mark.Location) {
			continue
		}
		places := mark.Related
		mark.Related = nil
		for _, related := range places {
			if change.move(&related.Location) {
				mark.Related = append(mark.Related, related)
			}
		}
		kept = append(kept, mark)
	}
	r.marks = kept
}

type textChange struct {
	before, after *source.File
	replaced      *source.Span
	diff          []quickfix.Edit
}

// move reports whether the first line of a place is still there, and if so moves the place with it.
func (c *textChange) move(place *diag.Location) bool {
	if place.Path != c.before.Path {
		return true
	}
	line := c.before.Line(c.before.LineOf(place.Span.Start))
	shift, ok := c.shift(line)
	moved := line.Shift(shift)
	if !ok || c.after.Line(c.after.LineOf(moved.Start)) != moved || c.after.Slice(moved) != c.before.Slice(line) {
		return false
	}
	place.Span = source.Span{Start: place.Span.Start, End: min(place.Span.End, line.End)}.Shift(shift)
	return true
}

// shift returns how far the change has moved a line, unless it replaced that line.
func (c *textChange) shift(line source.Span) (shift int, ok bool) {
	switch {
	case c.replaced != nil && c.replaced.End <= line.Start:
		return len(c.after.Text) - len(c.before.Text), true
	case c.replaced != nil && c.replaced.Start >= line.End:
		return 0, true
	case c.diff == nil:
		c.diff = lineEdits(c.before.Text, c.after.Text)
	}
	// lineEdits leaves out a byte order mark, which an editor drops when it opens a file.
	shift = c.after.Line(0).Start - c.before.Line(0).Start
	for _, edit := range c.diff {
		if edit.Span.End <= line.Start {
			shift += len(edit.Text) - (edit.Span.End - edit.Span.Start)
		} else if edit.Span.Start <= line.Start {
			return 0, false
		}
	}
	return shift, true
}

// dropMendedMarks clears a mark once the finding that caused it has gone, as a fix need not change the marked line.
// A mark has the fixes of its cause, which is its last related place.
func (s *server) dropMendedMarks(path string, findings []diag.Diagnostic) {
	s.runs.marks = slices.DeleteFunc(s.runs.marks, func(mark diag.Diagnostic) bool {
		if len(mark.Fixes) == 0 || len(mark.Related) == 0 {
			return false
		}
		cause := mark.Related[len(mark.Related)-1]
		if cause.Path != path {
			return false
		}
		if slices.ContainsFunc(findings, func(finding diag.Diagnostic) bool {
			return finding.Span.Start == cause.Span.Start && strings.Contains(cause.Message, finding.Rule)
		}) {
			s.runs.shownCauses[cause.Message] = true
			return false
		}
		if s.runs.shownCauses[cause.Message] {
			s.publisher.markStale(mark.Path)
		}
		return s.runs.shownCauses[cause.Message]
	})
}

func (s *server) runDiagnostics(path string) (diagnostics []protocol.Diagnostic) {
	for _, mark := range s.runs.marks {
		if file := s.runs.files[path]; mark.Path == path && file != nil {
			diagnostics = append(diagnostics, s.diagnostic(mark, sourceRun, file, s.runs.file))
		}
	}
	return diagnostics
}

// fixable lists a file's marks with those of their fixes that touch only text which is still as it was built.
func (r *runs) fixable(path string, current quickfix.Files) (marks []diag.Diagnostic) {
	outdated := func(intent diag.Intent) bool {
		built, now := r.built[intent.Path], current(intent.Path)
		return built == nil || now == nil || built.Text != now.Text
	}
	for _, mark := range r.marks {
		if mark.Path == path {
			mark.Fixes = slices.DeleteFunc(slices.Clone(mark.Fixes), func(fix diag.Fix) bool { return slices.ContainsFunc(fix.Intents, outdated) })
			marks = append(marks, mark)
		}
	}
	return marks
}
