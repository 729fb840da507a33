package analysis_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"cuda-lsp/analysis"
	"cuda-lsp/quickfix"
)

// TestProjects checks and fixes each archive in testdata/projects. Its comment may ask for
// "policy: sync", "policy: unsafe", "options: throw" or "compile: no".
func TestProjects(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testdata, "projects", "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatal("no projects", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive := txtar.Parse([]byte(readFile(t, path)))
			asks := func(line string) bool { return strings.Contains(string(archive.Comment), "\n"+line+"\n") }
			files := map[string]string{}
			for _, file := range archive.Files {
				files["/"+file.Name] = string(file.Data)
			}
			p := newProject(files, analysis.Options{Throw: asks("options: throw")})
			var result strings.Builder
			for _, line := range p.describe(p.Findings(p.paths)) {
				result.WriteString(line + "\n")
			}
			p.fixAll(t, quickfix.Policy{Sync: asks("policy: sync"), Unsafe: asks("policy: unsafe")})
			for _, path := range p.paths {
				result.WriteString(diffOf(path, files[path], p.File(path).Text))
			}
			wantGolden(t, strings.TrimSuffix(path, "txtar")+"golden", result.String())
			if !asks("compile: no") {
				t.Run("compiles", func(t *testing.T) { wantCompiles(t, p.texts()) })
			}
		})
	}
}
