package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cuda-lsp/analysis"
	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/testtools"
	"cuda-lsp/quickfix"
)

func allRules() analysis.Options {
	var options analysis.Options
	for _, rule := range analysis.Rules() {
		options.Rules = append(options.Rules, rule.ID)
	}
	return options
}

// eachSample runs a test on every rule fixture and bug case, with a random source seeded by its name.
// With -short it leaves out the fixtures, which are long, and most cases.
func eachSample(t *testing.T, test func(t *testing.T, files map[string]string, random *rand.Rand)) {
	samples := map[string]map[string]string{}
	for _, rule := range analysis.Rules() {
		if !testing.Short() && !slices.Contains(testedInProjects, rule.ID) {
			_, samples[rule.ID] = ruleFixture(t, rule.ID)
		}
	}
	isTwin := func(path string) bool { return strings.HasSuffix(path, ".fixed.cu") }
	for _, path := range testtools.Sample(slices.DeleteFunc(allCases(t), isTwin)) {
		samples[filepath.Base(path)] = caseFiles(t, path)
	}
	for name, files := range samples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var seed [32]byte
			copy(seed[:], name)
			test(t, files, rand.New(rand.NewChaCha8(seed)))
		})
	}
}

var typed = []string{
	"{", "}", "(", ")", ";", "\"", "<<<", "/*", "*/", "\n", "x", "0", " + 1", "// NOLINT\n", "\n#if 0\n", "\n#ifdef A\n", "\n#endif\n",
	"cudaGetLastError();", "CHECK(cudaGetLastError());", "return;", "__syncthreads();", "cudaFree(p);", "scale<<<1, 2048>>>(p, 1);", "int n = 4;",
}

// randomEdit types, deletes or copies something, mostly at the start of a statement.
func randomEdit(text string, random *rand.Rand) string {
	at := random.IntN(len(text) + 1)
	lineStart := strings.LastIndexByte(text[:at], '\n') + 1
	lineEnd := lineStart + strings.IndexByte(text[lineStart:]+"\n", '\n')
	switch random.IntN(6) {
	case 0:
		return text[:at] + typed[random.IntN(len(typed))] + text[at:]
	case 1:
		return text[:at] + text[min(len(text), at+1+random.IntN(3)):]
	case 2:
		return text[:lineStart] + text[lineEnd:]
	case 3:
		return text[:lineEnd] + "\n" + text[lineStart:]
	}
	return text[:lineStart] + typed[len(typed)-1-random.IntN(7)] + text[lineStart:]
}

// outsideBodies matches the lines that start a declaration, and those that go on with a macro.
var outsideBodies = regexp.MustCompile(`(?m)^(?:#define|\w).*|^.*\\$`)

// headEdits change what a declaration means, and leave its name alone.
var headEdits = []struct {
	old *regexp.Regexp
	new string
}{
	{regexp.MustCompile(`\b\d+\b`), "2048"},
	{regexp.MustCompile(`\b\d+\b`), "3"},
	{regexp.MustCompile(`\b(?:int|float|void|size_t)\b`), "char"},
	{regexp.MustCompile(`\b(?:int|void)\b`), "cudaError_t"},
	{regexp.MustCompile(`\b(?:cuda[A-Z]\w+|exit|abort)\b`), "other"},
	{regexp.MustCompile(`\*`), " "},
	{regexp.MustCompile(`\)`), ", int extra)"},
}

// randomHeadEdit changes a signature, a macro or a global.
func randomHeadEdit(text string, random *rand.Rand) string {
	lines := outsideBodies.FindAllStringIndex(text, -1)
	for range 10 * len(lines) {
		line, edit := lines[random.IntN(len(lines))], headEdits[random.IntN(len(headEdits))]
		if places := edit.old.FindAllStringIndex(text[line[0]:line[1]], -1); places != nil {
			place := places[random.IntN(len(places))]
			return text[:line[0]+place[0]] + edit.new + text[line[0]+place[1]:]
		}
	}
	return text
}

func TestIncrementalResultEqualsAColdOne(t *testing.T) {
	t.Run("anywhere", func(t *testing.T) { wantIncrementalEqualsCold(t, 30, randomEdit) })
	t.Run("outside bodies", func(t *testing.T) { wantIncrementalEqualsCold(t, 15, randomHeadEdit) })
}

