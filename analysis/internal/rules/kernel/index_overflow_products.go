package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// isWidenedOnPurpose is true of a variable or cast that has 64 bits, and false of a callee's parameter.
func isWidenedOnPurpose(widening *trace.Event) bool {
	return widening.Site.Node.Parent != nil && widening.Args[1].Type.IsWide()
}

// openValues are those that were given a template's type. The trace keeps their 32 bits, but they may have 64.
var openValues = rules.Fact[map[*trace.Value]bool]{Compute: func(p *rules.Pass) map[*trace.Value]bool {
	open := map[*trace.Value]bool{}
	for _, widening := range p.Trace.Of(trace.Widen) {
		if !widening.Args[1].Type.IsWide() {
			open[widening.Args[0]] = true
		}
	}
	return open
}}

// hasOpenType reports whether a value, or one whose type it takes on, was given a template's type.
func hasOpenType(p *rules.Pass, v *trace.Value) bool {
	open := openValues.Of(p)
	for queue, seen := []*trace.Value{v}, 0; len(open) > 0 && len(queue) > 0 && seen < 64; queue, seen = queue[1:], seen+1 {
		if open[queue[0]] {
			return true
		}
		if counter := queue[0].Counter(); counter != nil {
			queue = append(queue, counter.Start)
		} else if symbolic.IsBinary(queue[0].Op) {
			queue = append(queue, queue[0].Args...)
		}
	}
	return false
}

// checkAddedProducts looks at the 32-bit terms of a 64-bit sum. Beside a 64-bit term that moves with the block, they are meant to be the small part.
func checkAddedProducts(p *rules.Pass, sum *trace.Value, at trace.Site) {
	if sum.Op != "+" || len(sum.Args) != 2 || !sum.Type.IsWide() || !sum.Site.IsOwn() || !at.Node.Holds(sum.Site.Node) {
		return
	}
	for i, term := range sum.Args {
		if !term.Type.IsNarrow() {
			checkAddedProducts(p, term, at)
		} else if !sum.Args[1-i].Poly.Has(symbolic.Block | symbolic.Data | symbolic.Iteration) {
			checkWidenedProduct(p, term, sum.Type, at)
		}
	}
}

// checkWidenedProduct reports a 32-bit product in a value that the code at a site widens.
func checkWidenedProduct(p *rules.Pass, whole *trace.Value, typ *trace.Type, at trace.Site) {
	product := narrowProductIn(whole)
	if product == nil || product.Site.InCallee() || !at.Own().Node.Holds(product.Site.Own().Node) || isSmallAxis(whole) ||
		!growsWithGrid(product) && !isLoadedRow(p, product) || hasOpenType(p, product.Args[0]) || hasOpenType(p, product.Args[1]) {
		return
	}
	greatest, fits := extent(p, whole)
	if fits || isOverwrittenUnread(product.Site.Own().Node.Enclosing(syntax.Var)) {
		return
	}
	wide := p.WideName(typ)
	var finding *rules.Finding
	if !whole.Type.Fits(greatest) {
		finding = p.Report(product.Site, "%s is computed in 32 bits and reaches %d: it wraps before it is widened to %s",
			rules.Shown(product.Site.Own()), greatest, wide)
	} else {
		isScaled := isScaledByArgument(p, product)
		index := indexStartingAt(p, whole)
		staysSmall := !isScaled && !runsThroughLargeData(p, index, product) || staysBelowNarrowCount(p, whole) ||
			multipliesFewThings(product) || numbersBlocks(whole)
		finding = p.Report(product.Site, "%s is computed in 32 bits: on large data it wraps before it is widened to %s",
			rules.Shown(product.Site.Own()), wide).
			HintIf(isScaled && isPixelOfAnImage(p, product) || isMadeOfFewThings(product) || indexesSummaries(product) || !isScaled && mayCountFewThings(p, index)).StrictIf(staysSmall)
	}
	for _, factor := range product.Args {
		if factor.Op == trace.OpCast && factor.Site.Node.Is(syntax.Var) && factor.Poly.Has(symbolic.Block) {
			finding.Related(factor.Site, "%s has 32 bits", rules.Quote(factor.Site.Node.Text))
		}
	}
	finding.Offer("Multiply in 64 bits", p.WidenFirstFactor(product, wide)...)
}

// isSideOfSquare reports whether a subscript multiplies an index by its own bound. No memory holds the square of 2^32.
func isSideOfSquare(p *rules.Pass, index *trace.Value) bool {
	return slices.ContainsFunc(rangeTests.Of(p), func(test rangeTest) bool {
		isByBound := func(access *trace.Event) bool {
			scale, _ := gpu.CoefficientOf(access.Args[0].Offset(), index.Poly)
			_, isNear := scale.Exceeds(test.Right.Poly)
			return isNear && !scale.IsConstant()
		}
		return test.Left.Poly.Equal(index.Poly) && slices.ContainsFunc(p.Kernel().Subscripts(), isByBound)
	})
}

