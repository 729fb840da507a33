package kernel

import (
	"regexp"
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// endsWithinABlock reports whether a condition holds a thread's element against a count that nothing makes whole blocks.
func endsWithinABlock(p *rules.Pass, barrier *trace.Event, split gpu.Split, g *trace.Guard) bool {
	relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread)
	if !ok || relation.Op[0] != '<' {
		return false
	}
	index, startsAtPlace := relation.Left.Poly, false
	if counter := relation.Left.Uncast().Counter(); counter != nil {
		index = counter.Start.Poly
		startsAtPlace = !index.Has(symbolic.Thread) && index.Atom() != nil && p.Kernel().HasPlace(counter.Start)
	}
	// A plain "threadIdx.x < n" often has n threads.
	hasOffset := index.Has(symbolic.Block) || index.Has(symbolic.Iteration|symbolic.Data) && needsWholeBlock(barrier)
	isShared := hasOffset || g.IsLoop() && g.Condition.Poly.Has(symbolic.Iteration)
	if group := index.Part(symbolic.ThreadX).Atom(); isNumberOfGroup(group) && g.Exit != trace.ByReturn && needsWholeBlock(barrier) {
		index = group.Args()[0]
	}
	if !isShared || !relation.Left.Poly.Has(symbolic.Thread) && !g.IsLoop() || split.Arrives == "" && !risesWithThread(index) && !startsAtPlace {
		return false
	}
	if comesInWholeBlocks(p, relation) {
		return false
	}
	if roundsUpFrom(p, split.Launch, relation.Right) {
		return true
	}
	// Whole rows of a block that return early seldom owe the others anything.
	owesNothing := g.Exit == trace.ByReturn && !barrier.Scratch && (!index.Has(symbolic.ThreadX) || !handsOnShared(p, g))
	return !owesNothing && isFreeCount(p, relation.Right, 0) && !gpu.TakesRemainder(p.Trace, gpu.Quotient{Count: relation.Right}) &&
		(g.IsLoop() || !roundsDown(split.Launch))
}

// comesInWholeBlocks reports whether a kernel divides an index by a number as large as a block, to find what a block of the data has in common.
func comesInWholeBlocks(p *rules.Pass, bound trace.Relation) bool {
	const smallestBlock = 64
	isBlocksNumber := func(atom *symbolic.Atom) bool {
		return atom.Op() == "/" && atom.Args()[0].Equal(bound.Left.Poly) && atom.Args()[1].IsConstant() && atom.Args()[1].Constant() >= smallestBlock
	}
	return slices.ContainsFunc(p.Trace.Of(trace.Access), func(e *trace.Event) bool { return e.Args[0].Poly.Any(isBlocksNumber) })
}

// picksSomeThreads reports whether a test of a thread's place in its block would have no point if all threads passed it.
func picksSomeThreads(p *rules.Pass, kernel *gpu.Kernel, split gpu.Split, g *trace.Guard) bool {
	test, ok := kernel.PlaceTest(g)
	isAlongRow := ok && (test.Left.Poly.Has(symbolic.ThreadX) || !test.Left.Poly.Has(symbolic.Thread))
	if !isAlongRow || test.Left.Poly.Has(symbolic.Block|symbolic.Iteration) || g.Exit == trace.ByReturn || othersHaveBarriers(p, kernel, g, test) {
		return false
	}
	if test.Op == "==" || test.Op == "!=" {
		return true
	}
	limit := test.Right.Uncast()
	hasFixedBlock := split.Launch != nil && split.Launch.Config.Threads().IsConstant()
	lanes, isKnown := limit.Int()
	isWithinWarp := isKnown && split.Launch == nil && (lanes < model.WarpSize || lanes == model.WarpSize && allMeetElsewhere(p, g))
	isLeftOver := limit.Op == "min" || limit.Poly.Has(symbolic.Iteration)
	return isLeftOver && !g.IsLoop() || hasFixedBlock && isFreeCount(p, limit, 0) || isWithinWarp || isOtherConstant(test.Source) && allMeetElsewhere(p, g)
}

