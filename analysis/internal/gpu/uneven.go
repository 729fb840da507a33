package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// The code may show that a number which it leaves open takes certain values. Samples without those would then hide a fault.

// roundedUp returns the inputs from which the launch rounds up, as it need not if they were whole blocks.
func (s *scene) roundedUp() []*symbolic.Symbol {
	if s.uneven != nil || s.purpose != forBounds || s.launch == nil || s.launch.Config == nil {
		return s.uneven
	}
	s.uneven = []*symbolic.Symbol{}
	for _, size := range slices.Concat(s.launch.Config.Grid[:], s.launch.Config.Block[:]) {
		for _, q := range RoundingsIn(size) {
			if q.Count.Poly.Atom() != nil && LeavesThreadsOver(s.launch.Host, q) {
				s.uneven = append(s.uneven, s.fromHost(q.Count.Poly).Symbol)
			}
		}
	}
	return s.uneven
}

// hasCappedBlock reports whether the block is "min(count, most)", which it need not be if the count stayed small.
func (s *scene) hasCappedBlock() bool {
	if s.launch == nil {
		return false
	}
	count, most := Uncapped(s.launch.Config.Block[0])
	return most > 1 && !count.Poly.IsConstant()
}

// hasRoundedBlock reports whether the block is rounded up from a count, which must then fit in one.
func (s *scene) hasRoundedBlock() bool {
	return s.launch != nil && !s.hasCappedBlock() && slices.ContainsFunc(s.inputsIn(s.blockDim[0]), func(count *symbolic.Symbol) bool {
		return slices.Contains(s.roundedUp(), count)
	})
}

// hasChosenBlock reports whether the host picks the block's width among numbers, each of which it then means to use.
func (s *scene) hasChosenBlock() bool {
	return s.launch != nil && isAmongNumbers(s.launch.Config.Block[0].Poly)
}

func isAmongNumbers(p symbolic.Poly) bool {
	if choice := p.Atom(); choice != nil && choice.Op() == trace.OpChoice {
		return isAmongNumbers(choice.Args()[1]) && isAmongNumbers(choice.Args()[2])
	}
	return p.IsConstant()
}

// countsWholeBlocks reports whether a size divides the grid's count by whole blocks. Small samples would leave it 0.
func (s *scene) countsWholeBlocks(size symbolic.Poly) bool {
	return size.Any(isQuotient) && slices.ContainsFunc(RoundingsIn(s.launch.Config.Grid[0]), func(q Quotient) bool {
		return LeavesThreadsOver(s.launch.Host, q) && size.Any(func(atom *symbolic.Atom) bool {
			if !isQuotient(atom) {
				return false
			}
			_, isOfCount := atom.Args()[0].Exceeds(q.Count.Poly)
			return isOfCount && DivisorOf(atom).DivisibleBy(q.Divisor.Poly)
		})
	})
}

// handlesTail reports whether the kernel goes through a buffer in vectors and then takes the elements that are left one by one,
// though each row starts at a multiple of their count.
func (k *Kernel) handlesTail(vector *trace.Event) bool {
	offset := vector.Args[0].ByteOffset()
	splitsRow := func(atom *symbolic.Atom) bool {
		isSplit := (atom.Op() == "/" || atom.Op() == "%" || atom.Op() == "&" || atom.Op() == ">>") && atom.Args()[1].IsConstant()
		if !isSplit || atom.Has(varying) || atom.Args()[0].Atom() == nil {
			return false
		}
		rows, _ := offset.Quotient(atom.Args()[0])
		return rows.Has(symbolic.Block | symbolic.Thread | symbolic.Iteration)
	}
	return slices.ContainsFunc(k.Trace.UsesNear(vector.Object, vector), func(e *trace.Event) bool {
		return e.Kind == trace.Access && wideningOf(e.Args[0]) == nil && e.Guard.Implies(beforeLoop(vector)) && e.Args[0].Offset().Any(splitsRow)
	})
}

// beforeLoop returns the conditions of an event, without those that only count threads or passes.
func beforeLoop(e *trace.Event) *trace.Guard {
	return e.Guard.Rebased(nil, nil, func(g *trace.Guard) bool { return !g.Condition.Poly.Has(symbolic.Thread | symbolic.Iteration) })
}

// followsAnyCount reports whether a region of dynamic shared memory starts after as many narrower elements as an argument says,
// and neither the kernel nor its launch looks at that argument's remainder.
func (s *scene) followsAnyCount(cast *trace.Value) bool {
	start := cast.ByteOffset()
	if !cast.Object.Dynamic || s.launch == nil || start.Has(varying|symbolic.TypeSize) || len(start.Terms()) != 1 || len(start.Terms()[0].Atoms) != 1 {
		return false
	}
	count := start.Terms()[0].Atoms[0]
	input, isInput := s.kernel.Trace.Inputs[count.Hash()]
	given := s.launch.Resolve(s.kernel.Trace, count.Poly())
	return isInput && input.Template == "" && given.Atom() != nil && !given.SharesUnknown(s.launch.Config.Threads()) &&
		!TakesRemainder(s.kernel.Trace, Quotient{Count: &trace.Value{Poly: count.Poly()}}) && !TakesRemainder(s.launch.Host, Quotient{Count: &trace.Value{Poly: given}})
}

func withLargeInputs(choice sample) sample {
	choice.inputs, choice.sizes = []int64{4096}, 0
	return choice
}

func withInputsOfOneBlock(choice sample) sample {
	choice.inputs, choice.sizes = []int64{choice.inputs[0] % 500}, 0
	return choice
}

func withSeveralBlocks(choice sample) sample {
	choice.inputs = []int64{choice.inputs[0] + model.MaxBlockThreads}
	return withOddInputs(choice)
}

func withOddInputs(choice sample) sample {
	choice.inputs, choice.sizes = []int64{choice.inputs[0] + 64 | 1}, 0
	return withWholeWarp(choice)
}

func withWholeWarp(choice sample) sample {
	if choice.row == 1 {
		choice.row, choice.tile = 32, [3]int64{8, 4, 1}
	}
	return choice
}

// withoutChars takes a type whose size is open for a number that is wider than a byte.
func withoutChars(choice sample) sample {
	choice.typeSize = min(max(choice.typeSize, 2), 8)
	return choice
}
