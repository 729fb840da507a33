package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkRows reports a subscript that is no plain global index, but passes the data in the last block of a grid that is rounded up:
// a row that several threads share, or a place in a tile.
func checkRows(p *rules.Pass) bool {
	for _, access := range p.Kernel().Subscripts() {
		offset := access.Args[0].Offset()
		if !offset.Has(symbolic.Thread) || !offset.Has(symbolic.Block) || !p.Kernel().IsComputed(offset) {
			continue
		}
		launches, _ := p.LaunchesOfKernel()
		for _, launch := range launches {
			for _, b := range launch.Calls {
				if what := roundedPast(p, access, b); what != "" {
					blamedOnGuard.Of(p)[access] = true
					p.Report(access.Site, "Surplus threads %s past %s: the launch %s rounds the %s up and nothing bounds this subscript",
						verbOrUpdate(access), rules.BufferOf(access), rules.OnLine, what).
						Related(launch.Own.Site.Own(), "This launch rounds the %s up", what).Related(access.Site, "The access is made here")
					return true
				}
			}
		}
	}
	return false
}

// roundedPast returns which of a launch's sizes is rounded up past the data of an access, or "".
func roundedPast(p *rules.Pass, access *trace.Event, b program.Binding) string {
	switch {
	case hasSizeIn(p, b, access): // out-of-bounds holds it against that
	case passesLastRow(p, access, b), passesEndOfBatch(p, access, b):
		return "grid"
	case passesEndOfRow(p, access, b):
		return "block"
	}
	return ""
}

// passesEndOfRow reports whether each thread takes one element of a row, in a block that is rounded up from the row's length.
func passesEndOfRow(p *rules.Pass, access *trace.Event, b program.Binding) bool {
	thread := trace.ThreadIdx[0]
	return slices.ContainsFunc(gpu.RoundingsIn(b.Config.Block[0]), func(q gpu.Quotient) bool {
		scale, rest := gpu.CoefficientOf(access.Args[0].Offset(), thread)
		isInWholeWarps := b.Config.Block[0].Poly.Equal(q.Division.Poly.Mul(q.Divisor.Poly))
		isRow := !scale.Is(0) && rest.Has(symbolic.Block) && !rest.Has(symbolic.Thread) && b.Resolve(p.Trace, rest).DivisibleBy(q.Count.Poly.Mul(scale))
		return isInWholeWarps && isRow && !q.Count.Poly.IsConstant() && gpu.LeavesThreadsOver(b.Host, q) &&
			p.Kernel().ExposureOf(thread, symbolic.Int(0)).At(access.Path) && !b.Refutes(p.Trace, access.Guard)
	})
}

// passesEndOfBatch reports whether a grid of "ceil(n / block) * batches" has an index that the kernel never tests.
func passesEndOfBatch(p *rules.Pass, access *trace.Event, b program.Binding) bool {
	offset := access.Args[0].Offset()
	for axis, thread := range trace.ThreadIdx {
		threads, blocks := symbolic.ThreadX<<axis, symbolic.BlockX<<axis
		if len(b.Config.Grid[axis].Factors()) < 2 || !offset.Has(blocks) || p.Trace.UsesGridSize {
			continue
		}
		isIndex := func(v *trace.Value) bool {
			return v.Poly.Has(threads) && v.Poly.Has(blocks) && !v.Poly.Has(symbolic.Data)
		}
		tests := testsOfPlaces.Of(p)
		if len(tests) == mostTestsOfPlaces || slices.ContainsFunc(tests, func(test *trace.Event) bool { return slices.ContainsFunc(test.Args, isIndex) }) {
			continue
		}
		for _, block := range blocksWithinBatch(offset, axis) {
			index := block.Mul(trace.BlockDim[axis]).Add(thread)
			scale, _ := gpu.CoefficientOf(offset, index)
			if !scale.Is(0) && roundsEachBatchUp(b, b.Resolve(p.Trace, index), axis) &&
				p.Kernel().ExposureOf(index, symbolic.Int(0)).At(access.Path) && !b.Refutes(p.Trace, access.Guard) {
				return true
			}
		}
	}
	return false
}