var namesSizeOfBlock = regexp.MustCompile(`(?i)block|thread|warp|cta|tpb|tile|size|dim|width|^bs$|^n`)

// isOtherConstant reports whether a place is held against a constant whose name does not say that it may be the size of the block.
func isOtherConstant(comparison *trace.Value) bool {
	if comparison == nil || comparison.Poly.Has(symbolic.Data|symbolic.Opaque|symbolic.BlockSize) {
		return false
	}
	limit := comparison.Site.Node.Kid(1)
	return limit.Is(syntax.Name) && syntax.IsMacroStyle(limit.Text) && !namesSizeOfBlock.MatchString(limit.Text)
}

// othersHaveBarriers reports whether threads that fail a test of their place have barriers of their own, as warps with different roles do.
func othersHaveBarriers(p *rules.Pass, kernel *gpu.Kernel, g *trace.Guard, test trace.Relation) bool {
	return slices.ContainsFunc(p.Trace.Of(trace.Barrier), func(barrier *trace.Event) bool {
		for own := range barrier.Guard.All() {
			other, ok := kernel.PlaceTest(own)
			if ok && own != g && other.Left.Poly.Equal(test.Left.Poly) && (other.Op != test.Op || other.Op == "==" && !other.Right.Poly.Equal(test.Right.Poly)) {
				return barrier.Scope >= model.Block
			}
		}
		return false
	})
}

// allMeetElsewhere reports whether a barrier of the block stands outside a condition.
func allMeetElsewhere(p *rules.Pass, g *trace.Guard) bool {
	return slices.ContainsFunc(p.Trace.Of(trace.Barrier), func(barrier *trace.Event) bool { return needsWholeBlock(barrier) && !barrier.Guard.Implies(g) })
}

// handsOnShared reports whether the threads for which a condition holds write their own part of a shared array, and read or add to another's.
func handsOnShared(p *rules.Pass, g *trace.Guard) bool {
	written := map[*trace.Object]symbolic.Poly{}
	for _, e := range p.Trace.Of(trace.Access) {
		if e.Object.Space != model.SharedMemory {
			continue
		}
		place := e.Args[0].Poly.Part(symbolic.Thread)
		if own, isWritten := written[e.Object]; isWritten && (!e.Write || e.Atomic) && (!place.Equal(own) || e.Args[0].Poly.Has(symbolic.Iteration)) {
			return true
		}
		if e.Write && !place.Is(0) && e.Guard.Implies(g) {
			written[e.Object] = place
		}
	}
	return false
}

// isNumberOfGroup is true of the quotient of a place by the size of a warp, or of a part of one.
func isNumberOfGroup(atom *symbolic.Atom) bool {
	return atom != nil && atom.Op() == "/" && atom.Args()[1].IsConstant() && atom.Args()[1].Constant() <= model.WarpSize
}

// risesWithThread is true of a sum that has threadIdx.x for a term, and no term that may cancel it.
func risesWithThread(index symbolic.Poly) bool {
	place := index.Part(symbolic.ThreadX)
	scale, isLinear := place.Over(trace.ThreadIdx[0])
	return isLinear && !scale.Is(0) && scale.IsPositiveSum() && !place.Has(symbolic.Opaque)
}

// roundsUpFrom reports whether a launch rounds its grid up from a count of the kernel.
func roundsUpFrom(p *rules.Pass, launch *program.Binding, count *trace.Value) bool {
	return launch != nil && slices.ContainsFunc(launch.Config.Grid[:], func(blocks *trace.Value) bool {
		q, ok := gpu.QuotientOf(blocks)
		return ok && q.Direction != gpu.Down && q.Count.Poly.Equal(launch.Resolve(p.Trace, count.Poly))
	})
}

func roundsDown(launch *program.Binding) bool {
	return launch != nil && slices.ContainsFunc(launch.Config.Grid[:], func(blocks *trace.Value) bool {
		q, ok := gpu.QuotientOf(blocks)
		return ok && q.Direction == gpu.Down
	})
}

var namesRoundedCount = regexp.MustCompile(`(?i)round|align|pad|ceil`)

