package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkFirstElement reports a read of "a[i - 1]" that comes just before the test of whether i is 0.
func checkFirstElement(p *rules.Pass, access *trace.Event) {
	const nearby = 8
	address := access.Args[0]
	isOneBefore := address.Op == "[]" && address.Args[1].Poly.Constant() == -1
	if !isOneBefore || access.Maybe || !isStartOfArray(p, address.Args[0]) {
		return
	}
	index := address.Args[1].Poly.Plus(1)
	if index.IsConstant() || isDecided(p, access.Path, index) {
		return
	}
	for _, test := range p.Trace.Events[access.Seq:min(access.Seq+nearby, len(p.Trace.Events))] {
		if test.Kind != trace.Test || test.Site.Frame != access.Site.Frame {
			continue
		}
		isSureToFollow := test.Path.IsOn(access.Path) || test.Site.Node.Statement() == access.Site.Node.Statement()
		if isSureToFollow && separatesZero(test, index) {
			blamedOnGuard.Of(p)[access] = true
			p.Report(access.Site, "This %ss before the start of %s when the index is 0: %s %s tests for that only afterwards",
				rules.VerbOf(access), rules.BufferOf(access), rules.Shown(test.Site), rules.OnLine).Related(test.Site, "The test")
			return
		}
	}
}

// checkFirstThread reports a subscript by global indexes that is negative in the first thread, as in "a[i * k - 1]" and "a[(y - 1) * width + x]".
func checkFirstThread(p *rules.Pass, access *trace.Event) {
	address, at := access.Args[0], p.Kernel().IndexesAt(access)
	if len(at.Global) == 0 || address.Op != "[]" || access.Maybe {
		return
	}
	back := inFirstPass(at.Rest, access.Loop).Times(-1)
	// Any other distance may be 0.
	isNear := back.IsConstant() || slices.ContainsFunc(at.Global, func(index gpu.GlobalIndex) bool {
		rows, isExact := back.Plus(-back.Constant()).Over(index.Scale)
		return isExact && rows.IsConstant()
	})
	if !back.IsPositiveSum() || !isNear || blamedOnGuard.Of(p)[access] {
		return
	}
	isKernelsOwn := p.IsKernel() && p.Trace.IsInput(access.Object) && len(p.AllBindings()) > 0
	mayStop := func(step *trace.Path) bool { return mayStopFirstThread(p, step, address.Offset(), access.Loop) }
	isAtStart := isKernelsOwn && isStartOfArray(p, address.Args[0]) && !mayBeInterior(p, access)
	if isAtStart && !slices.ContainsFunc(access.Path.Since(nil), mayStop) {
		blamedOnGuard.Of(p)[access] = true
		p.Report(access.Site, "Thread 0 goes on to %s before %s: nothing bounds the index from below", rules.VerbOf(access), rules.BufferOf(access))
	}
}

// inFirstPass returns a value as it is when a loop, and those around it, begin.
func inFirstPass(value symbolic.Poly, loop *trace.Loop) symbolic.Poly {
	for ; loop != nil && value.Has(symbolic.Iteration); loop = loop.Outer {
		value = value.Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
			c := loop.CounterOf(atom)
			return symbolic.Int(0), c != nil && c.Head.Poly.Sub(atom.Poly()).Equal(c.Start.Poly)
		})
	}
	return value
}

// mayStopFirstThread is false of a condition that is not about an offset, and of an upper bound that the first thread meets at once.
func mayStopFirstThread(p *rules.Pass, step *trace.Path, offset symbolic.Poly, loop *trace.Loop) bool {
	if step.Condition == nil || step.Condition.Poly.Has(symbolic.Data) || !p.Kernel().IsComputed(step.Condition.Poly) {
		return true
	}
	var none *trace.Guard
	for g := range none.Assume(step.Condition, step.Holds, trace.Site{}).All() {
		r, isComparison := trace.RelationOf(g.Condition, g.Holds, positions)
		if !g.Condition.Poly.SharesUnknown(offset) {
			continue
		}
		if !isComparison || r.Op[0] != '<' || r.Right.Poly.Has(positions) {
			return true
		}
		start := inFirstPass(r.Left.Poly, loop)
		rises := start.Part(positions).IsPositiveSum() || start.IsConstant() && r.Left.Poly.Has(symbolic.Iteration)
		if limit, isNumber := r.Right.Poly.Int(); !rises || isNumber && limit <= start.Constant() {
			return true
		}
	}
	return false
}

