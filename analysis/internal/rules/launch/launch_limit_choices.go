package launch

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkLargestBlock reports a block that the size of the data picks or caps, where the greatest number that it can be is refused.
func checkLargestBlock(p *rules.Pass, launch *trace.Event, bindings []program.Binding) {
	for axis, size := range launch.Config.Block {
		threads := largestOf(program.Binding{Event: launch, Host: p.Trace}, size.Uncast()) * leastThreads(launch.Config)
		if threads == 0 || isBranchedOn(launch, size) {
			continue
		}
		limit := int64(model.MaxBlockThreads)
		if kernel := p.KernelOf(launch); kernel != nil && kernel.Bounds != nil {
			if bound, known := kernel.Bounds.Int(); known && bound > 0 {
				limit = min(limit, bound)
			}
		}
		isFree := func(b program.Binding) bool {
			given := b.Config.Block[axis].Uncast()
			return largestOf(b, given) > 0 && !isCappedBesides(b.Host, given, given)
		}
		if threads > limit && slices.ContainsFunc(bindings, isFree) {
			p.Report(launch.Site, "The block of %s has up to %d threads, depending on the data, and the kernel's limit is %d: past that the launch is refused",
				rules.LaunchName(launch), threads, limit).WithSeverity(diag.Warning).Related(size.Uncast().Site.OutsideMacros(), "The size comes from here")
			return
		}
	}
}

// isBranchedOn reports whether a launch stands in a branch that is picked by what a size depends on.
func isBranchedOn(launch *trace.Event, size *trace.Value) bool {
	for g := range launch.Guard.All() {
		if g.Exit == trace.NoExit && g.Condition.Poly.SharesUnknown(size.Poly) {
			return true
		}
	}
	return false
}

// largestOf returns the cap of "min(count, 2048)" or the greater number of "count > 4096 ? 512 : 128", where the kernel is given the count, or 0.
func largestOf(b program.Binding, size *trace.Value) int64 {
	isCount := func(v *trace.Value) bool {
		name := nameOf(b, v)
		isOpen := growsWithData(v) && v.Uncast().Op != trace.OpChoice
		return isOpen && name != "" && !namesBlockSize(name)
	}
	if count, most := gpu.Uncapped(size); most > 0 && isCount(count) {
		return most
	}
	if size.Op != trace.OpChoice || len(size.Args) != 3 || !allKnown(size.Args[:2]...) {
		return 0
	}
	test := size.Args[2].Uncast()
	if !symbolic.IsComparison(test.Op) || !slices.ContainsFunc(test.Args, isCount) {
		return 0
	}
	return max(size.Args[0].Poly.Constant(), size.Args[1].Poly.Constant())
}
