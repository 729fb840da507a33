package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkSharedByGrid reports a subscript of shared memory that grows with the block's number, though each block has an array of its own.
func checkSharedByGrid(p *rules.Pass, access *trace.Event) bool {
	offset := access.Args[0].Offset()
	if access.Object.Space != model.SharedMemory || !offset.Has(symbolic.Thread) || access.Maybe || !growsWithBlock(offset) || mayPickFirstBlocks(access) {
		return false
	}
	isByThread := func(use *trace.Event) bool {
		return use.Kind == trace.Access && use.Args[0].Offset().Has(symbolic.ThreadX) && !use.Args[0].Offset().Has(symbolic.Block)
	}
	growsWithData := func(b program.Binding) bool {
		q, divides := gpu.QuotientOf(b.Config.Grid[0])
		return divides && !q.Count.Poly.IsConstant()
	}
	if hasOneBlock(p, 0) || !slices.ContainsFunc(p.Trace.UsesNear(access.Object, access), isByThread) && !slices.ContainsFunc(p.AllBindings(), growsWithData) {
		return false
	}
	p.Report(access.Site, "Later blocks %s past the end of %s: each block has its own shared array, but this subscript counts over the whole grid",
		rules.VerbOf(access), arrayName(access)).Related(access.Object.Site, "It is declared here")
	return true
}

// growsWithBlock reports whether an index holds blockIdx.x, also divided by a number, with nothing that may take it off again.
func growsWithBlock(index symbolic.Poly) bool {
	grows := func(a *symbolic.Atom) bool {
		isQuotient := (a.Op() == "/" || a.Op() == ">>") && a.Args()[1].IsConstant()
		return a.Same(trace.BlockIdx[0].Atom()) || isQuotient && growsWithBlock(a.Args()[0])
	}
	return index.Has(symbolic.BlockX) && index.Plus(-index.Constant()).IsPositiveSum() &&
		slices.ContainsFunc(index.Terms(), func(term symbolic.Term) bool { return slices.ContainsFunc(term.Atoms, grows) })
}

// mayPickFirstBlocks reports whether a condition on the block's number is anything but a test against the count of the data.
func mayPickFirstBlocks(access *trace.Event) bool {
	for g := range access.Guard.All() {
		if !g.Condition.Poly.Has(symbolic.BlockX) || g.Condition.Poly.Has(symbolic.Scattered) {
			continue
		}
		r, ok := indexRelation(g)
		if !ok {
			return true
		}
		isPlace := growsWithBlock(r.Left.Poly)
		if isPlace && (r.Op == "==" || r.Op[0] == '<' && (r.Right.Poly.IsConstant() || r.Right.Poly.Has(symbolic.BlockSize))) {
			return true
		}
	}
	return false
}
