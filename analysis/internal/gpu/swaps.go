package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// swappedIn returns the pairs of pointers that a loop exchanges in each pass, and that are the same for the whole block.
func swappedIn(loop *trace.Loop) (pairs [][2]*trace.Counter) {
	const perThread = symbolic.Thread | symbolic.Scattered | symbolic.Opaque
	pointers := slices.DeleteFunc(slices.Clone(loop.Counters), func(c *trace.Counter) bool {
		isPointer := c.Head.Object != nil && c.Start.Object != nil
		return !isPointer || c.Next == nil || c.Start.Offset().Has(perThread)
	})
	for i, a := range pointers {
		for _, b := range pointers[:i] {
			if a.Next.Poly.Equal(b.Head.Poly) && b.Next.Poly.Equal(a.Head.Poly) {
				pairs = append(pairs, [2]*trace.Counter{a, b})
			}
		}
	}
	return pairs
}

// raceAcrossSwap finds a race between the use of one pointer of a pair and that of the other in the next pass, when it has the first one's place.
func (k *Kernel) raceAcrossSwap(scope model.Scope, pair [2]*trace.Counter, matters func(Conflict) bool) (Race, bool) {
	loop, buffer := pair[0].Loop, pair[0].Start.Object
	accesses := slices.DeleteFunc(slices.Clone(k.Trace.Events[loop.First:loop.Last+1]), func(e *trace.Event) bool {
		isOnPair := e.Object == pair[0].Head.Object || e.Object == pair[1].Head.Object
		return e.Kind != trace.Access || e.Maybe || !isOnPair
	})
	isCommon := buffer.Space == model.SharedMemory || k.Trace.IsInput(buffer) && k.isWorkedOnTogether(accesses)
	if !isCommon || loop.FirstPassOnly {
		return Race{}, false
	}
	for _, from := range k.starts() {
		t := k.sceneOf(from, forRaces).timelineOf(scope, buffer, accesses)
		for _, second := range accesses[:min(len(accesses), mostConflicts)] {
			for _, first := range slices.Backward(accesses[max(0, len(accesses)-mostConflicts):]) {
				c := Conflict{First: first, Second: second, Around: loop}
				if !t.meetsAfterSwap(c) || !matters(c) || t.whyNotCommon() != "" {
					continue
				}
				if race, isRace := t.findRace(c); isRace {
					return race, true
				}
			}
		}
	}
	return Race{}, false
}

func (t *timeline) meetsAfterSwap(c Conflict) bool {
	isDivided := t.isDivided(c.First.Seq, c.Around.Last+1) || t.isDivided(c.Around.First, c.Second.Seq)
	return c.First.Object != c.Second.Object && !isDivided && t.mayRace(c)
}
