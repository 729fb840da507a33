package kernel

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var wrongGridStride = &rules.Rule{
	ID: "wrong-grid-stride", Summary: "A loop over the grid or the block does not share out its range", Severity: diag.Warning, Fixable: true,
	OnKernel: func(p *rules.Pass, kernel *gpu.Kernel) {
		for head := range p.Trace.LoopHeads() {
			checkSkippedStep(p, head)
			checkStandstill(p, head)
			checkPassCount(p, head)
			counter := upwardCounterOf(p, head.Loop)
			hasWrongStep := func(c *trace.Counter) bool { return checkStep(p, head, c, c == counter) }
			switch {
			case blamedLoops.Of(p)[head.Loop], slices.ContainsFunc(head.Loop.Counters, hasWrongStep), counter == nil:
			case !p.IsKernel() && !isOverGrid(counter):
			case isZeroInFirstThread(counter.Step.Poly): // each thread has a sequence of its own, as in a sieve
			case mayMissGrid(counter), mayMissBlock(p, counter):
				checkSharing(p, kernel, head, counter)
			case isOverGrid(counter):
				checkReturns(p, counter)
				checkStaleIndex(p, head, counter)
				checkAdvancedPointers(p, counter)
			case !counter.Start.Poly.Has(symbolic.Block):
				checkLoopOfOneBlock(p, head, counter)
				checkStaleIndex(p, head, counter)
			}
		}
		if len(blamedLoops.Of(p)) == 0 {
			checkIndexSpellings(p)
			if p.IsKernel() {
				checkBlockOffsets(p)
			}
		}
	},
}

func isOverGrid(c *trace.Counter) bool {
	return c.Start.Poly.Has(symbolic.Block) && c.Step.Poly.Has(symbolic.GridSize)
}

func checkSharing(p *rules.Pass, kernel *gpu.Kernel, head *trace.Event, counter *trace.Counter) {
	collision, found := kernel.ShareAValue(counter, head)
	if !found {
		return
	}
	advice, isOverBlock := "a loop over the grid starts at blockIdx.x * blockDim.x + threadIdx.x and steps by gridDim.x * blockDim.x", !counter.Start.Poly.Has(symbolic.Block)
	if isOverBlock {
		advice = "the step must pass over what all the threads of the block take"
	}
	blamedLoops.Of(p)[head.Loop] = true
	p.Report(endOf(head), "Both %s and %s come to %s = %d%s: %s",
		collision.First, collision.Second, counter.Name, collision.At, settingsText(collision.Settings), advice).
		Related(counter.Step.Site, "The step").HintIf(isOverBlock && !accumulates(p, head.Loop))
}

var blamedLoops = rules.Fact[map[*trace.Loop]bool]{Compute: func(*rules.Pass) map[*trace.Loop]bool { return map[*trace.Loop]bool{} }}

func isStrideBlamed(p *rules.Pass, e *trace.Event) bool {
	for loop := e.Loop; loop != nil; loop = loop.Outer {
		if blamedLoops.Of(p)[loop] {
			return true
		}
	}
	return false
}

// upwardCounterOf returns the counter that a loop adds to until it reaches an end that is the same for all threads, or nil.
func upwardCounterOf(p *rules.Pass, loop *trace.Loop) *trace.Counter {
	if loop.Guard == nil || !loop.Guard.IsLoop() {
		return nil
	}
	for g := range loop.Guard.All() {
		if isSecondEnd := g != loop.Guard && g.Statement == loop.Guard.Statement && loop.Changes(g.Condition.Poly); isSecondEnd {
			return nil
		}
	}
	relation, ok := trace.RelationOf(loop.Guard.Condition, loop.Guard.Holds, symbolic.Iteration)
	if !ok || relation.Op != "<" || !isSameForAll(relation.Right) || endsWithBlock(p, loop) {
		return nil
	}
	c := relation.Left.Uncast().Counter()
	if c == nil || c.Loop != loop || c.Op != "+" || c.Start.Poly.Has(symbolic.Iteration) {
		return nil
	}
	return c
}

// endsWithBlock reports whether a loop may be left where its block's part of the range ends.
func endsWithBlock(p *rules.Pass, loop *trace.Loop) bool {
	return loop.HasOtherExit && slices.ContainsFunc(p.Trace.Events[loop.First:loop.Last+1], func(e *trace.Event) bool {
		return isOrdering(e) && loop.Changes(e.Args[0].Poly) && e.Args[1].Poly.Has(symbolic.Block)
	})
}

