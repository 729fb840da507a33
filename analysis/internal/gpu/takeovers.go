package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// askAsTakeover asks about a conflict in which one access may be of any element, so that any two threads that come to it will do.
func (t *timeline) askAsTakeover(c Conflict, given []expr) solve.Answer {
	return t.answered(t.ask(question{given: given, fault: t.All(), sampled: t.blockDim[:], wantLatent: true}), aboutHandovers, c.First, c.Second)
}

// changesHands reports whether a collective takes over, or gives back, storage that the whole block also uses as an array.
// It may use any part, so the subscripts do not matter.
func (t *timeline) changesHands(c Conflict) bool {
	storage := c.First
	if !storage.Scratch {
		storage = c.Second
	}
	return storage.Scratch && t.scope == model.Block && storage.Args[0].Offset().Is(0) && c.First.Args[0].Overlays(c.Second.Args[0])
}

// isTally reports whether threads count atomically in the bins that their data picks, while the block clears all bins or collects them.
func (t *timeline) isTally(c Conflict) bool {
	count, sweep := c.First, c.Second
	if !count.Atomic {
		count, sweep = sweep, count
	}
	if t.scope != model.Block || !count.Atomic || !isBin(count) || !sweepsArrayOf(sweep, count) {
		return false
	}
	isInOneLoop := c.Around == nil && count.Loop != nil && count.Loop == sweep.Loop
	return !isInOneLoop && !count.Guard.Contradicts(sweep.Guard)
}

// IsInBins reports whether data picks the element of an access, in a shared array that the whole block has cleared before.
func (k *Kernel) IsInBins(access *trace.Event) bool {
	return access.Object.Space == model.SharedMemory && isBin(access) && slices.ContainsFunc(k.Trace.UsesNear(access.Object, access), func(e *trace.Event) bool {
		return e.Kind == trace.Access && e.Seq < access.Seq && Clears(e) && sweepsArrayOf(e, access)
	})
}

// isBin reports whether data, or code out of sight, picks an element from an array of which no thread or warp has a part to itself.
func isBin(access *trace.Event) bool {
	start := arrayOf(access).Poly
	subscript := access.Args[0].Poly.Sub(start)
	return InFirstPass(subscript).Has(symbolic.Data|symbolic.Opaque) && !start.Has(symbolic.Thread) && !hasPartForWarp(subscript)
}

// sweepsArrayOf reports whether the threads go through the array of another access side by side, from its start.
func sweepsArrayOf(sweep, other *trace.Event) bool {
	start := arrayOf(sweep).Poly
	return !sweep.Scratch && start.Equal(arrayOf(other).Poly) && sweep.Args[0].Members() == other.Args[0].Members() &&
		InFirstPass(sweep.Args[0].Poly.Sub(start)).Equal(trace.ThreadIdx[0])
}

// hasPartForWarp reports whether a term of a subscript is made of the thread's place and no data.
func hasPartForWarp(subscript symbolic.Poly) bool {
	return slices.ContainsFunc(subscript.Terms(), func(term symbolic.Term) bool {
		return polyOf(term).Has(symbolic.Thread) && !polyOf(term).Has(symbolic.Block|symbolic.Data)
	})
}
