package workspace

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/baseline"
	"cuda-lsp/internal/config"
)

// memo computes the value of each key once.
type memo[V any] struct{ values sync.Map }

func (m *memo[V]) get(key string, compute func() V) V {
	value, ok := m.values.Load(key)
	if !ok {
		value, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() V)()
}

// folders is what the configuration says of each folder. It is read on demand and replaced on any change.
type folders struct {
	flags, editor config.Settings
	roots         []string
	newFiles      bool

	byPath    memo[*folder]
	databases memo[*database]
	baselines memo[loadedBaseline]
	foreign   memo[bool]
	// ledgers are those of the batch of checks that is running, if one is.
	ledgers atomic.Pointer[memo[*baseline.Ledger]]
}

func newFolders(flags, editor config.Settings, roots []string) *folders {
	return &folders{flags: flags, editor: editor, roots: roots}
}

type folder struct {
	*configuration
	ignored, excluded patterns
	// database returns the compile commands that are nearest to the folder, or nil.
	database func() *database
}

// configuration is shared by the folders that have the same nearest file.
type configuration struct {
	path     string
	settings config.Settings
	options  analysis.Options
	err      error
}

func (f *folders) of(path string) *folder { return f.at(filepath.Dir(path)) }

func (f *folders) at(dir string) *folder {
	return f.byPath.get(dir, func() *folder {
		var parent *folder
		if above := filepath.Dir(dir); above != dir {
			parent = f.at(above)
		} else {
			parent = &folder{configuration: f.layer("", config.Settings{}, nil), database: func() *database { return nil }}
		}
		return f.read(dir, parent)
	})
}

func (f *folders) layer(path string, file config.Settings, err error) *configuration {
	settings := f.flags.Over(file.Over(f.editor))
	options := settings.Options()
	options.NewFiles = f.newFiles
	return &configuration{path, settings, options, err}
}

func (f *folders) read(dir string, parent *folder) *folder {
	here := *parent
	if slices.Contains(f.roots, dir) {
		here.excluded = here.excluded.with(dir, f.editor.Exclude)
	}
	if path := config.In(dir); path != "" {
		settings, err := config.Load(path)
		here.configuration = f.layer(path, settings, err)
		here.excluded = here.excluded.with(dir, settings.Exclude)
	}
	here.ignored = here.ignored.entering(dir)
	here.database = sync.OnceValue(func() *database {
		if path := cmp.Or(here.settings.CompileCommands, findDatabase(dir)); path != "" {
			return f.databases.get(path, func() *database { return readDatabase(path) })
		}
		return parent.database()
	})
	return &here
}

// Settings returns the layered settings for a file. An error is a *config.Error, and tells of a
// configuration file, baseline or compile_commands.json that is broken; the rest still applies.
func (w *Workspace) Settings(path string) (config.Settings, error) {
	folders := w.folders.Load()
	folder := folders.of(path)
	err := folder.err
	if err == nil && !w.options.NoBaseline {
		err = folders.baseline(folder.settings.Baseline).err
	}
	if err != nil {
		return folder.settings, err
	}
	if database := folder.database(); database != nil {
		err = database.err
	}
	if err != nil && folder.settings.CompileCommands == "" {
		err = passable{err}
	}
	return folder.settings, err
}

// passable is the fault of a compile_commands.json that was found, not asked for.
type passable struct{ error }

func (p passable) Unwrap() error { return p.error }

// Passable reports whether an error of Settings costs only the compile flags, so that work which can do without them goes on.
func Passable(err error) bool {
	_, ok := errors.AsType[passable](err)
	return ok
}

// ConfigFile returns the path of the configuration file that applies to a file, or "".
func (w *Workspace) ConfigFile(path string) string { return w.folders.Load().of(path).path }

// Excluded reports whether the configuration excludes a file.
func (w *Workspace) Excluded(path string) bool {
	return w.folders.Load().of(path).excluded.leavesOut(nil, path, false)
}