// isSameForAll is also true of what every thread loads from one address.
func isSameForAll(v *trace.Value) bool {
	const varying = symbolic.Thread | symbolic.Block | symbolic.Iteration | symbolic.Data
	if load := v.Uncast(); load.Op == trace.OpLoad && len(load.Args) > 0 {
		return !load.Args[0].Poly.Has(varying | symbolic.Opaque)
	}
	return !v.Poly.Has(varying) || isGetter(v.Uncast())
}

// isGetter is true of the result of a call such as "column.size()" that was not followed.
func isGetter(v *trace.Value) bool {
	call := v.Site.Node
	return call.Is(syntax.Call) && len(call.Args()) == 0 && call.Kids[0].Is(syntax.Field)
}

// mayMissGrid reports whether a counter is meant to share out one range among all threads, but is not plainly right.
// Either its start is a global index or its step has the grid's size.
func mayMissGrid(c *trace.Counter) bool {
	start, step := c.Start.Poly, c.Step.Poly
	indexes, _ := gpu.GlobalIndexesIn(start)
	if !start.Has(symbolic.Block) || len(indexes) == 1 && step.DivisibleBy(trace.GridDim[indexes[0].Axis].Mul(indexes[0].Width)) {
		return false
	}
	scale, isPerThread := start.Part(symbolic.Thread).Over(trace.ThreadIdx[0])
	startsByBlock := len(indexes) == 1 && indexes[0].Width.Has(symbolic.BlockSize) || start.Sub(trace.ThreadIdx[0]).DivisibleBy(trace.BlockDim[0])
	stepsByBlock := startsByBlock && step.Has(symbolic.BlockSize) && !isWithinGroupOfBlocks(c)
	return isPerThread && !scale.Is(0) && (step.Has(symbolic.GridSize) || stepsByBlock)
}

// isWithinGroupOfBlocks reports whether a counter starts by "blockIdx.x % k" and steps by k blocks: each group then has a range of its own.
func isWithinGroupOfBlocks(c *trace.Counter) bool {
	return c.Start.Poly.Any(func(a *symbolic.Atom) bool {
		switch {
		case !a.Has(symbolic.Block):
		case a.Op() == "%", a.Op() == "/":
			return c.Step.Poly.DivisibleBy(a.Args()[1])
		case a.Op() == "&":
			return slices.ContainsFunc(a.Args(), func(mask symbolic.Poly) bool { return c.Step.Poly.DivisibleBy(mask.Plus(1)) })
		}
		return false
	})
}

// mayMissBlock reports whether a counter starts at a thread's or a warp's place, steps by a number, and alone picks what a pass writes.
// A pass that two of them make is then a plain repeat.
func mayMissBlock(p *rules.Pass, c *trace.Counter) bool {
	terms := c.Start.Poly.Terms()
	isOnePlace := len(terms) == 1 && len(terms[0].Atoms) == 1 && c.Start.Poly.Sources()&^symbolic.Thread == 0
	if !isOnePlace || !c.Step.Poly.IsConstant() {
		return false
	}
	place, isWritten := terms[0].Atoms[0], false
	for _, e := range p.Trace.Events[c.Loop.First : c.Loop.Last+1] {
		if e.Kind != trace.Access || !e.Write || e.Object.Local {
			continue
		}
		// What is left of the address when the counter is 0.
		rest := e.Args[0].Poly.Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) { return c.Start.Poly.Times(-1), atom.Same(c.Atom) })
		hasOtherPlace := rest.Any(place.Same) || place.Op() != "/" && rest.Has(symbolic.Thread) || rest.Has(symbolic.Data|symbolic.Opaque)
		if !c.Loop.Changes(e.Args[0].Poly) || hasOtherPlace {
			return false
		}
		isWritten = true
	}
	return isWritten
}

// accumulates reports whether a repeated pass of a loop changes its result.
func accumulates(p *rules.Pass, loop *trace.Loop) bool {
	addsUp := func(c *trace.Counter) bool { return c.Op == "" && c.Next != nil && c.Next.Uncast().Op == "+" }
	updates := func(e *trace.Event) bool {
		return e.Kind == trace.Access && e.Write && !e.Object.Local && (e.Atomic || !e.Site.Node.Outer().Parent.IsOp(syntax.Assign, "="))
	}
	return slices.ContainsFunc(loop.Counters, addsUp) || slices.ContainsFunc(p.Trace.Events[loop.First:loop.Last+1], updates)
}
