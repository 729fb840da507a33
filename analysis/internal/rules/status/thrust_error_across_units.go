package status

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/source"
)

var thrustErrorAcrossUnits = &rules.Rule{
	ID: "thrust-error-across-units", Summary: "thrust::system_error is thrown in a CUDA unit and caught by type in a C++ unit",
	Severity: diag.Warning,
	OnDeclaration: func(p *rules.Pass) {
		if !p.Symbol.Is(syntax.Throws) || !p.Symbol.RefersTo("system_error") {
			return
		}
		for node := range p.Reader.Tree(p.Symbol).Body.All() {
			if thrown := node.Kid(0).Bare().Callee(); !node.Is(syntax.Throw) || thrown == nil || !isThrustError(thrown.Scope, thrown.Text) {
				continue
			}
			if handler, ok := handlerInCPP(p); ok {
				finding := p.ReportAt(rules.Anchor{Symbol: p.Symbol, Span: node.Span()},
					"The handler %s never catches this: nvcc and the C++ compiler give thrust::system_error different namespaces. Throw std::runtime_error instead", rules.OnLine)
				finding.RelatedAt(handler, "This unit's thrust::system_error is another type")
			}
		}
	},
}

func isThrustError(scope, name string) bool {
	return name == "system_error" && (scope == "thrust" || scope == "system")
}

// handlerInCPP finds a handler in a C++ unit whose function reaches this one through a CUDA unit.
func handlerInCPP(p *rules.Pass) (rules.Anchor, bool) {
	throwsInCUDA := func(s *decls.Symbol) bool {
		return p.Reader.IsCUDA(s.File) && slices.Contains(p.Reachable(s), p.Symbol)
	}
	for _, catcher := range p.Reader.Referrers("system_error") {
		if catcher.File.Kind != source.CPP || p.Reader.IsCUDA(catcher.File) || catcher.Is(syntax.Launches) {
			continue
		}
		for node := range p.Reader.Tree(catcher).Body.All() {
			if node.Is(syntax.Catch) && node.Type != nil && isThrustError(node.Type.Scope, node.Type.Name) &&
				slices.ContainsFunc(p.Reachable(catcher), throwsInCUDA) {
				return rules.Anchor{Symbol: catcher, Span: node.Type.NameSpan}, true
			}
		}
	}
	return rules.Anchor{}, false
}
