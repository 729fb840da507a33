package logs

import (
	"strings"
	"testing"

	"cuda-lsp/analysis"
	"cuda-lsp/internal/gpurun/cudaerr"
	"cuda-lsp/internal/gpurun/event"
)

// checkerFormats are the ways in which checkers in public projects print a failure.
var checkerFormats = []struct {
	log, file string
	line      int
	status    cudaerr.Code
}{
	{"CUDA error at a.cu:42 code=2(cudaErrorMemoryAllocation) \"call()\"", "a.cu", 42, 2},
	{"CUDA error at a.cu:42 code=2(out of memory) \"call()\"", "a.cu", 42, 2},
	{"CUDA error at a.cu:42 code=2 \"call()\"", "a.cu", 42, 2},
	{"a.cu(42) : getLastCudaError() CUDA error : note : (2) out of memory.", "a.cu", 42, 2},
	{"a.cu(42) : CUDA Runtime API error 2: out of memory.", "a.cu", 42, 2},
	{"a.cu(42): ERROR: call() returned out of memory (err#2)", "a.cu", 42, 2},
	{"a.cu:42: CUDA error: out of memory", "a.cu", 42, 2},
	{"checkCudaErrors() Driver API error = 0002 \"out of memory\" from file <a.cu>, line 42.", "a.cu", 42, 2},
	{"Cuda error in file 'a.cu' in line 42 : out of memory.", "a.cu", 42, 2},
	{"Cuda failure a.cu:42: 'out of memory'", "a.cu", 42, 2},
	{"Failed: Cuda error a.cu:42 'out of memory'", "a.cu", 42, 2},
	{"CUDA error (a.cu:42): out of memory", "a.cu", 42, 2},
	{"CUDA error a.cu:42: out of memory", "a.cu", 42, 2},
	{"CUDA error at: a.cu:42 : out of memory", "a.cu", 42, 2},
	{"CUDA error at a.cu 42: out of memory", "a.cu", 42, 2},
	{"CUDA error: out of memory : a.cu, line 42", "a.cu", 42, 2},
	{"CUDA Error: out of memory (2) a.cu: line 42 at function call()", "a.cu", 42, 2},
	{"CUDA Error at line 42 in a.cu: out of memory", "a.cu", 42, 2},
	{"CUDA Error: out of memory a.cu 42", "a.cu", 42, 2},
	{"GPUassert: out of memory a.cu 42", "a.cu", 42, 2},
	{"Fatal error: note (out of memory at a.cu:42)", "a.cu", 42, 2},
	{"Error out of memory at a.cu:42", "a.cu", 42, 2},
	{"Error at a.cu:42", "a.cu", 42, 0},
	{"Error out of memory at line 42 in file a.cu", "a.cu", 42, 2},
	{"out of memory in a.cu at line 42", "a.cu", 42, 2},
	{"out of memory from file a.cu, line 42", "a.cu", 42, 2},
	{"ERROR: CUDA RT call \"call()\" in line 42 of file a.cu failed with out of memory (2).", "a.cu", 42, 2},
	{"F0102 10:00:00.000000 77 a.cu:42] Check failed: error == cudaSuccess (2 vs. 0)  out of memory", "a.cu", 42, 2},
	{"[CUDA ERROR] at file a.cu:42:\nout of memory", "a.cu", 42, 2},
	{"CUDA error: out of memory\n  current device: 0, in function f at a.cu:42\n  call()", "a.cu", 42, 2},
	{"GPUassert: out of memory,\nat a.cu, line 42", "a.cu", 42, 2},
	{"CUDA Error:\n File: a.cu\n Line: 42\n Error code: 2\n Error text: out of memory", "a.cu", 42, 2},
	{"a.cu 42\ncuda execution failed with error 2", "a.cu", 42, 2},
	{"Line 42: 'launch' failed: out of memory", "", 42, 2},
	{"CUDA error at line 42: out of memory", "", 42, 2},
	{"CUDA error: out of memory, line 42", "", 42, 2},
	{"CUDA API failed at line 42 with error: out of memory (2)", "", 42, 2},
	{"CUDA error: out of memory", "", 0, 2},
	{"Cuda error: note: out of memory.", "", 0, 2},
	{"cudaCheckError() failed : out of memory", "", 0, 2},
	{"ERROR CUDA failed: out of memory", "", 0, 2},
	{"error: call() failed with error CUDA_ERROR_OUT_OF_MEMORY", "", 0, 2},
	{"a.cu:42: error: out of memory", "a.cu", 42, 2},
	{"a.cu:42 cudaErrorMemoryAllocation", "a.cu", 42, 2},
	{"  what():  a.cu(42): cudaErrorMemoryAllocation: out of memory", "a.cu", 42, 2},
	{"CUDA error at a.cu:42 code=1(CUBLAS_STATUS_NOT_INITIALIZED) \"cublasCreate(&h)\"", "a.cu", 42, 0},
	{"out of memory in my a.cu at line 42", "my a.cu", 42, 2},
	{"Failed, NCCL error a.cu:42 'unhandled system error'", "a.cu", 42, 0},
	{"a.cu(42): ERROR: call() returned a text of a later release (err#2)", "a.cu", 42, 2},
	{"cuBLAS error 7 at a.cu:42", "a.cu", 42, 0},
	{" 3: \x1b[31mGPUassert: out of memory C:\\my work\\a.cu 42\x1b[0m\r", "a.cu", 42, 2},
	{"CUDA error: out of memory\n  current device: 0, in function f at a.cu:42\n  call()\nhandler.cu:70: CUDA error", "a.cu", 42, 2},
	{"RuntimeError: CUDA error: out of memory\nCUDA kernel errors might be asynchronously reported at some other API call", "", 0, 2},
	{"Traceback:\n  File \"train.py\", line 42, in step\nRuntimeError: CUDA error: out of memory", "train.py", 42, 2},
	{"  File \"a.py\", line 42, in f\n  File \"/v/site-packages/t/a.py\", line 7, in g\nt.OutOfMemoryError: CUDA out of memory.", "a.py", 42, 2},
	{"[rank1]:   File \"a.py\", line 7, in f\n[rank1]: RuntimeError: CUDA error at a.cu:42: out of memory", "a.cu", 42, 2},
	{"CUDA error at a.cu.cc:42: out of memory", "a.cu.cc", 42, 2},
	{"CUDA error at a.cu.h(42): out of memory", "a.cu.h", 42, 2},
	{"CUDA error at a.c++:42: out of memory", "a.c++", 42, 2},
}

