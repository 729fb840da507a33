package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkRows reports a block for each row, where the block is rounded up from the row's length and nothing bounds the thread.
func checkRows(p *rules.Pass) bool {
	for _, access := range p.Kernel().Subscripts() {
		offset := access.Args[0].Offset()
		if !offset.Has(symbolic.Thread) || !offset.Has(symbolic.Block) || !p.Kernel().IsComputed(offset) {
			continue
		}
		launches, _ := p.LaunchesOfKernel()
		for _, launch := range launches {
			if slices.ContainsFunc(launch.Calls, func(b program.Binding) bool { return passesEndOfRow(p, access, b) && !hasSizeIn(p, b, access) }) {
				blamedOnGuard.Of(p)[access] = true
				p.Report(access.Site, "Surplus threads %s past %s: the launch %s rounds the block up and nothing bounds this subscript",
					verbOrUpdate(access), rules.BufferOf(access), rules.OnLine).
					Related(launch.Own.Site.Own(), "This launch rounds the block up").Related(access.Site, "The access is made here")
				return true
			}
		}
	}
	return false
}

// passesEndOfRow reports whether each thread takes one element of a row, in a block that is rounded up from the row's length.
func passesEndOfRow(p *rules.Pass, access *trace.Event, b program.Binding) bool {
	thread := trace.ThreadIdx[0]
	return slices.ContainsFunc(gpu.RoundingsIn(b.Config.Block[0]), func(q gpu.Quotient) bool {
		scale, rest := gpu.CoefficientOf(access.Args[0].Offset(), thread)
		isInWholeWarps := b.Config.Block[0].Poly.Equal(q.Division.Poly.Mul(q.Divisor.Poly))
		isRow := !scale.Is(0) && rest.Has(symbolic.Block) && !rest.Has(symbolic.Thread) && b.Resolve(p.Trace, rest).DivisibleBy(q.Count.Poly.Mul(scale))
		return isInWholeWarps && isRow && !q.Count.Poly.IsConstant() && gpu.LeavesThreadsOver(b.Host, q) &&
			p.Kernel().ExposureOf(thread, symbolic.Int(0)).At(access.Path) && !b.Refutes(p.Trace, access.Guard)
	})
}

// hasSizeIn reports whether a launch passes the buffer of an access with its size in sight.
func hasSizeIn(p *rules.Pass, b program.Binding, access *trace.Event) bool {
	pointer := b.Pointer(p.Trace, access.Object)
	return pointer != nil && pointer.Object != nil && pointer.Object.Bytes != nil
}
