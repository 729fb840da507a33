package workspace

import (
	"os"
	"os/exec"
	"testing"

	"cuda-lsp/internal/testtools"
)

func (f fixture) git(dir string, args ...string) {
	f.t.Helper()
	command := exec.CommandContext(f.t.Context(), testtools.Require(f.t, "git"), args...)
	command.Dir = f.path(dir)
	if output, err := command.CombinedOutput(); err != nil {
		f.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

func TestWhatGitTracksIsNotIgnored(t *testing.T) {
	for name, prepare := range map[string]func(fixture){
		"a plain index":  func(fixture) {},
		"version 4":      func(f fixture) { f.git("p", "update-index", "--index-version", "4") },
		"a folder apart": func(f fixture) { f.git("p", "init", "-q", "--separate-git-dir", f.path("store")) },
		"no checksum":    func(f fixture) { f.git("p", "-c", "index.skipHash=true", "update-index", "--force-write-index") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, map[string]string{
				"p/.gitignore": "bench*\nbuild/\n!keep.cu\n", "p/a.cu": "", "p/bench_copy.cu": "", "p/bench_new.cu": "",
				"p/build/deep/kernel.cu": "", "p/build/deep/keep.cu": "", "p/build/other/generated.cu": "",
			})
			f.git("p", "init", "-q")
			f.git("p", "add", "-f", "bench_copy.cu", "build/deep/kernel.cu")
			prepare(f)
			f.expect(f.load("p"), "p/a.cu p/bench_copy.cu p/build/deep/kernel.cu")
			f.git("p", "add", "-f", "bench_new.cu")
			f.git("p", "rm", "-qf", "--cached", "build/deep/kernel.cu")
			f.expect(f.load("p"), "p/a.cu p/bench_copy.cu p/bench_new.cu")
		})
	}
}

func TestABrokenIndexTracksNothing(t *testing.T) {
	f := newFixture(t, map[string]string{".gitignore": "b.cu", "a.cu": "", "b.cu": ""})
	f.git(".", "init", "-q")
	f.must(os.WriteFile(f.path(".git/index"), []byte("DIRC\x00\x00\x00\x02\xff\xff\xff\xffb.cu"), 0o644))
	f.expect(f.load("."), "a.cu")
}
