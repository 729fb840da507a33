package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkLaterElements reports a guard of a thread's first element, where the thread goes on to others that are a block apart.
// The guard would be idle if the count were whole blocks, so those pass the end.
func checkLaterElements(p *rules.Pass, access *trace.Event) {
	for g := range access.Guard.All() {
		r, ok := indexRelation(g)
		if !ok || r.Op != "<" || g.IsLoop() || g.Exit == trace.ByStop || !isCount(r.Right) {
			continue
		}
		indexes, rest := gpu.GlobalIndexesIn(r.Left.Poly)
		if len(indexes) != 1 || !rest.Is(0) || !indexes[0].Scale.Is(1) {
			continue
		}
		offset := access.Args[0].Offset()
		step := stepOf(offset.Sub(r.Left.Poly), access.Loop)
		width, isNumber := step.Int()
		perThread, fits := indexes[0].Width.Over(step)
		if !fits || perThread.Is(1) || !perThread.IsPositiveSum() || isNumber && width < model.WarpSize || step.Has(positions) {
			continue
		}
		if p.Kernel().ExposureOf(offset, r.Right.Poly).Besides(r.Source).At(access.Path) && spareThreads(p, r) != noneSpare {
			blamedOnGuard.Of(p)[access] = true
			p.Report(r.Source.Site, "%s bounds only the first element of each thread: in the last block, the later ones are %s past the end of %s",
				rules.Shown(r.Source.Site), map[bool]string{false: "read", true: "written"}[access.Write], rules.BufferOf(access)).
				Related(access.Site.Own(), "The access that overruns")
			return
		}
	}
}

// checkGroups reports a guard that holds the thread's own number against a count for each of which the launch starts a group of threads.
func checkGroups(p *rules.Pass, access *trace.Event) {
	var size symbolic.Poly
	dividesThreads := func(atom *symbolic.Atom) bool {
		size = gpu.DivisorOf(atom)
		return !size.Is(0) && atom.Has(symbolic.ThreadX)
	}
	if !access.Args[0].Offset().Any(dividesThreads) {
		return
	}
	if size.Equal(trace.WarpSize) {
		size = symbolic.Int(model.WarpSize)
	}
	for _, test := range rangeTests.Of(p) {
		indexes, _ := gpu.GlobalIndexesIn(test.Left.Poly)
		if !isGlobalIndex(test.Left.Poly) || test.Left.Poly.Has(symbolic.Iteration) || sideOf(access, test) != "<" {
			continue
		}
		for _, b := range p.AllBindings() {
			q, divides := gpu.RoundingOf(b.Config.Grid[indexes[0].Axis])
			group := b.Resolve(p.Trace, size)
			if !divides || group.Is(1) {
				continue
			}
			// Both sides are the threads that the launch wants, times its divisor.
			wanted := q.Count.Poly.Mul(b.Resolve(p.Trace, indexes[0].Width))
			if wanted.Equal(b.Resolve(p.Trace, test.Right.Poly).Mul(group).Mul(q.Divisor.Poly)) {
				blamedOnGuard.Of(p)[access] = true
				p.Report(test.Source.Site, "%s tests the thread's number where its group's belongs: "+
					"the launch %s starts a group of threads for each item, so most items are skipped", rules.Shown(test.Source.Site), rules.OnLine).
					Related(b.Site.Own(), "The launch").Related(access.Site.Own(), "The group's number is used here")
				return
			}
		}
	}
}

// stepOf returns by how much a distance grows in each pass of a loop, or else the distance itself.
func stepOf(distance symbolic.Poly, loop *trace.Loop) symbolic.Poly {
	return distance.Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
		for at := loop; at != nil; at = at.Outer {
			if c := at.CounterOf(atom); c != nil && c.Op == "+" {
				return c.Step.Poly, true
			}
		}
		return symbolic.Poly{}, false
	})
}

