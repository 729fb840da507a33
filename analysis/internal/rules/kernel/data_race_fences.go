package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkLastBlock reports blocks that count themselves as done with no fence, where the last of them goes on to read the others' results.
func checkLastBlock(p *rules.Pass, kernel *gpu.Kernel) {
	for _, test := range p.Trace.Of(trace.Test) {
		count := countOfBlocksIn(p.Trace, test)
		if count == nil || !kernel.IsForFirstThread(count) || mayOrderBlocks(p) {
			continue
		}
		if write, read := resultAround(p, count); write != nil {
			p.Report(count.Site, "The block counts itself as done with no fence, so the last block may read %s %s before this one's write arrives: add __threadfence() after the write",
				arrayName(read), rules.OnLine).Related(read.Site.Own(), "The last block reads here").Related(write.Site.Own(), "Each block writes here")
			return
		}
	}
}

// countOfBlocksIn returns the atomic whose result a test compares with the size of the grid, or nil. Those of libcu++ may order memory themselves.
func countOfBlocksIn(t *trace.Trace, test *trace.Event) *trace.Event {
	if len(test.Args) != 2 || !test.Args[0].Poly.Add(test.Args[1].Poly).Has(symbolic.GridSize) {
		return nil
	}
	for _, side := range test.Args {
		if ticket := ticketIn(side); ticket != nil && ticket.Site.Node.Kid(0).Is(syntax.Name) {
			accesses := t.Of(trace.Access)
			if i := slices.IndexFunc(accesses, func(e *trace.Event) bool { return e.Atomic && e.Site == ticket.Site }); i >= 0 {
				return accesses[i]
			}
		}
	}
	return nil
}

// resultAround returns the last write of a block's own part of global memory before an event, and a read of any part after it.
func resultAround(p *rules.Pass, count *trace.Event) (write, read *trace.Event) {
	for _, e := range slices.Backward(p.Trace.Events[:count.Seq]) {
		if e.Kind == trace.Call && !e.Followed && e.Site.Node.Outer().Parent.Is(syntax.Expression) || e.Site.Node.Is(syntax.Asm) {
			break // it may be the fence
		}
		if e.Kind != trace.Access || !e.Write || !isInGlobalMemory(p, e) || !e.Args[0].Poly.Has(symbolic.Block) {
			continue
		}
		for _, later := range p.Trace.UsesNear(e.Object, count) {
			if later.Kind == trace.Access && later.Seq > count.Seq && !later.Write && !later.Args[0].Poly.Equal(e.Args[0].Poly) {
				return e, later
			}
		}
	}
	return nil, nil
}
