package analysis_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/testtools"
	"cuda-lsp/quickfix"
)

var programCount = flag.Int("programs", 8, "how many programs to generate, fix and compile")

// The generated programs test the macros A and NDEBUG, and nothing else.
var configurations = [][]string{nil, {"-DA"}, {"-DNDEBUG"}, {"-DA", "-DNDEBUG"}}

const (
	exiting   = `do { cudaError_t s = (call); if (s != cudaSuccess) { puts(cudaGetErrorString(s)); exit(1); } } while (0)`
	returning = `do { cudaError_t s = (call); if (s != cudaSuccess) return s; } while (0)`
)

// checkerShapes define a checker called NAME. Each compiles as long as nothing uses it.
var checkerShapes = []string{
	"#define NAME(call) " + exiting,
	"#define NAME(call) " + returning,
	"#define NAME(call) if (cudaError_t s = (call)) { puts(cudaGetErrorString(s)); exit(1); }",
	"#define NAME(call) { cudaError_t data = (call); if (data != cudaSuccess) abort(); }",
	"#define NAME(call) do { if ((call) != cudaSuccess) goto fail; } while (0)",
	"#define NAME(call) assert((call) == cudaSuccess)",
	"#define NAME(call) do { cudaError_t s = (call); if (s) { std::ostringstream o; o << s; throw std::runtime_error(o.str()); } } while (0)",
	"#define NAME() do { cudaError_t s = cudaGetLastError(); if (s != cudaSuccess) exit(1); } while (0)",
	"#ifdef NDEBUG\n#define NAME(call)\n#else\n#define NAME(call) " + exiting + "\n#endif",
	"#ifdef NDEBUG\n#define NAME(call) (void)(call)\n#else\n#define NAME(call) " + exiting + "\n#endif",
	"#ifdef A\n#define NAME(call) " + returning + "\n#else\n#define NAME(call) " + exiting + "\n#endif",
	"#if defined(A)\n#define NAME(call) " + exiting + ";\n#elif !defined(NDEBUG)\n#define NAME(call) " + exiting + "\n#endif",
	"#ifndef NDEBUG\n#define NAME_INNER(call) " + exiting + "\n#else\n#define NAME_INNER(call)\n#endif\n#define NAME(call) NAME_INNER(call)",
	"#ifdef A\ninline void NAME_report(cudaError_t s) { if (s != cudaSuccess) exit(1); }\n#endif\n#define NAME(call) NAME_report(call)",
	"namespace NAME_space {\ninline void verify(cudaError_t s, int) { if (s != cudaSuccess) exit(1); }\n}\n#define NAME(call) verify(call, __LINE__)",
	"inline void NAME(cudaError_t s, const char* file, int line) { if (s != cudaSuccess) { printf(\"%s:%d\", file, line); exit(1); } }",
}

var conditionalShapes = []string{
	"%s", "%s", "%s", "#ifdef A\n%s\n#endif", "#ifndef NDEBUG\n%s\n#endif", "#if defined(A) && !defined(NDEBUG)\n%s\n#endif",
	"#ifdef A\n#else\n%s\n#endif", "#if defined(NDEBUG)\n#elif defined A\n%s\n#endif",
}

// In a statement shape, each @ is a call or a launch with its semicolon, and each $ a number that marks one.
var statementShapes = []string{
	"@", "@ @", "if (n) @", "if (n)\n@\nelse\n@", "if (n > 1) @ else if (n) @ else @", "for (int i = 0; i < n; ++i)\n@",
	"do @ while (--n > 0);", "switch (n) { case 1: @ break; default: @ }", "[&] { @ }();", "try { @ } catch (...) { @ }",
	"if (n)\n#ifdef A\n@\n#else\n@\n#endif", "#ifdef A\nif (n)\n#endif\n@", "#ifdef A\nif (n) {\n#else\n{\n#endif\n@\n}",
	"#ifdef A\ncudaMemsetAsync(\n#else\ncudaMemset(\n#endif\ndata, 0, $);", "touch<<<1,\n#ifdef A\n32\n#else\n64\n#endif\n>>>(data, $);",
	"#ifdef A\n@\n#elif defined(NDEBUG)\n@\n#else\n@\n#endif", "if (n) RUN($); else @", "{ cudaError_t s = cudaMemset(data, 0, $); }",
}

var callShapes = []string{
	"cudaMemset(data, 0, $);", "cudaMemset(data, 0,\n$);  // why\n", "touch<<<1, 32>>>(data, $);",
	"cudaMallocHost<Pair<int, 2>>(&pairs, $);",
}

