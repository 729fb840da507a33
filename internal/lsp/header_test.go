package lsp_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"cuda-lsp/internal/testtools"
)

const sharedHeader = "cuda_check.h"

// program has several files that need a checker, and none.
func program() map[string]string {
	return map[string]string{
		"steps.h":  "#pragma once\nvoid clear(float* data);\nvoid start();\n",
		"main.cu":  "#include \"steps.h\"\n\nint main() {\n    start();\n    cudaDeviceSynchronize();\n}\n",
		"clear.cu": "#include \"steps.h\"\n\nvoid clear(float* data) {\n    cudaMemset(data, 0, 4);\n}\n",
		"start.cu": "#include <cuda.h>\n#include \"steps.h\"\n\nvoid start() {\n    cuInit(0);\n}\n",
	}
}

// creating is a modern client that can also create and save files.
func creating() object {
	capabilities := modern()
	capabilities["workspace"].(object)["workspaceEdit"] = object{"documentChanges": true, "resourceOperations": []string{"create"}}
	capabilities["experimental"] = object{"cudaLspSave": true}
	return capabilities
}

func (c *client) resolved(offered action) action {
	c.t.Helper()
	c.call("codeAction/resolve", offered.raw, &offered)
	return offered
}

func (c *client) saveHeader(after action) {
	c.t.Helper()
	equal(c.t, "the command", after.Command, &command{"Save the header", "cuda-lsp.save", []any{c.uri(sharedHeader)}})
	testtools.Write(c.t, c.path(sharedHeader), c.text(sharedHeader))
	c.notify("textDocument/didSave", object{"textDocument": c.document(sharedHeader)})
}

func TestFixesCreateOneHeaderAndAddToIt(t *testing.T) {
	c := start(t, setup{capabilities: creating(), files: program()})
	c.open("clear.cu")
	first := c.resolved(c.action("clear.cu", "cudaMemset", ""))
	if _, err := os.Stat(c.path(sharedHeader)); err == nil {
		t.Fatal("the header was written while it was only on offer")
	}
	c.apply(first)
	c.saveHeader(first)
	c.expectCodes("clear.cu")

	c.open("start.cu")
	onSave := c.actions("start.cu", position{}, fixAllKind)[0]
	c.apply(onSave)
	c.saveHeader(onSave)
	c.expectCodes("start.cu")
	equal(t, "definitions in the header", strings.Count(c.text(sharedHeader), "(call) "), 2)
	for _, name := range []string{"clear.cu", "start.cu"} {
		contains(t, c.text(name), `#include "`+sharedHeader+`"`)
		equal(t, "definitions in "+name, strings.Count(c.text(name), "#define"), 0)
	}
}

func TestAHeaderWithUnsavedChangesIsNotSaved(t *testing.T) {
	c := start(t, setup{capabilities: creating(), files: program()})
	c.open("clear.cu")
	first := c.actions("clear.cu", position{}, fixAllKind)[0]
	c.apply(first)
	c.saveHeader(first)
	c.rewrite(sharedHeader, "// A draft.\n"+c.text(sharedHeader))
	c.open("start.cu")
	second := c.actions("start.cu", position{}, fixAllKind)[0]
	equal(t, "files changed", len(second.Edit.DocumentChanges), 2)
	equal(t, "the command", second.Command, nil)
}

func TestAClientThatCreatesNoFilesGetsADefinition(t *testing.T) {
	c := start(t, setup{capabilities: modern(), files: program()})
	c.open("clear.cu")
	c.fixEverything("clear.cu")
	contains(t, c.text("clear.cu"), "#define CUDA_CHECK")
}

func TestAnIgnoredFileIsNotOverwritten(t *testing.T) {
	files := program()
	maps.Copy(files, map[string]string{".gitignore": sharedHeader, sharedHeader: "// mine\n"})
	c := start(t, setup{capabilities: creating(), files: files})
	c.open("clear.cu")
	actions := c.actions("clear.cu", c.find("clear.cu", "cudaMemset"), "quickfix")
	equal(t, "only the suppression is left", len(actions) == 1 && isSuppression(actions[0]), true)
	c.expect("window/showMessage", sharedHeader+": a file of that name exists")
}
