package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// GuardsWith reports whether a kernel compares its global index along an axis with a count.
func GuardsWith(kernel *trace.Trace, b program.Binding, axis int, count symbolic.Poly) bool {
	return slices.ContainsFunc(kernel.Of(trace.Test), func(test *trace.Event) bool {
		if !symbolic.IsComparison(test.Name) {
			return false
		}
		index, bound := test.Args[0].Poly, test.Args[1].Poly
		if bound.Has(symbolic.Block) {
			index, bound = bound, index
		}
		return index.Has(symbolic.BlockX<<axis) && b.Resolve(kernel, bound).Equal(count)
	})
}

// LeavesThreadsOver reports whether a grid is rounded up from a count that nothing makes a multiple of its divisor.
func LeavesThreadsOver(host *trace.Trace, q Quotient) bool {
	if q.Direction == Down || q.Direction == Up && q.IsExact() {
		return false
	}
	for at := host; at != nil; at = at.Caller {
		if slices.ContainsFunc(at.Remainders, func(test *trace.Event) bool {
			return test.Site.Node != q.remainder && sameCount(test, q.Count) && !isAboutPacking(test, q) && !isAboutShapes(test, q) && !roundsUp(test)
		}) {
			return false
		}
	}
	return true
}

// roundsUp reports whether a remainder only adds a block, as in "if (n % width) ++blocks" for some other grid.
func roundsUp(remainder *trace.Event) bool {
	statement := remainder.Site.Node.Statement()
	if !statement.Is(syntax.If) || statement.Kid(2) != nil {
		return false
	}
	body := statement.Kids[1]
	if body.Is(syntax.Block) && len(body.Kids) == 1 {
		body = body.Kids[0]
	}
	return body.Is(syntax.Expression) && body.Kid(0) != nil && body.Kids[0].Text == "++"
}

// isAboutPacking reports whether a remainder is by the few elements that one thread takes, and not by a block's worth.
func isAboutPacking(remainder *trace.Event, q Quotient) bool {
	count, modulus := remainder.Args[0].Poly, remainder.Args[1].Poly
	if packs := symbolic.Fold("/", count, modulus).Atom(); packs != nil && q.Count.Poly.Any(packs.Same) {
		return true
	}
	const widestPack = 16
	few, isKnown := modulus.Int()
	many, _ := q.Divisor.Poly.Int()
	return isKnown && few <= widestPack && many > 2*widestPack
}

// isAboutShapes reports whether a remainder is by another size from memory, which the code cannot take for a multiple of its fixed block.
func isAboutShapes(remainder *trace.Event, q Quotient) bool {
	return q.Divisor.Poly.IsConstant() && remainder.Args[1].Uncast().Op == trace.OpLoad
}

// IndexesOf returns the global indexes in the subscript of an access to one of the kernel's buffers.
func IndexesOf(kernel *trace.Trace, access *trace.Event) ([]GlobalIndex, symbolic.Poly) {
	if !kernel.IsInput(access.Object) {
		return nil, symbolic.Poly{}
	}
	return GlobalIndexesIn(access.Args[0].Offset())
}

func IsBoundedAt(access *trace.Event, index GlobalIndex) bool {
	for g := range access.Guard.All() {
		relation, ok := trace.RelationOf(g.Condition, g.Holds, index.Source())
		if g.Condition.Poly.Has(index.Source()) &&
			(!ok || relation.Op == "==" || relation.Op[0] == '<' || MayBound(g.Condition.Op, g.Condition.Args, index)) {
			return true
		}
	}
	return false
}

// MayBound is false of tests such as "i == 0" and "i > 0", which say nothing of the upper end.
func MayBound(op string, args []*trace.Value, index GlobalIndex) bool {
	if !symbolic.IsComparison(op) {
		return true
	}
	other := args[1].Poly
	if other.Has(index.Source()) {
		other = args[0].Poly
	}
	n, known := other.Int()
	return !known || n > 1
}