func wantIncrementalEqualsCold(t *testing.T, steps int, edit func(string, *rand.Rand) string) {
	eachSample(t, func(t *testing.T, files map[string]string, random *rand.Rand) {
		p := newProject(files, allRules())
		for step := range steps {
			path := p.paths[random.IntN(len(p.paths))]
			text := edit(p.File(path).Text, random)
			if step%5 == 4 {
				text = files[path]
			}
			if p.Update(path, text); random.IntN(4) == 0 {
				p.Release(p.paths[random.IntN(len(p.paths))])
			}
			cold := newProject(p.texts(), p.options)
			for _, path := range p.paths {
				result := p.Check(path, p.options)
				if diff := cmp.Diff(cold.Check(path, p.options), result); diff != "" {
					t.Fatalf("after step %d (-cold +incremental):\n%s\n%s", step, diff, text)
				}
				if reasons := fmt.Sprint(result.Skipped); strings.Contains(reasons, "internal error") {
					t.Fatalf("%s\n%s", reasons, text)
				}
			}
		}
	})
}

// The project remembers what only its latest edits changed, and a file may have gone unchecked for longer.
func TestAFileCatchesUpWithAnyNumberOfEdits(t *testing.T) {
	header := func(launchCheck string, edit int) string {
		return fmt.Sprintf("inline void after() { %s }\ninline int other() { return %d; }\n", launchCheck, edit)
	}
	checks := []string{"", "if (cudaGetLastError() != cudaSuccess) abort();"}
	p := newProject(map[string]string{
		"a.cu":  "#include \"a.cuh\"\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); after(); }\n",
		"a.cuh": header(checks[1], 0),
	}, analysis.Options{})
	for round, edits := range []int{1, 2, 63, 64, 65, 127, 128, 129, 300, 1, 50, 50} {
		for edit := range edits {
			p.Update("a.cuh", header(checks[round%2], edit))
		}
		if found := p.Check("a.cu", p.options).Diagnostics; len(found) != 1-round%2 {
			t.Errorf("after %d edits with %q: %v", edits, checks[round%2], p.describe(found))
		}
	}
}

func TestFixesConvergeAndBreakNothing(t *testing.T) {
	eachSample(t, func(t *testing.T, files map[string]string, _ *rand.Rand) {
		p := newProject(files, allRules())
		for _, finding := range p.Findings(p.paths) {
			for _, fix := range append(finding.Fixes, quickfix.Suppress(p.File(finding.Path), finding)) {
				edits, applied := quickfix.Edits(p.File, fix)
				if applied != 1 || len(edits) == 0 {
					t.Fatalf("%q makes no edit", fix.Title)
				}
				one := newProject(files, p.options)
				for path, list := range edits {
					one.Update(path, quickfix.Apply(files[path], list))
					wantOnlyEditedBytesChanged(t, files[path], one.File(path).Text, list)
				}
				one.wantNothingSkipped(t)
			}
		}
		p.fixAll(t, quickfix.Policy{Sync: true, Unsafe: true})
		if again := p.fixAll(t, quickfix.Policy{Sync: true, Unsafe: true}); again.Applied > 0 {
			t.Errorf("a second run applied %d fixes", again.Applied)
		}
	})
}

func wantOnlyEditedBytesChanged(t *testing.T, before, after string, edits []quickfix.Edit) {
	t.Helper()
	from, to := 0, 0
	for _, edit := range append(edits, quickfix.Edit{Span: source.Span{Start: len(before), End: len(before)}}) {
		if kept := before[from:edit.Span.Start]; !strings.HasPrefix(after[to:], kept) {
			t.Fatalf("the bytes from %d on changed", from)
		}
		from, to = edit.Span.End, to+edit.Span.Start-from+len(edit.Text)
	}
}

