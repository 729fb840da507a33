package rules

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/flow"
	"cuda-lsp/analysis/internal/syntax"
)

var callInAssert = &Rule{
	ID: "call-in-assert", Summary: "A CUDA call stands inside assert, which NDEBUG removes", Severity: diag.Warning, Fixable: true,
	OnFunction: func(p *Pass) {
		if slices.ContainsFunc(p.Reader.Scope(p.Symbol.File).Files(), keepsAsserts) {
			return
		}
		for call := range p.own(flow.API) {
			if !call.InAssert || call.Family == cudaapi.NoFamily || cudaapi.OnlyAsks(call.Name) {
				continue
			}
			finding := p.report(call.Site, "'%s' is called inside assert: a build with NDEBUG removes the call along with the test", call.Name)
			if statement, ok := assertionOf(call); ok {
				checker, edits := p.checked(statement, call)
				finding.offerSafe("Check with "+checker+" instead", edits...)
			}
		}
	},
}

func keepsAsserts(file *facts.File) bool { return slices.Contains(file.Outline.Undefined, "NDEBUG") }

// assertionOf returns the statement that does nothing but assert that a call succeeds.
func assertionOf(call *flow.Event) (flow.Site, bool) {
	isCallOrSuccess := func(n *syntax.Node) bool {
		_, success := cudaapi.FamilyOfConstant(n.Bare().Text)
		return n.Bare() == call.Site.Node || success || n.IsOp(syntax.Number, "0") || n.Is(syntax.String)
	}
	node := call.Site.Node.Outer()
	if parent := node.Parent; parent.IsOp(syntax.Unary, "!") || parent.IsOp(syntax.Binary, "==") && isCallOrSuccess(parent.Kids[0]) && isCallOrSuccess(parent.Kids[1]) {
		node = parent.Outer()
	} else if parent.Callee().IsOp(syntax.Name, "assert") {
		return flow.Site{}, false // it asserts a failure
	}
	if parent := node.Parent; parent.IsOp(syntax.Binary, "&&") && parent.Kids[1].Is(syntax.String) {
		node = parent
	}
	assertion := node.Parent
	if !assertion.Is(syntax.Call) || slices.ContainsFunc(assertion.Args(), func(n *syntax.Node) bool { return n != node && !isCallOrSuccess(n) }) {
		return flow.Site{}, false
	}
	return wholeStatement(call.Site.At(assertion))
}
