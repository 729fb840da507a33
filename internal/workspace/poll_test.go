package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/config"
	"cuda-lsp/internal/testtools"
	"cuda-lsp/quickfix"
)

// inEditor returns an editor's workspace of files that were written long ago.
func inEditor(t *testing.T, files map[string]string) (w *Workspace, root string) {
	root = testtools.Tree(t, files)
	for name := range files {
		if err := os.Chtimes(filepath.Join(root, name), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	w = New(Options{Background: true})
	w.SetRoots([]string{root})
	if err := w.Index(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	return w, root
}

// A poll that found something each time would have the server read the project without end.
func TestAPollFindsNothingWhileNothingChanges(t *testing.T) {
	const text = "#include \"a.h\"\n#include \"missing.h\"\n#include \"../build/made.h\"\n"
	w, root := inEditor(t, map[string]string{
		config.FileName: "exclude = ['old']\nbaseline = 'none.json'\n", ".gitignore": "build\n", "CMakeLists.txt": "add_library(a a.cu)",
		"build/compile_commands.json": "[]", "build/made.h": "", "src/a.cu": text, "src/a.h": "", "src/plain.c": "", "old/b.cu": "",
		"broken/" + config.FileName: "[", "broken/compile_commands.json": "[", "broken/c.cu": "",
	})
	w.SetOverlay(source.NewFile(filepath.Join(root, "src", "a.cu"), text))
	w.SetOverlay(source.NewFile(filepath.Join(root, "nowhere", "new.cu"), text))
	_, _ = w.Settings(filepath.Join(root, "a.cu"))
	for range 2 {
		if changed := append(w.PollOpen(), w.PollAll(t.Context())...); len(changed) > 0 {
			t.Fatalf("the polls found %q", changed)
		}
	}
	plain := filepath.Join(root, "src", "plain.c")
	testtools.Write(t, plain, "int x;")
	if changed := w.PollAll(t.Context()); !slices.Equal(changed, []string{plain}) {
		t.Errorf("after a write, the poll found %q", changed)
	}
}

func TestFixesKeepOutOfAFolderWhoseConfigurationIsBroken(t *testing.T) {
	w, root := inEditor(t, map[string]string{"a.cuh": "", "lib/b.cuh": "", "lib/" + config.FileName: "exclud = ['b.cuh']"})
	w.Try(func(target quickfix.Target) {
		for name, want := range map[string]bool{"a.cuh": true, "lib/b.cuh": false} {
			path := filepath.Join(root, name)
			creatable := target.(quickfix.Creator).CanCreate(filepath.Join(filepath.Dir(path), "new.h")) == nil
			if target.Writable(path) != want || creatable != want {
				t.Errorf("%s: writable %t, a neighbour can be created %t", name, target.Writable(path), creatable)
			}
		}
	})
}

// In the server a poll would make up for a change that was missed here.
func TestAFoldersNameAloneTellsOfWhatIsInIt(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  Effect
	}{
		"include path":     {map[string]string{config.FileName: "include-paths = ['build']", ".spare/a.h": ""}, Reloaded},
		"compile commands": {map[string]string{".spare/compile_commands.json": "[]"}, Reconfigured},
	} {
		test.files["a.cu"], test.files[".gitignore"] = `#include "a.h"`, "build"
		w, root := inEditor(t, test.files)
		build, spare := filepath.Join(root, "build"), filepath.Join(root, ".spare")
		for _, move := range [][2]string{{spare, build}, {build, spare}} {
			if err := os.Rename(move[0], move[1]); err != nil {
				t.Fatal(err)
			}
			effect := w.Changed(build)
			if err := w.Index(t.Context(), nil); effect < test.want || err != nil {
				t.Errorf("%s, moved to %s: effect %d, error %v", name, move[1], effect, err)
			}
		}
	}
}
