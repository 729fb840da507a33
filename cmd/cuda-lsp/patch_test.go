//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"cuda-lsp/internal/testtools"
)

func TestAPatchCreatesTheHeaderThatFixWrites(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n"} {
		files := map[string]string{
			"my code/main.cu":  "void clear(float *p);\nint main() {\n    clear(nullptr);\n    cudaDeviceSynchronize();\n}\n",
			"my code/clear.cu": uncheckedCall,
		}
		for name, text := range files {
			files[name] = strings.ReplaceAll(text, "\n", newline)
		}
		fixed, patch := testtools.Tree(t, files), filepath.Join(t.TempDir(), "patch")
		testtools.Write(t, patch, runIn(t, fixed, testtools.Binary(t), "fix", "--diff").stdout)
		runIn(t, fixed, testtools.Binary(t), "fix")
		for _, apply := range [][]string{{testtools.Require(t, "git"), "apply", patch}, {testtools.Require(t, "patch"), "-p1", "--binary", "-i", patch}} {
			patched := testtools.Tree(t, files)
			if result := runIn(t, patched, apply...); result.status != 0 {
				t.Fatalf("%q: %+v", apply, result)
			}
			for _, name := range []string{"main.cu", "clear.cu", "cuda_check.h"} {
				got, want := testtools.Read(t, filepath.Join(patched, "my code", name)), testtools.Read(t, filepath.Join(fixed, "my code", name))
				if got != want || strings.Count(got, newline) != strings.Count(got, "\n") {
					t.Errorf("%q gave %s as %q, and fix as %q", apply, name, got, want)
				}
			}
		}
	}
}
