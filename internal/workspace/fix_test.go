package workspace

import (
	"errors"
	"strings"
	"testing"

	"cuda-lsp/internal/baseline"
	"cuda-lsp/internal/config"
	"cuda-lsp/internal/testtools"
	"cuda-lsp/quickfix"
)

const (
	mustHeader = "#include <cstdlib>\n#define MUST(call) do { if ((call) != cudaSuccess) abort(); } while (0)\n"
	usesMust   = "#include \"must.h\"\n" + unchecked
)

func TestCreatedFileIsIncludedUntilTheTrialEnds(t *testing.T) {
	f := newFixture(t, map[string]string{"a.cu": usesMust}).index()
	f.Try(func(target quickfix.Target) {
		target.(quickfix.Creator).Create(f.path("must.h"), mustHeader)
		outcome := quickfix.Converge(target, []string{f.path("a.cu")}, quickfix.Policy{})
		const want = "#include \"must.h\"\nvoid clear(float *p) {\n  MUST(cudaMemset(p, 0, 4));\n}\n"
		if got := target.File(f.path("a.cu")).Text; got != want || outcome.Applied != 1 {
			t.Errorf("fixed:\n%s", got)
		}
		if !target.Writable(f.path("must.h")) {
			t.Error("no fix may add to the new header")
		}
	})
	f.expect(f.Paths(), "a.cu")
	f.expect(f.Members(), "a.cu")
	f.expect(f.Included(f.path("a.cu")), "")
}

func TestWhereFixesMayWrite(t *testing.T) {
	f := newFixture(t, map[string]string{
		config.FileName: `exclude = ["vendor"]`, ".gitignore": "made.h",
		"src/a.cu":    "#include \"plain.h\"\n#include \"made.h\"\n#include \"../vendor/v.h\"\n",
		"src/plain.h": "", "src/made.h": "", "vendor/v.h": "", "vendor/unused.h": "",
	})
	f.load("src/a.cu")
	f.Try(func(target quickfix.Target) {
		for name, want := range map[string]bool{"src/a.cu": true, "src/plain.h": true, "src/made.h": false, "vendor/v.h": false} {
			if target.Writable(f.path(name)) != want {
				t.Errorf("%s is writable: %t", name, !want)
			}
		}
		for name, want := range map[string]error{
			"src/new.h": nil, "new.h": nil, "src/made.h": errNameTaken, "vendor/unused.h": errNameTaken,
			"vendor/new.h": errOutside, "../new.h": errOutside, "nowhere/new.h": errOutside,
		} {
			if err := target.(quickfix.Creator).CanCreate(f.path(name)); !errors.Is(err, want) {
				t.Errorf("creating %s: %v, want %v", name, err, want)
			}
		}
	})
}

func TestABaselinedFindingIsNotNewWhenAFixChangesItsLine(t *testing.T) {
	const text = mustHeader + "void f(float* p) {\n  cudaMemset(p, 0, 4); cudaDeviceSynchronize();\n}\n"
	f := newFixture(t, map[string]string{"a.cu": text}).index()
	accepted, err := baseline.Encode(f.dir, f.Check(f.path("a.cu")).Diagnostics[1:], f.Source)
	f.must(err)
	testtools.Write(t, f.path("old.json"), string(accepted))
	testtools.Write(t, f.path(config.FileName), `baseline = "old.json"`)
	f.index().expectFindings("a.cu", 1)
	outcome := f.Fix([]string{f.path("a.cu")}, quickfix.Policy{}, func(string) bool { return true }, nil)
	if fixed := f.File(f.path("a.cu")).Text; len(outcome.Withheld) > 0 || !strings.Contains(fixed, "MUST(cudaMemset") {
		t.Errorf("withheld %v from:\n%s", outcome.Withheld, fixed)
	}
}
