package kernel

import (
	"fmt"
	"slices"

	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// slip is a way to get a global index or a step wrong, with the same built-in variables or their neighbours.
type slip struct {
	// meant and spelled give the right value.
	meant   symbolic.Poly
	spelled string
	// mixesAxes is set if it does no harm in a square block, which is the usual kind.
	mixesAxes bool
	// needsMoreBlocks is set if it does no harm in a single block, and needsSmallGrid if none in a grid that covers the data.
	needsMoreBlocks, needsSmallGrid bool
}

// indexSlips holds them by the hash of the wrong value.
var indexSlips = func() map[uint64]slip {
	slips := map[uint64]slip{}
	for axis := range trace.Axes {
		thread, block, width := trace.ThreadIdx[axis], trace.BlockIdx[axis], trace.BlockDim[axis]
		right := slip{meant: trace.GlobalIdx(axis), spelled: spellIndex(axis)}
		for _, wrong := range []symbolic.Poly{
			block.Mul(trace.GridDim[axis]).Add(thread), block.Add(width).Add(thread), block.Mul(thread).Add(width), block.Mul(width).Mul(thread),
		} {
			slips[wrong.Hash()] = right
		}
		right.mixesAxes = true
		for other := range trace.Axes {
			if other != axis {
				slips[block.Mul(trace.BlockDim[other]).Add(thread).Hash()] = right
			}
		}
	}
	return slips
}()

// checkIndexSpellings reports the variables that are meant to hold a global index, and do not.
func checkIndexSpellings(p *rules.Pass) {
	blamed := map[uint64]bool{}
	for store := range p.Own(trace.Store) {
		index := store.Args[0].Poly
		if _, isWrong := indexSlips[index.Hash()]; !isWrong {
			index = unscaled(index)
		}
		mistake, isWrong := indexSlips[index.Hash()]
		if !isWrong || blamed[index.Hash()] {
			continue
		}
		blamed[index.Hash()] = true
		isHarmless, isKnown := compareInLaunches(p, index, mistake.meant)
		p.Report(store.Site, "%s is not %s, so threads share some elements and miss others", rules.Quote(store.Name), mistake.spelled).
			HintIf(isHarmless || mistake.mixesAxes && !isKnown).StrictIf(isHarmless && mistake.mixesAxes)
	}
}

// unscaled returns the part of a sum that depends on a thread's place along one axis, as it is before it is multiplied.
func unscaled(sum symbolic.Poly) symbolic.Poly {
	for axis, thread := range trace.ThreadIdx {
		place := sum.Part((symbolic.ThreadX | symbolic.BlockX) << axis)
		scale, _ := place.Quotient(thread)
		if index, exact := place.Over(scale); exact && place.Has(symbolic.Block) {
			return index
		}
	}
	return sum
}

func spellIndex(axis int) string {
	return fmt.Sprintf("blockIdx.%s * blockDim.%[1]s + threadIdx.%[1]s", trace.Axes[axis])
}

// compareInLaunches reports whether every visible launch makes two values equal, and whether there is any.
func compareInLaunches(p *rules.Pass, a, b symbolic.Poly) (areEqual, isKnown bool) {
	launches := p.AllBindings()
	differ := func(launch program.Binding) bool {
		return !launch.Resolve(p.Trace, a).Equal(launch.Resolve(p.Trace, b))
	}
	differSurely := func(launch program.Binding) bool {
		return differ(launch) && launch.Config.Threads().IsConstant()
	}
	return len(launches) > 0 && !slices.ContainsFunc(launches, differ), slices.ContainsFunc(launches, differSurely)
}
