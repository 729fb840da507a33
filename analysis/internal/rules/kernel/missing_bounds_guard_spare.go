package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// spare says whether launches start threads past a count.
type spare uint8

const (
	noneSpare spare = iota
	maybeSpare
	someSpare
)

// spareThreads tells whether the launches start threads whose index fails a test.
func spareThreads(p *rules.Pass, test trace.Relation) (most spare) {
	launches := p.AllBindings()
	if len(launches) == 0 {
		return maybeSpare
	}
	for _, b := range launches {
		most = max(most, spareIn(b, b.Resolve(p.Trace, test.Left.Poly), b.Resolve(p.Trace, test.Right.Poly)))
	}
	return most
}

func spareIn(b program.Binding, index, count symbolic.Poly) (most spare) {
	leavesThreadsOver := func(q gpu.Quotient) bool { return !q.Divisor.Poly.Is(1) && gpu.LeavesThreadsOver(b.Host, q) }
	for axis := range trace.Axes {
		size := b.Config.Grid[axis]
		switch {
		case index.Has(symbolic.BlockX << axis):
		case index.Has(symbolic.ThreadX<<axis) && !index.Has(symbolic.Block):
			size = b.Config.Block[axis]
		default:
			continue
		}
		if index.Has(symbolic.Block) && roundsEachBatchUp(b, index, axis) {
			return someSpare
		}
		q, isQuotient := gpu.RoundingOf(size)
		switch {
		case isQuotient && !gpu.LeavesThreadsOver(b.Host, q):
		case isQuotient && (q.Count.Poly.Equal(count) || q.Count.Poly.Equal(count.Plus(1)) || !count.IsConstant() && q.Count.Poly.DivisibleBy(count)):
			return someSpare
		case isQuotient && !count.IsConstant() && !count.DivisibleBy(q.Count.Poly):
			most = maybeSpare // it may be the same count by another name
		case !isQuotient && index.Has(symbolic.Block) && slices.ContainsFunc(gpu.RoundingsIn(size), leavesThreadsOver):
			most = maybeSpare // each batch is rounded up
		case !isQuotient && isOutOfSight(b, size) && !size.Poly.SharesUnknown(count):
			most = maybeSpare
		case !isQuotient && index.Has(symbolic.Iteration) && index.Has(symbolic.Block):
			most = maybeSpare // the kernel's loop covers the data, whatever the grid
		}
	}
	return most
}

// roundsEachBatchUp reports whether an axis of a grid holds several batches, each rounded up to whole blocks of an index.
// The index is in the launch's terms.
func roundsEachBatchUp(b program.Binding, index symbolic.Poly, axis int) bool {
	blocks, width := b.Config.Grid[axis], b.Config.Block[axis].Poly
	scale, _ := index.Quotient(trace.ThreadIdx[axis])
	if len(blocks.Factors()) < 2 || width.Is(1) || !scale.Is(1) || !index.Sub(trace.ThreadIdx[axis]).DivisibleBy(width) {
		return false
	}
	return slices.ContainsFunc(gpu.RoundingsIn(blocks), func(q gpu.Quotient) bool {
		return q.Direction == gpu.Up && !q.Count.Poly.IsConstant() && q.Divisor.Poly.Equal(width) && gpu.LeavesThreadsOver(b.Host, q)
	})
}

// isOutOfSight reports whether a size of a launch comes from code that is not followed, or from a caller's dim3.
func isOutOfSight(b program.Binding, size *trace.Value) bool {
	atom := size.Poly.Atom()
	if atom == nil || symbolic.IsBinary(atom.Op()) {
		return false
	}
	return atom.Has(symbolic.Opaque) || slices.ContainsFunc(b.Host.Params, func(param *trace.Value) bool {
		isShape := param.Type.Is("dim3")
		return isShape && (size.Poly.SharesUnknown(param.Poly) || slices.ContainsFunc(trace.Axes[:], func(axis string) bool {
			field := param.Fields().Named(axis)
			return field != nil && field.Poly.Equal(size.Poly)
		}))
	})
}

// hasGridOutOfSight reports whether nothing shows how the blocks along an axis are counted.
// A grid that is also an argument has a block for each of what the kernel counts.
func hasGridOutOfSight(p *rules.Pass, axis int) bool {
	return !slices.ContainsFunc(p.AllBindings(), func(b program.Binding) bool {
		blocks := b.Config.Grid[axis]
		return !isOutOfSight(b, blocks) || slices.ContainsFunc(b.Args, func(arg *trace.Value) bool { return arg.Poly.SharesUnknown(blocks.Poly) })
	})
}
