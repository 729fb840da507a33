package workspace

import (
	"context"
	"strings"

	"cuda-lsp/analysis"
	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

// Result is what was found in one file.
type Result struct {
	analysis.Result
	// File is the text that was checked; it is nil if the file could not be read.
	File *source.File
	// Refused tells that none of the file was checked. Skipped says why.
	Refused bool
	// Baselined counts the findings that the baseline holds, which are left out.
	Baselined int
}

// Check checks a loaded file with its own settings, whether or not they exclude it.
func (w *Workspace) Check(path string) Result {
	w.trial.RLock()
	defer w.trial.RUnlock()
	return w.check(path)
}

// Show is Check without the findings' fixes, which is quicker where the findings are only shown.
func (w *Workspace) Show(path string) Result {
	w.trial.RLock()
	defer w.trial.RUnlock()
	return w.checkWith(path, true)
}

// CheckAll checks files in parallel, and returns their results in the same order.
func (w *Workspace) CheckAll(ctx context.Context, paths []string, progress Progress) []Result {
	results := make([]Result, len(paths))
	w.inParallel(ctx, len(paths), progress, func(i int) { results[i] = w.Check(paths[i]) })
	return results
}

func (w *Workspace) check(path string) Result { return w.checkWith(path, false) }

func (w *Workspace) checkWith(path string, omitFixes bool) (result Result) {
	f := w.lookup(path)
	if f == nil {
		return result
	}
	if problem := f.problem.Load(); problem != nil {
		result.Skipped = []diag.Skipped{{Path: path, Reason: (*problem).Error()}}
		result.Refused = true
		return result
	}
	folders := w.folders.Load()
	folder := folders.of(path)
	options := folder.options
	options.OmitFixes = omitFixes
	result.File, result.Result = w.analyse(f, options)
	// Of what can be read, the analysis refuses binary and UTF-16 files.
	result.Refused = len(result.Skipped) > 0 && len(result.Diagnostics) == 0 && strings.Contains(result.File.Text, "\x00")
	if w.options.NoBaseline || len(result.Diagnostics) == 0 {
		return result
	}
	if accepted := folders.baseline(folder.settings.Baseline); accepted.Baseline != nil {
		all := len(result.Diagnostics)
		result.Diagnostics = accepted.Filter(result.File, result.Diagnostics, w.currentFindings)
		result.Baselined = all - len(result.Diagnostics)
	}
	return result
}

// analyse holds the file still, so that the findings belong to the text.
func (w *Workspace) analyse(f *file, options analysis.Options) (*source.File, analysis.Result) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.loaded.Load() {
		return nil, analysis.Result{}
	}
	return w.project.File(f.path), w.project.Check(f.path, options)
}

func (w *Workspace) currentFindings(path string) (*source.File, []diag.Diagnostic, bool) {
	if f := w.lookup(path); f.isLoaded() {
		text, result := w.analyse(f, w.folders.Load().of(path).options)
		return text, result.Diagnostics, true
	}
	text, err := Read(path)
	return nil, nil, !exists(path) || err == nil && !usesCUDA(path, text)
}
