package workspace

import (
	"context"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/quickfix"
)

// Try lends run a target for quickfix.Converge, and undoes all its updates afterwards. No other caller
// sees them: they wait. So run must use only the target, and take the new texts from it before it returns.
// Fixes may touch the open files, and those of the project that are not excluded.
func (w *Workspace) Try(run func(quickfix.Target)) {
	w.trial.Lock()
	defer w.trial.Unlock()
	t := &target{w, func(string) bool { return true }, nil, map[string]*source.File{}}
	defer func() {
		for _, original := range t.originals {
			t.replace(original)
		}
	}()
	run(t)
}

// Fix applies fixes to the findings in paths, in memory, until nothing changes. File then has the new texts.
// A file that a fix would touch must also pass writable. Progress starts anew with each round.
func (w *Workspace) Fix(paths []string, policy quickfix.Policy, writable func(path string) bool, progress Progress) quickfix.Outcome {
	w.trial.Lock()
	defer w.trial.Unlock()
	return quickfix.Converge(&target{w, writable, progress, map[string]*source.File{}}, paths, policy)
}

type target struct {
	w         *Workspace
	writable  func(path string) bool
	progress  Progress
	originals map[string]*source.File
}

func (t *target) File(path string) *source.File { return t.w.project.File(path) }

func (t *target) Findings(paths []string) (findings []diag.Diagnostic) {
	for _, result := range t.w.checkEach(context.Background(), paths, t.progress, t.w.check) {
		findings = append(findings, result.Diagnostics...)
	}
	return findings
}

func (t *target) Update(path, text string) {
	if t.originals[path] == nil {
		t.originals[path] = t.File(path)
	}
	t.replace(source.NewFile(path, text))
}

func (t *target) replace(text *source.File) {
	relink := false
	t.w.track(text.Path).change(func(f *file) { relink = t.w.set(f, text) })
	if relink {
		t.w.relink([]string{text.Path})
	}
}

func (t *target) Writable(path string) bool {
	f := t.w.lookup(path)
	return f.isLoaded() && (f.open.Load() || f.named.Load() || f.member.Load()) && t.writable(path)
}
