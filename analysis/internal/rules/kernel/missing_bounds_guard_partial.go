package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// rangeRelation is like indexRelation, and restates a test against what is left for a tile, "i < min(width, n - start)", as "start + i < n".
func rangeRelation(g *trace.Guard) (trace.Relation, bool) {
	r, ok := indexRelation(g)
	if !ok || !r.Right.Poly.Has(symbolic.Block) && !r.Left.Poly.Has(symbolic.Block) {
		return r, ok
	}
	if !r.Left.Poly.Has(symbolic.Thread) && r.Right.Poly.Has(symbolic.Thread) {
		r = r.Mirrored()
	}
	left := withoutFullTile(r.Right.Uncast()).Poly
	start := left.Part(positions).Times(-1)
	count := &trace.Value{Poly: left.Add(start), Type: r.Right.Type}
	isWithinTile := r.Left.Poly.Has(symbolic.Thread) && !r.Left.Poly.Has(symbolic.Block)
	if isWithinTile && start.Has(symbolic.Block) && start.IsPositiveSum() && isCount(count) {
		r.Left, r.Right = &trace.Value{Poly: start.Add(r.Left.Poly), Type: r.Left.Type, Op: "+", Args: []*trace.Value{r.Left, r.Right}}, count
		return r, true
	}
	return indexRelation(g)
}

// withoutFullTile returns the operand of a minimum, or the side of a choice, that depends on the block, if the other does not.
func withoutFullTile(length *trace.Value) *trace.Value {
	if length.Op != "min" && length.Op != trace.OpChoice || length.Counter() != nil || len(length.Args) < 2 {
		return length
	}
	full := slices.IndexFunc(length.Args[:2], func(v *trace.Value) bool { return !v.Poly.Has(positions) })
	if full < 0 {
		return length
	}
	return length.Args[1-full]
}
