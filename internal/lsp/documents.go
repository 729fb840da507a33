package lsp

import (
	"path/filepath"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cuda-lsp/analysis/source"
)

// document is a file that is open in the editor.
type document struct {
	// uri keeps the client's spelling, as some clients compare URIs as strings.
	uri     uri.URI
	version int32
	// revision names this text. Unlike a version, it is never used again.
	revision int64
	file     *source.File
	// hints are the inlay hints that the client was given for this text, if it asked.
	hints []byte
}

type documents struct {
	open     map[string]*document
	revision int64
	// unsynced holds the paths whose text, or closing, the workspace has not been told yet.
	unsynced map[string]bool
}

// pathOf returns the path of a file: URI, or "" for any other.
func pathOf(location uri.URI) string {
	parsed, err := uri.Parse(string(location))
	if err != nil || location == "" || !parsed.IsFile() {
		return ""
	}
	path := filepath.Clean(parsed.FsPath())
	// The URI has a lower-case drive letter, and Windows gives an upper-case one.
	if volume := filepath.VolumeName(path); strings.HasSuffix(volume, ":") {
		path = strings.ToUpper(volume) + path[len(volume):]
	}
	return path
}

// at returns the open document that a client names, or nil.
func (d *documents) at(location uri.URI) *document { return d.open[pathOf(location)] }

func (d *documents) touch(doc *document, version int32) {
	d.revision++
	doc.version, doc.revision, doc.hints = version, d.revision, nil
	d.unsynced[doc.file.Path] = true
	const longFile = 128 << 10
	if len(doc.file.Text) > longFile {
		go doc.file.Reserve()
	}
}

// didOpenParams has the URI as a string, which the protocol's own type would spell anew.
type didOpenParams struct {
	TextDocument struct {
		URI     string `json:"uri"`
		Version int32  `json:"version"`
		Text    string `json:"text"`
	} `json:"textDocument"`
}

func (s *server) didOpen(params *didOpenParams) {
	opened := params.TextDocument
	path := pathOf(uri.URI(opened.URI))
	if source.KindOf(path) == source.Other {
		return
	}
	doc := &document{uri: uri.URI(opened.URI), file: source.NewFile(path, opened.Text)}
	s.documents.open[path] = doc
	s.documents.touch(doc, opened.Version)
	s.runs.follow(doc.file, nil)
}

func (s *server) didChange(params *protocol.DidChangeTextDocumentParams) {
	doc := s.documents.at(params.TextDocument.URI)
	if doc == nil {
		return
	}
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			doc.file = source.NewFile(doc.file.Path, change.Text)
			s.runs.follow(doc.file, nil)
		case *protocol.TextDocumentContentChangePartial:
			replaced := s.viewOf(doc.file).span(change.Range)
			doc.file = doc.file.Replace(replaced, change.Text)
			s.runs.follow(doc.file, &replaced)
		}
	}
	s.documents.touch(doc, params.TextDocument.Version)
}

func (s *server) didSave(params *protocol.DidSaveTextDocumentParams) {
	if path := pathOf(params.TextDocument.URI); path != "" {
		s.changed.put(path)
	}
}

func (s *server) didClose(params *protocol.DidCloseTextDocumentParams) {
	if doc := s.documents.at(params.TextDocument.URI); doc != nil {
		delete(s.documents.open, doc.file.Path)
		s.documents.unsynced[doc.file.Path] = true
	}
}

// sync tells the workspace the state of one file.
func (s *server) sync(path string) {
	if doc := s.documents.open[path]; doc != nil {
		s.workspace.SetOverlay(doc.file)
		return
	}
	s.workspace.CloseOverlay(path)
	s.followOnDisk(path)
}
