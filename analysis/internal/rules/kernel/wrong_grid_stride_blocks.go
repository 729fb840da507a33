package kernel

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkBlockOffsets reports a kernel that tests an index against its count, but whose blocks do not take different elements by it.
func checkBlockOffsets(p *rules.Pass) {
	judged := map[uint64]bool{}
	for test := range p.Own(trace.Test) {
		if !isOrdering(test) || test.Loop != nil || test.Args[1].Poly.IsConstant() || test.Args[1].Poly.Has(symbolic.Thread|symbolic.Block) {
			continue
		}
		const most = 8
		if index := test.Args[0].Poly; index.Has(symbolic.Thread) && !judged[index.Hash()] && len(judged) < most {
			judged[index.Hash()] = true
			for axis := range trace.Axes {
				if checkUnusedIndex(p, test, axis) || checkIndexWithoutOffset(p, test, axis) {
					return
				}
			}
		}
	}
}

func isOrdering(e *trace.Event) bool {
	return e.Kind == trace.Test && symbolic.IsComparison(e.Name) && e.Name != "==" && e.Name != "!="
}

// checkUnusedIndex reports a global index that is tested and no more, while the place in the block picks the elements.
func checkUnusedIndex(p *rules.Pass, test *trace.Event, axis int) bool {
	if !test.Args[0].Poly.Has(symbolic.BlockX<<axis) || tellsBlocksApart(p, axis) || hidesCode(p) || hasOneBlock(p, axis) {
		return false
	}
	access := slices.IndexFunc(p.Trace.Of(trace.Access), func(e *trace.Event) bool {
		return e.Seq > test.Seq && !e.Object.Local && e.Object.Space != model.SharedMemory && e.Args[0].Poly.Has(symbolic.ThreadX<<axis)
	})
	if access >= 0 {
		p.Report(p.Trace.Of(trace.Access)[access].Site, "This subscript lacks the block's offset, which only %s has: every block takes the first one's elements, and the others' are skipped",
			rules.Shown(test.Site)).Related(test.Site, "The global index is tested here")
	}
	return access >= 0
}

// checkIndexWithoutOffset reports an index that leaves out the block's offset, or its size, though a launch shares the elements out among blocks.
func checkIndexWithoutOffset(p *rules.Pass, test *trace.Event, axis int) bool {
	index, count := test.Args[0].Poly, test.Args[1].Poly
	lacksBlock := index.Atom() != nil && index.Atom().Op() == "" && !index.Has(symbolic.Block|symbolic.Data|symbolic.Opaque) &&
		!p.Trace.UsesGridSize && !slices.ContainsFunc(p.Trace.Of(trace.Mark), isLoopOfThreads) && !tellsBlocksApart(p, axis)
	lacksWidth := unscaled(index).Equal(trace.BlockIdx[axis].Add(trace.ThreadIdx[axis]))
	if !lacksBlock && !lacksWidth {
		return false
	}
	launch := slices.IndexFunc(p.AllBindings(), func(b program.Binding) bool {
		q, divides := gpu.RoundingOf(b.Config.Grid[axis])
		if !divides || q.Divisor.Poly.Is(1) || b.Config.Grid[axis].Poly.Is(1) {
			return false
		}
		isOfCount := q.Count.Poly.Equal(b.Resolve(p.Trace, count))
		return lacksBlock && (isOfCount || !hidesCode(p)) || lacksWidth && q.Divisor.Poly.DivisibleBy(b.Config.Block[axis].Poly) && !b.Config.Block[axis].Poly.Is(1)
	})
	if launch >= 0 {
		p.Report(originOfTested(test), "The launch shares the elements out among its blocks, but this index is not %s: blocks share some elements and miss others", spellIndex(axis)).
			Related(test.Site, "It is held against the count here").Related(p.AllBindings()[launch].Site.Own(), "The launch")
	}
	return launch >= 0
}

// checkLoopOfOneBlock reports a loop in which a block takes all the elements, though the grid is computed from their count and nothing tells its blocks apart.
func checkLoopOfOneBlock(p *rules.Pass, head *trace.Event, c *trace.Counter) {
	if !c.Start.Poly.Equal(trace.ThreadIdx[0]) || !c.Step.Poly.Equal(trace.BlockDim[0]) || p.Trace.UsesGridSize || tellsBlocksApart(p, 0) || mayReadPlace(p) {
		return
	}
	end, _ := trace.RelationOf(c.Loop.Guard.Condition, c.Loop.Guard.Holds, symbolic.Iteration)
	for _, b := range p.AllBindings() {
		blocks, _ := gpu.Uncapped(b.Config.Grid[0])
		if q, divides := gpu.RoundingOf(blocks); divides && !blocks.Poly.Is(1) && q.Count.Poly.Equal(b.Resolve(p.Trace, end.Right.Poly)) {
			blamedLoops.Of(p)[head.Loop] = true
			p.Report(endOf(head), "The launch shares the elements out among its blocks, but %s starts at threadIdx.x and steps by one block: every block takes them all", rules.Quote(c.Name)).
				Related(b.Site.Own(), "The launch")
			return
		}
	}
}

// mayReadPlace reports whether anything that a kernel may call names its block's place.
func mayReadPlace(p *rules.Pass) bool {
	return slices.ContainsFunc(p.Reachable(p.Symbol), func(function *decls.Symbol) bool {
		p.Reader.UseBody(function)
		return strings.Contains(function.Text, "lockIdx")
	})
}

// isLoopOfThreads is true of the head of a loop in which the threads of a block may take all the elements by themselves.
func isLoopOfThreads(head *trace.Event) bool {
	return head.Loop != nil && slices.ContainsFunc(head.Loop.Counters, func(c *trace.Counter) bool { return c.Start.Poly.Has(symbolic.Thread) })
}

// tellsBlocksApart reports whether a kernel does more with its block's place along an axis than to stop the threads past the end.
func tellsBlocksApart(p *rules.Pass, axis int) bool {
	hasPlace := func(v *trace.Value) bool { return v != nil && v.Poly.Has(symbolic.BlockX<<axis) }
	startsWithPlace := func(c *trace.Counter) bool { return hasPlace(c.Start) || hasPlace(c.Next) }
	return slices.ContainsFunc(p.Trace.Events, func(e *trace.Event) bool {
		switch {
		case e.Kind == trace.Mark && e.Loop != nil:
			return slices.ContainsFunc(e.Loop.Counters, startsWithPlace)
		case e.Kind == trace.Store && e.Local, isOrdering(e) && e.Args[0].Poly.Has(symbolic.Thread) && !hasPlace(e.Args[1]):
			return false
		}
		return hasPlace(e.Stored) || slices.ContainsFunc(e.Args, hasPlace)
	})
}

// hidesCode reports whether a kernel makes a call that is not followed, and so may read its block's place out of sight.
func hidesCode(p *rules.Pass) bool {
	return p.Trace.Limit != "" || slices.ContainsFunc(p.Trace.Of(trace.Call), func(call *trace.Event) bool {
		return !call.Followed && !model.Lookup(call.Name).Is(model.Builtin)
	})
}

// originOfTested returns the declaration of the variable that a test has on its left, or else the test.
func originOfTested(test *trace.Event) trace.Site {
	if left := test.Site.Node.Kid(0).Uncast(); test.Site.IsOwn() && left != nil {
		return test.Site.At(program.Declaration(test.Site.At(left))).OrElse(test.Site)
	}
	return test.Site
}
