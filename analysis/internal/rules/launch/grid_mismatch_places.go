package launch

import (
	"slices"

	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkMixedAxes reports an index whose block starts along one axis and whose thread is placed along another,
// in a kernel that never asks for the place along the first.
func checkMixedAxes(p *rules.Pass, launch *trace.Event, axis int) {
	if thickness, isKnown := launch.Config.Block[axis].Int(); !isKnown || thickness <= 1 {
		return
	}
	kernel := p.KernelOf(launch)
	if kernel == nil {
		return
	}
	start := trace.BlockIdx[axis].Mul(trace.BlockDim[axis])
	for _, store := range kernel.Of(trace.Store) {
		place := store.Args[0].Poly.Sub(start)
		other := slices.IndexFunc(trace.ThreadIdx[:], place.Equal)
		if other < 0 || other == axis || asksForPlace(kernel, axis) {
			continue
		}
		p.Report(launch.Site, "%s adds threadIdx.%s to the block's start along %s for %s, and never uses threadIdx.%[3]s: threads repeat some elements, and leave out the others",
			rules.LaunchName(launch), trace.Axes[other], trace.Axes[axis], rules.Quote(store.Name)).Related(store.Site, "The index")
		return
	}
}

// asksForPlace reports whether a kernel spells threadIdx along an axis, or computes something from it in a helper.
func asksForPlace(kernel *trace.Trace, axis int) bool {
	isPlace := func(n *syntax.Node) bool {
		return n.Is(syntax.Field) && n.Kids[0].IsOp(syntax.Name, "threadIdx") && n.Kids[1].Text == trace.Axes[axis]
	}
	usesPlace := func(e *trace.Event) bool {
		return slices.ContainsFunc(e.Args, func(v *trace.Value) bool { return v.Poly.Has(symbolic.ThreadX << axis) })
	}
	return kernel.Tree.Body.Any(isPlace) || slices.ContainsFunc(kernel.Events, usesPlace)
}
