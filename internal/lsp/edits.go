package lsp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/workspace"
	"cuda-lsp/quickfix"
)

// commandSave is the client's, if it has the capability cudaLspSave. Its arguments are the URIs of files to save.
const commandSave = "cuda-lsp.save"

// fileEdits are sorted, disjoint edits and the text that they were made for.
type fileEdits struct {
	file  *source.File
	edits []quickfix.Edit
	// create: the file is new. supply: it is a header that only gets what another file needs, such as a checker.
	create, supply bool
}

func newFile(path, text string) fileEdits {
	return fileEdits{file: source.NewFile(path, ""), edits: []quickfix.Edit{{Text: text}}, create: true, supply: true}
}

func (s *server) workspaceEdit(changes []fileEdits) (*protocol.WorkspaceEdit, error) {
	if len(changes) == 0 {
		return nil, errors.New("no fix can be applied here")
	}
	slices.SortFunc(changes, func(a, b fileEdits) int { return strings.Compare(a.file.Path, b.file.Path) })
	var result protocol.WorkspaceEdit
	for _, change := range changes {
		if change.create {
			// Without ignoreIfExists, Neovim would empty a file that has come to be there since.
			options := &protocol.CreateFileOptions{IgnoreIfExists: new(true)}
			result.DocumentChanges = append(result.DocumentChanges, &protocol.CreateFile{Kind: "create", URI: s.uriOf(change.file.Path), Options: options})
		}
	}
	for _, change := range changes {
		target := protocol.OptionalVersionedTextDocumentIdentifier{}
		target.URI = s.uriOf(change.file.Path)
		doc := s.documents.open[change.file.Path]
		if doc != nil {
			target.Version = new(doc.version)
		} else if err := s.checkClosed(change); err != nil {
			return nil, err
		}
		var plain []protocol.TextEdit
		var elements []protocol.TextDocumentEditElement
		for _, edit := range change.edits {
			if doc != nil && doc.untitled {
				edit.Text = workspace.AsIfSaved(edit.Text)
			}
			converted := protocol.TextEdit{Range: s.viewOf(change.file).rangeOf(edit.Span), NewText: edit.Text}
			plain, elements = append(plain, converted), append(elements, &converted)
		}
		if s.client.capabilities.Workspace.WorkspaceEdit.DocumentChanges || result.DocumentChanges != nil {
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

// saveCommand has the client save the headers that some changes supply, or the fixed file would not compile once
// the user saves it. A header with unsaved changes of the user's is left to them.
func (s *server) saveCommand(changes []fileEdits) protocol.Command {
	var headers []protocol.LSPAny
	for _, change := range changes {
		if change.supply && (change.create || isSaved(change.file)) {
			headers = append(headers, encode(s.uriOf(change.file.Path)))
		}
	}
	if len(headers) == 0 || !s.client.capabilities.Experimental.CudaLspSave {
		return protocol.Command{}
	}
	return protocol.Command{Title: "Save the header", Command: commandSave, Arguments: headers}
}

// isSaved compares only what an editor leaves alone when it reads a file: not its encoding, nor its line ends.
func isSaved(file *source.File) bool {
	plain := func(r rune) rune {
		if r >= utf8.RuneSelf || r == '\r' || r == '\n' {
			return -1
		}
		return r
	}
	text, err := workspace.Read(file.Path)
	return err == nil && strings.Map(plain, text) == strings.Map(plain, file.Text)
}

// checkClosed makes sure that an editor which opens the file will find the edits' positions where we do.
func (s *server) checkClosed(change fileEdits) error {
	if change.create {
		return nil
	}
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
