package launch

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

var gridMismatch = &rules.Rule{
	ID: "grid-mismatch", Summary: "A grid or a block does not fit the work that its kernel shares out", Severity: diag.Warning,
	OnFunction: func(p *rules.Pass) {
		for launch := range p.Own(trace.Launch) {
			for axis := range trace.Axes {
				if !checkWiderBlocks(p, launch, axis) && !checkCount(p, launch, axis) {
					checkExtent(p, launch, axis)
				}
				checkMissingAxis(p, launch, axis)
				checkMixedAxes(p, launch, axis)
				checkCappedGrid(p, launch, axis)
				checkThreadsAsBlocks(p, launch, axis)
			}
			checkCappedBlock(p, launch)
			checkHalving(p, launch)
			checkBuiltWidth(p, launch)
			checkStaticGrid(p, launch)
		}
	},
}

// checkWiderBlocks reports a grid that is sized for wider blocks than it gets, for a kernel that takes one element in each thread.
func checkWiderBlocks(p *rules.Pass, launch *trace.Event, axis int) bool {
	blocks, _ := gpu.Uncapped(launch.Config.Grid[axis])
	q, divides := gpu.QuotientOf(blocks)
	if !divides {
		return false
	}
	threads, threadsKnown := launch.Config.Block[axis].Int()
	divisor, divisorKnown := q.Divisor.Int()
	if !threadsKnown || !divisorKnown || divisor <= threads {
		return false
	}
	kernel := p.KernelOf(launch)
	if kernel == nil || kernel.UsesGridSize || !takesOneElementEach(kernel, program.Binding{Event: launch, Host: p.Trace}, axis, q.Count.Poly) {
		return false
	}
	p.Report(rules.ConfigSite(launch, 0), "The grid is sized for blocks of %d threads, but they have %d, and %s takes one element in each: the rest are never processed",
		divisor, threads, rules.LaunchName(launch)).Related(q.Division.Site, "The division is made here")
	return true
}

// takesOneElementEach reports whether every write of a kernel to its buffers is to the element of the thread's global index,
// under a test of that index against the count.
func takesOneElementEach(kernel *trace.Trace, b program.Binding, axis int, count symbolic.Poly) bool {
	writes := slices.DeleteFunc(slices.Clone(kernel.Of(trace.Access)), func(e *trace.Event) bool { return !e.Write || e.Object.Local })
	index := trace.GlobalIdx(axis)
	isOwnElement := func(write *trace.Event) bool {
		indexes, rest := gpu.IndexesOf(kernel, write)
		isPlain := len(indexes) == 1 && indexes[0].Poly.Equal(index) && indexes[0].Scale.Is(1) && rest.Is(0) && !isThroughACast(write.Args[0])
		return isPlain && isBelow(kernel, b, write, index, count)
	}
	return len(writes) > 0 && !slices.ContainsFunc(writes, func(write *trace.Event) bool { return !isOwnElement(write) })
}

func isThroughACast(address *trace.Value) bool {
	for ; address != nil; address = address.From() {
		if address.Op == trace.OpCast {
			return true
		}
	}
	return false
}

func isBelow(kernel *trace.Trace, b program.Binding, e *trace.Event, index, count symbolic.Poly) bool {
	for g := range e.Guard.All() {
		if relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Block); ok {
			if limit, bounds := relation.Limit(index); bounds && b.Resolve(kernel, limit).Equal(count) {
				return true
			}
		}
	}
	return false
}
