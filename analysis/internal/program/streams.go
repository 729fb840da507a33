package program

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/interp"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// MentionsStream reports whether a function's own text has a name that is made after a stream.
func MentionsStream(r *decls.Reader, function *decls.Symbol) bool {
	return function.Kind == syntax.Function && decls.SummaryOf[bool](function, decls.MentionsStreamMemo).Get(r, func(r *decls.Reader) bool {
		r.UseBody(function)
		return strings.Contains(function.Text, "tream") && slices.ContainsFunc(syntax.Names(function.Text), model.NamesStream)
	})
}

// IsForBothSides reports whether a function is compiled for the host and for the device.
func IsForBothSides(r *decls.Reader, function *decls.Symbol) bool {
	const both = syntax.Host | syntax.Device
	return interp.Qualifiers(r, function)&both == both
}

// HostOutline returns the outline of a host function that has to do with CUDA, or nil.
func HostOutline(r *decls.Reader, function *decls.Symbol) *trace.Trace {
	if function.Kind != syntax.Function || interp.IsDevice(r, function) || !interp.IsRelevant(r, function) {
		return nil
	}
	return interp.OutlineOf(r, function)
}
