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
	for part := range access.Args[0].Parts() {
		if part.Op != "min" && part.Op != "max" || part.Poly.Atom() == nil || !part.Poly.Has(symbolic.Thread|symbolic.Block) {
			continue
		}
		scale, rest := gpu.CoefficientOf(offset, part.Poly)
		clamp, count := upperClampIn(part)
		if clamp == nil || !scale.IsPositiveSum() || rest.Constant() != 0 || !rest.Is(0) && !rest.IsPositiveSum() || rules.HoldsBoundaries(access) {
			continue
		}
		name := paramWithValue(p, count)
		isLengthOfRow := !rest.Is(0) && rest.DivisibleBy(count.Mul(scale))
		isNamedSo := isCountName(name, 0) || isCountName(name, 1)
		if (isLengthOfRow || isNamedSo && !rest.Has(symbolic.Iteration)) && !mayHaveOneMore(p, count) && !isCompared(p, part.Poly) {
			blamedOnGuard.Of(p)[access] = true
			p.Report(clamp.Site, "%s clamps to the count, which is one past the last element: the %s of %s overruns",
				rules.Shown(clamp.Site), rules.VerbOf(access), rules.BufferOf(access)).Related(access.Site.Own(), "The access that overruns")
			return
		}
	}
}

// upperClampIn finds "min(index, count)", alone or inside "max(0, …)".
func upperClampIn(v *trace.Value) (clamp *trace.Value, count symbolic.Poly) {
	for i, operand := range v.Args {
		switch other := v.Args[len(v.Args)-1-i]; {
		case v.Op == "min" && isCount(operand) && operand.Poly.Atom() != nil && v.Site.Node != nil:
			return v, operand.Poly
		case v.Op == "max" && operand.Poly.Is(0) && other.Uncast().Op == "min":
			return upperClampIn(other.Uncast())
		}
	}
	return nil, count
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
