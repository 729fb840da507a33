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
	size, _ := gpu.Uncapped(launch.Config.Grid[axis])
	hasOneBatch := blocksPerBatch(launch, axis).Poly.Equal(size.Poly)
	for _, bound := range boundsOf(kernel, axis) {
		w := work{program.Binding{Event: launch, Host: p.Trace}, kernel, axis, bound}
		if (hasOneBatch || w.isFolded()) && !w.mayBeLoose() {
			works = append(works, w)
		}
	}
	return works
}

// index returns the first item of a thread. Where batches of blocks are folded into the axis, it is that of a thread in the first batch.
func (w work) index() symbolic.Poly {
	return w.Resolve(w.kernel, w.bound.Left.Poly).Substitute(func(a *symbolic.Atom) (symbolic.Poly, bool) {
		if a.Op() == "%" && w.splitsBlock(a) {
			return trace.BlockIdx[w.axis], true
		}
		return symbolic.Int(0), w.splitsBlock(a) || a.Op() == "" && a.Has(symbolic.Iteration)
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
func (w work) isFolded() bool {
	return w.Resolve(w.kernel, w.bound.Left.Poly).Any(w.splitsBlock)
}

// splitsBlock is true of the quotient and the remainder of a block's number by the blocks of a batch.
func (w work) splitsBlock(a *symbolic.Atom) bool {
	return (a.Op() == "/" || a.Op() == "%") && a.Args()[0].Equal(trace.BlockIdx[w.axis]) && a.Args()[1].Equal(blocksPerBatch(w.Event, w.axis).Poly)
}

// mayBeLoose reports whether a thread may take several items: the bound's index only starts a loop,
// or one that moves faster is held against the same count.
func (w work) mayBeLoose() bool {
	startsAtIndex := func(c *trace.Counter) bool { return c.Start.Poly.Equal(w.bound.Left.Poly) }
	for head := range w.kernel.LoopHeads() {
		if slices.ContainsFunc(head.Loop.Counters, startsAtIndex) {
			return true
		}
	}
	own, _ := w.bound.Left.Poly.Quotient(trace.BlockIdx[w.axis])
	isCount := func(v *trace.Value) bool { return v.Poly.SharesUnknown(w.bound.Right.Poly) }
	isFaster := func(v *trace.Value) bool {
		stride, _ := v.Poly.Quotient(trace.BlockIdx[w.axis])
		return !stride.Is(0) && !v.Poly.Equal(w.bound.Left.Poly) && (!stride.Equal(own) || v.Poly.Has(symbolic.Iteration))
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
		bound, isBounded := onlyLimitAt(kernel, e, axis)
		isSame := func(other trace.Relation) bool {
			return other.Left.Poly.Equal(bound.Left.Poly) && other.Right.Poly.Equal(bound.Right.Poly)
		}
		if isBounded && !slices.ContainsFunc(bounds, isSame) {
			bounds = append(bounds, bound)
		}
	}
	return bounds
}

// onlyLimitAt returns the condition that limits a place along an axis from above, if there is just one and the place stays in its block's tile.
func onlyLimitAt(kernel *trace.Trace, e *trace.Event, axis int) (bound trace.Relation, found bool) {
	source := symbolic.BlockX << axis
	for g := range e.Guard.All() {
		r, isComparison := trace.RelationOf(g.Condition, g.Holds, source)
		if !isComparison || r.Op[0] != '<' || !r.Left.Poly.Has(source) || isRemainder(r.Left.Poly) || g.IsLoop() && r.Right.Poly.Has(source) {
			continue
		}
		staysInTile := !r.Left.Poly.Has(symbolic.Iteration) || !g.IsLoop() && isLoopOverTile(kernel, e.Loop, r.Left.Poly)
		isFixedPlace := r.Left.Poly.Sources()&(symbolic.Block|symbolic.Data) == source && staysInTile
		if found || g.Weak || r.Op != "<" || !isFixedPlace || r.Right.Poly.Has(symbolic.Block|symbolic.Thread|symbolic.Iteration) {
			return bound, false
		}
		bound, found = r, true
	}
	return bound, found
}

// isLoopOverTile reports whether the loops that move an index end with their block's tile, or after a fixed number of short steps.
func isLoopOverTile(kernel *trace.Trace, loop *trace.Loop, index symbolic.Poly) bool {
	isFixed := func(p symbolic.Poly) bool {
		return !p.Any(func(a *symbolic.Atom) bool {
			input, isInput := kernel.Inputs[a.Hash()]
			return isInput && input.Template == "" || a.Has(symbolic.Data) || a.Has(symbolic.Opaque) && !a.Has(symbolic.Iteration)
		})
	}
	for ; loop != nil; loop = loop.Outer {
		if !loop.Changes(index) {
			continue
		}
		hasOpenStep := func(c *trace.Counter) bool {
			return c.Atom != nil && index.Any(c.Atom.Same) && (c.Op != "+" || !isFixed(c.Step.Poly))
		}
		if loop.Guard == nil || !loop.Guard.IsLoop() || !isFixed(loop.Guard.Condition.Poly) || slices.ContainsFunc(loop.Counters, hasOpenStep) {
			return false
		}
	}
	return isFixed(index.Part(symbolic.Iteration))
}

// isRemainder is true of a column such as "i % width", whose test does not end the rows.
func isRemainder(index symbolic.Poly) bool { return index.Atom() != nil && index.Atom().Op() == "%" }
