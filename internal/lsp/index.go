package lsp

import (
	"context"
	"slices"
	"time"

	"go.lsp.dev/protocol"
)

// How indexing shows itself.
const (
	withProgress = true
	silently     = false
)

// indexHeadStart is how long after the start a fix or a run may wait for the index.
const indexHeadStart = 500 * time.Millisecond

// awaitFirstIndex lets a small project be read before the user's first choice is acted on,
// so that a fix finds the project's own checker. Diagnostics never wait.
func (s *server) awaitFirstIndex() { s.indexing.wait(time.Until(s.started.Add(indexHeadStart))) }

// startIndexing reads the workspace's folders in the background, then checks the open files again.
func (s *server) startIndexing(visible bool) {
	// A pass that is cut short hands its display to the next.
	shown := (visible || s.indexShown) && len(s.workspace.Roots()) > 0
	s.indexShown = shown
	s.indexing = s.replace(s.indexing, func(ctx context.Context) {
		display := &progress{}
		if shown {
			display = s.beginProgress(ctx, nil, protocol.WorkDoneProgressBegin{Title: "Indexing CUDA files", Percentage: new(uint32(0))})
		}
		if s.workspace.Index(ctx, display.files) != nil {
			display.end("Starting again")
			return
		}
		// The display ends only when the open files show what the index has found.
		summary := count(len(s.workspace.Members()), "file")
		s.post(func() {
			s.indexShown = false
			s.recheck()
			s.relistSoon()
			s.whenPublished(func() { display.end(summary) })
		})
	})
}

// whenPublished has the loop do work once no file's diagnostics are stale.
func (s *server) whenPublished(work func()) {
	s.post(func() {
		if len(s.publisher.stale) > 0 {
			s.whenPublished(work)
			return
		}
		work()
	})
}

func folderPaths(folders []protocol.WorkspaceFolder) (paths []string) {
	for _, folder := range folders {
		if path := pathOf(folder.URI); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *server) didChangeWorkspaceFolders(params *protocol.DidChangeWorkspaceFoldersParams) {
	removed := folderPaths(params.Event.Removed)
	s.folders = slices.DeleteFunc(s.folders, func(folder string) bool { return slices.Contains(removed, folder) })
	s.folders = append(s.folders, folderPaths(params.Event.Added)...)
	s.workspace.SetRoots(s.folders)
	s.startIndexing(withProgress)
}
