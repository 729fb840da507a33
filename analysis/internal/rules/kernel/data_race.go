package kernel

import (
	"slices"

	"cuda-lsp/analysis/diag"
	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

var dataRace = &rules.Rule{
	ID: "data-race", Summary: "Two threads use one element, one writes it, and no barrier could order them", Severity: diag.Warning,
	Fixable: true,
	OnKernel: func(p *rules.Pass, kernel *gpu.Kernel) {
		if checkUsesOfReductions(p); !p.IsKernel() {
			return
		}
		checkBlockAtomics(p)
		checkLastBlock(p, kernel)
		checkGenerators(p, kernel)
		reported := map[*trace.Object]bool{}
		for _, write := range p.Trace.Of(trace.Access) {
			if write.Atomic && write.Loop != nil && mayBeALock(p.Trace, write) {
				return
			}
			object := write.Object
			isShared := object.Space == model.SharedMemory
			isGlobal := isInGlobalMemory(p, write)
			if !write.Write || write.Scratch || write.Maybe || !isShared && !isGlobal || reported[object] || reportedRaces.Of(p)[object] != nil || isStrideBlamed(p, write) {
				continue
			}
			if checkReducedResult(p, write) {
				reported[object] = true
				continue
			}
			if !write.Atomic && !gpu.IsVolatile(write) {
				reported[object] = checkUpdate(p, kernel, write, isShared) || isGlobal && (checkInPlace(p, kernel, write) || checkStore(p, kernel, write))
			}
			reported[object] = reported[object] || isGlobal && checkPhases(p, kernel, write) ||
				isGlobal && !write.Atomic && !gpu.IsVolatile(write) && checkCommonElement(p, kernel, write)
		}
	},
}

// isInGlobalMemory is also true of a buffer whose pointer is loaded from a table that the launch gives.
func isInGlobalMemory(p *rules.Pass, access *trace.Event) bool {
	if p.Trace.IsInput(access.Object) || access.Object.Space == model.DeviceMemory {
		return true
	}
	entry := gpu.TableEntryOf(access)
	return entry != nil && p.Trace.IsInput(entry.Object)
}

// mayBeALock reports whether a loop may repeat an atomic until it has some result. A count whose result no test reads only hands out places.
func mayBeALock(t *trace.Trace, atomic *trace.Event) bool {
	if isUnused(atomic) {
		return false
	}
	isResult := func(v *trace.Value) bool {
		ticket := ticketIn(v)
		return ticket != nil && ticket.Site == atomic.Site
	}
	isTested := func(test *trace.Event) bool {
		return symbolic.IsComparison(test.Name) && slices.ContainsFunc(test.Args, isResult)
	}
	hasCountedPasses := slices.ContainsFunc(atomic.Loop.Counters, func(c *trace.Counter) bool { return c.Op == "+" })
	return !atomic.Is(model.Sums) || !hasCountedPasses || slices.ContainsFunc(t.Of(trace.Test), isTested)
}

func isUnused(atomic *trace.Event) bool { return atomic.Site.Node.Outer().Parent.Is(syntax.Expression) }

// isForOneThread reports whether a condition on the way to an event may pick a thread by its place.
func isForOneThread(e *trace.Event) bool {
	for g := range e.Guard.All() {
		relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread)
		if g.Condition.Poly.Has(symbolic.Thread) && (!ok || relation.Op == "==") {
			return true
		}
	}
	return false
}

// checkInPlace reports a write of an element that another block reads as its neighbour.
func checkInPlace(p *rules.Pass, kernel *gpu.Kernel, write *trace.Event) bool {
	written := write.Args[0]
	if !written.Poly.Has(symbolic.Block) || !written.Poly.Has(symbolic.Thread) {
		return false
	}
	for _, read := range p.Trace.UsesNear(write.Object, write) {
		if read.Kind != trace.Access || read.Write || read.Maybe || read.Args[0].Members() != written.Members() {
			continue
		}
		distance, isNeighbour := read.Args[0].Poly.Exceeds(written.Poly)
		if !isNeighbour || distance == 0 || mayOrderBlocks(p) {
			continue
		}
		if collision, found := kernel.Collide(write, read, true); found {
			p.Report(write.Site, "While %s writes %s, %s reads it %s%s: no barrier orders two blocks, so write to another buffer",
				collision.First, collidedElement(write, collision), collision.Second, rules.OnLine, settingsText(collision.Settings)).
				Related(read.Site.Own(), "Another block reads it here")
			return true
		}
	}
	return false
}

// mayOrderBlocks reports whether the kernel has, or may have, a way for blocks to wait for each other.
func mayOrderBlocks(p *rules.Pass) bool {
	return len(p.Trace.Of(trace.Fence)) > 0 || mayHoldGrid(p)
}

// mayHoldGrid reports whether the kernel has, or may have, a barrier for more than a block.
func mayHoldGrid(p *rules.Pass) bool {
	return p.Kernel().MayWaitUnseen() ||
		slices.ContainsFunc(p.Trace.Of(trace.Barrier), func(e *trace.Event) bool { return e.Scope > model.Block })
}

func collidedElement(access *trace.Event, collision gpu.Collision) string {
	if access.Object.Space == model.SharedMemory && access.Object.Bytes == nil && !access.Object.Dynamic {
		return arrayName(access)
	}
	return subscripted(arrayName(access), []int64{collision.At})
}
