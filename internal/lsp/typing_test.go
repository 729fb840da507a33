package lsp_test

import (
	"slices"
	"strings"
	"testing"
)

const threeCalls = `void first(float* p) {
    cudaSetDevice(0);
    // here
    cudaMemset(p, 0, 4);
}
void second() {
    cudaDeviceSynchronize();
}
`

// findingLines returns the lines of the current version's findings, without the notices.
func (c *client) findingLines(name string) (lines []int) {
	c.t.Helper()
	for _, found := range c.diagnostics(name) {
		if found.Code != "" {
			lines = append(lines, found.Range.Start.Line)
		}
	}
	slices.Sort(lines)
	return lines
}

func (c *client) expectNotice(name, part string) diagnostic {
	c.t.Helper()
	isWanted := func(found diagnostic) bool { return found.Code == "" && strings.Contains(found.Message, part) }
	all := c.diagnosticsThat(name, func(all []diagnostic) bool { return slices.ContainsFunc(all, isWanted) })
	return all[slices.IndexFunc(all, isWanted)]
}

func (c *client) save(name string, reason int) {
	c.notify("textDocument/willSave", object{"textDocument": c.document(name), "reason": reason})
	c.write(name, c.text(name))
	c.notify("textDocument/didSave", object{"textDocument": c.document(name)})
}

func TestWarningsHoldStillAtEveryKeystroke(t *testing.T) {
	for _, statement := range []string{"int n = (1 + 2) * 3;", `if (p) { puts("a"); }`, "for (int i = 0; i < 4; i++) {}"} {
		c := start(t, setup{})
		c.openAs("a.cu", threeCalls)
		c.diagnostics("a.cu")
		at := strings.Index(threeCalls, "\n}")
		for i := range statement {
			c.splice(c.uri("a.cu"), at+i, at+i, statement[i:i+1])
			equal(t, "the lines after "+statement[:i+1], c.findingLines("a.cu"), []int{1, 3, 6})
		}
		c.expectCodes("a.cu", uncheckedCall, uncheckedCall, uncheckedCall)
	}
}

func TestAWarningHoldsWhileTheLineAboveRunsIntoIt(t *testing.T) {
	t.Parallel()
	var c *client
	for _, typed := range []string{"int", "int n ="} {
		c = start(t, setup{})
		c.openAs("a.cu", threeCalls)
		before := c.expectCodes("a.cu", uncheckedCall, uncheckedCall, uncheckedCall)
		c.replace("a.cu", "// here", typed)
		c.diagnostics("a.cu")
		var after []diagnostic
		c.record(func() { after = c.shown[c.uri("a.cu")].first })
		slices.SortFunc(after, func(a, b diagnostic) int { return a.Range.Start.Line - b.Range.Start.Line })
		equal(t, "the findings after "+typed, after, before)
	}
	c.diagnosticsThat("a.cu", func(found []diagnostic) bool {
		// Left alone, it is the assignment that it reads as.
		return !slices.ContainsFunc(found, func(d diagnostic) bool { return d.Range.Start.Line == 3 && strings.Contains(d.Message, "discarded") })
	})
}

func TestHeldWarningsMoveAndEndWithASave(t *testing.T) {
	t.Parallel()
	const manual, afterDelay = 1, 2
	c := start(t, setup{})
	c.openAs("a.cu", threeCalls)
	c.diagnostics("a.cu")
	c.replace("a.cu", "// here", "int n = (\n")
	equal(t, "the lines in mid-statement", c.findingLines("a.cu"), []int{1, 4, 7})
	c.replace("a.cu", "cudaDeviceSync", "(void)cudaDeviceSync")
	equal(t, "the lines after a fix in another function", c.findingLines("a.cu"), []int{1, 4})
	c.replace("a.cu", "cudaSetDevice(0);", "")
	c.save("a.cu", afterDelay)
	c.expectNotice("a.cu", "Not checked: 'first'")
	equal(t, "the lines after a pause", c.findingLines("a.cu"), []int{4})
	c.save("a.cu", manual)
	c.expectCodes("a.cu", "")
}

func TestAFunctionThatDoesNotParseIsNamedOnItsLine(t *testing.T) {
	text := oneCall + "void broken() {\n    cudaSetDevice(0 0);\n}\n"
	c := start(t, setup{files: map[string]string{"closed.cu": strings.TrimPrefix(text, oneCall)}})
	c.openAs("a.cu", text)
	equal(t, "the notice's line", c.expectNotice("a.cu", "'broken'").Range.Start.Line, 4)
	c.checkWorkspace()
	c.expectNotice("closed.cu", "'broken'")
}

func TestAMissingHeaderThatLimitsTheCheckIsNamed(t *testing.T) {
	t.Parallel()
	c := start(t, setup{})
	c.openAs("a.cu", "// See checks.h.\n#include \"checks.h\"\nvoid wait() {\n    CHECK(cudaDeviceSynchronize());\n}\n")
	hint := c.expectNotice("a.cu", "1 missing header: checks.h")
	equal(t, "severity and place", []any{hint.Severity, hint.Range.Start}, []any{4, position{1, 10}})
	c.write("checks.h", "#define CHECK(call) if ((call) != cudaSuccess) exit(1)\n")
	c.expectCodes("a.cu")
}

func TestAnUntitledBufferIsCheckedAndFixed(t *testing.T) {
	const checker = "#include <cstdlib>\n#define OURS(call) do { if ((call) != cudaSuccess) exit(1); } while (0)\n"
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"untitled:Untitled-1":    {map[string]string{"other.cu": "void other() { cudaSetDevice(0); }\n"}, "#define CUDA_CHECK"},
		"untitled:/a%20b/c@d.cu": {program(), "#define CUDA_CHECK"},
		"untitled:Untitled-2":    {map[string]string{"check.h": checker}, `#include "check.h"`},
	} {
		test.files[configName] = `severity.unchecked-call = "error"`
		c := start(t, setup{capabilities: creating(), files: test.files})
		c.openIn(name, "cuda-cpp", "int other();\n")
		c.expectCodes(name)
		c.replace(name, "int other();", oneCall)
		c.expectSeverity(name, 1)
		c.indexed()
		c.apply(c.actions(name, position{}, fixAllKind)[0])
		contains(t, c.text(name), test.want)
		c.expectCodes(name)
		c.rewrite(name, oneCall+"int main() {}\n")
		c.expectCodes(name, uncheckedCall)
		equal(t, "lenses", len(c.lenses(name)), 0)
		c.close(name)
		c.expectCodes(name)
	}
}
