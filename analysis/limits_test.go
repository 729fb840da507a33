package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/testtools"
)

func TestPastALimitOnlyThatPartIsSkipped(t *testing.T) {
	testtools.Slow(t)
	var exponential, chain strings.Builder
	exponential.WriteString("#define E0 n\n")
	chain.WriteString("#define C0(x) x\n")
	for i := 1; i <= 200; i++ {
		fmt.Fprintf(&chain, "#define C%d(x) C%d(x)\n", i, i-1)
		if i <= 40 {
			fmt.Fprintf(&exponential, "#define E%d (E%d + E%d)\n", i, i-1, i-1)
		}
	}
	body := func(expression string) string { return "void hard(int n) { cudaSetDevice(" + expression + "); }\n" }
	for name, c := range map[string]struct{ text, limit string }{
		"nested brackets":      {body(strings.Repeat("(", 100_000) + "n" + strings.Repeat(")", 100_000)), "limit of 256"},
		"a long chain":         {body("n" + strings.Repeat(" + n", 20_000)), "limit of 2000"},
		"nested chains":        {"void hard(int n) { cudaFree(0);" + strings.Repeat(strings.Repeat("if (n); else ", 100)+"{", 30) + strings.Repeat("}", 31) + "\n", "limit of 2000"},
		"a long function":      {"void hard(int n) { cudaFree(0);" + strings.Repeat("n = n + 1;", 100_000) + "}\n", "limit of 200000 tokens"},
		"exponential macro":    {exponential.String() + body("E40"), "limit of 400000 steps"},
		"deep macros":          {chain.String() + body("C200(n)"), "limit of 64"},
		"self-reference":       {"#define A A + B\n#define B A\n#define F(x) F(F(x))\ntypedef T U; typedef U T;\nconst int k = k + 1;\n" + body("(T)F(A) + k"), ""},
		"recursion":            {"int even(int n) { return odd(n - 1); }\nint odd(int n) { return even(n - 1); }\n" + body("even(n)"), ""},
		"a huge table of rows": {"void hard() { static float t[][2][2] = {" + strings.Repeat("{{1,-2.5f},{-3,4}},", 700_000) + "}; cudaSetDevice(t[0][0][0]); }\n", ""},
		"a huge table":         {"void hard() { static int t[] = {" + strings.Repeat("1,", 7_000_000) + "}; cudaSetDevice(t[0]); }\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(map[string]string{"a.cu": c.text + "void easy() { cudaSetDevice(0); }\n"}, analysis.Options{})
			result := p.Check("a.cu", p.options)
			wantFindings := 2
			if c.limit != "" {
				wantFindings = 1
			}
			if len(result.Diagnostics) != wantFindings || len(result.Skipped) != 2-wantFindings ||
				!strings.Contains(fmt.Sprint(result.Skipped), c.limit) {
				t.Errorf("found %v, skipped %v", p.describe(result.Diagnostics), result.Skipped)
			}
		})
	}
}

func TestWhatIsNotSourceIsRefusedByName(t *testing.T) {
	for text, reason := range map[string]string{
		"\xff\xfei\x00n\x00t\x00":                      "UTF-16",
		"i\x00n\x00t\x00 \x00":                         "UTF-16",
		"\x7fELF\x02\x01\x01\x00\x00":                  "binary",
		strings.Repeat(" ", analysis.MaxFileSize+1):    "limit of 16 MiB",
		strings.Repeat("a;", 1_000_000):                "limit of 2000000 tokens",
		strings.Repeat("namespace a {", 100_000) + "}": "limit of 256",
	} {
		p := newProject(map[string]string{"a.cu": text}, analysis.Options{})
		if skipped := p.Check("a.cu", p.options).Skipped; len(skipped) != 1 || skipped[0].Unparsed ||
			!strings.Contains(skipped[0].Reason, reason) {
			t.Errorf("want %q, got %v", reason, skipped)
		}
	}
}

func TestOddShapesAreAnalysedWhole(t *testing.T) {
	var arms strings.Builder
	for i := range 12 {
		fmt.Fprintf(&arms, "case %d: cudaSetDevice(%[1]d); break;\n", i)
	}
	newProject(map[string]string{
		"parameter_named_as_shared.cu": `
__device__ void mark(unsigned* shared) {
    if (threadIdx.x == 0) *(unsigned long long*)&shared[2 * blockDim.x] = 1;
    __syncthreads();
}
__global__ void k() { __shared__ unsigned room[640]; mark(room); }`,
		"constructor_in_a_macro.cu": `
#define MAKE(T) template <> API Grid::Grid(const T* p) : cells(upload(p)) { cudaSetDevice(0); }
MAKE(float)`,
		"many_branches_join.cu": `
#include <torch/extension.h>
__global__ void fill(float*);
void run(float* p, cudaStream_t stream = nullptr) { fill<<<1, 1, 0, stream>>>(p); }
void op(torch::Tensor x, int mode) {
    run(x.data_ptr<float>());
    switch (mode) {` + arms.String() + `}
}`,
	}, analysis.Options{}).wantNothingSkipped(t)
}
