package lsp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// longFile returns about that many lines of kernels and their launches, with ten findings in all.
func longFile(lines int) string {
	const unit = `
__global__ void scale_%[1]d(float* data, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] *= %[1]d.0f;
}

cudaError_t start_%[1]d(float* data, int n) {
    scale_%[1]d<<<(n + 255) / 256, 256>>>(data, n);
    return cudaGetLastError();
}
`
	var text strings.Builder
	text.WriteString("void release(float* data) {\n" + strings.Repeat("    cudaSetDevice(0);\n", 10) + "}\n")
	for i := range lines / strings.Count(unit, "\n") {
		fmt.Fprintf(&text, unit, i)
	}
	return text.String()
}

// BenchmarkEdit times didChange to that version's diagnostics, through the built binary.
func BenchmarkEdit(b *testing.B) {
	for _, lines := range []int{2000, 20000} {
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			c := start(b, setup{})
			c.openAs("a.cu", longFile(lines))
			c.diagnostics("a.cu")
			at := c.find("a.cu", "100.0f")
			digit := textRange{at, position{at.Line, at.Character + 1}}
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				began := time.Now()
				c.change(c.uri("a.cu"), object{"range": digit, "text": fmt.Sprint(1 + i%9)})
				c.diagnostics("a.cu")
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
		})
	}
}

// BenchmarkActions times the list of actions for a finding: as the cursor moves, and on demand, when each fix is tried.
func BenchmarkActions(b *testing.B) {
	for _, lines := range []int{2000, 20000} {
		c := start(b, setup{capabilities: modern()})
		c.openAs("a.cu", longFile(lines))
		c.actions("a.cu", c.find("a.cu", "cudaSetDevice"))
		b.Run(fmt.Sprint(lines, "-lines-cursor"), func(b *testing.B) {
			for b.Loop() {
				c.cursorActions("a.cu", "cudaSetDevice")
			}
		})
		b.Run(fmt.Sprint(lines, "-lines-asked"), func(b *testing.B) {
			for b.Loop() {
				c.actions("a.cu", c.find("a.cu", "cudaSetDevice"))
			}
		})
	}
}
