package quickfix

import (
	"testing"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
)

func TestAPlannerStudiesATextOnce(t *testing.T) {
	file := source.NewFile("a.cu", "void f() {\n  g();\n}\n")
	planner := NewPlanner(func(string) *source.File { return file })
	declare := diag.Fix{Intents: []diag.Intent{{Location: diag.Location{Path: "a.cu"}, Action: diag.Declare, Text: "\tx"}}}
	expect := func(want string) {
		t.Helper()
		if edits, _ := planner.Edits(declare); len(edits["a.cu"]) != 1 || edits["a.cu"][0].Text != want {
			t.Errorf("edits are %+v, want %q", edits, want)
		}
	}
	expect("  x\n\n")

	// A planner that studied the text again would not see this.
	studied := planner.layouts["a.cu"]
	studied.unit = func() string { return "   " }
	planner.layouts["a.cu"] = studied
	expect("   x\n\n")

	file = source.NewFile("a.cu", "void f() {\n\tg();\n}\n")
	expect("\tx\n\n")
}
