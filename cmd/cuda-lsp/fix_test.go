package main

import (
	"errors"
	"strings"
	"testing"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/quickfix"
)

func TestWithheldFixesAreCountedAndTheFirstListed(t *testing.T) {
	left := newReport()
	left.Source = func(path string) *source.File { return source.NewFile(path, "\n\ncudaFree(p);\n") }
	var outcome quickfix.Outcome
	for range 12 {
		finding := diag.Diagnostic{Location: diag.Location{Path: "a.cu", Span: source.Span{Start: 2, End: 10}}, Rule: "device-leak"}
		outcome.Withheld = append(outcome.Withheld, quickfix.Rejection{Finding: finding, Err: errors.New("why")})
	}
	var got strings.Builder
	explainOmissions(&got, left, outcome)
	if want := "Withheld 12 fixes that did not pass when tried:\n" + strings.Repeat("  a.cu:3: device-leak: why\n", 10) + "  and 2 more\n"; got.String() != want {
		t.Errorf("got:\n%s", &got)
	}
}
