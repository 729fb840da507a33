package gpurun_test

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"cuda-lsp/internal/testtools"
)

// BenchmarkAnnotateAGibibyte reports the most memory that the binary holds while it reads 1 GiB from a pipe.
func BenchmarkAnnotateAGibibyte(b *testing.B) {
	const progress = "epoch 3 step 1200/48000 loss=2.3127 lr=0.00030 tokens/s=48213\n"
	for name, piece := range map[string]func(i int) string{
		"output":   func(int) string { return progress },
		"one-line": func(int) string { return strings.Repeat("0.5,", 1000) },
		"repeats": func(int) string {
			return "CUDA error at a.cu:1: an illegal memory access was encountered\n"
		},
		"sanitizer": func(i int) string {
			frame := "=========     Host Frame: " + strings.Repeat("thrust::detail::", 100) + "run in libtorch.so\n"
			return fmt.Sprintf("========= Invalid __global__ read of size %d\n%s=========\n", i, strings.Repeat(frame, 40))
		},
		"different": func(i int) string {
			return fmt.Sprintf("CUDA error at b.cu:%d: out of memory\n%s", i, strings.Repeat(progress, 20))
		},
	} {
		b.Run(name, func(b *testing.B) {
			binary, dir := testtools.Binary(b), testtools.Tree(b, map[string]string{"a.cu": "int a;\n"})
			b.SetBytes(1 << 30)
			for b.Loop() {
				command := exec.CommandContext(b.Context(), binary, "annotate")
				command.Dir, command.Stdin = dir, repeated(piece, 1<<30)
				if output, err := command.Output(); !strings.Contains(string(output), "in the log") {
					b.Fatalf("%v\n%s", err, output)
				}
				b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
			}
		})
	}
}

func repeated(piece func(i int) string, size int) io.Reader {
	reader, writer := io.Pipe()
	go func() {
		out := bufio.NewWriterSize(writer, 1<<16)
		for i := 0; size > 0; i++ {
			n, _ := out.WriteString(piece(i))
			size -= n
		}
		writer.CloseWithError(out.Flush())
	}()
	return reader
}
