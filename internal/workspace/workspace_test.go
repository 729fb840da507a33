//go:build unix

package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/config"
	"cuda-lsp/internal/testtools"
	"cuda-lsp/quickfix"
)

const unchecked = "void clear(float *p) {\n  cudaMemset(p, 0, 4);\n}\n"

type fixture struct {
	*Workspace
	t   *testing.T
	dir string
}

func newFixture(t *testing.T, files map[string]string) fixture {
	return fixture{New(Options{}), t, testtools.Tree(t, files)}
}

func (f fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) index() fixture {
	f.t.Helper()
	f.SetRoots([]string{f.dir})
	f.must(f.Index(f.t.Context(), nil))
	return f
}

func (f fixture) load(name string) []string {
	f.t.Helper()
	selection, err := f.Load(f.t.Context(), []string{f.path(name)}, nil)
	f.must(err)
	return selection.Files
}

func (f fixture) open(name, text string) { f.SetOverlay(source.NewFile(f.path(name), text)) }

// expect compares paths with the names in want, which spaces separate.
func (f fixture) expect(paths []string, want string) {
	f.t.Helper()
	if got := strings.ReplaceAll(strings.Join(paths, " "), f.dir+"/", ""); got != want {
		f.t.Errorf("got %q, want %q", got, want)
	}
}

func (f fixture) expectFindings(name string, want int) {
	f.t.Helper()
	if got := f.Check(f.path(name)).Diagnostics; len(got) != want {
		f.t.Errorf("%s has %d findings, want %d: %+v", name, len(got), want, got)
	}
}

func TestWalkTakesOnlyTheProjectsCUDAFiles(t *testing.T) {
	f := newFixture(t, map[string]string{
		".git/info/exclude": "private.cu\n", ".gitignore": "\xef\xbb\xbfbuild/\r\n# a.cu\r\n*.gen.cu\r\n!keep.gen.cu\r\n",
		config.FileName: `exclude = ["vendor"]`, "sub/.gitignore": "/local.cu",
		"a.cu": "", "b.cuh": "", "uses.cpp": unchecked, "keep.gen.cu": "", "sub/deep/local.cu": "",
		"plain.cpp": "int x;", "notes.txt": unchecked, "private.cu": "", "x.gen.cu": "", "sub/local.cu": "", "._a.cu": "",
		"build/b.cu": "", "build/c.gen.cu": "", "vendor/v.cu": "", ".ipynb_checkpoints/a.cu": "", "env/pyvenv.cfg": "", "env/e.cu": "",
		"toolkit/cuda_runtime_api.h": unchecked, "toolkit/driver_types.h": "",
	})
	const want = "a.cu b.cuh keep.gen.cu sub/deep/local.cu uses.cpp"
	f.expect(f.load("."), want)
	f.expect(f.load("build"), "build/b.cu")
	f.expect(f.load("vendor"), "vendor/v.cu")
	f.expect(f.load("x.gen.cu"), "x.gen.cu")
	f.Workspace = New(Options{})
	f.expect(f.index().Members(), want)
}

func TestLinksGiveNoFileTwice(t *testing.T) {
	f := newFixture(t, map[string]string{"outside/far.cu": "", "p/a.cu": `#include "one/a.h"`, "p/a.h": "#include \"one/a.h\"\n#include \"two/a.h\"\n"})
	for link, target := range map[string]string{"p/one": ".", "p/two": "../p", "p/again.cu": "a.cu", "p/far.cu": "../outside/far.cu"} {
		f.must(os.Symlink(target, f.path(link)))
	}
	f.expect(f.load("p"), "p/a.cu p/far.cu")
	f.expect(f.Included(f.path("p/a.cu")), "p/a.h")
}

