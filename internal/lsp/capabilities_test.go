package lsp_test

import (
	"os/exec"
	"strings"
	"testing"

	"cuda-lsp/internal/testtools"
)

func TestAClientWithoutLiteralsGetsCommands(t *testing.T) {
	c := launch(t, testtools.Tree(t, nil), exec.Command(serverBinary(t)))
	var result struct{ Capabilities object }
	c.call("initialize", object{"capabilities": object{"workspace": object{"applyEdit": true}}}, &result)
	c.notify("initialized", object{})
	equal[any](t, "codeActionProvider", result.Capabilities["codeActionProvider"], true)

	c.openAs("a.cu", oneCall+"int main() {}\n")
	var commands []command
	c.call("textDocument/codeAction", c.actionParams("a.cu", c.find("a.cu", "cudaDevice")), &commands)
	equal(t, "the last command", commands[len(commands)-1].Command, "cuda-lsp.run")
	fix := object{"command": commands[0].Command, "arguments": commands[0].Arguments}
	c.call("workspace/executeCommand", fix, nil)
	c.apply(decode[action](t, c.expect("workspace/applyEdit", "")))
	contains(t, c.text("a.cu"), "CUDA_CHECK(cudaDeviceSynchronize());")
	c.refusal(c.ask("workspace/executeCommand", fix), contentModified)
}

func TestNothingIsSentThatTheClientHasNotAskedFor(t *testing.T) {
	c := launch(t, testtools.Tree(t, nil), exec.Command(serverBinary(t)))
	c.call("initialize", object{"capabilities": object{"textDocument": object{"codeAction": object{"codeActionLiteralSupport": literals}}}}, nil)
	c.notify("initialized", object{})
	c.openAs("a.cu", unguardedKernel+strings.TrimPrefix(roundedUpLaunch, `#include "fill.cuh"`))
	offered := c.action("a.cu", "out[i]", "")
	for _, field := range []string{"isPreferred", "relatedInformation", "codeDescription"} {
		equal(t, field+" is sent", strings.Contains(string(offered.raw), field), false)
	}
	var shown published
	c.waitUntil("diagnostics", func() bool {
		shown = c.shown[c.uri("a.cu")]
		return len(shown.Diagnostics) > 0
	})
	equal(t, "the diagnostics", shown.Diagnostics, offered.Diagnostics)
	equal(t, "the version", shown.Version, nil)
}
