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

var (
	sizesClass = regexp.MustCompile(`(?i)dim|size|shape|extent|accessor|span|view|param|sz`)
	viewClass  = regexp.MustCompile(`(?i)(span|view|sz)$`)
)

// sizedViewOf returns a kernel's first parameter whose class is named like a pointer with a size, or "".
func sizedViewOf(p *rules.Pass) string {
	for _, param := range p.Trace.Tree.Params {
		if param.Type.Pointers == 0 && viewClass.MatchString(param.Type.Name) {
			return param.Text
		}
	}
	return ""
}

// takesSizes reports whether a kernel is given a count, or a class that is named as if it held one.
func takesSizes(p *rules.Pass) bool {
	return slices.ContainsFunc(p.Trace.Tree.Params, func(param *syntax.Node) bool {
		return param.Type.Pointers == 0 && (isCountName(param.Text, 0) || param.Type.Name != "size_t" && sizesClass.MatchString(param.Type.Name))
	})
}

// guardOfNeighbours returns the guard of one of the nearest kernels, if several use a global index and all of those bound it.
func guardOfNeighbours(p *rules.Pass) (example *trace.Guard) {
	const reach, fewest = 8, 3
	if !takesSizes(p) {
		return nil
	}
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
		indexes := slices.DeleteFunc(gpu.ItemsIn(access.Args[0].Offset()), func(item gpu.Item) bool { return !item.FollowsBlockSize() && !item.Width.IsConstant() })
		if len(indexes) == 0 || !kernel.IsInput(access.Object) {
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