func TestRoots(t *testing.T) {
	f := newFixture(t, map[string]string{
		"home/.git/HEAD": "", "home/lone.cu": "", "home/class/hw/a.cu": "",
		"home/repo/.git": "", "home/repo/src/a.cu": "", "home/repo/part/" + config.FileName: "", "home/repo/part/src/a.cu": "",
	})
	t.Setenv("HOME", f.path("home"))
	t.Chdir(f.path("home"))
	for file, root := range map[string]string{
		"home/lone.cu": "", "home/class/hw/a.cu": "home/class/hw", "home/repo/src/a.cu": "home/repo", "home/repo/part/src/a.cu": "home/repo/part",
	} {
		f.expect([]string{RootOfFile(f.path(file))}, root)
	}
	t.Chdir(f.path("home/class"))
	f.expect([]string{RootOfFile(f.path("home/class/hw/a.cu"))}, "home/class")
	f.SetRoots([]string{f.path("home"), f.path("home/repo/src"), f.path("home/repo/part"), f.path("home/class")})
	f.expect(f.Roots(), "home/class home/repo")
}

func TestOneFileIsCheckedWithinItsProject(t *testing.T) {
	f := newFixture(t, map[string]string{".git": "", "src/a.cu": "", "test/b.cu": ""})
	f.expect(f.load("src/a.cu"), "src/a.cu")
	f.expect(f.Members(), "src/a.cu test/b.cu")
}

func TestIncludeResolution(t *testing.T) {
	for name, test := range map[string]struct{ include, files, config, want string }{
		"beside first":         {`"x.h"`, "app/src/x.h inc/x.h", `include-paths = ["inc"]`, "app/src/x.h"},
		"configured":           {`"x.h"`, "inc/x.h app/x.h", `include-paths = ["inc"]`, "inc/x.h"},
		"unique suffix":        {`<lib/x.h>`, "inc/lib/x.h inc/mylib/x.h", "", "inc/lib/x.h"},
		"nearest":              {`"x.h"`, "app/inc/x.h apple/x.h", "", "app/inc/x.h"},
		"tie":                  {`"x.h"`, "one/x.h two/x.h", "", ""},
		"backslash":            {`"lib\x.h"`, "inc/lib/x.h", "", "inc/lib/x.h"},
		"upwards":              {`"../x.h"`, "app/x.h other/x.h", "", "app/x.h"},
		"excluded":             {`"x.h"`, "vendor/x.h", `exclude = ["vendor"]`, "vendor/x.h"},
		"namesake of standard": {`<math.h>`, "util/math.h", "", ""},
		"toolkit":              {`<x.h>`, "cuda/x.h cuda/cuda_runtime_api.h cuda/driver_types.h", `include-paths = ["cuda"]`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{config.FileName: test.config, "app/src/a.cu": "#include " + test.include + "\n"}
			for name := range strings.FieldsSeq(test.files) {
				files[name] = ""
			}
			f := newFixture(t, files).index()
			f.expect(f.Included(f.path("app/src/a.cu")), test.want)
		})
	}
}

func TestCompileCommands(t *testing.T) {
	f := newFixture(t, map[string]string{
		"a.cu": "#include <x.h>\n#include <y.h>\n", "one/x.h": "", "the two/x.h": "", "three/y.h": "", "build/includes.rsp": `-I"../the two"`,
		"build/compile_commands.json": `[
			{"directory": ".", "file": "../b.cu", "arguments": ["nvcc", "-I", "../one"]},
			{"directory": ".", "file": "../a.cu", "command": "nvcc -DNAME=\\\"a\\\" -D N=2 --options-file includes.rsp -isystem=/sdk -c ../a.cu"}]`,
	}).index()
	want := []Flag{{"-D", `NAME="a"`}, {"-D", "N=2"}, {"-I", f.path("the two")}, {"-isystem", "/sdk"}}
	if diff := cmp.Diff(want, f.Command(f.path("a.cu")).Flags); diff != "" {
		t.Error(diff)
	}
	f.expect(f.Included(f.path("a.cu")), "the two/x.h three/y.h")
	f.expect(f.IncludeDirs(f.path("a.cu")), "the two three")
}