// indexStartingAt returns the thread's index that the kernel tests against a 64-bit count, if a value is the start of its tile, and else the value.
func indexStartingAt(p *rules.Pass, start *trace.Value) *trace.Value {
	if index := indexesByStart.Of(p)[start.Poly.Hash()]; index != nil && wideCountOf(p, start) == nil {
		return index
	}
	return start
}

var indexesByStart = rules.Fact[map[uint64]*trace.Value]{Compute: func(p *rules.Pass) map[uint64]*trace.Value {
	indexes := map[uint64]*trace.Value{}
	for _, test := range p.Trace.Of(trace.Test) {
		for _, index := range test.Args {
			if index.Type.IsWide() && index.Poly.Has(symbolic.Thread) && wideCountOf(p, index) != nil {
				indexes[index.Poly.Sub(index.Poly.Part(symbolic.Thread)).Hash()] = index
			}
		}
	}
	return indexes
}}

// isOverwrittenUnread reports whether the next mention of a variable is an assignment that is under no condition.
func isOverwrittenUnread(variable *syntax.Node) bool {
	if variable == nil || !variable.Parent.Parent.Is(syntax.Block) {
		return false
	}
	scope := variable.Parent.Parent
	var assignment *syntax.Node
	for node := range scope.All() {
		switch {
		case node.Start < variable.End || node.Text != variable.Text:
		case assignment != nil:
			return !assignment.Holds(node)
		case node.Is(syntax.Name) && node.Parent.IsOp(syntax.Assign, "=") && node.Parent.Kids[0] == node && isPlainlyIn(node.Parent, scope):
			assignment = node.Parent
		default:
			return false
		}
	}
	return assignment != nil
}

// isPlainlyIn reports whether an expression is a statement with nothing but braces between it and a block.
func isPlainlyIn(expression, block *syntax.Node) bool {
	outer := expression.Parent.Parent
	for outer != block && outer.Is(syntax.Block) {
		outer = outer.Parent
	}
	return expression.Parent.Is(syntax.Expression) && outer == block
}

// numbersBlocks reports whether a value only numbers the blocks of a grid of several axes:
// its factors are their places, the grid's sizes, and numbers by which a place is taken apart.
func numbersBlocks(v *trace.Value) bool {
	splitsPlace := func(factor *symbolic.Atom) bool {
		return v.Poly.Any(func(a *symbolic.Atom) bool {
			return a.Op() == "%" && isPlace(a.Args()[0]) && a.Args()[1].Equal(factor.Poly())
		})
	}
	isOtherFactor := func(a *symbolic.Atom) bool { return !a.Has(symbolic.Block|symbolic.GridSize) && !splitsPlace(a) }
	for _, term := range v.Poly.Terms() {
		if term.Coefficient > 1 || slices.ContainsFunc(term.Atoms, isOtherFactor) {
			return false
		}
	}
	return v.Poly.Has(symbolic.GridSize) && !v.Poly.Has(symbolic.Thread|symbolic.Data|symbolic.Iteration)
}

// staysBelowNarrowCount reports whether the only counts that an index is held against are single 32-bit numbers.
func staysBelowNarrowCount(p *rules.Pass, index *trace.Value) bool {
	return narrowlyBounded.Of(p)[index.Poly.Hash()] && wideCountOf(p, index) == nil
}

var narrowlyBounded = rules.Fact[map[uint64]bool]{Compute: func(p *rules.Pass) map[uint64]bool {
	bounded := map[uint64]bool{}
	for _, test := range p.Trace.Of(trace.Test) {
		for i, count := range test.Args {
			if count = count.Uncast(); symbolic.IsComparison(test.Name) && count.Type.IsNarrow() && count.Poly.Atom() != nil && isGivenCount(p, count) {
				bounded[test.Args[1-i].Poly.Hash()] = true
			}
		}
	}
	return bounded
}}

// isScaledByArgument reports whether a number that is given at run time is a factor, as the length of a row is.
func isScaledByArgument(p *rules.Pass, product *trace.Value) bool {
	return slices.ContainsFunc(p.Trace.Params, func(param *trace.Value) bool { return product.Poly.SharesUnknown(param.Poly) })
}

// isLoadedRow is true of "rows[i] * width", where a table picks the row and the width is an argument.
func isLoadedRow(p *rules.Pass, product *trace.Value) bool {
	for i, factor := range product.Args {
		load := factor.Uncast()
		if load.Op == trace.OpLoad && len(load.Args) > 0 && load.Args[0].Object != nil && p.Trace.IsInput(load.Args[0].Object) &&
			load.Args[0].Poly.Has(symbolic.Block) && isGivenCount(p, product.Args[1-i].Uncast()) {
			return true
		}
	}
	return false
}

