package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkRisingCount reports a condition before a barrier for which each thread reads a global count that other blocks are raising.
func checkRisingCount(p *rules.Pass, barrier *trace.Event, blamed map[*trace.Value]bool) {
	if barrier.Maybe || !p.IsKernel() {
		return
	}
	for g := range barrier.Guard.All() {
		// Threads that have returned hold up no plain barrier.
		isHarmless := g.Exit == trace.ByStop || g.Exit == trace.ByReturn && !barrier.Scratch
		if g.Weak || isHarmless || blamed[g.Condition] || !g.Condition.Poly.Has(symbolic.Data) || g.Condition.Poly.Has(symbolic.Scattered) {
			continue
		}
		if update := updateOfCountIn(p.Trace, g.Condition); update != nil && mayHaveManyBlocks(p) && !mayOrderBlocks(p) {
			blamed[g.Condition] = true
			p.Report(conditionSite(g), "Each thread reads this count for itself while other blocks add to it, so only some may reach the barrier %s: let one thread read it for the block",
				rules.OnLine).Related(barrier.Site.Own(), "The barrier").Related(update.Site.Own(), "Blocks add to it here")
		}
	}
}

// updateOfCountIn returns an atomic sum on a word of global memory that a condition loads and that no block has to itself, or nil.
func updateOfCountIn(t *trace.Trace, condition *trace.Value) *trace.Event {
	for part := range condition.Parts() {
		if part.Op != trace.OpLoad || len(part.Args) == 0 || part.Args[0].Space() == model.SharedMemory || part.Args[0].Poly.Has(symbolic.Block|symbolic.Iteration) {
			continue
		}
		// A pointer that is kept in shared memory is loaded anew for each use, so the spelling decides.
		addsToIt := func(e *trace.Event) bool {
			if !e.Is(model.Sums) || e.Args[0].Members() != part.Args[0].Members() {
				return false
			}
			args := e.Site.Node.Args()
			return e.Args[0].Poly.Equal(part.Args[0].Poly) || len(args) > 0 && e.Site.At(args[0]).Text() == "&"+part.Site.Text()
		}
		accesses := t.Of(trace.Access)
		if i := slices.IndexFunc(accesses, addsToIt); i >= 0 {
			return accesses[i]
		}
	}
	return nil
}
