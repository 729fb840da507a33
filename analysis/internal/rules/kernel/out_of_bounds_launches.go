package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkLaunch holds the last element that a kernel's own guards let it take against the container that it is given.
func (r ranges) checkLaunch(launch *syntax.Node) {
	args, function := launch.Args(), r.onlyCallee(launch)
	if function == nil || !slices.ContainsFunc(args, r.isSized) {
		return
	}
	kernel := r.OutlineOf(function)
	if kernel.Limit != "" || len(kernel.Params) != len(args) {
		return
	}
	fromHost := func(atom *symbolic.Atom) (symbolic.Poly, bool) {
		i := slices.IndexFunc(kernel.Params, func(param *trace.Value) bool { return param.Poly.Equal(atom.Poly()) })
		if i >= 0 {
			return r.Value(args[i]), true
		}
		// The value of a dim3 is an unknown, which is near no length.
		return r.Value(launch.Kids[1].Kid(0)).Plus(-1), atom.Same(trace.BlockIdx[0].Atom())
	}
	for i, param := range kernel.Params {
		if param.Object == nil || !r.isSized(args[i]) || r.isSizedInTrace(launch, model.Arg(i+1)) {
			continue
		}
		const most = 16
		uses := kernel.Uses(param.Object)
		for _, access := range uses[:min(len(uses), most)] {
			if access.Kind != trace.Access || access.Maybe || isOfOtherType(access, param) {
				continue
			}
			if last, isKnown := lastOffsetOf(access); isKnown {
				r.judge(launch, program.Reach{Site: access.Site, Element: r.Value(args[i]).Add(last.Substitute(fromHost))})
			}
		}
	}
}

func isOfOtherType(access *trace.Event, pointer *trace.Value) bool {
	return !access.Args[0].Whole().Type.Element().Size().Equal(pointer.Type.Element().Size())
}

// lastOffsetOf returns the offset of an access when each index is as great as its guard allows, if no other condition is in the way.
func lastOffsetOf(access *trace.Event) (last symbolic.Poly, isKnown bool) {
	for loop := access.Loop; loop != nil; loop = loop.Outer {
		if loop.HasOtherExit {
			return last, false
		}
	}
	last = access.Args[0].Whole().Offset()
	isTested := false
	for g := range access.Guard.All() {
		test, isOfIndex := indexRelation(g)
		if !isOfIndex || !test.Left.Poly.Has(positions) || test.Right.Poly.Has(symbolic.Data) {
			return last, false
		}
		index := test.Left.Poly
		if isOneForAll := test.Op == "==" && test.Right.Poly.Is(0) && !last.SharesUnknown(index); isOneForAll {
			continue
		}
		scale, rest := gpu.CoefficientOf(last, index)
		isOfBlocks := index.Atom() != nil && index.Atom().Op() == "" && index.Has(symbolic.Block)
		if test.Op[0] != '<' || !scale.IsPositiveSum() || !takesEveryValue(test.Left) && !isOfBlocks && !isGlobalIndex(index) {
			return last, false
		}
		greatest := test.Right.Poly
		if test.Op == "<" {
			greatest = greatest.Plus(-1)
		}
		last, isTested = rest.Add(scale.Mul(greatest)), isTested || index.Has(symbolic.BlockX)
	}
	open := symbolic.Thread | symbolic.Iteration | symbolic.Data | symbolic.Opaque
	if isTested {
		open |= symbolic.Block
	}
	return last, !last.Has(open)
}
