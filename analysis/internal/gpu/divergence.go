package gpu

import (
	"cmp"
	"iter"
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// Split is what the solver found of a condition that guards a barrier.
type Split struct {
	// Launch is nil if none is in sight.
	Launch *program.Binding
	// Arrives and Misses are two threads of one block, or two blocks, of which the condition lets only the first through.
	// They are empty if the condition depends on what is not known, and so may or may not differ.
	Arrives, Misses string
	// Latent is set if that needs particular inputs.
	Latent bool
}

// Splits yields, for each launch in which a condition is not seen to be the same for a whole block, how it may differ.
// At a barrier of the grid, a condition on the block alone must be the same for all blocks.
func (k *Kernel) Splits(barrier *trace.Event, g *trace.Guard, pairing Pairing) iter.Seq[Split] {
	return func(yield func(Split) bool) {
		if barrier.Path.Len() > longestPath {
			return
		}
		for _, from := range k.starts() {
			if split, differs := k.sceneOf(from, forDivergence).findSplit(barrier, g, pairing); differs && !yield(split) {
				return
			}
		}
	}
}

func (s *scene) findSplit(barrier *trace.Event, g *trace.Guard, pairing Pairing) (Split, bool) {
	const about = "can only some threads reach it"
	first := s.thread(0).anywhere(barrier)
	other, differing := s.thread(1), symbolic.Thread
	isBetweenBlocks := PicksBlocks(barrier, g)
	if isBetweenBlocks {
		other, differing = s.threadOfAnyBlock(), symbolic.Thread|symbolic.Block
	}
	second := other.in(barrier.Loop, s.thread(0).anyPass)
	given := first.reaches(barrier.Path)
	if slices.ContainsFunc(given, isFalse) {
		return Split{}, false
	}
	condition := first.condition(g.Condition)
	if why := s.whyUnknown(condition); why != "" || s.rolesIn(condition).has(test) {
		why = cmp.Or(why, s.whyUnknown(first.operand(g.Condition)), fromMemory)
		s.answered(solve.Answer{Why: why}, about, barrier)
		return Split{Launch: s.launch}, true
	}
	for outer := range g.All() {
		// The second thread comes as far as this condition.
		if outer != g && !outer.Weak && outer.Condition.Poly.Has(differing) {
			given = append(given, s.withTruth(second.condition(outer.Condition), outer.Holds))
		}
	}
	fault := s.withTruth(second.condition(g.Condition), !g.Holds)
	if pairing != InBlock {
		fault = s.All(fault, first.isPaired(second, barrier, pairing))
	}
	isOfWholeWarp := barrier.Kind == trace.Collective // as its mask says, whatever the block's size is
	if isOfWholeWarp && len(s.inputsIn(s.blockDim[:]...)) > 0 {
		given = append(given, s.Binary(">=", s.threadCount(), s.number(model.WarpSize)))
	}
	for axis, size := range s.blockDim {
		if g.Condition.Poly.Has(symbolic.ThreadX<<axis) && !g.Condition.Poly.Has(symbolic.BlockSize) && len(s.inputsIn(size)) > 0 {
			given = append(given, s.Binary(">", size, s.number(1))) // or the kernel would not ask
		}
	}
	q := question{given: given, fault: fault, sampled: append(s.positional(testsIn(fault)), s.limits...), wantLatent: true}
	answer := s.answered(s.ask(q), about, barrier)
	// A test that skips some passes would have no point if no block came to where it holds.
	skipsPasses := !g.IsLoop() && g.Exit != trace.ByReturn && g.Condition.Poly.Has(symbolic.Iteration)
	if isSure := answer.Verdict == solve.Witnessed && !answer.Latent; isSure && !skipsPasses && s.hasLooseGrid(fault) {
		// The real grid may end before the block of the witness, but it has a first one.
		q.fault = s.All(fault, s.Not(s.blockIdx[0]), s.Not(s.blockIdx[1]), s.Not(s.blockIdx[2]))
		inFirstBlock := s.answered(s.ask(q), about, barrier)
		answer.Latent = inFirstBlock.Verdict != solve.Witnessed || inFirstBlock.Latent
	}
	if answer.Verdict != solve.Witnessed {
		isSettled := answer.Verdict == solve.Proved || answer.Why == solve.DependsOnInputs && s.launch != nil
		return Split{Launch: s.launch}, !isSettled
	}
	w := witness{s, answer.Witness}
	if isBetweenBlocks {
		return Split{s.launch, w.position(first.blockIdx, s.gridDim), w.position(second.blockIdx, s.gridDim), answer.Latent}, true
	}
	return Split{s.launch, w.threadOf(first), w.threadOf(second), answer.Latent || s.guessed && !isOfWholeWarp}, true
}

// PicksBlocks reports whether a condition on the way to a barrier of the grid lets whole blocks through or not.
func PicksBlocks(barrier *trace.Event, g *trace.Guard) bool {
	place := g.Condition.Poly
	return barrier.Scope == model.Grid && place.Has(symbolic.Block) && !place.Has(symbolic.Thread|symbolic.Scattered)
}

// hasLooseGrid reports whether a condition depends on the block, and the grid on inputs that the condition does not.
func (s *scene) hasLooseGrid(condition expr) bool {
	own := s.inputsIn(condition)
	return s.rolesIn(condition).has(blockIndex) &&
		slices.ContainsFunc(s.inputsIn(s.gridDim[:]...), func(symbol *symbolic.Symbol) bool { return !slices.Contains(own, symbol) })
}

// testsIn takes a condition apart into its comparisons.
func testsIn(e expr) (tests []expr) {
	if e.Op != symbolic.And && e.Op != symbolic.Or && e.Op != symbolic.Not {
		return []expr{e}
	}
	for _, arg := range e.Args {
		tests = append(tests, testsIn(arg)...)
	}
	return tests
}
