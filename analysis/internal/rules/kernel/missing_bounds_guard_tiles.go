package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkTileLoops reports a loop over whole tiles whose last pass overruns, where the function shows that the last tile may be partial.
func checkTileLoops(p *rules.Pass) bool {
	for _, access := range p.Kernel().Subscripts() {
		offset := access.Args[0].Offset()
		isByThreadAndPass := offset.Has(symbolic.Thread) && offset.Has(symbolic.Iteration)
		if !isByThreadAndPass || !p.Kernel().IsComputed(offset) || access.Site.InCallee() {
			continue
		}
		for loop := access.Loop; loop != nil; loop = loop.Outer {
			t, ok := tilingOf(loop)
			if !ok || !t.isPartial(p) {
				continue
			}
			index, spans := t.indexIn(offset)
			if !spans {
				continue
			}
			test, role, flaw := t.test.Source, "The loop over the tiles", "bounds only where a tile starts"
			if guard, slip := t.misaimedGuard(p, access, index); guard != nil {
				test, role, flaw = guard, "The guard", slip
			}
			if p.Kernel().ExposureOf(index, t.count).Besides(t.test.Source).Besides(test).At(access.Path) {
				blamedOnGuard.Of(p)[access] = true
				p.Report(access.Site, "In the last tile, threads %s past the end of the data in %s: %s %s %s",
					verbOrUpdate(access), rules.BufferOf(access), rules.Shown(test.Site), rules.OnLine, flaw).
					Related(test.Site, "%s", role).Related(access.Site, "The access is made here")
				return true
			}
		}
	}
	return false
}

// tiling is a loop that goes through count elements, width at a time. Each pass begins at element first.
type tiling struct {
	test                trace.Relation
	counter             *trace.Counter
	first, width, count symbolic.Poly
	// isRoundedUp is set if the loop counts tiles, and not elements.
	isRoundedUp bool
}

func tilingOf(loop *trace.Loop) (t tiling, ok bool) {
	if loop.Guard == nil || !loop.Guard.IsLoop() {
		return t, false
	}
	if t.test, ok = indexRelation(loop.Guard); !ok || t.test.Op != "<" {
		return t, false
	}
	c := t.test.Left.Uncast().Counter()
	if c == nil || c.Loop != loop || c.Op != "+" || !c.Start.Poly.Is(0) {
		return t, false
	}
	t.counter, t.first, t.width, t.count = c, c.Head.Poly, c.Step.Poly, t.test.Right.Poly
	if q, isQuotient := gpu.QuotientOf(t.test.Right); isQuotient && q.Direction == gpu.Up && c.Step.Poly.Is(1) {
		t.first, t.width, t.count, t.isRoundedUp = c.Head.Poly.Mul(q.Divisor.Poly), q.Divisor.Poly, q.Count.Poly, true
	}
	return t, !t.width.Is(1) && t.count.Atom() != nil && !symbolic.IsBinary(t.count.Atom().Op()) && !t.count.Has(positions|symbolic.Data|symbolic.Opaque)
}

// isPartial reports whether the function expects a count that is no multiple of the width, and a launch may give one.
func (t tiling) isPartial(p *rules.Pass) bool {
	isTested := slices.ContainsFunc(rangeTests.Of(p), func(test rangeTest) bool {
		indexes, rest := gpu.GlobalIndexesIn(test.Left.Poly)
		isOfSameWidth := len(indexes) == 1 && rest.Is(0) && indexes[0].Width.Equal(t.width)
		isWithinTile := test.Left.Poly.Any(t.counter.Atom.Same) && !test.Left.Poly.Equal(t.counter.Head.Poly) && test.Left.Poly.Sub(t.first).Has(positions)
		return test.Right.Poly.Equal(t.count) && (isOfSameWidth || isWithinTile)
	})
	if !isTested && !t.isRoundedUp || gpu.TakesRemainder(p.Trace, gpu.Quotient{Count: &trace.Value{Poly: t.count}}) {
		return false
	}
	return slices.ContainsFunc(p.AllBindings(), func(b program.Binding) bool {
		count, width := b.Resolve(p.Trace, t.count), b.Resolve(p.Trace, t.width)
		return gpu.LeavesThreadsOver(b.Host, gpu.Quotient{Direction: gpu.Up, Count: &trace.Value{Poly: count}, Divisor: &trace.Value{Poly: width}})
	})
}