func TestEveryCheckerFormatGivesOneFailureAtItsPlace(t *testing.T) {
	for _, format := range checkerFormats {
		for text, status := range map[string]cudaerr.Code{"out of memory": 2, "an illegal memory access was encountered": 700} {
			log := strings.ReplaceAll(format.log, "out of memory", text)
			want := format.status
			if log != format.log && !strings.Contains(log, "cudaErrorMemoryAllocation") {
				want = status
			}
			events := Read("step 1 of 3\n"+log+"\nstep 2 of 3\n", nil)
			if len(events) != 1 {
				t.Errorf("%q gave %d events", log, len(events))
				continue
			}
			got := append(events[0].Stack, event.Frame{})[0]
			if !strings.HasSuffix(got.Path, format.file) || (got.Path == "") != (format.file == "") || got.Line != format.line || events[0].Status != want {
				t.Errorf("%q gave %q line %d status %d", log, got.Path, got.Line, events[0].Status)
			}
		}
	}
}

func TestFailuresOnNeighbouringLinesStayApart(t *testing.T) {
	var log strings.Builder
	for _, format := range checkerFormats {
		log.WriteString(format.log + "\n")
	}
	events := Read(log.String(), nil)
	if len(events) != len(checkerFormats) {
		t.Fatalf("%d messages gave %d events", len(checkerFormats), len(events))
	}
	for i, format := range checkerFormats {
		if got := append(events[i].Stack, event.Frame{})[0]; got.Line != format.line {
			t.Errorf("%q gave line %d", format.log, got.Line)
		}
	}
}

