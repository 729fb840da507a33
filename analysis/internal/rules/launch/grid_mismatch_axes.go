package launch

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkMissingAxis reports a grid that is computed along some axes, but has one block along another that the kernel shares out too.
func checkMissingAxis(p *rules.Pass, launch *trace.Event, axis int) {
	isComputed := func(size *trace.Value) bool { return len(gpu.RoundingsIn(size)) > 0 }
	grid := launch.Config.Grid
	if !grid[axis].Poly.Is(1) || isComputed(grid[axis]) || !slices.ContainsFunc(grid[:], isComputed) {
		return
	}
	works := worksOf(p, launch, axis)
	if len(works) != 1 {
		return
	}
	w := works[0]
	first := gpu.FirstOfBlock(w.Resolve(w.kernel, w.bound.Left.Poly), axis, 0)
	if !first.Is(0) || w.Resolve(w.kernel, w.bound.Right.Poly).Has(symbolic.Iteration) {
		return // each launch takes a slice
	}
	// A block with a thickness of its own along this axis may be cut to fit a small count, as of channels.
	block, isTile := launch.Config.Block, false
	for other, blocks := range grid {
		isTile = isTile || isComputed(blocks) && block[other].Poly.Equal(block[axis].Poly)
	}
	mayExceed := func(b program.Binding) bool {
		each, end := b.Resolve(w.kernel, gpu.ItemsPerBlock(w.bound.Left.Poly, axis)), b.Resolve(w.kernel, w.bound.Right.Poly)
		if end.IsConstant() {
			return each.IsConstant() && each.Constant() > 0 && end.Constant() > each.Constant()
		}
		mayFit := each.Is(0) || each.SharesUnknown(end)
		isUncut := isTile || each.Is(1)
		return !mayFit && isUncut && !isTested(b.Host, end)
	}
	if mayExceed(w.Binding) && slices.ContainsFunc(p.Bindings(launch), mayExceed) {
		p.Report(rules.ConfigSite(launch, 0),
			"The grid has only one block in %s, but %s needs it to cover all that %s bounds: the rest are never processed",
			trace.Axes[axis], rules.LaunchName(launch), rules.Shown(w.bound.Source.Site)).
			Related(w.bound.Source.Site, "The kernel's bound").Related(grid[axis].Site.Own(), "The grid is made here")
	}
}

// isTested reports whether a function compares a count with anything but 0 or a loop's counter.
func isTested(host *trace.Trace, count symbolic.Poly) bool {
	hasCount := func(v *trace.Value) bool { return v.Poly.SharesUnknown(count) }
	saysNothing := func(v *trace.Value) bool { return v.Poly.Is(0) || v.Poly.Has(symbolic.Iteration) }
	for test := range host.Tests() {
		if slices.ContainsFunc(test.Args, hasCount) && !slices.ContainsFunc(test.Args, saysNothing) {
			return true
		}
	}
	return false
}
