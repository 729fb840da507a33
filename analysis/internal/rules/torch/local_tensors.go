package torch

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
)

// checkLocalTensors finds the tensors that the function makes with strides of their own, and gives to a kernel as if they were dense.
// copiedAside are the parameters of which it makes a contiguous copy.
func checkLocalTensors(p *rules.Pass, copiedAside []*syntax.Node) {
	for variable := range p.Trace.Tree.Body.All() {
		maker := program.InitialValue(variable)
		if !variable.Is(syntax.Var) || maker.Callee() == nil || len(maker.Args()) == 0 {
			continue
		}
		first, method := maker.Args()[0], maker.Callee().Text
		isOriginal := func(param *syntax.Node) bool {
			return first.IsOp(syntax.Name, param.Text) && !strings.Contains(p.Symbol.Text, param.Text+".dim() == 1") // one axis has no other order
		}
		var format string
		switch {
		case model.KeepsStrides(method) && len(maker.Args()) == 1 && slices.ContainsFunc(copiedAside, isOriginal):
			format = "%s writes %s in the order of the contiguous copy, but '%s' gives it the strides of the original: make it like the copy"
		case model.CutsAlongAxis(method) && isInnerAxis(first) && isCountedWhole(p, variable):
			format = "%s indexes the raw pointer of %s, but '%s' leaves gaps between its rows: call contiguous(), or pass the strides"
		default:
			continue
		}
		if tensor, isIndexed := indexedByKernel(p, variable); isIndexed && ignoresLayoutOf(p, variable) {
			p.Report(tensor.pointer, format, rules.LaunchName(tensor.launch), rules.Quote(variable.Text), method).
				Related(p.Trace.Site(variable), "It is made here")
		}
	}
}

func isInnerAxis(axis *syntax.Node) bool { return axis.Is(syntax.Number) && axis.Text != "0" }

// isCountedWhole reports whether the function asks for the number of a view's elements, and for no stride that a kernel could step by.
func isCountedWhole(p *rules.Pass, view *syntax.Node) bool {
	counts := func(use *syntax.Node) bool {
		_, method := methodCalledOn(use)
		return method == model.ElementCountMethod
	}
	return slices.ContainsFunc(usesOf(p.Trace.Tree, view.Text), counts) && !syntax.HasName(p.Symbol.Text, "stride")
}

func ignoresLayoutOf(p *rules.Pass, tensor *syntax.Node) bool {
	return !slices.ContainsFunc(usesOf(p.Trace.Tree, tensor.Text), func(use *syntax.Node) bool {
		return layoutAfter(p.Reader, p.Symbol, use, nil) != unchecked
	})
}
