// Package tracer holds the small library that is linked into a traced program, and reads what it writes.
package tracer

import (
	"bytes"
	"debug/elf"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The variables that name the trace file. Without either, the tracer does nothing.
const (
	// TraceVariable turns the tracer on.
	TraceVariable = "CUDA_LSP_TRACE"
	// BuffersVariable makes it record allocations and nothing else.
	BuffersVariable = "CUDA_LSP_TRACE_BUFFERS"
)

// Main is the one of Sources that is compiled.
const Main = "tracer.cu"

//go:embed runtime
var runtime embed.FS

// Sources returns the tracer's files by name.
func Sources() map[string][]byte {
	sources := map[string][]byte{}
	entries, _ := fs.ReadDir(runtime, "runtime")
	for _, entry := range entries {
		sources[entry.Name()], _ = fs.ReadFile(runtime, "runtime/"+entry.Name())
	}
	return sources
}

// handWritten are the functions that tracer.cu wraps itself.
var handWritten = []string{
	"cudaMalloc", "cudaFree", "cudaDeviceReset", "__cudaGetKernel",
	"cudaLaunchKernel", "__cudaLaunchKernel", "cudaLaunchCooperativeKernel", "cudaLaunchKernelExC", "cudaGraphLaunch",
	"cudaLaunchKernel_ptsz", "__cudaLaunchKernel_ptsz", "cudaLaunchCooperativeKernel_ptsz", "cudaLaunchKernelExC_ptsz", "cudaGraphLaunch_ptsz",
}

// hook is C code that runs before a call or after its success. The arguments are a0, a1 and so on.
type hook struct{ before, after string }

const (
	checkCopy   = "a0 = cuda_lsp_range(a0, a2); a1 = cuda_lsp_range(a1, a2);"
	checkSet    = "a0 = cuda_lsp_range(a0, a2);"
	checkCopy2D = "if (a4 && a5) { a0 = cuda_lsp_range(a0, a1 * (a5 - 1) + a4); a2 = cuda_lsp_range(a2, a3 * (a5 - 1) + a4); }"
	checkSet2D  = "if (a3 && a4) a0 = cuda_lsp_range(a0, a1 * (a4 - 1) + a3);"
	allocated   = "cuda_lsp_allocated(a0, a1);"
)

var hooks = map[string]hook{
	"cudaMemcpy": {before: checkCopy}, "cudaMemcpyAsync": {before: checkCopy},
	"cudaMemset": {before: checkSet}, "cudaMemsetAsync": {before: checkSet},
	"cudaMemcpy2D": {before: checkCopy2D}, "cudaMemcpy2DAsync": {before: checkCopy2D},
	"cudaMemset2D": {before: checkSet2D}, "cudaMemset2DAsync": {before: checkSet2D},
	"cudaFreeAsync":   {before: "a0 = cuda_lsp_forget(a0);"},
	"cudaMallocAsync": {after: allocated}, "cudaMallocFromPoolAsync": {after: allocated}, "cudaMallocManaged": {after: allocated},
	"cudaMallocPitch": {after: "cuda_lsp_allocated(a0, *(word*)a1 * a3);"},
}

var (
	// These calls need a buffer's true start, which a guard before it would hide.
	needsTrueStart = regexp.MustCompile(`^(cudaIpcGetMemHandle|cuIpcGetMemHandle|cuMemFree|cuMemFreeAsync|cuMemGetAddressRange|cuMemGetHandleForAddressRange)$`)
	// With these a device has contexts that come and go behind the tracer's back.
	ownsContexts = regexp.MustCompile(`^(cuCtxCreate|cuDevicePrimaryCtxReset|cuGreenCtxCreate|cudaGreenCtxCreate|cudaThreadExit)$`)

	variantPattern = regexp.MustCompile(`(_v\d+)?(_pt[ds][sz])?$`)
)

// A wrapper passes on this many machine words, whatever the function takes. On x86-64 and AArch64 that is harmless for
// a function that takes fewer, carries structures passed by value, and leaves floating-point registers as they are.
const argumentWords = 40

// Wrappers is the part of the tracer that is made for one program.
type Wrappers struct {
	// Source is C.
	Source string
	// Symbols are for the linker's --wrap.
	Symbols []string
}

// Wrap makes wrappers for the status-returning functions among the symbols that a program needs.
// statusType gives the type of the status that a function returns, or "".
func Wrap(symbols []string, statusType func(function string) string) Wrappers {
	var code, parameters, arguments strings.Builder
	for i := range argumentWords {
		fmt.Fprintf(&parameters, ", word a%d", i)
		fmt.Fprintf(&arguments, ", a%d", i)
	}
	fmt.Fprintf(&code, `typedef unsigned long word;
#define PARAMETERS %s
#define ARGUMENTS %s
int cuda_lsp_status(int, const char*, int, word, word);
void cuda_lsp_allocated(word, word);
word cuda_lsp_range(word, word);
word cuda_lsp_forget(word);
`, parameters.String()[2:], arguments.String()[2:])

	wrapped := slices.Clone(handWritten)
	mayGuard, mayFollow := 1, 1
	for _, symbol := range symbols {
		name := variantPattern.ReplaceAllString(symbol, "")
		if needsTrueStart.MatchString(name) {
			mayGuard = 0
		} else if ownsContexts.MatchString(name) {
			mayGuard, mayFollow = 0, 0
		}
		status := statusType(name)
		if name == "__cudaPushCallConfiguration" {
			status = "cudaError_t"
		}
		// The old cuBLAS interface has the new one's names, without _v2, and returns no status.
		if status == "" || slices.Contains(handWritten, symbol) || status == "cublasStatus_t" && !slices.Contains(symbols, "cublasCreate_v2") && name == symbol {
			continue
		}
		library := 1
		if status == "cudaError_t" || status == "CUresult" {
			library = 0
		}
		wrapped = append(wrapped, symbol)
		fmt.Fprintf(&code, `int __real_%[1]s(PARAMETERS);
int __wrap_%[1]s(PARAMETERS) { %[3]s int status = __real_%[1]s(ARGUMENTS); if (status == 0) { %[4]s } return cuda_lsp_status(status, "%[2]s", %[5]d, a0, a1); }
`, symbol, name, hooks[name].before, hooks[name].after, library)
	}
	fmt.Fprintf(&code, "const int cuda_lsp_may_guard = %d, cuda_lsp_may_follow = %d;\n", mayGuard, mayFollow)
	return Wrappers{Source: code.String(), Symbols: wrapped}
}

// UndefinedSymbols lists, sorted, what some ELF objects use and none of them defines.
func UndefinedSymbols(objects [][]byte) ([]string, error) {
	used, defined := map[string]bool{}, map[string]bool{}
	for _, object := range objects {
		file, err := elf.NewFile(bytes.NewReader(object))
		if err != nil {
			return nil, err
		}
		symbols, err := file.Symbols()
		if err != nil {
			return nil, err
		}
		for _, symbol := range symbols {
			if symbol.Section == elf.SHN_UNDEF {
				used[symbol.Name] = true
			} else if elf.ST_BIND(symbol.Info) != elf.STB_LOCAL {
				defined[symbol.Name] = true
			}
		}
	}
	maps.DeleteFunc(used, func(name string, _ bool) bool { return defined[name] })
	return append([]string{}, slices.Sorted(maps.Keys(used))...), nil
}