func TestHeaderBorrowsTheNearestCommand(t *testing.T) {
	f := newFixture(t, map[string]string{
		"a/a.cu": "", "b/b.cu": "", "b/b.cuh": "#include <x.h>\n", "for-a/x.h": "", "for-b/x.h": "",
		"compile_commands.json": `[{"file": "a/a.cu", "command": "nvcc -Ifor-a"}, {"file": "b/b.cu", "command": "nvcc -Ifor-b"}]`,
	}).index()
	f.expect(f.Included(f.path("b/b.cuh")), "for-b/x.h")
}

func TestWithNoRootOnlyIncludesAreRead(t *testing.T) {
	f := newFixture(t, map[string]string{"x.h": `#include "y.h"`, "y.h": `#include "x.h"`, "other.cu": ""})
	f.open("new.cu", `#include "x.h"`)
	f.expect(f.Paths(), "new.cu x.h y.h")
	f.CloseOverlay(f.path("new.cu"))
	f.expect(f.Paths(), "")
}

func TestAnEditDoesNotResolveAgain(t *testing.T) {
	f := newFixture(t, map[string]string{"x.h": "", "y.h": ""})
	f.open("a.cu", "#include \"x.h\"\n")
	f.must(os.Remove(f.path("x.h")))
	f.open("a.cu", "#include \"x.h\"\nint i;")
	f.expect(f.Included(f.path("a.cu")), "x.h")
	f.open("a.cu", "#include \"x.h\"\n#include \"y.h\"\n")
	f.expect(f.Included(f.path("a.cu")), "y.h")
}

func TestOverlayBeatsTheDiskUntilClosed(t *testing.T) {
	f := newFixture(t, map[string]string{"a.cu": unchecked, "inc/x.h": ""})
	f.open("a.cu", `#include "x.h"`)
	f.index().Changed(f.path("a.cu"))
	f.expect(f.Included(f.path("a.cu")), "inc/x.h")
	f.expectFindings("a.cu", 0)
	f.CloseOverlay(f.path("a.cu"))
	f.expectFindings("a.cu", 1)
}

func TestChangesOnDisk(t *testing.T) {
	f := newFixture(t, map[string]string{"a.cu": `#include "x.h"`, "b.cpp": "", ".gitignore": "out"}).index()
	testtools.Write(t, f.path("inc/x.h"), "")
	testtools.Write(t, f.path("inc/k.cu"), "")
	testtools.Write(t, f.path("out/o.cu"), "")
	testtools.Write(t, f.path("b.cpp"), unchecked)
	f.Changed(f.path("inc"), f.path("out/o.cu"), f.path("b.cpp"))
	f.expect(f.Members(), "a.cu b.cpp inc/k.cu")
	f.expect(f.Included(f.path("a.cu")), "inc/x.h")

	f.must(os.RemoveAll(f.path("inc")))
	f.Changed(f.path("inc"))
	f.expect(f.Paths(), "a.cu b.cpp")
	f.expect(f.Included(f.path("a.cu")), "")
}

func TestConfigurationIsLayeredAndReloaded(t *testing.T) {
	f := newFixture(t, map[string]string{"a.cu": unchecked, "sub/b.cu": unchecked, "sub/" + config.FileName: `select = ["ALL"]`})
	f.SetEditorSettings(config.Settings{Ignore: []string{"unchecked-call"}})
	f.index().expectFindings("a.cu", 0)
	f.expectFindings("sub/b.cu", 1)

	path := f.path("sub/" + config.FileName)
	testtools.Write(t, path, "\nselct = []")
	if f.Changed(path) != Reconfigured {
		t.Error("the change of configuration went unnoticed")
	}
	_, err := f.Settings(f.path("sub/b.cu"))
	if fault, ok := errors.AsType[*config.Error](err); !ok || fault.Path != path || fault.Line != 2 {
		t.Errorf("error = %v", err)
	}
	f.expectFindings("sub/b.cu", 0)
}