// checkClamp reports a subscript that is clamped to the count itself, and not to the last element.
func checkClamp(p *rules.Pass, access *trace.Event) {
	offset := access.Args[0].Offset()
	if !offset.Has(symbolic.Thread|symbolic.Block) || blamedOnGuard.Of(p)[access] {
		return
	}
	isPlainCount := func(v *trace.Value) bool { return isCount(v) && v.Poly.Atom() != nil }
	for part := range access.Args[0].Parts() {
		clamp, limit := upperClampIn(part, isPlainCount)
		if limit == nil || part.Poly.Atom() == nil || !part.Poly.Has(symbolic.Thread|symbolic.Block) {
			continue
		}
		scale, rest := gpu.CoefficientOf(offset, part.Poly)
		isOnlyAddedTo := rest.Constant() == 0 && (rest.Is(0) || rest.IsPositiveSum())
		isCalleesOwn := access.Site.InCallee() && isComputedIn(part, access.Site)
		if !scale.IsPositiveSum() || !isOnlyAddedTo || isCalleesOwn {
			continue
		}
		count := limit.Poly
		name := paramWithValue(p, count)
		isLengthOfRow := !rest.Is(0) && rest.DivisibleBy(count.Mul(scale))
		mayStartRange := scale.Is(1) && rest.Has(symbolic.Iteration)
		countsRows := !scale.IsConstant() && slices.ContainsFunc(rangeTests.Of(p), func(test rangeTest) bool {
			return test.Right.Poly.Equal(count) && isGlobalIndex(test.Left.Poly) && part.Poly.SharesUnknown(test.Left.Poly)
		})
		isNamedSo := !mayStartRange && (isCountName(name, 0) || isCountName(name, 1))
		if isOfElements := isLengthOfRow || countsRows || isNamedSo; !isOfElements || rules.HoldsBoundaries(access) {
			continue
		}
		if endsRange := isCompared(p, part.Poly) || startsLoop(part.Poly, access.Loop); endsRange || mayHaveOneMore(p, count) {
			continue
		}
		mayHoldSums := !isLengthOfRow && takesDifferences(p, access)
		if !mayHoldSums && !hasSpareRoom(p, access, count) {
			blamedOnGuard.Of(p)[access] = true
			p.Report(clamp, "%s clamps to the count, which is one past the last element: the %s of %s overruns",
				rules.Shown(clamp), rules.VerbOf(access), rules.BufferOf(access)).Related(access.Site.Own(), "The access that overruns")
			return
		}
	}
}

// upperClampIn finds "min(index, limit)" in any spelling, alone or inside a clamp to 0. The limit is nil if there is none.
func upperClampIn(v *trace.Value, isLimit func(*trace.Value) bool) (clamp trace.Site, limit *trace.Value) {
	v = v.Uncast()
	isChoice := v.Op == trace.OpChoice && len(v.Args) == 3
	isMin := gpu.IsMin(v)
	if !isChoice && !isMin && v.Op != "max" {
		return clamp, nil
	}
	if clamp = v.Site; isChoice {
		clamp = v.Args[2].Site
	}
	for i, operand := range v.Args[:2] {
		switch other := v.Args[1-i]; {
		case isMin && isLimit(operand) && clamp.Node != nil:
			return clamp, operand
		case operand.Poly.Is(0) && (!isChoice || isTestForNegative(v.Args[2], i == 0)):
			return upperClampIn(other, isLimit)
		}
	}
	return clamp, nil
}

// startsLoop reports whether a counter of a loop, or of one around it, starts at a value. An empty range may start at the count.
func startsLoop(value symbolic.Poly, loop *trace.Loop) bool {
	isStart := func(c *trace.Counter) bool { return c.Start.Poly.Any(value.Atom().Same) }
	return loop != nil && (slices.ContainsFunc(loop.Counters, isStart) || startsLoop(value, loop.Outer))
}

func isTestForNegative(condition *trace.Value, holds bool) bool {
	r, isComparison := trace.RelationOf(condition, holds, positions|symbolic.Data)
	return isComparison && r.Op[0] == '<' && r.Right.Poly.Is(0)
}

// isCompared reports whether the function compares anything that holds a value, as it does with the ends of a range.
func isCompared(p *rules.Pass, value symbolic.Poly) bool {
	return comparedAtoms.Of(p)[value.Atom().Hash()]
}

var comparedAtoms = rules.Fact[map[uint64]bool]{Compute: func(p *rules.Pass) map[uint64]bool {
	atoms := map[uint64]bool{}
	for _, test := range p.Trace.Of(trace.Test) {
		if symbolic.IsComparison(test.Name) && !slices.ContainsFunc(test.Args, func(v *trace.Value) bool { return v.Poly.Has(symbolic.Scattered) }) {
			test.Args[0].Poly.Sub(test.Args[1].Poly).Any(func(atom *symbolic.Atom) bool {
				atoms[atom.Hash()] = true
				return false
			})
		}
	}
	return atoms
}}
