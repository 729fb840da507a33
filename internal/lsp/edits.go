package lsp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/workspace"
	"cuda-lsp/quickfix"
)

// fileEdits are sorted, disjoint edits and the text that they were made for.
type fileEdits struct {
	file  *source.File
	edits []quickfix.Edit
}

func (s *server) editsOf(fix diag.Fix) (changes []fileEdits) {
	read := map[string]*source.File{}
	edits, _ := quickfix.Edits(func(path string) *source.File {
		if read[path] == nil {
			read[path] = s.workspace.File(path)
		}
		return read[path]
	}, fix)
	for path, edits := range edits {
		changes = append(changes, fileEdits{read[path], edits})
	}
	return changes
}

// fixScope narrows a fix-all to one rule's findings or else, as it may run on save, to edits in one file.
type fixScope struct {
	quickfix.Target
	path, rule string
}

func (f fixScope) Findings(paths []string) []diag.Diagnostic {
	return slices.DeleteFunc(f.Target.Findings(paths), func(finding diag.Diagnostic) bool {
		return f.rule != "" && finding.Rule != f.rule
	})
}

func (f fixScope) Writable(path string) bool {
	return path == f.path || f.rule != "" && f.Target.Writable(path)
}

// converge fixes a file until nothing changes, as the command line does, and returns the difference.
func (s *server) converge(path, rule string, policy quickfix.Policy) (changes []fileEdits) {
	s.workspace.Try(func(target quickfix.Target) {
		for changed, original := range quickfix.Converge(fixScope{target, path, rule}, []string{path}, policy).Originals {
			changes = append(changes, fileEdits{original, lineEdits(original.Text, target.File(changed).Text)})
		}
	})
	return changes
}

// lineEdits returns the edits of whole lines that turn before into after. They leave a byte order mark alone.
func lineEdits(before, after string) (edits []quickfix.Edit) {
	body := strings.TrimPrefix(before, source.BOM)
	for _, edit := range udiff.Lines(body, strings.TrimPrefix(after, source.BOM)) {
		edits = append(edits, quickfix.Edit{Span: source.Span{Start: edit.Start, End: edit.End}.Shift(len(before) - len(body)), Text: edit.New})
	}
	return edits
}

func (s *server) workspaceEdit(changes []fileEdits) (*protocol.WorkspaceEdit, error) {
	if len(changes) == 0 {
		return nil, errors.New("no fix can be applied here")
	}
	slices.SortFunc(changes, func(a, b fileEdits) int { return strings.Compare(a.file.Path, b.file.Path) })
	var result protocol.WorkspaceEdit
	for _, change := range changes {
		target := protocol.OptionalVersionedTextDocumentIdentifier{}
		target.URI = s.uriOf(change.file.Path)
		if doc := s.documents.open[change.file.Path]; doc != nil {
			target.Version = new(doc.version)
		} else if err := s.checkClosed(change); err != nil {
			return nil, err
		}
		var plain []protocol.TextEdit
		var elements []protocol.TextDocumentEditElement
		for _, edit := range change.edits {
			converted := protocol.TextEdit{Range: s.viewOf(change.file).rangeOf(edit.Span), NewText: edit.Text}
			plain, elements = append(plain, converted), append(elements, &converted)
		}
		if s.client.capabilities.Workspace.WorkspaceEdit.DocumentChanges {
			result.DocumentChanges = append(result.DocumentChanges, &protocol.TextDocumentEdit{TextDocument: target, Edits: elements})
			continue
		}
		if result.Changes == nil {
			result.Changes = map[uri.URI][]protocol.TextEdit{}
		}
		result.Changes[target.URI] = plain
	}
	return &result, nil
}

// checkClosed makes sure that an editor which opens the file will find the edits' positions where we do.
func (s *server) checkClosed(change fileEdits) error {
	file := change.file
	if text, err := workspace.Read(file.Path); err != nil || text != file.Text {
		s.changed.put(file.Path)
		return errStale
	}
	before := func(offset int) string { return file.Text[min(file.Line(file.LineOf(offset)).Start, offset):offset] }
	for _, edit := range change.edits {
		if !utf8.ValidString(before(edit.Span.Start) + edit.Text + before(edit.Span.End)) {
			return fmt.Errorf("%s is not UTF-8 where this fix changes it; open that file and try again", file.Path)
		}
	}
	return nil
}
