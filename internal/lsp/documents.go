package lsp

import (
	"net/url"
	"path/filepath"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/workspace"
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
	hints  []byte
	typing typing
	// untitled: it has never been saved, and its path is made up.
	untitled bool
	// savesOnTimer: the save in hand is the editor's doing, and may fall in mid-statement.
	savesOnTimer bool
}

type documents struct {
	open     map[string]*document
	revision int64
	// untitled holds the made-up paths of documents that have never been saved.
	untitled map[uri.URI]string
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
func (d *documents) at(location uri.URI) *document {
	if path := pathOf(location); path != "" {
		return d.open[path]
	}
	return d.open[d.untitled[normalized(location)]]
}

func normalized(location uri.URI) uri.URI {
	parsed, _ := uri.Parse(string(location))
	return parsed
}

var languageExtensions = map[string]string{"cuda-cpp": ".cu", "cuda": ".cu", "cpp": ".cpp", "c": ".c"}

// nameUntitled returns the path of an untitled document, or "" if it is not one that is checked.
func (s *server) nameUntitled(location uri.URI, language string) string {
	name, isUntitled := strings.CutPrefix(string(location), "untitled:")
	extension := languageExtensions[language]
	if !isUntitled || extension == "" {
		return ""
	}
	path, _ := filepath.Abs(workspace.UntitledPath(s.baseFolder(), url.QueryEscape(name)+extension))
	s.documents.untitled[normalized(location)] = path
	return path
}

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
		URI        string `json:"uri"`
		LanguageID string `json:"languageId"`
		Version    int32  `json:"version"`
		Text       string `json:"text"`
	} `json:"textDocument"`
}

func (s *server) didOpen(params *didOpenParams) {
	opened := params.TextDocument
	path := pathOf(uri.URI(opened.URI))
	untitled := path == ""
	if untitled {
		path = s.nameUntitled(uri.URI(opened.URI), opened.LanguageID)
	}
	if source.KindOf(path) == source.Other {
		return
	}
	doc := &document{uri: uri.URI(opened.URI), file: source.NewFile(path, opened.Text), untitled: untitled}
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
		before := doc.file
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			doc.file = source.NewFile(doc.file.Path, change.Text)
			s.dropBuildErrors(before, doc.file)
			s.runs.follow(doc.file, nil)
		case *protocol.TextDocumentContentChangePartial:
			replaced := s.viewOf(doc.file).span(change.Range)
			doc.file = doc.file.Replace(replaced, change.Text)
			s.dropBuildErrors(before, doc.file)
			s.runs.follow(doc.file, &replaced)
		}
		doc.typing.edits = append(doc.typing.edits, editBetween(before, doc.file))
	}
	s.documents.touch(doc, params.TextDocument.Version)
}

func (s *server) didSave(params *protocol.DidSaveTextDocumentParams) {
	if path := pathOf(params.TextDocument.URI); path != "" {
		s.changed.put(path)
	}
	if doc := s.documents.at(params.TextDocument.URI); doc != nil && !doc.savesOnTimer {
		s.stopHolding(doc)
	}
}

func (s *server) didClose(params *protocol.DidCloseTextDocumentParams) {
	if doc := s.documents.at(params.TextDocument.URI); doc != nil {
		delete(s.documents.open, doc.file.Path)
		delete(s.documents.untitled, normalized(doc.uri))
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
