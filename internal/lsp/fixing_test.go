package lsp_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// cursorActions are those that an editor asks for by itself, whenever the cursor moves.
func (c *client) cursorActions(name, at string) (actions []action) {
	c.t.Helper()
	params := c.actionParams(name, c.find(name, at))
	params["context"].(object)["triggerKind"] = 2
	var all []json.RawMessage
	c.call("textDocument/codeAction", params, &all)
	for _, raw := range all {
		actions = append(actions, decode[action](c.t, raw))
		actions[len(actions)-1].raw = raw
	}
	return actions
}

func isSuppression(a action) bool { return strings.HasPrefix(a.Title, "Suppress") }

// At the end of this call's line, a comment would fall into the string.
const inRawString = "void fill(char* p) {\n    cudaMemcpy(p, R\"(one\ntwo)\", 7, cudaMemcpyHostToDevice);\n}\n"

func TestAFixThatFailsItsTrialIsNotListed(t *testing.T) {
	for name, capabilities := range clients(t) {
		t.Run(name, func(t *testing.T) {
			c := start(t, setup{capabilities: capabilities})
			c.openAs("a.cu", inRawString)
			before := c.expectCodes("a.cu", uncheckedCall)
			actions := c.actions("a.cu", c.find("a.cu", "cudaMemcpy"), "quickfix")
			equal(t, "a suppression is listed", slices.ContainsFunc(actions, isSuppression), false)
			c.hints("a.cu")
			equal(t, "findings after the trials", c.diagnostics("a.cu"), before)
			c.apply(actions[0])
			c.expectCodes("a.cu")
		})
	}
}

func TestACursorMoveLeavesTheTrialForLater(t *testing.T) {
	c := start(t, setup{capabilities: modern()})
	c.openAs("a.cu", inRawString)
	equal(t, "actions on a clean line", len(c.cursorActions("a.cu", "void")), 0)
	actions := c.cursorActions("a.cu", "cudaMemcpy")
	suppression := actions[slices.IndexFunc(actions, isSuppression)]
	contains(t, c.refusal(c.ask("codeAction/resolve", suppression.raw), requestFailed), "the finding would remain")
}

func TestAnIncludeFindsAHeaderThatIsNotSavedYet(t *testing.T) {
	c := start(t, setup{})
	c.openAs("a.cu", "#include \"must.h\"\n"+oneCall)
	c.expectCodes("a.cu", uncheckedCall)
	c.openAs("must.h", "#include <cstdlib>\n#define MUST(call) do { if ((call) != cudaSuccess) abort(); } while (0)\n")
	c.apply(c.action("a.cu", "cudaDevice", ""))
	contains(t, c.text("a.cu"), "MUST(cudaDevice")
}
