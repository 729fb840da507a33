package launch

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// work is a range that a launch's kernel shares out along one axis of its grid, and passes over once: the grid must cover it.
type work struct {
	program.Binding
	kernel *trace.Trace
	axis   int
	// bound is the test that stops the threads past the end.
	bound trace.Relation
}

// worksOf returns the ranges that a launch's kernel is seen to work through along an axis.
func worksOf(p *rules.Pass, launch *trace.Event, axis int) (works []work) {
	kernel := p.KernelOf(launch)
	if kernel == nil || mayLoopOverGrid(kernel, axis) {
		return nil
	}
	for _, bound := range boundsOf(kernel, axis) {
		w := work{program.Binding{Event: launch, Host: p.Trace}, kernel, axis, bound}
		size, _ := gpu.Uncapped(launch.Config.Grid[axis])
		if hasOneBatch := blocksPerBatch(launch, axis).Poly.Equal(size.Poly); (hasOneBatch || w.isFolded()) && !w.mayBeLoose() {
			works = append(works, w)
		}
	}
	return works
}

// index returns the item of a thread. Where batches of blocks are folded into the axis, it is that of a thread in the first batch.
func (w work) index() symbolic.Poly {
	block := trace.BlockIdx[w.axis]
	return w.Resolve(w.kernel, w.bound.Left.Poly).Substitute(func(a *symbolic.Atom) (symbolic.Poly, bool) {
		if a.Op() != "/" && a.Op() != "%" || !a.Args()[0].Equal(block) || !a.Args()[1].Equal(blocksPerBatch(w.Event, w.axis).Poly) {
			return symbolic.Poly{}, false
		} else if a.Op() == "%" {
			return block, true
		}
		return symbolic.Int(0), true
	})
}

// each returns how many items a block takes.
func (w work) each() symbolic.Poly { return gpu.ItemsPerBlock(w.index(), w.axis) }

// blocksPerBatch returns the size of a grid along an axis, under any cap. Of "blocks * batches" it returns the blocks, if the kernel is told their number.
func blocksPerBatch(launch *trace.Event, axis int) *trace.Value {
	size, _ := gpu.Uncapped(launch.Config.Grid[axis])
	for _, factor := range size.Factors() {
		_, divides := gpu.QuotientOf(factor)
		if divides && slices.ContainsFunc(launch.Args, func(arg *trace.Value) bool { return arg.Poly.Equal(factor.Poly) }) {
			return factor
		}
	}
	return size
}

// isFolded reports whether the kernel takes its block's number apart into a batch and a place in it.
func (w work) isFolded() bool { return !w.index().Equal(w.Resolve(w.kernel, w.bound.Left.Poly)) }

// mayBeLoose reports whether the kernel also holds an index that moves faster against the count of its bound. Then a thread takes several items.
func (w work) mayBeLoose() bool {
	own, _ := w.bound.Left.Poly.Quotient(trace.BlockIdx[w.axis])
	isCount := func(v *trace.Value) bool { return v.Poly.SharesUnknown(w.bound.Right.Poly) }
	isFaster := func(v *trace.Value) bool {
		stride, _ := v.Poly.Quotient(trace.BlockIdx[w.axis])
		return !stride.Is(0) && (!stride.Equal(own) || v.Poly.Has(symbolic.Iteration))
	}
	return slices.ContainsFunc(w.kernel.Of(trace.Test), func(test *trace.Event) bool {
		return symbolic.IsComparison(test.Name) && slices.ContainsFunc(test.Args, isCount) && slices.ContainsFunc(test.Args, isFaster)
	})
}

// mayLoopOverGrid is false of a kernel that reads the size of the grid only along other axes.
func mayLoopOverGrid(kernel *trace.Trace, axis int) bool {
	if !kernel.UsesGridSize {
		return false
	}
	size, stepsAlongOther := trace.GridDim[axis].Atom(), false
	hasSize := func(v *trace.Value) bool { return v.Poly.Has(symbolic.GridSize) && v.Poly.Any(size.Same) }
	for head := range kernel.LoopHeads() {
		for _, c := range head.Loop.Counters {
			if c.Next != nil && hasSize(c.Next) {
				return true
			}
			stepsAlongOther = stepsAlongOther || c.Next != nil && c.Next.Poly.Has(symbolic.GridSize)
		}
	}
	return !stepsAlongOther || slices.ContainsFunc(kernel.Events, func(e *trace.Event) bool { return slices.ContainsFunc(e.Args, hasSize) })
}

// boundsOf returns the first few conditions that are alone in limiting an access by its thread's place along an axis.
func boundsOf(kernel *trace.Trace, axis int) (bounds []trace.Relation) {
	const most = 3
	var previous *trace.Guard
	for _, e := range kernel.Events {
		touches := e.Kind == trace.Access && !e.Object.Local && e.Object.Space != model.SharedMemory
		mayTouch := e.Kind == trace.Call && !e.Followed && e.Site.Node.Outer().Parent.Is(syntax.Expression)
		if !touches && !mayTouch || e.Guard == previous || len(bounds) == most {
			continue
		}
		previous = e.Guard
		bound, isBounded := onlyLimitIn(e.Guard, axis)
		isSame := func(other trace.Relation) bool {
			return other.Left.Poly.Equal(bound.Left.Poly) && other.Right.Poly.Equal(bound.Right.Poly)
		}
		if isBounded && !slices.ContainsFunc(bounds, isSame) {
			bounds = append(bounds, bound)
		}
	}
	return bounds
}

// onlyLimitIn returns the condition that limits a place along an axis from above, if there is just one and no loop moves the place.
func onlyLimitIn(guard *trace.Guard, axis int) (bound trace.Relation, found bool) {
	source := symbolic.BlockX << axis
	for g := range guard.All() {
		r, isComparison := trace.RelationOf(g.Condition, g.Holds, source)
		if !isComparison || r.Op[0] != '<' || !r.Left.Poly.Has(source) || isRemainder(r.Left.Poly) {
			continue
		}
		isFixedPlace := r.Left.Poly.Sources()&(symbolic.Block|symbolic.Iteration|symbolic.Data) == source
		if found || g.Weak || r.Op != "<" || !isFixedPlace || r.Right.Poly.Has(symbolic.Block|symbolic.Thread|symbolic.Iteration) {
			return bound, false
		}
		bound, found = r, true
	}
	return bound, found
}

// isRemainder is true of a column such as "i % width", whose test does not end the rows.
func isRemainder(index symbolic.Poly) bool { return index.Atom() != nil && index.Atom().Op() == "%" }
