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
	Fixable: true, OnDeclaration: checkAlgorithms,
	OnKernel: func(p *rules.Pass, kernel *gpu.Kernel) {
		if checkUsesOfReductions(p); !p.IsKernel() {
			return
		}
		checkBlockAtomics(p)
		checkLastBlock(p, kernel)
		checkGenerators(p)
		reported := map[*trace.Object]bool{}
		for _, write := range p.Trace.Of(trace.Access) {
			if write.Atomic && write.Loop != nil && mayBeALock(p.Trace, write) {
				return
			}
			object := write.Object
			isShared := object.Space == model.SharedMemory
			isGlobal := isInGlobalMemory(p, write)
			isOwnWrite := write.Write && !write.Scratch && !write.Maybe
			if !isOwnWrite || !isShared && !isGlobal {
				continue
			}
			if reported[object] || reportedRaces.Of(p)[object] != nil || isStrideBlamed(p, write) {
				continue
			}
			if checkReducedResult(p, write) {
				reported[object] = true
				continue
			}
			reported[object] = checkWrite(p, kernel, write, isGlobal)
		}
	},
}

// checkWrite reports the first race in which a write has a part.
func checkWrite(p *rules.Pass, kernel *gpu.Kernel, write *trace.Event, isGlobal bool) bool {
	switch {
	case !isGlobal && !write.Atomic && gpu.IsVolatile(write):
		return write.Stored != nil && checkCopy(p, kernel, write)
	case write.Atomic || gpu.IsVolatile(write):
		return isGlobal && checkPhases(p, kernel, write)
	case !isGlobal:
		return checkUpdate(p, kernel, write) || checkStore(p, kernel, write)
	case checkUpdate(p, kernel, write), checkInPlace(p, kernel, write), checkStore(p, kernel, write):
		return true
	}
	return checkPhases(p, kernel, write) || checkCommonElement(p, kernel, write)
}

// collisionAt finds two threads that make one access on one element, in a block or else in two.
func collisionAt(p *rules.Pass, access *trace.Event, passed symbolic.Sources) (gpu.Collision, bool) {
	if collision, found := p.Kernel().CollideIfPassed(access, access, false, passed); found {
		return collision, true
	}
	return collisionOfBlocksAt(p, access, passed)
}

func collisionOfBlocksAt(p *rules.Pass, access *trace.Event, passed symbolic.Sources) (gpu.Collision, bool) {
	if access.Object.Space == model.SharedMemory || mayOrderBlocks(p) {
		return gpu.Collision{}, false
	}
	return p.Kernel().CollideIfPassed(access, access, true, passed)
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
		if !g.Condition.Poly.Has(symbolic.Thread) {
			continue
		}
		if !ok || relation.Op == "==" {
			return true
		}
		if limit, isBounded := relation.Limit(trace.ThreadIdx[0]); isBounded && limit.Is(1) {
			return true
		}
	}
	return false
}

// mayOrderBlocks reports whether the kernel has, or may have, a way for blocks to wait for each other.
func mayOrderBlocks(p *rules.Pass) bool {
	return len(p.Trace.Of(trace.Fence)) > 0 || mayHoldGrid.Of(p)
}

// mayHoldGrid is true of a kernel that has, or may have, a barrier for more than a block.
var mayHoldGrid = rules.Fact[bool]{Compute: func(p *rules.Pass) bool {
	return p.Kernel().MayWaitUnseen() ||
		slices.ContainsFunc(p.Trace.Of(trace.Barrier), func(e *trace.Event) bool { return e.Scope > model.Block })
}}

func collidedElement(access *trace.Event, collision gpu.Collision) string {
	if access.Object.Space == model.SharedMemory && access.Object.Bytes == nil && !access.Object.Dynamic {
		return arrayName(access)
	}
	return subscripted(arrayName(access), []int64{collision.At})
}
