package lsp

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"cuda-lsp/internal/config"
)

const (
	diskPollPeriod = time.Second
	// rescanPeriod is the least time between two readings of the whole workspace for a client that watches no files.
	rescanPeriod = 10 * time.Second
)

var watchers = []protocol.FileSystemWatcher{
	{GlobPattern: protocol.Pattern("**/*.{cu,cuh,c,cc,cpp,cxx,h,hh,hpp,hxx,inl,inc,ipp,tpp}")},
	{GlobPattern: protocol.Pattern("**/{" + config.FileName + ",.gitignore,compile_commands.json}")},
	// A folder that moves or goes is reported by its own name alone.
	{GlobPattern: protocol.Pattern("**/*"), Kind: protocol.WatchKindCreate | protocol.WatchKindDelete},
}

func (s *server) registerWatchers() {
	if !s.client.capabilities.Workspace.DidChangeWatchedFiles.DynamicRegistration {
		return
	}
	params := &protocol.RegistrationParams{Registrations: []protocol.Registration{{
		ID:              "files",
		Method:          protocol.MethodWorkspaceDidChangeWatchedFiles,
		RegisterOptions: encode(&protocol.DidChangeWatchedFilesRegistrationOptions{Watchers: watchers}),
	}}}
	if err := s.connection.call(s.lifetime, protocol.MethodClientRegisterCapability, params, nil); err != nil && s.lifetime.Err() == nil {
		s.connection.log(protocol.MessageTypeWarning, "the client will not watch files: "+err.Error())
	}
}

func (s *server) didChangeWatchedFiles(params *protocol.DidChangeWatchedFilesParams) {
	for _, change := range params.Changes {
		if path := pathOf(change.URI); path != "" {
			s.changed.put(path)
		}
	}
}

func (s *server) didSave(params *protocol.DidSaveTextDocumentParams) {
	if path := pathOf(params.TextDocument.URI); path != "" {
		s.changed.put(path)
	}
	if !s.client.capabilities.Workspace.DidChangeWatchedFiles.DynamicRegistration && time.Since(s.lastRescan) > rescanPeriod {
		s.lastRescan = time.Now()
		s.startIndexing(silently)
	}
}

// followDisk passes changes on disk to the workspace. Besides those that the client reports, it polls what
// the open files depend on: many clients watch nothing, and none watches outside its folders.
func (s *server) followDisk() {
	poll := time.NewTicker(diskPollPeriod)
	defer poll.Stop()
	// File times are coarser than the clock.
	seen := stamps{since: time.Now().Add(-2 * time.Second)}
	for {
		select {
		case <-s.lifetime.Done():
			return
		case <-poll.C:
			var open []string
			if s.await(s.lifetime, func() { open = slices.Collect(maps.Keys(s.documents.open)) }) == nil {
				s.guarded(func() { s.noteChanges(seen.update(s.dependencies(open))) })
			}
		case <-s.changed.ready:
			s.guarded(func() { s.noteChanges(s.changed.take()) })
		}
	}
}

func (s *server) noteChanges(paths []string) {
	if len(paths) == 0 {
		return
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	reconfigured := s.workspace.Changed(paths...)
	s.post(func() {
		for _, path := range paths {
			s.followOnDisk(path)
		}
		s.recheck()
		if reconfigured {
			s.startIndexing(silently)
		}
	})
}

// dependencies lists the closed files on which the findings of the open ones most directly depend.
func (s *server) dependencies(open []string) map[string]bool {
	paths := map[string]bool{}
	for _, path := range open {
		settings, _ := s.workspace.Settings(path)
		for _, other := range append(s.workspace.Included(path), config.Find(filepath.Dir(path)), s.workspace.ConfigFile(path), settings.Baseline) {
			paths[other] = true
		}
	}
	for _, path := range append(open, "") {
		delete(paths, path)
	}
	return paths
}

// stamp changes when a file does. That of a missing file is zero.
type stamp struct{ modified, size int64 }

type stamps struct {
	// since is a time before which no file had been read.
	since  time.Time
	byPath map[string]stamp
}

// update returns those of paths that have changed since they were last seen, or may have since they were read.
func (s *stamps) update(paths map[string]bool) (changed []string) {
	next := make(map[string]stamp, len(paths))
	for path := range paths {
		var now stamp
		if info, err := os.Stat(path); err == nil {
			now = stamp{info.ModTime().UnixNano(), info.Size()}
		}
		next[path] = now
		if last, known := s.byPath[path]; known && now != last || !known && (now == stamp{} || now.modified >= s.since.UnixNano()) {
			changed = append(changed, path)
		}
	}
	s.byPath = next
	return changed
}