func TestTryLeavesNoTrace(t *testing.T) {
	f := newFixture(t, nil)
	f.open("a.cu", unchecked)
	before, fixed := f.File(f.path("a.cu")), ""
	f.Try(func(target quickfix.Target) {
		quickfix.Converge(target, []string{before.Path}, quickfix.Policy{})
		fixed = target.File(before.Path).Text
	})
	if !strings.Contains(fixed, "CUDA_CHECK(cudaMemset(p, 0, 4));") || f.File(before.Path) != before {
		t.Errorf("fixed:\n%s\nleft:\n%s", fixed, f.File(before.Path).Text)
	}
	f.expectFindings("a.cu", 1)
}

func TestIndexStopsWhenCancelledAndResumes(t *testing.T) {
	files := map[string]string{}
	for i := range 500 {
		files[fmt.Sprintf("%d.cu", i)] = ""
	}
	f := newFixture(t, files)
	f.SetRoots([]string{f.dir})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := f.Index(ctx, func(int, int) { cancel() }); !errors.Is(err, context.Canceled) || len(f.Members()) == len(files) {
		t.Errorf("error %v after %d files", err, len(f.Members()))
	}
	if got := len(f.index().Members()); got != len(files) {
		t.Errorf("%d files after the second pass", got)
	}
}

func TestConcurrentUseEndsLikeAColdStart(t *testing.T) {
	files := map[string]string{"inc/x.h": "#define N 4\n"}
	for i := range 20 {
		files[fmt.Sprintf("%d.cu", i)] = "#include \"x.h\"\n" + unchecked
	}
	f := newFixture(t, files)
	f.SetRoots([]string{f.dir})
	var group sync.WaitGroup
	for _, work := range []func(){
		func() { _ = f.Index(t.Context(), nil) },
		func() { f.Changed(f.path("inc"), f.path("1.cu"), f.path(config.FileName)) },
		func() { f.open("1.cu", ""); f.Check(f.path("1.cu")); f.CloseOverlay(f.path("1.cu")) },
		func() { f.open("new.cu", `#include "x.h"`); f.CloseOverlay(f.path("new.cu")) },
		func() {
			f.Try(func(target quickfix.Target) { quickfix.Converge(target, []string{f.path("2.cu")}, quickfix.Policy{}) })
		},
	} {
		group.Go(func() {
			for range 20 {
				work()
			}
		})
	}
	group.Wait()
	for i := range 20 {
		name := fmt.Sprintf("%d.cu", i)
		f.expectFindings(name, 1)
		f.expect(f.Included(f.path(name)), "inc/x.h")
	}
}

// A batch frees caches as it goes, while other cores may be using them.
func TestABatchEqualsItsFilesCheckedOneByOne(t *testing.T) {
	files := map[string]string{"a/fill.cuh": "__global__ void fill(float* p, int n) { p[blockIdx.x * blockDim.x + threadIdx.x] = 0; }\n"}
	for i := range 4 * longestRun {
		files[fmt.Sprintf("%c/%d.cu", 'a'+i%3, i)] = "#include \"fill.cuh\"\n" + unchecked +
			fmt.Sprintf("void run%d(float* p, int n) { fill<<<(n + 255) / 256, 256>>>(p, n); }\n", i)
	}
	f := newFixture(t, files).index()
	paths, done := f.Members(), 0
	results := f.CheckAll(t.Context(), paths, func(count, _ int) { done = count })
	cold := fixture{New(Options{}), t, f.dir}.index()
	for i, path := range paths {
		if diff := cmp.Diff(cold.Check(path).Result, results[i].Result); diff != "" || len(results[i].Diagnostics) == 0 {
			t.Errorf("%s: %d findings\n%s", path, len(results[i].Diagnostics), diff)
		}
	}
	if done != len(files) {
		t.Errorf("progress ended at %d of %d files", done, len(files))
	}
}