func TestSuppressingAFindingRemovesIt(t *testing.T) {
	eachSample(t, func(t *testing.T, files map[string]string, _ *rand.Rand) {
		p := newProject(files, analysis.Options{})
		// A suppressed finding may uncover one that it stood for.
		mostRounds := 2 * len(p.Findings(p.paths))
		for round := 0; len(p.Findings(p.paths)) > 0; round++ {
			finding := p.Findings(p.paths)[0]
			if round > mostRounds {
				t.Fatalf("still there: %v", p.describe([]diag.Diagnostic{finding}))
			}
			edits, _ := quickfix.Edits(p.File, quickfix.Suppress(p.File(finding.Path), finding))
			p.Update(finding.Path, quickfix.Apply(p.File(finding.Path).Text, edits[finding.Path]))
		}
	})
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	variants := map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":              func(s string) string { return source.BOM + s },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"Latin-1 and GBK": func(s string) string {
			return strings.NewReplacer("// WANT\n", "// caf\xe9 \xb1\xa3\n", "// BUG", "// \xd6\xd0\xce\xc4 😀").Replace(s)
		},
	}
	describe := func(p *project) []string {
		findings := p.Findings(p.paths)
		lines := p.describe(findings)
		for i, finding := range findings {
			for _, related := range finding.Related {
				lines[i] += fmt.Sprintf(" | %d: %s", p.line(related.Location), related.Message)
			}
		}
		return lines
	}
	eachSample(t, func(t *testing.T, files map[string]string, _ *rand.Rand) {
		plain := newProject(files, analysis.Options{})
		want := describe(plain)
		plain.fixAll(t, quickfix.Policy{Sync: true, Unsafe: true})
		for name, save := range variants {
			saved := map[string]string{}
			for path, text := range files {
				saved[path] = save(text)
			}
			p := newProject(saved, analysis.Options{})
			if diff := cmp.Diff(want, describe(p)); diff != "" {
				t.Errorf("%s:\n%s", name, diff)
			}
			p.fixAll(t, quickfix.Policy{Sync: true, Unsafe: true})
			for path, text := range p.texts() {
				if diff := cmp.Diff(save(plain.File(path).Text), text); diff != "" {
					t.Errorf("%s, fixed:\n%s", name, diff)
				}
			}
		}
	})
}

func TestUnfinishedCodeCostsOnlyItsOwnFunction(t *testing.T) {
	const before = `namespace app {
__global__ void fill(float* out, int n) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = 0;
}
void first() {
    cudaSetDevice(0);
}
void typing(float* out, int n) {
    cudaSetDevice(1);
    fill<<<(n + 255) / 256, 256>>>(out, n);
`
	const after = `
}
struct Last {
    void run() {
        cudaSetDevice(2);
    }
};
}
`
	for _, unfinished := range []string{"if (n) {", "}", `puts("abc`, "fill<<<", "fill<<<1, 2>>>(", "cudaMalloc(&out, 4)", "for (int i = 0; i <", "int", "out["} {
		p := newProject(map[string]string{"a.cu": before + "    " + unfinished + after}, analysis.Options{})
		result := p.Check("a.cu", p.options)
		var functions []string
		for _, finding := range result.Diagnostics {
			functions = append(functions, finding.Function+" "+finding.Rule)
		}
		want := []string{"fill missing-bounds-guard", "first unchecked-call", "Last::run unchecked-call"}
		if !slices.Equal(functions, want) || len(result.Skipped) != 1 || !result.Skipped[0].Unparsed ||
			len(result.Diagnostics[0].Related) != 1 {
			t.Errorf("after %q: %v, skipped %v", unfinished, functions, result.Skipped)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, rule := range analysis.Rules() {
		if !slices.Contains(testedInProjects, rule.ID) {
			name, files := ruleFixture(f, rule.ID)
			f.Add(files[name])
		}
	}
	common := readFile(f, testdata+"/rules/common.cuh")
	f.Fuzz(func(t *testing.T, text string) {
		p := newProject(map[string]string{"a.cu": text, "common.cuh": common}, allRules())
		result := p.Check("a.cu", p.options)
		if reasons := fmt.Sprint(result.Skipped); strings.Contains(reasons, "failed with an internal error") {
			t.Fatal(reasons)
		}
		for _, finding := range result.Diagnostics {
			if finding.Span.Start > finding.Span.End || finding.Span.End > len(text) {
				t.Fatalf("%s spans %v", finding.Rule, finding.Span)
			}
			quickfix.Edits(p.File, finding.Fixes...)
		}
	})
}
