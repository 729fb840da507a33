package kernel

import (
	"fmt"
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkStep reports a loop whose start and step do not go together, by their spelling alone.
func checkStep(p *rules.Pass, head *trace.Event, c *trace.Counter, hasCommonEnd bool) bool {
	const varying = symbolic.Thread | symbolic.Block | symbolic.Iteration | symbolic.Data | symbolic.Opaque
	if head.Site.InCallee() || c.Op != "+" || c.Start.Poly.Has(symbolic.Iteration) || c.Step.Poly.Has(varying) {
		return false
	}
	for axis := range trace.Axes {
		mistake, problem := slipOfStep(p, c, axis)
		if problem == "" {
			mistake, problem = slipOfShare(p, c, axis, hasCommonEnd)
		}
		if problem == "" && hasCommonEnd && stepsOverGridInRow(p, c, axis) {
			mistake = slip{needsMoreBlocks: true}
			problem = "goes through its block's own row, but steps by the grid's threads and not the block's: elements are skipped"
		}
		if problem == "" {
			continue
		}
		_, step := inThreads(c)
		isHarmless, isKnown := compareInLaunches(p, step, mistake.meant)
		if isHarmless || mistake.needsMoreBlocks && (hasOneBlock(p, axis) || isForOneBlock(head)) {
			return false
		}
		blamedLoops.Of(p)[head.Loop] = true
		p.Report(endOf(head), "%s %s", rules.Quote(c.Name), problem).
			Related(c.Step.Site, "The step").Related(c.Start.Uncast().Site, "The start").
			HintIf(mistake.mixesAxes && !isKnown || mistake.needsSmallGrid && hasThreadsForAll(p, axis))
		return true
	}
	return false
}

// endOf returns the condition of a loop, or else the loop.
func endOf(head *trace.Event) trace.Site {
	if g := head.Loop.Guard; g != nil && g.IsLoop() && head.Site.Node.Holds(g.Condition.Site.Node) {
		return g.Condition.Site
	}
	return head.Site
}

// inThreads returns a counter's start and step as they are before both are divided by the size of a group of threads.
func inThreads(c *trace.Counter) (start, step symbolic.Poly) {
	a, b := c.Start.Poly.Atom(), c.Step.Poly.Atom()
	if a != nil && b != nil && a.Op() == "/" && b.Op() == "/" && a.Args()[1].Equal(b.Args()[1]) {
		return a.Args()[0], b.Args()[0]
	}
	return c.Start.Poly, c.Step.Poly
}

// slipOfStep returns the step that goes with a counter's start along an axis, and what is wrong with its own, or "".
func slipOfStep(p *rules.Pass, c *trace.Counter, axis int) (slip, string) {
	start, step := inThreads(c)
	name := trace.Axes[axis]
	index, blocks, threads := trace.GlobalIdx(axis), trace.GridDim[axis], trace.BlockDim[axis]
	stride := blocks.Mul(threads)
	isOneSize := step.Atom() != nil && step.Atom().Op() == "" && step.Has(symbolic.BlockSize|symbolic.GridSize)
	scale, isScaled := start.Part(symbolic.Thread).Over(trace.ThreadIdx[axis])
	startsInBlock := scale.Is(1) && isScaled && !start.Has(symbolic.Block|symbolic.Opaque)
	group := start.Atom()
	switch {
	case start.Equal(index) && isSlipOfStride(step, axis):
		return slip{meant: stride}, fmt.Sprintf("starts at the global index along %s, but its step is not gridDim.%[1]s * blockDim.%[1]s: elements are skipped or taken twice", name)
	case start.Equal(trace.ThreadIdx[axis]) && isOneSize && !step.Equal(threads), startsInBlock && step.Equal(blocks):
		return slip{meant: threads, mixesAxes: step.Has(symbolic.BlockSize)},
			fmt.Sprintf("starts at threadIdx.%s, but its step is not blockDim.%[1]s: elements are skipped or taken twice", name)
	case start.Has(symbolic.ThreadX<<axis) && !start.Has(symbolic.Block|symbolic.Opaque) && step.Any(blocks.Atom().Same) && p.IsKernel() && !tellsBlocksApart(p, axis):
		return slip{needsMoreBlocks: true}, fmt.Sprintf("steps over the whole grid, but starts at threadIdx.%s: every block takes the first one's elements, and the others' are skipped", name)
	case start.Equal(trace.BlockIdx[axis]) && isOneSize && !step.Equal(blocks):
		return slip{meant: blocks}, fmt.Sprintf("starts at blockIdx.%s, but its step is not gridDim.%[1]s: elements are skipped or taken twice", name)
	case start.Equal(trace.BlockIdx[axis].Add(trace.ThreadIdx[axis])) && step.Equal(stride):
		return slip{}, fmt.Sprintf("steps over the whole grid, but does not start at %s: elements are skipped or taken twice", spellIndex(axis))
	case step.Equal(stride) && isScaled && !scale.Is(0) && !scale.Is(1) && start.Equal(index.Mul(scale)):
		return slip{meant: stride.Mul(scale)}, "starts at a multiple of the global index, but its step is not multiplied too: elements are taken twice"
	case step.Equal(stride) && group != nil && group.Op() == "/" && group.Args()[0].Equal(index) && !group.Args()[1].Has(symbolic.Data):
		return slip{meant: symbolic.Fold("/", stride, group.Args()[1]), needsSmallGrid: true},
			"numbers groups of threads, but steps by the number of single threads: elements are skipped"
	}
	return slip{}, ""
}

// slipOfShare is like slipOfStep for a range that all blocks share: its step must be the number of blocks times what each takes.
func slipOfShare(p *rules.Pass, c *trace.Counter, axis int, hasCommonEnd bool) (slip, string) {
	start, step := inThreads(c)
	blocks := trace.GridDim[axis]
	isInsideOperation := start.Any(func(a *symbolic.Atom) bool { return a.Has(symbolic.Block) && a.Op() != "" && a.Op() != "/" })
	if start.Sources()&symbolic.Block != symbolic.BlockX<<axis || start.Has(symbolic.Data) || isInsideOperation {
		return slip{}, ""
	}
	each := gpu.ItemsPerBlock(start, axis)
	if each.Is(0) || each.Is(1) || each.Has(symbolic.GridSize) {
		return slip{}, ""
	}
	switch {
	case step.Equal(blocks):
		return slip{meant: blocks.Mul(each)},
			fmt.Sprintf("starts at a multiple of blockIdx.%s, but steps by gridDim.%[1]s alone: elements are taken twice", trace.Axes[axis])
	case hasCommonEnd && step.Equal(each) && start.Has(symbolic.Thread):
		return slip{meant: blocks.Mul(each), needsMoreBlocks: true},
			"starts at its block's offset, but steps by one block and not by the grid: each block takes the elements of all later ones too"
	}
	return slip{}, ""
}

// stepsOverGridInRow reports whether a counter starts within the block and steps over the grid, though each block has a whole row to itself.
func stepsOverGridInRow(p *rules.Pass, c *trace.Counter, axis int) bool {
	startsInBlock := c.Start.Poly.Has(symbolic.ThreadX<<axis) && !c.Start.Poly.Has(symbolic.Block|symbolic.Opaque)
	threads, isOverGrid := c.Step.Poly.Over(trace.GridDim[axis])
	if !startsInBlock || !isOverGrid || threads.Is(1) {
		return false
	}
	end, _ := trace.RelationOf(c.Loop.Guard.Condition, c.Loop.Guard.Holds, symbolic.Iteration)
	return slices.ContainsFunc(p.Trace.Events[c.Loop.First:c.Loop.Last+1], func(e *trace.Event) bool {
		if e.Kind != trace.Access || !c.Loop.Changes(e.Args[0].Poly) {
			return false
		}
		row := gpu.ItemsPerBlock(e.Args[0].Offset(), axis)
		// If the step does not name blockDim, a parameter may stand for it.
		isPitch := paramWithValue(p, row) != "" && threads.DivisibleBy(trace.BlockDim[axis])
		return !row.Is(0) && (row.DivisibleBy(end.Right.Poly) || isPitch)
	})
}

// inEveryLaunch reports whether some launch of the kernel is visible, and a condition holds of each.
func inEveryLaunch(p *rules.Pass, holds func(program.Binding) bool) bool {
	launches := p.AllBindings()
	return len(launches) > 0 && !slices.ContainsFunc(launches, func(b program.Binding) bool { return !holds(b) })
}

// hasOneBlock reports whether every visible launch has a single block along an axis.
func hasOneBlock(p *rules.Pass, axis int) bool {
	return inEveryLaunch(p, func(b program.Binding) bool { return b.Config.Grid[axis].Poly.Is(1) })
}

// hasThreadsForAll reports whether no visible launch is known to leave a loop a second pass: each has a grid that grows with the data.
func hasThreadsForAll(p *rules.Pass, axis int) bool {
	return inEveryLaunch(p, func(b program.Binding) bool {
		blocks := b.Config.Grid[axis]
		for part := range blocks.Parts() {
			if _, divides := gpu.QuotientOf(part); divides && !blocks.Poly.IsConstant() {
				return blocks.Uncast().Op != "min"
			}
		}
		return false
	})
}

// isSlipOfStride is true of a sum of the two sizes, and of a product of two sizes that are not those of the grid and the block along an axis.
func isSlipOfStride(step symbolic.Poly, axis int) bool {
	blocks, threads := trace.GridDim[axis], trace.BlockDim[axis]
	terms := step.Terms()
	isProduct := len(terms) == 1 && len(terms[0].Atoms) == 2 && terms[0].Coefficient == 1 && terms[0].Atoms[0].Op() == "" && terms[0].Atoms[1].Op() == ""
	areSizes := isProduct && terms[0].Atoms[0].Has(symbolic.BlockSize|symbolic.GridSize) && terms[0].Atoms[1].Has(symbolic.BlockSize|symbolic.GridSize)
	return step.Equal(blocks.Add(threads)) || areSizes && !step.Equal(blocks.Mul(threads))
}
