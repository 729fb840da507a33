package kernel

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// checkPhases reports a write that a later part of the kernel counts on, though another block runs that part.
func checkPhases(p *rules.Pass, kernel *gpu.Kernel, write *trace.Event) bool {
	for _, later := range p.Trace.UsesNear(write.Object, write) {
		isLater := later.Kind == trace.Access && later.Seq > write.Seq && !later.Maybe
		isOther := isLater && later.Args[0].Members() == write.Args[0].Members()
		// Whether two writes into an array meet depends on how its sizes are tied, which is often out of sight.
		mayWriteElsewhere := later.Write && !later.Atomic && !later.Args[0].Offset().IsConstant()
		mayMeet := isOther && !mayWriteElsewhere
		areBothUpdates := write.Atomic && later.Write
		if !mayMeet || areBothUpdates {
			continue
		}
		if later.Guard.Contradicts(write.Guard) || mayWaitBehindFence(p, write, later) {
			continue
		}
		hasBarrier := p.Trace.Between(write, later, func(e *trace.Event) bool { return e.Kind == trace.Barrier && e.Scope >= model.Block })
		isSameElement := later.Args[0].Poly.Equal(write.Args[0].Poly)
		isReadAtOnce := isSameElement && !hasBarrier && readsOwnSum(write, later)
		if write.Is(model.Sums) && (isReadAtOnce || readsSumOfBlocks(p, write, later)) {
			advice := "the sum is complete only after the launch"
			if isReadAtOnce && later.Args[0].Type.Element().IsInteger() {
				advice = "for a number of this thread's own, use the value that the atomic returns"
			}
			p.Report(later.Site, "This reads an element of %s that other threads may still be adding to %s: %s",
				arrayName(later), rules.OnLine, advice).Related(write.Site.Own(), "Threads add to it here")
			return true
		}
		storesNumber := write.Stored != nil && (write.Stored.Poly.IsConstant() || write.Stored.IsReal)
		isCleared := later.Atomic && storesNumber
		why := "__syncthreads holds only one block"
		if !hasBarrier && !isCleared {
			if why = "blocks run in any order and a fence waits for none"; !gathersFromBlocks(later) {
				continue
			}
		}
		staysWithThread := isSameElement && kernel.IsOwnElement(write)
		if staysWithThread || isRepeated(write, later) || mayHoldGrid.Of(p) {
			continue
		}
		if collision, found := kernel.Collide(write, later, true); found {
			p.Report(later.Site, "%s may %s %s before %s %ss it %s%s: %s, so do the first part in an earlier launch",
				capitalised(collision.Second), verbOrUpdate(later), collidedElement(write, collision), collision.First, verbOrUpdate(write),
				rules.OnLine, settingsText(collision.Settings), why).Related(write.Site.Own(), "Another block does this")
			return true
		}
	}
	return false
}

// mayWaitBehindFence reports whether a kernel has a fence, and between two accesses something that may tell a block of the others' progress.
// A fence alone waits for no other block.
func mayWaitBehindFence(p *rules.Pass, write, later *trace.Event) bool {
	mayObserve := func(e *trace.Event) bool {
		if e.Kind != trace.Access || e.Object.Space == model.SharedMemory {
			return e.Kind == trace.Call && !e.Followed || e.Site.Node.Is(syntax.Asm)
		}
		mayPoll := !e.Write && e.Loop != nil && !e.Loop.Changes(e.Args[0].Poly)
		mayReadSignal := gpu.IsVolatile(e) && !e.Write && !gathersFromBlocks(e)
		drawsTicket := e.Atomic && !isUnused(e)
		return mayPoll || mayReadSignal || drawsTicket
	}
	if len(p.Trace.Of(trace.Fence)) == 0 {
		return false
	}
	isAtEitherEnd := mayObserve(write) || mayObserve(later)
	return isAtEitherEnd || write.CommonLoop(later) != nil || p.Trace.Between(write, later, mayObserve)
}

// gathersFromBlocks reports whether a read takes an element for each block of the grid, and not to test it.
func gathersFromBlocks(read *trace.Event) bool {
	if read.Write || read.Guard == nil || isInCondition(read) {
		return false
	}
	bound, ok := trace.RelationOf(read.Guard.Condition, read.Guard.Holds, symbolic.Iteration|symbolic.Thread)
	return ok && bound.Right.Poly.Has(symbolic.GridSize) && bound.Left.Poly.Equal(read.Args[0].Offset())
}

// isRepeated reports whether every block writes the same values to the same elements, and so needs no other's.
func isRepeated(write, later *trace.Event) bool {
	if write.Atomic || later.Write || write.Args[0].Poly.Has(symbolic.Block) {
		return false
	}
	for g := range write.Guard.All() {
		if g.Condition.Poly.Has(symbolic.Block) && trace.CommonGuard(later.Guard, g) != g {
			return false
		}
	}
	return true
}

// readsOwnSum reports whether a thread that has just added to an element which many share reads it for more than a test.
func readsOwnSum(sum, read *trace.Event) bool {
	return !sum.Args[0].Poly.Has(symbolic.Thread) && !gpu.IsVolatile(read) && !isInCondition(read)
}

func isInCondition(e *trace.Event) bool {
	return e.Site.Node.Enclosing(syntax.If, syntax.While, syntax.DoWhile).Kid(0).Holds(e.Site.Node)
}

// readsSumOfBlocks reports whether the blocks along x, which have different data, all add to the same elements and then each read them back.
func readsSumOfBlocks(p *rules.Pass, sum, read *trace.Event) bool {
	const unknown = symbolic.Data | symbolic.Opaque
	if !gpu.HaveOneShape(sum, read) || gpu.InFirstPass(sum.Args[0].Poly).Has(symbolic.BlockX|unknown) || gpu.IsVolatile(read) || isInCondition(read) {
		return false
	}
	common := sum.Path.Common(read.Path)
	mayPickBlock := func(step *trace.Path) bool {
		return step.Condition == nil || gpu.InFirstPass(step.Condition.Poly).Has(symbolic.Block|unknown)
	}
	return !slices.ContainsFunc(read.Path.Since(common), mayPickBlock) && !isForOneBlock(sum) && tellsBlocksApart(p, 0) && mayHaveManyBlocks(p) && !mayHoldGrid.Of(p)
}

func verbOrUpdate(access *trace.Event) string {
	if access.Atomic {
		return "update"
	}
	return rules.VerbOf(access)
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
