package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkOtherAxis reports a subscript by two global indexes of which the kernel bounds one and never tests the other, in a grid that is out of sight.
func checkOtherAxis(p *rules.Pass) bool {
	for _, access := range p.Kernel().Subscripts() {
		indexes, _ := gpu.GlobalIndexesIn(access.Args[0].Offset())
		free := slices.IndexFunc(indexes, func(index gpu.GlobalIndex) bool { return !comparedAxes.Of(p)[index.Axis] && hasThreadsAlong(p, index) })
		if free < 0 || !access.Write || mayHaveBlockPerRow(p, indexes[free]) || !hasGridOutOfSight(p, indexes[free].Axis) {
			continue
		}
		for _, test := range rangeTests.Of(p) {
			isBounded := func(index gpu.GlobalIndex) bool {
				// Batches that are folded into the axis are taken off the index before it is tested.
				unfolded := test.Left.Poly.Sub(index.Poly)
				isOfIndex := unfolded.Is(0) || unfolded.DivisibleBy(index.Width) && unfolded.Has(index.Source()) && !unfolded.Has(symbolic.Thread)
				return isOfIndex && sideOf(access, test) == "<"
			}
			if slices.ContainsFunc(indexes, isBounded) {
				blamedOnGuard.Of(p)[access] = true
				p.Report(access.Site, "Surplus threads %s past %s: %s %s bounds one axis, and nothing the index along %s", verbOrUpdate(access),
					rules.BufferOf(access), rules.Shown(test.Source.Site), rules.OnLine, trace.Axes[indexes[free].Axis]).Related(test.Source.Site, "The guard")
				return true
			}
		}
	}
	return false
}

// hasThreadsAlong is false where a block may well be one thread thick, so that the index is just the block's.
func hasThreadsAlong(p *rules.Pass, index gpu.GlobalIndex) bool {
	launches := p.AllBindings()
	return index.Axis < 2 && index.Width.Equal(trace.BlockDim[index.ThreadAxis]) && (len(launches) > 0 || !hasUnseenLaunch(p)) &&
		!slices.ContainsFunc(launches, func(b program.Binding) bool { return b.Config.Block[index.ThreadAxis].Poly.Is(1) })
}
