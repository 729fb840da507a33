package analysis_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cuda-lsp/analysis"
	"cuda-lsp/analysis/diag"
)

func TestWhatBecomesOfAStatus(t *testing.T) {
	cases := []struct {
		line string
		want analysis.StatusUse
	}{
		{"n++;", analysis.StatusUnknown},
		{"cudaSetDevice(0);", analysis.StatusDiscarded},
		{"cudaError_t unread = cudaSetDevice(1);", analysis.StatusDiscarded},
		{"(void)cudaSetDevice(2);", analysis.StatusIgnored},
		{"cudaGetLastError();", analysis.StatusIgnored},
		{"CHECK(cudaSetDevice(3));", analysis.StatusChecked},
		{"if (cudaSetDevice(4) != cudaSuccess) exit(1);", analysis.StatusChecked},
		{"if (cudaSetDevice(5) != cudaSuccess) n = 0;", analysis.StatusHandled},
		{"while (cudaStreamQuery(0) == cudaErrorNotReady) n++;", analysis.StatusHandled},
	}
	text := "#include \"common.cuh\"\nvoid f(int n) {\n"
	for _, c := range cases {
		text += c.line + "\n"
	}
	p := newProject(map[string]string{"a.cu": text + "}\n", "common.cuh": readFile(t, testdata+"/rules/common.cuh")}, analysis.Options{})
	for i, c := range cases {
		if got := p.StatusAt("a.cu", i+2); got != c.want {
			t.Errorf("%s: got %d, want %d", c.line, got, c.want)
		}
	}
}

func TestNumbersOfLaunches(t *testing.T) {
	p := newProject(map[string]string{"a.cu": `__global__ void k(int n) {}
void run(int n) { k<<<(n + 255) / 256, 256>>>(n); }
void unknown(int n) { k<<<n, 32>>>(n); }
int main() { run(611); k<<<dim3(2, 3), dim3(8, 8)>>>(0); }
`}, analysis.Options{})
	var got [][3]int64
	for _, launch := range p.Launches("a.cu") {
		got = append(got, [3]int64{launch.Blocks, launch.Threads, launch.Idle})
	}
	if diff := cmp.Diff([][3]int64{{3, 256, 157}, {6, 64, -1}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatCheckersPrint(t *testing.T) {
	p := newProject(map[string]string{"a.cu": `
#define A(x) do { cudaError_t e = (x); if (e) printf("bad %s(%d): %s [%d]\n", __FILE__, __LINE__, cudaGetErrorName(e), e); } while (0)
#define B(x) do { cudaError_t e = (x); if (e) std::cerr << #x << " at " << __LINE__ << std::endl; } while (0)
`}, analysis.Options{})
	names := map[analysis.PartKind]string{
		analysis.PartFile: "<file>", analysis.PartLine: "<line>", analysis.PartError: "<error>", analysis.PartCode: "<code>", analysis.PartOther: "<other>",
	}
	var got strings.Builder
	for _, message := range p.CheckerMessages() {
		for _, part := range message {
			got.WriteString(part.Literal + names[part.Kind])
		}
	}
	if want := "bad <file>(<line>): <error> [<code>]\n<other> at <line>\n"; got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}

func TestPairOfChecksIsPreferredOnlyWhereWaitingCostsNothing(t *testing.T) {
	const lone, pair = "Check the launch", "Check the launch and wait for the kernel"
	for code, want := range map[string][]string{
		"int main() { k<<<1, 1>>>(); }":                                           {pair, lone},
		"int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }":                  {lone},
		"int main() { for (;;) k<<<1, 1>>>(); }":                                  {lone, pair + " (stalls every pass of the loop)"},
		"int main() { clock(); k<<<1, 1>>>(); clock(); }":                         {lone, pair + " (changes the measured time)"},
		"int main() { cudaStream_t s; k<<<1, 1, 0, s>>>(); }":                     {lone, pair + " (ends the overlap between streams)"},
		"void library() { k<<<1, 1>>>(); }":                                       {lone, pair + " (stalls every caller)"},
		"void f() { k<<<1, 1>>>(); } void g() { cudaStreamBeginCapture(); f(); }": {lone},
	} {
		p := newProject(map[string]string{"a.cu": "__global__ void k() {}\n" + code}, analysis.Options{Rules: []string{"unchecked-launch"}})
		var got []string
		for _, finding := range p.Findings(p.paths) {
			for _, fix := range finding.Fixes {
				if got = append(got, fix.Title); fix.Safe == fix.Synchronizes {
					t.Errorf("%s: %q is safe: %v", code, fix.Title, fix.Safe)
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", code, diff)
		}
	}
}

func TestOptions(t *testing.T) {
	options := analysis.Options{Checker: "SECOND", Severity: map[string]diag.Severity{"unchecked-call": diag.Error}}
	p := newProject(map[string]string{"a.cu": `#include <cstdlib>
#define FIRST(x) do { if ((x) != cudaSuccess) exit(1); } while (0)
#define SECOND(x) do { if ((x) != cudaSuccess) exit(2); } while (0)
void f() { FIRST(cudaSetDevice(0)); cudaSetDevice(1); }
`}, options)
	if got := p.Findings(p.paths); len(got) != 1 || got[0].Severity != diag.Error || got[0].Fixes[0].Title != "Check with SECOND" {
		t.Errorf("got %+v", got)
	}
	if got := p.Check("a.cu", analysis.Options{}).Diagnostics; got[0].Severity != diag.Warning || got[0].Fixes[0].Title != "Check with FIRST" {
		t.Errorf("with other options: %+v", got)
	}
}