// isFreeCount reports whether a value comes from the function's caller or from memory, with no rounding on the way.
func isFreeCount(p *rules.Pass, v *trace.Value, depth int) bool {
	const deepest = 4
	isFree := func(operand *trace.Value) bool { return isFreeCount(p, operand, depth+1) }
	if depth > deepest || v.Poly.IsConstant() || v.Poly.Has(symbolic.Thread|symbolic.Scattered) || namesRoundedCount.MatchString(v.Text+v.Site.Text()) {
		return false
	}
	switch v.Op {
	case trace.OpCast, "max", "min":
		return slices.ContainsFunc(v.Args, isFree)
	case trace.OpChoice:
		return len(v.Args) == 3 && isFree(v.Args[0]) && isFree(v.Args[1])
	case "+", "-":
		return !v.Poly.Has(symbolic.BlockSize) && slices.ContainsFunc(v.Args, isFree)
	case "*":
		return isFree(v.Args[0]) && isFree(v.Args[1])
	case "/", ">>":
		return isFree(v.Args[0]) && v.Args[1].Poly.IsConstant()
	case trace.OpLoad:
		return true
	case "", "size":
		return isGetter(v) || p.Trace.IsInputValue(v.Poly) && !v.Poly.Has(symbolic.Opaque)
	}
	return false
}

// assertsWholeBlocks reports whether the launching function tests a remainder of a count, or asserts a size of whole warps.
func assertsWholeBlocks(p *rules.Pass, launch *program.Binding, g *trace.Guard) bool {
	relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread)
	if !ok || launch == nil {
		return false
	}
	count := launch.Resolve(p.Trace, relation.Right.Poly)
	fixesCount := func(test *trace.Event) bool {
		isNumber := func(v *trace.Value) bool {
			return v.Poly.IsConstant() && !v.Poly.Is(0) && v.Poly.Constant()%model.WarpSize == 0
		}
		return test.InAssert && test.Name == "==" && slices.ContainsFunc(test.Args, isNumber)
	}
	return gpu.TakesRemainder(launch.Host, gpu.Quotient{Count: &trace.Value{Poly: count}}) || slices.ContainsFunc(launch.Host.Of(trace.Test), fixesCount)
}

// testsOwnData reports whether a condition tests memory at an address that differs between the threads of a block.
func testsOwnData(p *rules.Pass, g *trace.Guard) bool {
	if testsOwnResult(p, g) {
		return true
	}
	if !g.Condition.Poly.Has(symbolic.Scattered) {
		return false
	}
	for part := range g.Condition.Parts() {
		if part.Op == trace.OpLoad && len(part.Args) > 0 && isOwnAddress(part.Args[0]) {
			return true
		}
	}
	// What an intrinsic gives does not keep its operands.
	condition := g.Condition.Site
	return condition.Node != nil && slices.ContainsFunc(p.Trace.Of(trace.Access), func(read *trace.Event) bool {
		return read.Site.Frame == condition.Frame && condition.Node.Holds(read.Site.Node) && isOwnAddress(read.Args[0])
	})
}

// testsOwnResult reports whether a condition tests a variable that each thread has worked out from its own data or place in an earlier pass.
func testsOwnResult(p *rules.Pass, g *trace.Guard) bool {
	if !g.Condition.Poly.Has(symbolic.Iteration) || g.Exit == trace.ByReturn {
		return false
	}
	for part := range g.Condition.Parts() {
		c := part.Counter()
		if c == nil || c.Next == nil || c.Op != "" {
			continue
		}
		isByPlace := part.Type.IsFloat() && c.Next.Poly.Has(symbolic.ThreadX)
		// A reduction may leave one result in every element of a shared array.
		if own := gpu.LoadAlong(c.Next, 0); isByPlace || own != nil && own.Space() != model.SharedMemory {
			return !mayPoolValues(p)
		}
	}
	return false
}

func isOwnAddress(address *trace.Value) bool {
	return address.Object != nil && !address.Object.Local &&
		(gpu.DiffersAlong(address.Poly, 0) || gpu.DiffersAlong(address.Poly, 1) || gpu.DiffersAlong(address.Poly, 2))
}
