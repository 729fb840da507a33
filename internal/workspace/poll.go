package workspace

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/config"
)

// fileClockStep is how far the times of files may lag behind the clock.
const fileClockStep = 50 * time.Millisecond

// stamp changes when a file does. That of a missing file is zero.
type stamp struct {
	modified, size int64
	// fresh: the file had only just been written, so another write may have left its time as it was.
	fresh bool
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return stamp{}
	}
	return stamp{info.ModTime().UnixNano(), info.Size(), time.Since(info.ModTime()).Abs() < fileClockStep}
}

// stamp notes the state of a file that is about to be read. Only an editor's workspace is polled.
func (w *Workspace) stamp(path string) {
	if w.options.Background {
		w.stamps.Store(path, stampOf(path))
	}
}

// isOutdated reports whether a file may have changed since it was read.
func (w *Workspace) isOutdated(path string) bool {
	now := stampOf(path)
	if last, known := w.stamps.Load(path); known {
		return last != now || now.fresh
	}
	// The configuration is read on demand, at some time since the start.
	if now != (stamp{}) {
		w.stamps.Store(path, now)
	}
	return now.modified >= w.created.Add(-fileClockStep).UnixNano()
}

// PollOpen lists, for Changed, what has changed on disk of the open files' includes and configuration.
func (w *Workspace) PollOpen() []string { return w.poll(w.reachable(w.tracked((*file).isOpen)), nil) }

// PollAll lists, for Changed, all that has changed on disk. It walks the roots, but reads no source.
func (w *Workspace) PollAll(ctx context.Context) (changed []string) {
	w.indexing.Lock()
	defer w.indexing.Unlock()
	present := newNames(w.walkTops(ctx)).byPath
	if ctx.Err() != nil {
		return nil
	}
	w.mu.RLock()
	gone := maps.Clone(w.names.byPath)
	w.mu.RUnlock()
	for path, file := range present {
		if gone[path] != file || !file.passive && !w.lookup(path).isLoaded() && w.isOutdated(path) {
			changed = append(changed, path)
		}
		delete(gone, path)
	}
	changed = slices.AppendSeq(changed, maps.Keys(gone))
	return append(changed, w.poll(w.tracked((*file).isLoaded), w.folders.Load().byPath.keys())...)
}

// poll looks at some files, at the folders above them and at some more folders.
func (w *Workspace) poll(paths, dirs []string) (changed []string) {
	resolver := &resolver{Workspace: w}
	for _, path := range paths {
		if !w.lookup(path).isOpen() && w.isOutdated(path) {
			changed = append(changed, path)
		}
		changed = append(changed, resolver.movedIncludes(path)...)
		dirs = append(dirs, filepath.Dir(path))
	}
	folders, seen := w.folders.Load(), map[string]bool{}
	for _, dir := range dirs {
		for ; !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			changed = append(changed, w.pollFolder(folders, dir)...)
		}
	}
	return append(changed, slices.DeleteFunc(folders.inputs(), func(path string) bool { return !w.isOutdated(path) })...)
}

// movedIncludes lists the files that the includes of path have come to name, or no longer name.
func (r *resolver) movedIncludes(path string) (moved []string) {
	f := r.lookup(path)
	if f == nil {
		return nil
	}
	var includes []analysis.Include
	var before map[analysis.Include]string
	r.trial.RLock()
	defer r.trial.RUnlock()
	f.change(func(f *file) { includes, before = f.includes, f.targets })
	after := r.resolve(path, includes)
	for _, include := range includes {
		if before[include] != after[include] {
			// The target may have another name, by way of a link.
			moved = append(moved, before[include], after[include], filepath.Join(filepath.Dir(path), includePath(include.Name)))
		}
	}
	return slices.DeleteFunc(moved, func(path string) bool { return path == "" })
}

func (w *Workspace) pollFolder(folders *folders, dir string) (changed []string) {
	for _, name := range slices.Concat(buildFileNames, []string{config.FileName, ".gitignore"}) {
		if path := filepath.Join(dir, name); w.isOutdated(path) {
			changed = append(changed, path)
		}
	}
	// A file that is moved into place keeps its old time, so what is there is also compared with what was read.
	here, path := folders.at(dir), filepath.Join(dir, config.FileName)
	if wasRead, isThere := here.path == path, config.In(dir) != ""; wasRead != isThere {
		changed = append(changed, path)
	}
	if path := findDatabase(dir); path != "" && here.settings.CompileCommands == "" {
		here.database()
		if _, wasRead := folders.databases.values.Load(path); !wasRead {
			changed = append(changed, path)
		}
	}
	return changed
}
