package lsp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/source"
	"cuda-lsp/internal/gpurun/event"
)

type fileLine struct {
	path string
	line int
}

func (r *runs) setInputs(files []*source.File) {
	r.inputs, r.mending = map[string]*source.File{}, fileLine{}
	for _, file := range files {
		r.inputs[file.Path] = file
	}
}

func isBuildError(mark diag.Diagnostic) bool {
	return mark.Rule == string(event.CompileError) || mark.Rule == string(event.LinkError)
}

// dropBuildErrors clears the compiler's marks at an edit that may have mended any of them, such as a new declaration.
// An edit of a marked line is taken to be for that mark alone, so that a list of errors can be worked through.
// It comes before the marks follow the edit.
func (s *server) dropBuildErrors(before, after *source.File) {
	r := &s.runs
	if r.inputs[after.Path] == nil {
		return
	}
	r.inputs[after.Path] = after
	if !slices.ContainsFunc(r.marks, isBuildError) {
		return
	}
	edit := editBetween(before, after)
	removed, added := before.Slice(edit.replaced), after.Text[edit.replaced.Start:][:edit.length]
	if slices.Equal(strings.Fields(removed), strings.Fields(added)) {
		return
	}
	edited := fileLine{after.Path, before.LineOf(edit.replaced.Start)}
	isOnEditedLine := func(mark diag.Diagnostic) bool {
		return isBuildError(mark) && mark.Path == edited.path && before.LineOf(mark.Span.Start) == edited.line
	}
	if edited == r.mending || slices.ContainsFunc(r.marks, isOnEditedLine) {
		r.mending = edited
		return
	}
	s.publisher.markStale(r.paths()...)
	r.marks = slices.DeleteFunc(r.marks, isBuildError)
}
