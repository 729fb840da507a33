package lsp_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"cuda-lsp/internal/testtools"
)

const fixAllKind = "source.fixAll.cuda-lsp"

// clients are the capabilities of a client that has only the basics, of one that has all, and of CLion's LSP4IJ.
// The last are transcribed from ClientCapabilitiesFactory in its version 0.20.2, less the language
// features that this server does not offer.
func clients(t *testing.T) map[string]any {
	return map[string]any{"bare": object{}, "modern": modern(), "LSP4IJ": json.RawMessage(testtools.Read(t, "testdata/lsp4ij-capabilities.json"))}
}

func TestEveryClientCanFixTheVectorAdd(t *testing.T) {
	for name, capabilities := range clients(t) {
		t.Run(name, func(t *testing.T) {
			c := start(t, setup{capabilities: capabilities, files: map[string]string{"add.cu": kernel(t, "vector_add_unchecked.cu")}})
			c.open("add.cu")
			equal(t, "edits come inline", c.action("add.cu", "cudaMalloc", "").Edit != nil, name == "bare")
			equal(t, "hints", len(c.hints("add.cu")), 1)
			c.fixEverything("add.cu")
			for _, part := range []string{"CUDA_CHECK(cudaMalloc(&d_sum, bytes));", "CUDA_CHECK(cudaGetLastError());", "if (i "} {
				contains(t, c.text("add.cu"), part)
			}
		})
	}
}

func TestFixAllAgreesWithTheCommandLine(t *testing.T) {
	for name, text := range map[string]string{
		"LF":   kernel(t, "vector_add_unchecked.cu"),
		"CRLF": "\ufeff" + strings.TrimSpace(strings.ReplaceAll(kernel(t, "vector_add_unchecked.cu"), "\n", "\r\n")),
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, setup{capabilities: modern(), files: map[string]string{"add.cu": text}})
			c.open("add.cu")
			before := c.diagnostics("add.cu")
			actions := c.actions("add.cu", position{}, "source.fixAll")
			equal(t, "kind", []any{len(actions), actions[0].Kind, actions[0].Edit != nil}, []any{1, fixAllKind, true})
			c.rewrite("add.cu", text)
			equal(t, "findings while the fix is only on offer", c.diagnostics("add.cu"), before)

			c.apply(c.actions("add.cu", position{}, fixAllKind)[0])
			c.expectCodes("add.cu", missingGuard)
			equal(t, "fix-all actions left", len(c.actions("add.cu", position{}, fixAllKind)), 0)
			_ = exec.Command(serverBinary(t), "fix", c.path("add.cu")).Run()
			equal(t, "the text", c.text("add.cu"), testtools.Read(t, c.path("add.cu")))
		})
	}
}

func TestFixAllOfOneRule(t *testing.T) {
	for name, capabilities := range clients(t) {
		t.Run(name, func(t *testing.T) {
			c := start(t, setup{capabilities: capabilities})
			c.openAs("add.cu", kernel(t, "vector_add_unchecked.cu"))
			c.apply(c.action("add.cu", "    cudaMalloc(&d_b", "Fix all unchecked-call in this file"))
			c.expectCodes("add.cu", missingGuard, uncheckedLaunch)
			equal(t, "definitions of the checker", strings.Count(c.text("add.cu"), "#define CUDA_CHECK"), 1)
		})
	}
}

func TestSuppressHere(t *testing.T) {
	c := start(t, setup{})
	c.openAs("a.cu", oneCall)
	c.apply(c.action("a.cu", "cudaDevice", "Suppress"))
	c.expectCodes("a.cu")
	contains(t, c.text("a.cu"), "(unchecked-call)")
}

func TestAStaleActionIsRefused(t *testing.T) {
	c := start(t, setup{capabilities: modern()})
	c.openAs("a.cu", oneCall)
	offered := c.action("a.cu", "cudaDevice", "")
	c.replace("a.cu", "wait", "rest")
	c.refusal(c.ask("codeAction/resolve", offered.raw), contentModified)

	// The version is 1 again, and the finding is in the same place.
	c.close("a.cu")
	c.openAs("a.cu", strings.Replace(oneCall, "wait", "stay", 1))
	c.refusal(c.ask("codeAction/resolve", offered.raw), contentModified)
}

func twoFiles(t *testing.T, launcher string) *client {
	c := start(t, setup{capabilities: modern(), files: map[string]string{"fill.cuh": unguardedKernel, "start.cu": launcher}})
	c.indexed()
	c.open("fill.cuh")
	c.expectCodes("fill.cuh", missingGuard)
	return c
}

func TestAFixReachesAClosedFile(t *testing.T) {
	c := twoFiles(t, "\ufeff"+strings.ReplaceAll(roundedUpLaunch, "\n", "\r\n"))
	c.fixEverything("fill.cuh")
	contains(t, c.text("fill.cuh"), "fill(float* out, int n)")
	contains(t, c.text("start.cu"), ">>>(out, n);\r\n")
}

func TestAFixIsRefusedWhenAClosedFileHasChanged(t *testing.T) {
	c := twoFiles(t, roundedUpLaunch)
	offered := c.action("fill.cuh", "out[i]", "")
	testtools.Write(t, c.path("start.cu"), "// moved down\n"+roundedUpLaunch)
	c.refusal(c.ask("codeAction/resolve", offered.raw), contentModified)
}

func TestAFixIsRefusedWhereAClosedFilesColumnsAreInDoubt(t *testing.T) {
	c := twoFiles(t, strings.Replace(roundedUpLaunch, "fill<<<", "/* \xc6\xf4\xb6\xaf */ fill<<<", 1))
	contains(t, c.refusal(c.ask("codeAction/resolve", c.action("fill.cuh", "out[i]", "").raw), requestFailed), "not UTF-8")
}
