package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkSignals reports one thread that tells other blocks, by a fence and an atomic, that its whole block's results are there.
func checkSignals(p *rules.Pass, kernel *gpu.Kernel) {
	for _, fence := range p.Trace.Of(trace.Fence) {
		signal := signalAfter(kernel, fence)
		if signal == nil {
			continue
		}
		write := othersWriteBefore(p.Trace, fence, signal)
		if write == nil {
			continue
		}
		if threads, found := kernel.Unordered(write, signal); found {
			p.Report(signal.Site, "%s counts its block as done while %s may not yet have written %s %s: a fence waits for no other thread, so add __syncthreads()",
				capitalised(threads.Second), threads.First, arrayName(write), rules.OnLine).Related(write.Site.Own(), "Other threads write here").
				Related(fence.Site.Own(), "The fence").Offer("Add __syncthreads()", addBarrier(p, gpu.Conflict{First: write, Second: signal})...)
		}
	}
}

func holdsBlock(e *trace.Event) bool {
	return e.Scope >= model.Block && (e.Kind == trace.Barrier || e.Scratch)
}

// signalAfter returns the atomic of one thread on global memory that comes straight after a fence, or nil.
func signalAfter(kernel *gpu.Kernel, fence *trace.Event) *trace.Event {
	for e := range kernel.Trace.Until(fence, holdsBlock) {
		if e.Kind == trace.Access && e.Atomic {
			isCount := e.Is(model.Sums) && e.Object.Space != model.SharedMemory && !e.Args[0].Poly.Has(symbolic.Thread)
			if !isCount || !e.Guard.Implies(fence.Guard) || !kernel.IsForFirstThread(e) {
				return nil
			}
			return e
		}
	}
	return nil
}

// othersWriteBefore returns the last write to global memory before a fence, if it is made by other threads than the signal's and no barrier follows it.
func othersWriteBefore(t *trace.Trace, fence, signal *trace.Event) *trace.Event {
	for _, e := range slices.Backward(t.Events[:fence.Seq]) {
		if holdsBlock(e) {
			break
		}
		if e.Kind == trace.Access && e.Write && t.IsInput(e.Object) && e.Args[0].Poly.Has(symbolic.Thread) && !e.Guard.Implies(signal.Guard) {
			return e
		}
	}
	return nil
}
