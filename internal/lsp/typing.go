package lsp

import (
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/workspace"
)

// typingPause is how long typing must have stopped before a function that does not parse is named.
const typingPause = 2 * time.Second

// typing keeps a document's findings still while a statement is half typed, and so its function is not checked.
type typing struct {
	// last is what the latest check found, and edits is what has been typed since.
	last  []diag.Diagnostic
	edits []textEdit
	// skipped counts the places that it passed over, and standing those of them that have outlasted a pause.
	skipped, standing int
	// dangling: the line that is being typed has no end yet. It may parse, as the start of the statement below it.
	dangling bool
	held     []heldFinding
}

// heldFinding went when a statement was begun.
type heldFinding struct {
	diag.Diagnostic
	// before is how many places were skipped until then.
	before int
}

// textEdit put length bytes in the place of a span.
type textEdit struct {
	replaced source.Span
	length   int
}

func editBetween(before, after *source.File) textEdit {
	replaced := after.Changed(before)
	return textEdit{replaced, replaced.End - replaced.Start + len(after.Text) - len(before.Text)}
}

// follow moves a span through the edits, unless one of them has changed its text.
func (t *typing) follow(span source.Span) (source.Span, bool) {
	for _, edit := range t.edits {
		if edit.replaced.End <= span.Start {
			span = span.Shift(edit.length - (edit.replaced.End - edit.replaced.Start))
		} else if edit.replaced.Start < span.End {
			return span, false
		}
	}
	return span, true
}

// lost returns a finding where it lies now, unless its text has changed or the check in hand has it too.
// Its related places, which may be in any file, are left out.
func (t *typing) lost(finding *diag.Diagnostic, current *findingCursor) (diag.Diagnostic, bool) {
	span, ok := t.follow(finding.Span)
	if !ok || current.has(span.Start, finding.Rule) {
		return diag.Diagnostic{}, false
	}
	moved := *finding
	moved.Span, moved.Related = span, nil
	return moved, true
}

// take takes the next check of the document. It keeps the check's slice, and gives back the one that it had.
func (t *typing) take(result *workspace.Result) (spare []diag.Diagnostic) {
	skipped := len(result.Skipped)
	edited := len(t.edits) > 0
	if edited {
		last := t.edits[len(t.edits)-1]
		t.dangling = result.File != nil && isDangling(result.File, last.replaced.Start+last.length)
	} else if skipped > t.skipped {
		t.standing += skipped - t.skipped // these were not typed here
	}
	var held []heldFinding
	current := findingCursor(result.Diagnostics)
	for _, earlier := range t.held {
		if finding, ok := t.lost(&earlier.Diagnostic, &current); ok && (skipped > earlier.before || t.dangling) {
			held = append(held, heldFinding{finding, earlier.before})
		}
	}
	if current = result.Diagnostics; edited && (skipped > t.skipped || t.dangling) {
		for i := range t.last {
			if finding, ok := t.lost(&t.last[i], &current); ok {
				held = append(held, heldFinding{finding, t.skipped})
			}
		}
		slices.SortStableFunc(held, func(a, b heldFinding) int { return a.Span.Start - b.Span.Start })
	}
	if t.dangling && len(held) > 0 {
		// The statement below reads differently for now, and keeps the finding that it had.
		result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(finding diag.Diagnostic) bool {
			return slices.ContainsFunc(held, func(other heldFinding) bool { return other.Span.Start == finding.Span.Start })
		})
	}
	spare = t.last
	t.last, t.edits, t.held = result.Diagnostics, t.edits[:0], held
	t.skipped, t.standing = skipped, min(t.standing, skipped)
	return spare
}

// isDangling reports whether the line at an offset has code that stops short of a statement's end.
func isDangling(file *source.File, offset int) bool {
	code, _, _ := strings.Cut(file.Slice(file.Line(file.LineOf(offset))), "//")
	code = strings.TrimSpace(code)
	return code != "" && code[0] != '#' && !strings.ContainsAny(code[len(code)-1:], ";{}") && !strings.HasSuffix(code, "*/")
}

// findingCursor is findings in source order, which are asked about in that order.
type findingCursor []diag.Diagnostic

func (c *findingCursor) has(start int, rule string) bool {
	rest := *c
	for len(rest) > 0 && rest[0].Span.Start < start {
		rest = rest[1:]
	}
	for *c = rest; len(rest) > 0 && rest[0].Span.Start == start; rest = rest[1:] {
		if rest[0].Rule == rule {
			return true
		}
	}
	return false
}

// pause ends the doubt about what has been typed.
func (t *typing) pause() { t.standing, t.dangling = t.skipped, false }

// isMidStatement reports whether something is skipped that the user may be about to finish.
func (t *typing) isMidStatement() bool { return t.skipped > t.standing }

// heldDiagnostics takes the next check of a document, and returns what is shown besides its findings.
func (s *server) heldDiagnostics(doc *document, result *workspace.Result) (diagnostics []protocol.Diagnostic) {
	edited := len(doc.typing.edits) > 0
	if spare := doc.typing.take(result); result.Diagnostics != nil {
		s.publisher.findings = spare
	}
	for _, finding := range doc.typing.held {
		diagnostics = append(diagnostics, s.diagnostic(finding.Diagnostic, sourceCheck, doc.file, s.workspace.File))
	}
	if edited && (doc.typing.isMidStatement() || doc.typing.dangling) {
		s.awaitPause(doc)
	}
	return diagnostics
}

// awaitPause names the functions that do not parse and believes those that do, unless the user types on.
func (s *server) awaitPause(doc *document) {
	revision := doc.revision
	time.AfterFunc(typingPause, func() {
		s.post(func() {
			if doc.revision == revision {
				doc.typing.pause()
				s.publisher.markStale(doc.file.Path)
			}
		})
	})
}

func (s *server) willSave(params *protocol.WillSaveTextDocumentParams) {
	if doc := s.documents.at(params.TextDocument.URI); doc != nil {
		doc.savesOnTimer = params.Reason == protocol.TextDocumentSaveReasonAfterDelay
	}
}

// stopHolding shows a document as the command line would check it.
func (s *server) stopHolding(doc *document) {
	s.publishEdited()
	doc.typing.pause()
	doc.typing.held = nil
	s.publish(doc.file.Path, false)
}
