package kernel

import (
	"regexp"
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var sizesClass = regexp.MustCompile(`(?i)dim|size|shape|extent|accessor`)

// checkAgainstNeighbours reports a kernel whose grid is out of sight, which is given a count
// and never tests its global index, though the kernels around it in its file all do.
func checkAgainstNeighbours(p *rules.Pass) bool {
	mayHoldCount := func(param *syntax.Node) bool {
		return param.Type.Pointers == 0 && (isCountName(param.Text, 0) || param.Type.Name != "size_t" && sizesClass.MatchString(param.Type.Name))
	}
	if !slices.ContainsFunc(p.Trace.Tree.Params, mayHoldCount) {
		return false
	}
	for _, access := range p.Kernel().Subscripts() {
		indexes, _ := gpu.GlobalIndexesIn(access.Args[0].Offset())
		if !access.Write || len(indexes) == 0 || !indexes[0].Width.Equal(trace.BlockDim[indexes[0].ThreadAxis]) {
			continue
		}
		index := indexes[0]
		if comparedAxes.Of(p)[index.Axis] || p.Trace.UsesGridSize || mayHaveBlockPerRow(p, index) || !hasGridOutOfSight(p, index.Axis) {
			return false
		}
		guard := guardOfNeighbours(p)
		if guard == nil {
			return false
		}
		blamedOnGuard.Of(p)[access] = true
		p.Report(access.Site, "Surplus threads %s past %s: nothing bounds the index, though the kernels beside this one all guard theirs",
			verbOrUpdate(access), rules.BufferOf(access)).Related(guard.Condition.Site.Own(), "Another kernel's guard")
		return true
	}
	return false
}

// guardOfNeighbours returns the guard of one of the nearest kernels, if several use a global index and all of those bound it.
func guardOfNeighbours(p *rules.Pass) (example *trace.Guard) {
	const reach, fewest = 8, 3
	symbols := p.Symbol.File.Symbols
	at, _ := slices.BinarySearchFunc(symbols, p.Symbol, func(a, b *decls.Symbol) int { return a.Offset - b.Offset })
	guarding := 0
	for _, neighbour := range symbols[max(at-reach, 0):min(at+reach, len(symbols))] {
		if neighbour == p.Symbol || neighbour.Kind != syntax.Function || !neighbour.Is(syntax.Global) {
			continue
		}
		switch guard, usesIndex := firstIndexGuard(p.OutlineOf(neighbour)); {
		case guard != nil:
			example = guard
			guarding++
		case usesIndex:
			return nil
		}
	}
	if guarding < fewest {
		return nil
	}
	return example
}

// firstIndexGuard returns the test that bounds a kernel's first subscript by a global index, if one does.
func firstIndexGuard(kernel *trace.Trace) (guard *trace.Guard, usesIndex bool) {
	for _, access := range kernel.Of(trace.Access) {
		indexes, _ := gpu.IndexesOf(kernel, access)
		if len(indexes) == 0 {
			continue
		}
		for g := range access.Guard.All() {
			if r, ok := indexRelation(g); ok && r.Op == "<" && r.Left.Poly.Has(indexes[0].Source()) && g.Condition.Site.Node != nil {
				return g, true
			}
		}
		return nil, true
	}
	return nil, false
}
