package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkSeeds reports a thread's first element that is read ahead of its strided loop, and so ahead of the loop's test.
func checkSeeds(p *rules.Pass) bool {
	const nearby = 4
	accesses := p.Kernel().Subscripts()
	for i, inLoop := range accesses {
		test, counter := strideTest(inLoop.Loop)
		if counter == nil || !inLoop.Loop.Changes(inLoop.Args[0].Offset()) {
			continue
		}
		scale, base := gpu.CoefficientOf(inLoop.Args[0].Offset(), counter.Head.Poly)
		for _, seed := range accesses[max(i-nearby, 0):i] {
			if !scale.Is(1) || seed.Object != inLoop.Object || seed.Write || inLoop.Loop.Holds(seed) || seed.Site.Frame != inLoop.Site.Frame {
				continue
			}
			index := seed.Args[0].Offset().Sub(base)
			isFirst := index.Equal(counter.Start.Poly) || index.Add(counter.Step.Poly).Equal(counter.Start.Poly)
			mayBeShort := func(b program.Binding) bool { return mayHaveFewerThanThreads(p, b, test.Right.Poly) }
			if isFirst && p.Kernel().ExposureOf(index, symbolic.Int(0)).At(seed.Path) && !isAssumed(seed.Guard, test.Right.Poly) &&
				(slices.ContainsFunc(p.AllBindings(), mayBeShort) || mayStartPast(p, index, test.Right)) {
				blamedOnGuard.Of(p)[seed] = true
				p.Report(seed.Site, "With fewer elements than threads, this reads past the data in %s: %s %s bounds only the reads in the loop",
					rules.BufferOf(seed), rules.Shown(test.Source.Site), rules.OnLine).
					Related(test.Source.Site, "The loop's test").Related(seed.Site, "The access is made here")
				return true
			}
		}
	}
	return false
}

// checkAheadOfExit reports a read at an index's first value, ahead of a loop that tests the index inside its body.
func checkAheadOfExit(p *rules.Pass) bool {
	accesses := p.Kernel().Subscripts()
	for _, test := range rangeTests.Of(p) {
		counter := test.Left.Uncast().Counter()
		if counter == nil || counter.Op != "+" || test.guard.IsLoop() {
			continue
		}
		first := counter.Start.Poly
		if !first.Has(symbolic.Thread) || !first.Has(symbolic.Block) || !p.Kernel().IsComputed(first) {
			continue
		}
		guarded := map[*trace.Object]bool{}
		for _, access := range accesses {
			if counter.Loop.Holds(access) && counter.Loop.Changes(access.Args[0].Offset()) && sideOf(access, test) == "<" {
				guarded[access.Object] = true
			}
		}
		atStart := trace.Relation{Left: counter.Start, Right: test.Right}
		for _, seed := range accesses {
			isAhead := seed.Seq < counter.Loop.First && seed.Site.Frame == test.Source.Site.Frame && !seed.Site.InCallee()
			if isAhead && guarded[seed.Object] && !seed.Write && seed.Args[0].Offset().Equal(first) &&
				p.Kernel().ExposureOf(first, test.Right.Poly).At(seed.Path) && spareThreads(p, atStart) != noneSpare {
				reportBesideTest(p, test, seed)
				return true
			}
		}
	}
	return false
}

// strideTest returns the test and the counter of "for (i = thread; i < count; i += step)", where the count may be capped.
// The counter is nil for any other loop.
func strideTest(loop *trace.Loop) (trace.Relation, *trace.Counter) {
	if loop == nil || loop.Guard == nil || !loop.Guard.IsLoop() {
		return trace.Relation{}, nil
	}
	r, ok := indexRelation(loop.Guard)
	if !ok || r.Op != "<" {
		return r, nil
	}
	if end := r.Right.Uncast(); end.Op == "min" && isCount(end.Args[0]) != isCount(end.Args[1]) {
		r.Right = end.Args[slices.IndexFunc(end.Args, isCount)]
	}
	if !isCount(r.Right) {
		return r, nil
	}
	c := r.Left.Uncast().Counter()
	if c == nil || c.Loop != loop || c.Op != "+" || !c.Start.Poly.Has(symbolic.Thread) || c.Step.Poly.Is(1) {
		return r, nil
	}
	return r, c
}

// mayHaveFewerThanThreads reports whether a launch has a fixed block, whatever the count that it is given.
func mayHaveFewerThanThreads(p *rules.Pass, b program.Binding, count symbolic.Poly) bool {
	given := b.Resolve(p.Trace, count)
	return given.Atom() != nil && b.Config.Threads().IsConstant() && !b.Config.Threads().Is(1) && !isAssumed(b.Guard, given) &&
		!gpu.TakesRemainder(b.Host, gpu.Quotient{Count: &trace.Value{Poly: given}})
}

// mayStartPast reports whether a global index may start past a count: the grid is rounded up, or no launch is in sight.
func mayStartPast(p *rules.Pass, index symbolic.Poly, count *trace.Value) bool {
	return len(gpu.ItemsIn(index)) > 0 && spareThreads(p, trace.Relation{Left: &trace.Value{Poly: index}, Right: count}) != noneSpare
}

// isAssumed reports whether a condition that holds says anything of a count.
func isAssumed(guard *trace.Guard, count symbolic.Poly) bool {
	for g := range guard.All() {
		if !g.IsLoop() && g.Condition.Poly.SharesUnknown(count) {
			return true
		}
	}
	return false
}