// indexIn returns "first + threadIdx" if an offset holds a multiple of it.
func (t tiling) indexIn(offset symbolic.Poly) (symbolic.Poly, bool) {
	for _, thread := range trace.ThreadIdx {
		if scale, _ := gpu.CoefficientOf(offset, t.first.Add(thread)); !scale.Is(0) {
			return t.first.Add(thread), true
		}
	}
	return symbolic.Poly{}, false
}

// misaimedGuard returns a test at an access that is meant for an index within the tile but has the wrong axis or count, and says which.
func (t tiling) misaimedGuard(p *rules.Pass, access *trace.Event, index symbolic.Poly) (guard *trace.Value, slip string) {
	for g := range access.Guard.All() {
		r, ok := indexRelation(g)
		if !ok || r.Op != "<" || !slices.ContainsFunc(trace.ThreadIdx[:], r.Left.Poly.Sub(t.first).Equal) {
			continue
		}
		boundsGrid := func(test rangeTest) bool { return test.Right.Poly.Equal(r.Right.Poly) && isGlobalIndex(test.Left.Poly) }
		switch isOfIndex, isOfCount := r.Left.Poly.Equal(index), r.Right.Poly.Equal(t.count); {
		case isOfCount && !isOfIndex:
			return r.Source, "tests the thread's place along another axis than the subscript has"
		case isOfIndex && !isOfCount && slices.ContainsFunc(rangeTests.Of(p), boundsGrid):
			if !areEqualInLaunches(p, r.Right.Poly, t.count) {
				return r.Source, "has the count of another axis than the tiles go along"
			}
		}
	}
	return nil, ""
}

// checkBorderLoads reports a loop that loads a block's tile and its border with no test, in a kernel that keeps its threads inside the image afterwards.
func checkBorderLoads(p *rules.Pass) bool {
	for _, load := range p.Kernel().Subscripts() {
		if load.Write || load.Loop == nil || load.Site.InCallee() {
			continue
		}
		if !fillsSharedTile(p, load) || isSizedByGrid(p, load) {
			continue
		}
		for _, test := range edgeTests.Of(p) {
			scale, _ := gpu.CoefficientOf(load.Args[0].Offset(), test.Left.Poly)
			isTestedLater := test.first.Seq > load.Seq && !scale.Is(0)
			if isTestedLater && p.Kernel().ExposureOf(test.Left.Poly, test.Right.Poly).At(load.Path) && spareThreads(p, test.Relation) != noneSpare {
				blamedOnGuard.Of(p)[load] = true
				p.Report(load.Site, "The blocks at the edge read past %s: their tile is loaded with no test, and %s %s comes only afterwards",
					rules.BufferOf(load), rules.Shown(test.Source.Site), rules.OnLine).Related(test.Source.Site, "The guard")
				return true
			}
		}
	}
	return false
}

// edgeTests lists the tests of a global index against a count, which may leave out a border.
var edgeTests = rules.Fact[[]rangeTest]{Compute: func(p *rules.Pass) []rangeTest {
	return firstTests(p, func(g *trace.Guard, r trace.Relation) bool {
		count := r.Right.Uncast()
		if count.Op == "-" && count.Args[1].Poly.IsConstant() {
			count = count.Args[0]
		}
		return r.Op == "<" && !g.IsLoop() && isCount(count) && r.Left.Poly.Has(symbolic.Thread) && r.Left.Poly.Has(symbolic.Block)
	})
}}

// fillsSharedTile reports whether a load's value goes straight to shared memory, in a loop that the threads of a block share.
func fillsSharedTile(p *rules.Pass, load *trace.Event) bool {
	store := p.Trace.Events[min(load.Seq+1, len(p.Trace.Events)-1)]
	isOfThreads := func(c *trace.Counter) bool {
		return c.Op == "+" && c.Start.Poly.Has(symbolic.Thread) && load.Args[0].Poly.Any(c.Atom.Same)
	}
	return store.Kind == trace.Access && store.Write && store.Object.Space == model.SharedMemory && slices.ContainsFunc(load.Loop.Counters, isOfThreads)
}