var functionShapes = []string{
	"void NAME(PARAMS) {\nBODY\n}", "int NAME(PARAMS) {\nBODY\nreturn 0;\n}", "cudaError_t NAME(PARAMS) {\nBODY\nreturn cudaSuccess;\n}",
	"extern \"C\" void NAME(PARAMS) {\nBODY\n}", "void NAME(PARAMS) noexcept {\nBODY\n}", "namespace inner {\nvoid NAME(PARAMS) {\nBODY\n}\n}",
	"struct NAME_type {\nfloat* data;\nint n;\n~NAME_type() {\nBODY\n}\n};",
	"int NAME(PARAMS) {\nif (!n) goto fail;\n{\nBODY\n}\nreturn 0;\nfail:\nreturn 1;\n}",
}

type generator struct {
	*rand.Rand
	count int
}

func (g *generator) pick(shapes []string) string { return shapes[g.IntN(len(shapes))] }

func (g *generator) named(shape string) string {
	g.count++
	return strings.ReplaceAll(shape, "NAME", fmt.Sprintf("thing%d", g.count))
}

func (g *generator) maybe(text string) string {
	return fmt.Sprintf(g.pick(conditionalShapes), text) + "\n"
}

func (g *generator) functions(prefix string) (text string) {
	for range 6 {
		var body string
		for range 1 + g.IntN(3) {
			body += g.maybe(g.pick(statementShapes))
		}
		body = regexp.MustCompile(`@`).ReplaceAllStringFunc(body, func(string) string { return g.pick(callShapes) })
		body = regexp.MustCompile(`\$`).ReplaceAllStringFunc(body, func(string) string {
			g.count++
			return fmt.Sprint(77000 + 4*g.count)
		})
		shape := g.pick(functionShapes)
		if prefix != "" {
			shape = strings.Replace(strings.Replace(shape, "void NAME", prefix+"void NAME", 1), "int NAME(", prefix+"int NAME(", 1)
		}
		text += g.maybe(strings.NewReplacer("PARAMS", "float* data, int n", "BODY", body).Replace(g.named(shape)))
	}
	return text
}

func (g *generator) checkers() (text string) {
	for range g.IntN(4) {
		text += g.maybe(g.named(g.pick(checkerShapes)))
	}
	return text
}

func (g *generator) program() map[string]string {
	const common = "#pragma once\ntemplate <class T, int N> struct Pair { T items[N]; };\nextern Pair<int, 2>* pairs;\n" +
		"static __global__ void touch(float* data, int n) { *data = n; }\n#define RUN(mark) touch<<<1, 1>>>(data, mark)\n"
	const standard = "#include <cstdio>\n#include <cstdlib>\n"
	main := g.pick([]string{"", "int main() { return cudaDeviceSynchronize(); }\n"})
	return map[string]string{
		"/common.cuh": common,
		"/checks.h":   "#ifndef CHECKS_H\n#define CHECKS_H\n" + standard + g.checkers() + "#endif\n",
		"/more.cuh":   "#pragma once\n#include \"common.cuh\"\n" + g.maybe(`#include "checks.h"`) + g.functions("inline "),
		"/a.cu": standard + "#include \"common.cuh\"\n" + g.maybe(`#include "checks.h"`) + g.maybe(`#include "more.cuh"`) +
			g.checkers() + g.functions("") + g.checkers() + g.functions("") + main,
	}
}

// marksIn lists the numbers of the calls that one configuration makes.
func marksIn(t *testing.T, dir string, defines []string) []string {
	t.Helper()
	code := regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`).ReplaceAllString(runNVCC(t, dir, append([]string{"-E", "a.cu"}, defines...)), "")
	marks := regexp.MustCompile(`\b77\d{3}\b`).FindAllString(code[strings.Index(code, "struct Pair {"):], -1)
	slices.Sort(marks)
	return marks
}

func runNVCC(t *testing.T, dir string, args []string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), testtools.Require(t, "nvcc"), append([]string{"-std=c++17", "-w"}, args...)...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("nvcc %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

func TestFixedProgramsCompileAndMakeTheirCallsInEveryConfiguration(t *testing.T) {
	for seed := range uint64(*programCount) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			files := (&generator{Rand: rand.New(rand.NewPCG(seed, 0))}).program()
			p := newProject(files, analysis.Options{Rules: []string{"unchecked-call", "unchecked-launch", "unread-status"}, NewFiles: seed%4 != 3})
			if outcome := quickfix.Converge(p, p.paths, quickfix.Policy{Unsafe: seed%2 == 1}); outcome.Applied < 10 || len(outcome.Withheld) > 0 {
				t.Errorf("applied %d fixes, and withheld %v", outcome.Applied, outcome.Withheld)
			}
			defer func() {
				for path, text := range p.texts() {
					if t.Failed() {
						t.Logf("%s:\n%s", path, text)
					}
				}
			}()
			before, after := testtools.Tree(t, files), testtools.Tree(t, p.texts())
			for _, defines := range configurations {
				runNVCC(t, after, append([]string{"-c", "a.cu"}, defines...))
				if diff := cmp.Diff(marksIn(t, before, defines), marksIn(t, after, defines)); diff != "" {
					t.Errorf("the calls made with %v (-before +after):\n%s", defines, diff)
				}
			}
		})
	}
}
