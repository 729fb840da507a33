package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/syntax"
)

// byTag narrows methods of the running class that differ only in the types of their parameters, as in "Scan(items, Int2Type<INCLUSIVE>())", to one.
// Where the tag is left open, some instantiation runs each, and the longest stands for all.
func (m *interpreter) byTag(candidates []*decls.Symbol, call *syntax.Node) []*decls.Symbol {
	isOwnMethod := func(s *decls.Symbol) bool {
		return s.Kind == syntax.Function && s.Owner != "" && s.Owner == m.frame.Owner
	}
	if len(candidates) < 2 || !call.Outer().Parent.Is(syntax.Expression) || !isOwnMethod(candidates[0]) {
		return candidates
	}
	var longest *decls.Symbol
	for _, method := range candidates {
		if !isOwnMethod(method) || !differInTags(method, candidates[0]) {
			return candidates
		}
		if m.reader.UseBody(method); m.takesTags(method, call) && method != m.frame.Symbol && (longest == nil || method.Size > longest.Size) {
			longest = method
		}
	}
	if longest == nil {
		return candidates
	}
	return []*decls.Symbol{longest}
}

// differInTags reports whether two functions have parameters of the same names, apart from those that one leaves unnamed.
func differInTags(a, b *decls.Symbol) bool {
	return slices.EqualFunc(a.Signature().Params, b.Signature().Params, func(x, y *syntax.Node) bool { return x.Text == y.Text || x.Text == "" || y.Text == "" })
}

// takesTags is false if a call spells out "true" where a method has "false", or the other way round.
func (m *interpreter) takesTags(method *decls.Symbol, call *syntax.Node) bool {
	params := method.Signature().Params
	for i, arg := range call.Args()[:min(len(call.Args()), len(params))] {
		given, taken := m.site(arg).Text(), method.Text[params[i].Start:params[i].End]
		clashes := func(one, other string) bool { return strings.Contains(given, one) && strings.Contains(taken, other) }
		if clashes("true", "false") || clashes("false", "true") {
			return false
		}
	}
	return true
}