func TestOrdinaryOutputIsNoFailure(t *testing.T) {
	for _, log := range []string{
		"see a.cu:42 for the kernel", "a.cu:42: step took 3.1 ms", "[INFO] a.cu(42): allocated 4096 bytes on the GPU",
		"I0102 10:00:00.000000 77 a.cu:42] CUDA device 0 ready", "a.cu 42", "Max error at a.cu:42 is 0.001", "a.cu:42: max error: 0",
		"GPU error: 1.5e-07", "CUDA error: no error", "a.cu:42: CUDA error: no error", "CUDA error code: 0", "CUDA errors: 0",
		"Testing CUDA error handling in a.cu:42", "No CUDA error at a.cu:42", "0 errors in a.cu:42", "Errors found: 0 (a.cu:42)",
		"cudaMalloc returned cudaSuccess at a.cu:42", "a.cu:42: cublasCreate: CUBLAS_STATUS_SUCCESS", "stream status: cudaErrorNotReady",
		"usage: ./a.out N (invalid argument)", "Error: file not found", "handles out of memory gracefully, see a.cu:42",
		"checked line 42 of the input", "GPU error check passed at a.cu:42", "CUDA error checking: enabled", "Test PASSED (a.cu:42), error = 0",
		"Search for `cudaErrorIllegalAddress' in the runtime's manual for more information.", "a.cu:42: kernel launch ok", "GPU vs CPU error: 3", "a.cu:42: cudaGetLastError: no error",
		"  File \"a.py\", line 4, in f\n    check(n, \"CUDA error: out of memory\")\nNameError: name 'n' is not defined",
		"1>a.cu(42): warning : variable \"x\" is unused\n1>      puts(\"CUDA error: out of memory\");",
		"a.cu(42): warning #177-D: variable \"x\" was declared but never referenced\n      fprintf(stderr, \"CUDA error: out of memory\");\n      ^",
	} {
		if events := Read(log, projectCheckers); len(events) > 0 {
			t.Errorf("%q was read as %q", log, events[0].Message)
		}
	}
}

func literal(text string) analysis.MessagePart { return analysis.MessagePart{Literal: text} }

var (
	filePart, linePart   = analysis.MessagePart{Kind: analysis.PartFile}, analysis.MessagePart{Kind: analysis.PartLine}
	codePart, statusPart = analysis.MessagePart{Kind: analysis.PartCode}, analysis.MessagePart{Kind: analysis.PartError}

	projectCheckers = [][]analysis.MessagePart{
		{literal("oops #"), codePart, literal(" ~ "), linePart, literal(" ~ "), filePart, literal("\n")},
		{literal("\nZeile "), linePart, literal("\nDatei "), filePart, literal("\n"), statusPart, literal("\n")},
		{filePart, literal(":"), linePart, literal(": "), statusPart, literal("\n")},
	}
)

func TestTheProjectsOwnFormatsAreRead(t *testing.T) {
	for log, want := range map[string]event.Frame{
		"oops #2 ~ 42 ~ my src/a.cu":                {Path: "my src/a.cu", Line: 42},
		"progress 50%oops #2 ~ 7 ~ b.cu":            {Path: "b.cu", Line: 7},
		"Zeile 42\nDatei a.cu\nout of memory\ndone": {Path: "a.cu", Line: 42},
		"/x/a.cu:42: out of memory":                 {Path: "/x/a.cu", Line: 42},
	} {
		events := Read(log, projectCheckers)
		if len(events) != 1 || events[0].Stack[0] != want || events[0].Status != cudaerr.OutOfMemory {
			t.Errorf("%q gave %+v", log, events)
		}
	}
	if events := Read("oops #2 ~ 42 ~ a.cu", nil); len(events) > 0 {
		t.Errorf("without the project, got %+v", events)
	}
}

func TestAFormatWithNoFileDoesNotCostAnotherItsFile(t *testing.T) {
	bare := []analysis.MessagePart{linePart, literal(": "), statusPart, literal("\n")}
	full := []analysis.MessagePart{filePart, literal(" ~ "), linePart, literal(": "), statusPart, literal("\n")}
	for log, want := range map[string]event.Frame{
		"x.cu:8: cudaErrorMemoryAllocation":   {Path: "x.cu", Line: 8},
		"x.cu ~ 8: cudaErrorMemoryAllocation": {Path: "x.cu", Line: 8},
		"at 8: cudaErrorMemoryAllocation":     {Line: 8},
	} {
		if events := Read(log, [][]analysis.MessagePart{bare, full}); len(events) != 1 || events[0].Stack[0] != want {
			t.Errorf("%q gave %+v", log, events)
		}
	}
}
