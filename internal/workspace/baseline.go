package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/baseline"
	"cuda-lsp/internal/config"
)

type loadedBaseline struct {
	*baseline.Baseline
	err error
}

func (f *folders) baseline(path string) loadedBaseline {
	if path == "" {
		return loadedBaseline{}
	}
	return f.baselines.get(path, func() (loaded loadedBaseline) {
		text, err := readUpTo(path, math.MaxInt32)
		if err == nil {
			loaded.Baseline, err = baseline.Decode(filepath.Dir(path), text)
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%w; `cuda-lsp check --write-baseline FILE` makes one", err)
		}
		if err != nil {
			loaded.err = &config.Error{Path: path, Err: fmt.Errorf("cannot use this baseline: %w", err)}
		}
		return loaded
	})
}

// shareLedgers has checks share what they learn of moved findings, until the function that it returns is called.
func (f *folders) shareLedgers() (end func()) {
	shared := &memo[*baseline.Ledger]{}
	f.ledgers.Store(shared)
	return func() { f.ledgers.CompareAndSwap(shared, nil) }
}

// ledgerFor returns the ledger of a file's baseline, or nil if it has none.
func (w *Workspace) ledgerFor(f *file, folders *folders) *baseline.Ledger {
	path := folders.of(f.path).settings.Baseline
	accepted := folders.baseline(path)
	if accepted.Baseline == nil {
		return nil
	}
	fresh := func() *baseline.Ledger { return accepted.Ledger(baselined{w, folders, path}) }
	// An open file may have been edited since the batch began.
	if shared := folders.ledgers.Load(); shared != nil && !f.isOpen() {
		return shared.get(path, fresh)
	}
	return fresh()
}

// baselined is the project as the baseline at path sees it.
type baselined struct {
	w       *Workspace
	folders *folders
	path    string
}

func (b baselined) Mentioning(word string) []string {
	return b.w.tracked(func(f *file) bool {
		checked := f.member.Load() || f.named.Load()
		if !checked || b.folders.of(f.path).settings.Baseline != b.path {
			return false
		}
		text := b.w.project.File(f.path)
		return text != nil && strings.Contains(text.Text, word)
	})
}

func (b baselined) Findings(path string) (*source.File, []diag.Diagnostic, bool) {
	f := b.w.lookup(path)
	if !f.isLoaded() {
		text, err := Read(path)
		return nil, nil, !exists(path) || err == nil && !usesCUDA(path, text)
	}
	options := b.folders.of(path).options
	options.OmitFixes = true
	text, result := b.w.analyse(f, options)
	// An editor asks again after the next edit; a command does not.
	if !b.w.options.Background {
		b.w.project.Release(path)
	}
	return text, result.Diagnostics, true
}