// checkLastElement reports "i != n" as the guard of "a[i + 1]", where i is below n in any case.
func checkLastElement(p *rules.Pass, access *trace.Event) {
	if access.Args[0].Offset().Constant() != 1 {
		return
	}
	index := access.Args[0].Offset().Plus(-1)
	var bound, idle trace.Relation
	for g := range access.Guard.All() {
		switch r, ok := indexRelation(g); {
		case !g.Condition.Poly.SharesUnknown(index) || g.Condition.Poly.Has(symbolic.Data) && (!ok || !r.Left.Poly.Equal(index)):
		case ok && r.Op == "<" && r.Left.Poly.Equal(index) && bound.Source == nil:
			bound = r
		case ok && r.Op == "!=" && r.Left.Poly.Equal(index) && idle.Source == nil:
			idle = r
		default:
			return
		}
	}
	if bound.Source != nil && idle.Source != nil && bound.Right.Poly.Equal(idle.Right.Poly) {
		blamedOnGuard.Of(p)[access] = true
		p.Report(idle.Source.Site, "%s misses the last element, as the index is always less: that one goes on to %s past %s",
			rules.Shown(idle.Source.Site), rules.VerbOf(access), rules.BufferOf(access)).Related(bound.Source.Site, "The index is bounded here")
	}
}

func isGlobalIndex(index symbolic.Poly) bool {
	indexes, _ := gpu.GlobalIndexesIn(index.Sub(index.Part(symbolic.Iteration)))
	return len(indexes) == 1 && indexes[0].Poly.Equal(index.Sub(index.Part(symbolic.Iteration)))
}

// checkUnsignedDifference reports "i - k >= 0" as the only guard of "a[i - k]", where the difference is unsigned.
func checkUnsignedDifference(p *rules.Pass, access *trace.Event) {
	for g := range access.Guard.All() {
		r, ok := indexRelation(g)
		if !ok || r.Op != ">=" || !r.Right.Poly.Is(0) || !r.Left.Type.IsUnsigned() || r.Left.Uncast().Op != "-" || r.Left.Poly.IsPositiveSum() {
			continue
		}
		if scale, _ := gpu.CoefficientOf(access.Args[0].Offset(), r.Left.Poly); scale.Is(0) || mayStopWrapped(access, g, r.Left) {
			continue
		}
		blamedOnGuard.Of(p)[access] = true
		p.Report(r.Source.Site, "%s never stops a thread, as the difference is unsigned: it wraps, and the %s of %s is out of bounds",
			rules.Shown(r.Source.Site), rules.VerbOf(access), rules.BufferOf(access)).Related(access.Site.Own(), "The access that overruns")
		return
	}
}

// mayStopWrapped reports whether another condition than idle may keep a difference from wrapping, or stop one that has.
func mayStopWrapped(access *trace.Event, idle *trace.Guard, difference *trace.Value) bool {
	for g := range access.Guard.All() {
		if g == idle || !g.Condition.Poly.SharesUnknown(difference.Poly) {
			continue
		}
		if r, ok := indexRelation(g); !ok || r.Op[0] != '<' || !r.Left.Poly.IsPositiveSum() || r.Right.Poly.Has(positions) {
			return true
		}
	}
	return false
}

// isStartOfArray is false of a pointer that may have elements before it.
func isStartOfArray(p *rules.Pass, pointer *trace.Value) bool {
	switch {
	case pointer.Op == trace.OpInside:
		return pointer.Type.IsArray()
	case !pointer.Offset().Is(0):
		return false
	case pointer.Object.Array:
		return true
	}
	if !p.IsKernel() || !p.Trace.IsInput(pointer.Object) {
		return false
	}
	for _, b := range p.AllBindings() {
		if given := b.Pointer(p.Trace, pointer.Object); given != nil && (given.Poly.Atom() == nil || given.Uncast().Op == trace.OpConstant) {
			return false
		}
	}
	return true
}

// isDecided reports whether a condition on a path may bear on a value.
func isDecided(p *rules.Pass, path *trace.Path, value symbolic.Poly) bool {
	return slices.ContainsFunc(path.Since(nil), func(step *trace.Path) bool {
		if step.Condition == nil || step.Condition.Poly.Has(symbolic.Data) || !p.Kernel().IsComputed(step.Condition.Poly) {
			return true
		}
		r, isComparison := trace.RelationOf(step.Condition, step.Holds, positions)
		isUpperBound := isComparison && r.Op == "<" && r.Left.Poly.Equal(value) && value.Has(positions)
		return !isUpperBound && step.Condition.Poly.SharesUnknown(value)
	})
}

// separatesZero reports whether a comparison tells an index of 0 from all greater ones.
func separatesZero(test *trace.Event, index symbolic.Poly) bool {
	if !symbolic.IsComparison(test.Name) || !test.Site.Node.Is(syntax.Binary) {
		return false
	}
	excess, isNear := test.Args[0].Poly.Sub(test.Args[1].Poly).Exceeds(index)
	if test.Name == "<" || test.Name == ">=" {
		return isNear && excess == -1
	}
	return isNear && excess == 0
}