// blocksWithinBatch returns the ways in which an offset may number a block: by its index, or by a remainder of that.
func blocksWithinBatch(offset symbolic.Poly, axis int) []symbolic.Poly {
	ways := []symbolic.Poly{trace.BlockIdx[axis]}
	offset.Any(func(atom *symbolic.Atom) bool {
		if atom.Op() == "%" && atom.Args()[0].Equal(trace.BlockIdx[axis]) {
			ways = append(ways, atom.Poly())
		}
		return len(ways) > 1
	})
	return ways
}

func passesLastRow(p *rules.Pass, access *trace.Event, b program.Binding) bool {
	offset := access.Args[0].Offset()
	for axis, blocks := range b.Config.Grid {
		if !offset.Has(symbolic.BlockX << axis) {
			continue
		}
		q, ok := gpu.RoundingOf(blocks)
		if !ok || q.Divisor.Poly.Is(1) || q.Count.Poly.IsConstant() {
			continue
		}
		index := offset.Part(symbolic.BlockX<<axis | symbolic.Thread)
		isBound := isCountIn(p, b, q)
		isTile, usesCount := tilesACount(p, offset, axis, b, q)
		if usesCount {
			// The kernel may have computed its own limit from the count.
			isBound = func(v *trace.Value) bool { return v.Object == nil && isLimit(v) }
		}
		if (isTile || hasRowOfThreads(p, offset, axis, b, q)) && escapesComparisons(p, access, index, isBound) &&
			gpu.LeavesThreadsOver(b.Host, q) && !b.Refutes(p.Trace, access.Guard) {
			return true
		}
	}
	return false
}

// hasRowOfThreads finds "index / width" in an offset, where the launch starts "rows * width" threads.
func hasRowOfThreads(p *rules.Pass, offset symbolic.Poly, axis int, b program.Binding, q gpu.Quotient) bool {
	return slices.ContainsFunc(offset.Terms(), func(term symbolic.Term) bool {
		return term.Coefficient > 0 && slices.ContainsFunc(term.Atoms, func(atom *symbolic.Atom) bool {
			if atom.Op() != "/" {
				return false
			}
			indexes, rest := gpu.GlobalIndexesIn(atom.Args()[0])
			if len(indexes) != 1 || indexes[0].Axis != axis || !rest.Is(0) || !indexes[0].Scale.Is(1) {
				return false
			}
			_, isCovered := gpu.Coverage(b, p.Trace, indexes[0])
			width := b.Resolve(p.Trace, atom.Args()[1])
			return isCovered && q.Count.Poly.DivisibleBy(width) && !width.Equal(q.Divisor.Poly)
		})
	})
}

// tilesACount reports whether each block advances an offset by as many elements as the launch divides by, of a count that the kernel takes.
func tilesACount(p *rules.Pass, offset symbolic.Poly, axis int, b program.Binding, q gpu.Quotient) (isTile, usesCount bool) {
	stride, _ := offset.Quotient(trace.BlockIdx[axis])
	if stride.Is(0) || !b.Resolve(p.Trace, stride).DivisibleBy(q.Divisor.Poly) {
		return false, false
	}
	for i, param := range p.Trace.Params {
		if i < len(b.Args) && !param.Type.IsFloat() && b.Args[i].Poly.Equal(q.Count.Poly) {
			return true, syntax.HasName(p.Symbol.Text[p.Symbol.BodyAt:], p.Trace.Tree.Params[i].Text)
		}
	}
	return false, false
}

// hasSizeIn reports whether a launch passes the buffer of an access with its size in sight.
func hasSizeIn(p *rules.Pass, b program.Binding, access *trace.Event) bool {
	pointer := b.Pointer(p.Trace, access.Object)
	return pointer != nil && pointer.Object != nil && pointer.Object.Bytes != nil
}