// isPixelOfAnImage is true of "y * width" in a kernel that takes no 64-bit number. Few images have billions of pixels.
func isPixelOfAnImage(p *rules.Pass, product *trace.Value) bool {
	return slices.ContainsFunc(product.Args, isSmallAxis) && len(product.Factors()) == 2 &&
		!slices.ContainsFunc(p.Trace.Params, func(param *trace.Value) bool { return param.Type.IsWide() })
}

// runsThroughLargeData reports whether an index that no argument scales must still be able to pass 32 bits.
func runsThroughLargeData(p *rules.Pass, whole, product *trace.Value) bool {
	if !hasOneThreadPerElement(p) || setsUpGenerators.Of(p) || isSideOfSquare(p, whole) {
		return false
	}
	if count := wideCountOf(p, whole); count != nil {
		return !isPlainIndex(whole) || !model.NamesSmallCount(count.Text) && !isAlwaysSmall(p, count) &&
			(subscriptsBuffer(p, whole) || isSplitIntoRows(p, whole) || onlyCountsWork(p))
	}
	isOverWideCount := func(factor *trace.Value) bool {
		return factor.Poly.Has(symbolic.Block) && wideCountOf(p, factor) != nil
	}
	return slices.ContainsFunc(product.Args, isOverWideCount) || isSplitIntoRows(p, whole) && subscriptsBuffer(p, whole)
}

// mayCountFewThings reports whether a plain global index, by its count's name or its buffers', runs through things
// that each stand for many elements, such as the nodes of a graph or the scales of tiles.
func mayCountFewThings(p *rules.Pass, index *trace.Value) bool {
	indexes, rest := gpu.GlobalIndexesIn(index.Poly)
	count := wideCountOf(p, index)
	if count == nil || len(indexes) != 1 || !indexes[0].Scale.Is(1) || !rest.Is(0) || isSplitIntoRows(p, index) || onlyCountsWork(p) {
		return false
	}
	names := namesOf(p, count)
	return count.Poly.Atom() != nil && len(names) > 0 && !slices.ContainsFunc(names, namesExtent.MatchString) || writesSummaries(p)
}

// setsUpGenerators is true of a kernel that stores a generator's state for each thread. Billions of those fit in no device.
var setsUpGenerators = rules.Fact[bool]{Compute: func(p *rules.Pass) bool {
	return slices.ContainsFunc(p.Trace.Of(trace.Call), func(call *trace.Event) bool {
		if !model.NamesGeneratorSetup(call.Name) || len(call.Args) == 0 {
			return false
		}
		state := call.Args[len(call.Args)-1]
		return state.Object != nil && p.Trace.IsInput(state.Object) && state.Offset().Has(symbolic.Block)
	})
}}

// subscriptsBuffer reports whether an index itself picks what is read or written. One that only seeds a generator or names a lock does not reach billions.
func subscriptsBuffer(p *rules.Pass, index *trace.Value) bool {
	return slices.ContainsFunc(p.Trace.Of(trace.Access), func(access *trace.Event) bool {
		indexes, _ := gpu.IndexesOf(p.Trace, access)
		return slices.ContainsFunc(indexes, func(used gpu.GlobalIndex) bool { return used.Poly.Equal(index.Poly) })
	})
}

// onlyCountsWork is true of a kernel that keeps nothing for each thread, so that no memory limits their number, as in a sum of a series.
func onlyCountsWork(p *rules.Pass) bool {
	return !slices.ContainsFunc(p.Trace.Events, func(e *trace.Event) bool {
		isOwnElement := e.Kind == trace.Access && p.Trace.IsInput(e.Object) && e.Args[0].Poly.Has(symbolic.Thread)
		mayHideOne := e.Kind == trace.Call && !e.Followed && !model.Lookup(e.Name).Is(model.Builtin)
		return isOwnElement || mayHideOne
	})
}

// isSplitIntoRows reports whether an index is divided by an argument, and so counts the elements of two dimensions.
func isSplitIntoRows(p *rules.Pass, index *trace.Value) bool {
	return slices.ContainsFunc(p.Trace.Of(trace.Store), func(store *trace.Event) bool {
		row := store.Args[0].Uncast()
		return row.Op == "/" && row.Args[0].Poly.Equal(index.Poly) && isGivenCount(p, row.Args[1].Uncast())
	})
}

// hasOneThreadPerElement reports whether the grid is one-dimensional and not looped over, so that it must be as long as the data.
func hasOneThreadPerElement(p *rules.Pass) bool {
	return !p.Trace.UsesGridSize && !hasSecondAxis(p)
}

func hasSecondAxis(p *rules.Pass) bool {
	return slices.ContainsFunc(p.Trace.Of(trace.Store), func(e *trace.Event) bool { return e.Args[0].Poly.Has(symbolic.BlockY) })
}
