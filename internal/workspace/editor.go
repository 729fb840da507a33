package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"cuda-lsp/analysis"
	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/config"
)

// SetOverlay opens or edits a file: its text is this one, not the disk's, until CloseOverlay.
// The file and its includes are ready on return, however far Index has come.
// An edit that leaves the includes alone touches neither the disk nor any other file.
func (w *Workspace) SetOverlay(text *source.File) {
	w.trial.RLock()
	defer w.trial.RUnlock()
	relink, unknown := false, false
	w.track(text.Path).change(func(f *file) {
		opened := !f.open.Swap(true)
		unknown = !f.loaded.Load()
		relink = w.set(f, text) || opened
	})
	paths := []string{text.Path}
	if unknown && !exists(text.Path) {
		// Includes may have been waiting for a file that is not saved yet.
		paths = appendNew(paths, w.mayInclude(paths)...)
	}
	if relink {
		w.relink(paths)
	}
}

// ShowAll is CheckAll without the findings' fixes.
func (w *Workspace) ShowAll(ctx context.Context, paths []string, progress Progress) []Result {
	return w.checkEach(ctx, paths, progress, func(path string) Result { return w.Show(path, nil) })
}

func (w *Workspace) relink(paths []string) {
	job := w.newJob()
	job.run(context.Background(), paths, nil, job.link)
}

// CloseOverlay goes back to the disk's text of a file, and forgets it if nothing else needs it.
func (w *Workspace) CloseOverlay(path string) {
	if !w.lookup(path).isOpen() {
		return
	}
	job := w.newLongJob()
	job.run(context.Background(), []string{path}, nil, func(f *file) {
		f.open.Store(false)
		job.refresh(f)
	})
	if f := w.lookup(path); f != nil && !f.member.Load() {
		w.prune()
	}
}

// SetRoots makes the projects that an editor's folders belong to those that Index reads. Call Index next.
func (w *Workspace) SetRoots(dirs []string) {
	roots := make([]string, len(dirs))
	for i, dir := range dirs {
		roots[i] = RootOfFolder(dir)
	}
	w.reconfigure(func(f *folders) { f.roots = outermost(roots) })
}

// Roots returns the folders that Index reads.
func (w *Workspace) Roots() []string { return w.folders.Load().roots }

// SetEditorSettings replaces the weakest layer of settings. Rule choices apply at once; call Index for the rest.
func (w *Workspace) SetEditorSettings(settings config.Settings) {
	w.reconfigure(func(f *folders) { f.editor = settings })
}

// reconfigure forgets all that was read of the configuration.
func (w *Workspace) reconfigure(change func(*folders)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	old := w.folders.Load()
	fresh := newFolders(old.flags, old.editor, old.roots)
	fresh.newFiles = old.newFiles
	change(fresh)
	w.folders.Store(fresh)
}

// Index brings the workspace up to date with all that is under its roots. It may run in the background,
// and again at any time: files that have not changed are not analysed again. Its error is that of ctx.
func (w *Workspace) Index(ctx context.Context, progress Progress) error {
	w.indexing.Lock()
	defer w.indexing.Unlock()
	folders := w.folders.Load()
	var files []found
	for _, root := range folders.roots {
		files = append(files, folders.newWalker(root).walk(ctx, root)...)
	}
	if err := w.index(ctx, files, progress); err != nil {
		return err
	}
	w.prune()
	return nil
}

func (w *Workspace) index(ctx context.Context, files []found, progress Progress) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	names := newNames(files)
	w.mu.Lock()
	w.names = names
	w.mu.Unlock()
	job := w.newLongJob()
	// What is loaded goes first, as it is what the user is looking at.
	loaded := w.tracked(func(*file) bool { return true })
	job.run(ctx, loaded, nil, job.refresh)
	var rest []string
	for _, file := range files {
		if _, done := slices.BinarySearch(loaded, file.path); !done && !file.passive {
			rest = append(rest, file.path)
		}
	}
	slices.Sort(rest)
	job.run(ctx, slices.Compact(rest), progress, job.refresh)
	return ctx.Err()
}

// Changed takes note of files and folders that were changed, created or deleted on disk.
// It reports whether the configuration was among them: rule choices and baselines then apply at once,
// and the caller should call Index for the rest.
func (w *Workspace) Changed(paths ...string) (reconfigured bool) {
	if reconfigured = slices.ContainsFunc(paths, w.isConfiguration); reconfigured {
		w.reconfigure(func(*folders) {})
	}
	var touched []string
	for _, path := range paths {
		touched = append(touched, w.rescan(path)...)
	}
	job := w.newLongJob()
	job.run(context.Background(), touched, nil, job.refresh)
	job.run(context.Background(), w.mayInclude(touched), nil, job.link)
	return reconfigured
}

// mayInclude lists the files with an include that could name one of paths.
func (w *Workspace) mayInclude(paths []string) []string {
	bases := map[string]bool{}
	for _, path := range paths {
		bases[filepath.Base(path)] = true
	}
	return w.tracked(func(f *file) bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return slices.ContainsFunc(f.includes, func(include analysis.Include) bool { return bases[filepath.Base(includePath(include.Name))] })
	})
}

func (w *Workspace) isConfiguration(path string) bool {
	folders := w.folders.Load()
	_, isBaseline := folders.baselines.values.Load(path)
	_, isDatabase := folders.databases.values.Load(path)
	return isBaseline || isDatabase || slices.Contains([]string{config.FileName, ".gitignore", compileCommandsName}, filepath.Base(path))
}

// rescan updates the names at or below path, and returns the files that may have changed.
func (w *Workspace) rescan(path string) (touched []string) {
	info, err := os.Lstat(path)
	isFile := err == nil && !info.IsDir()
	if isFile && source.KindOf(path) == source.Other && w.lookup(path) == nil {
		return nil
	}
	var present []found
	folders := w.folders.Load()
	for _, root := range folders.roots {
		if err != nil || !within(root, path) {
			continue
		}
		if walker := folders.newWalker(root); !isFile && walker.reaches(path) {
			present = walker.walk(context.Background(), path)
		} else if isFile && source.KindOf(path) != source.Other && walker.reaches(filepath.Dir(path)) {
			if file, ok := walker.file(path, info.Mode()); ok {
				present = []found{file}
			}
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, wasFile := w.names.byPath[path]; isFile || wasFile {
		touched = []string{path}
	} else {
		touched = slices.DeleteFunc(w.names.paths(), func(other string) bool { return !within(path, other) })
		for other := range w.files {
			if within(path, other) {
				touched = append(touched, other)
			}
		}
	}
	for _, path := range touched {
		w.names.remove(path)
	}
	for _, file := range present {
		w.names.add(file)
		touched = append(touched, file.path)
	}
	slices.Sort(touched)
	return slices.Compact(touched)
}
