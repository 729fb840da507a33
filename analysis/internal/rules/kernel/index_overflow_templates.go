package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkOpenProduct reports a 32-bit product that is then given a template's type for offsets, which is there so that it can have 64 bits.
func checkOpenProduct(p *rules.Pass, widening *trace.Event) {
	whole, typ, at := widening.Args[0], widening.Args[1].Type, widening.Site
	product := narrowProductIn(whole)
	if product == nil || at.Node.Parent == nil || product.Site.InCallee() || !at.Own().Node.Holds(product.Site.Own().Node) || !model.NamesIndexType(typ.Name) {
		return
	}
	if hasOpenType(p, product.Args[0]) || hasOpenType(p, product.Args[1]) || isSmallAxis(whole) || numbersBlocks(whole) || multipliesFewThings(product) {
		return
	}
	// One thread for each tile or row stays far below 32 bits.
	isOfThreads := whole.Poly.Has(symbolic.Thread) && !isScaledByArgument(p, product)
	takesSuchCount := slices.ContainsFunc(p.Trace.Params, func(param *trace.Value) bool { return param.Type.Is(typ.Name) })
	if !takesSuchCount || !growsWithGrid(product) || p.Trace.UsesGridSize || isOfThreads && !isBoundedByElements(p, whole, typ) {
		return
	}
	if _, fits := extent(p, whole); !fits {
		p.Report(product.Site, "%s is computed in 32 bits: where %s has 64, it wraps on large data before it is widened",
			rules.Shown(product.Site.Own()), rules.Quote(typ.Name))
	}
}

// isBoundedByElements reports whether an index is held against a count of its type that is named for all the elements.
func isBoundedByElements(p *rules.Pass, index *trace.Value, typ *trace.Type) bool {
	return slices.ContainsFunc(p.Trace.Of(trace.Test), func(test *trace.Event) bool {
		if !isOrdering(test) || !test.Args[0].Poly.Equal(index.Poly) {
			return false
		}
		count := test.Args[1]
		return count.Type.Is(typ.Name) && namesElements.MatchString(count.Text)
	})
}
