package launch

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkBuiltWidth reports a block of another size than the one that the kernel is written for.
func checkBuiltWidth(p *rules.Pass, launch *trace.Event) {
	if !launch.Config.Threads().IsConstant() {
		return
	}
	if kernel := p.KernelOf(launch); kernel != nil {
		if b := (program.Binding{Event: launch, Host: p.Trace}); !checkCollectiveWidth(p, b, kernel) {
			checkTileWidth(p, b, kernel)
		}
	}
}

// checkCollectiveWidth holds the block against the number of threads that a collective of CUB has for a template argument.
func checkCollectiveWidth(p *rules.Pass, b program.Binding, kernel *trace.Trace) bool {
	threads := b.Config.Threads().Constant()
	for _, collective := range kernel.Of(trace.Collective) {
		if collective.Stored == nil || picksThreads(collective.Guard) {
			continue
		}
		width, isKnown := b.Resolve(kernel, collective.Stored.Poly).Int()
		mayLeaveOutAbsent := threads < width && takesCount(collective)
		if !isKnown || width == threads || mayLeaveOutAbsent || !b.Ensures(kernel, collective.Guard) {
			continue
		}
		p.Report(rules.ConfigSite(b.Event, 1), "%s is launched with %d threads in a block, but CUB's '%s' in it is built for %d: its result may be wrong",
			rules.LaunchName(b.Event), threads, collective.Name, width).Related(collective.Site, "The collective")
		return true
	}
	return false
}

// takesCount recognises a reduction that is told how many threads have a value.
func takesCount(collective *trace.Event) bool {
	args := len(collective.Site.Node.Args())
	return collective.Name == "Sum" && args > 1 || collective.Name == "Reduce" && args > 2
}

func picksThreads(guard *trace.Guard) bool {
	for g := range guard.All() {
		if g.Condition.Poly.Has(symbolic.Thread) && !g.Condition.Poly.Has(symbolic.Block) {
			return true
		}
	}
	return false
}

// checkTileWidth reports a kernel that stores only at "blockIdx.x * width + threadIdx.x", in blocks that are narrower than that width.
func checkTileWidth(p *rules.Pass, b program.Binding, kernel *trace.Trace) {
	threads := b.Config.Block[0].Poly
	writes := slices.DeleteFunc(slices.Clone(kernel.Of(trace.Access)), func(e *trace.Event) bool { return !e.Write || !kernel.IsInput(e.Object) })
	if len(writes) == 0 || !threads.Equal(b.Config.Threads()) || b.Config.Grid[0].Poly.Is(1) {
		return
	}
	index := writes[0].Args[0].Offset()
	width := gpu.ItemsPerBlock(index, 0)
	isPlain := func(write *trace.Event) bool {
		_, _, isBounded := onlyBoundOf(write, index)
		return isBounded && write.Loop == nil && !isThroughACast(write.Args[0]) && write.Args[0].Offset().Equal(trace.BlockIdx[0].Mul(width).Add(trace.ThreadIdx[0]))
	}
	each, isKnown := b.Resolve(kernel, width).Int()
	if !isKnown || each <= threads.Constant() || slices.ContainsFunc(writes, func(write *trace.Event) bool { return !isPlain(write) }) {
		return
	}
	p.Report(rules.ConfigSite(b.Event, 1), "%s gives each block %d elements, one for each thread, but the block has only %d threads: the rest are never written",
		rules.LaunchName(b.Event), each, threads.Constant()).Related(writes[0].Site, "The store")
}
