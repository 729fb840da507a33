//go:build unix

package workspace

import (
	"errors"
	"testing"

	"cuda-lsp/internal/config"
	"cuda-lsp/internal/testtools"
)

// An editor shows whatever *config.Error Settings gives.
func TestSettingsTellOfCompileCommandsThatCannotBeRead(t *testing.T) {
	f := newFixture(t, map[string]string{"src/a.cu": unchecked, "build/compile_commands.json": `[{"file": "a`}).index()
	path := f.path("build/compile_commands.json")
	_, err := f.Settings(f.path("src/a.cu"))
	if fault, ok := errors.AsType[*config.Error](err); !ok || fault.Path != path || !Passable(err) {
		t.Errorf("error = %v", err)
	}
	f.expectFindings("src/a.cu", 1)

	testtools.Write(t, path, "[]")
	f.Changed(path)
	_, err = f.Settings(f.path("src/a.cu"))
	f.must(err)
}
