package kernel

import (
	"slices"

	"cuda-lsp/analysis/internal/gpu"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/rules"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// checkStore reports an element to which many threads each write a value of their own.
func checkStore(p *rules.Pass, kernel *gpu.Kernel, write *trace.Event) bool {
	isShared, isCommon := write.Object.Space == model.SharedMemory, !write.Args[0].Poly.Has(symbolic.Thread|symbolic.Data|symbolic.Opaque)
	if isShared {
		isCommon = write.Args[0].Offset().IsConstant()
	}
	if write.Stored == nil {
		return false
	}
	if !isCommon {
		return isShared && (checkForgottenAxis(p, kernel, write) || checkCopy(p, kernel, write))
	}
	ticket := ticketIn(write.Stored)
	keepsTicket := ticket != nil && write.Args[0].Offset().IsConstant()
	if keepsTicket && !isForOneThread(write) && !isTested(write, ticket) {
		p.Report(write.Site, "Every thread that draws a number from the atomic %s writes it to this one element, and the last to write need not have the greatest: use atomicMax, or read the counter afterwards",
			rules.OnLine).Related(ticket.Site.Own(), "The atomic")
		return true
	}
	if isOwnVerdict(p, write) {
		p.Report(write.Site, "Each thread stores a true or false of its own in this one flag, so one thread's false can erase another's true: store only the value that is to win")
		return true
	}
	isOwn, _ := gpu.LoadsByLane(write.Stored)
	advice := ""
	if isShared {
		isOwn, advice = isOwn || gpu.DiffersAlong(write.Stored.Poly, 0), ", so use a local variable or an element for each thread"
	}
	if !isOwn || write.Stored.Poly.Has(symbolic.Opaque) {
		return isShared && checkCopy(p, kernel, write)
	}
	collision, found := kernel.Collide(write, write, false)
	if found {
		p.Report(write.Site, "Both %s and %s write %s, each a value of its own%s: only one of them is kept%s",
			collision.First, collision.Second, collidedElement(write, collision), settingsText(collision.Settings), advice)
	}
	return found
}

// checkForgottenAxis reports a shared element that is picked along one axis of the block, for a value that is loaded along the other.
func checkForgottenAxis(p *rules.Pass, kernel *gpu.Kernel, write *trace.Event) bool {
	address := write.Args[0].Offset()
	for axis, name := range trace.Axes[:2] {
		isForgotten := !address.Has(symbolic.ThreadX<<axis|symbolic.Data|symbolic.Opaque) && gpu.DiffersAlong(address, 1-axis)
		if !isForgotten || gpu.LoadAlong(write.Stored, axis) == nil || mayPoolValues(p) {
			continue
		}
		if collision, found := kernel.Collide(write, write, false); found {
			p.Report(write.Site, "Both %s and %s write %s, each a value of its own: only one of them is kept, as the subscript lacks threadIdx.%s",
				collision.First, collision.Second, collidedElement(write, collision), name)
			return true
		}
	}
	return false
}

// checkCopy reports a shared element into which several warps or rows of a block each copy an element of their own.
func checkCopy(p *rules.Pass, kernel *gpu.Kernel, write *trace.Event) bool {
	load, target := write.Stored.Uncast(), write.Args[0].Offset()
	if load.Op != trace.OpLoad || len(load.Args) == 0 || !p.Trace.IsInput(load.Args[0].Object) {
		return false
	}
	source := load.Args[0]
	isLacking := func(atom *symbolic.Atom) bool {
		isGroup := isNumberOfGroup(atom) && atom.Has(symbolic.Thread) || atom.Same(trace.ThreadIdx[1].Atom())
		return isGroup && !target.Any(atom.Same)
	}
	if target.Has(symbolic.Iteration|symbolic.Data|symbolic.Opaque) || !source.Offset().Any(isLacking) {
		return false
	}
	collision, found := kernel.CollideFrom(write, source)
	if found {
		p.Report(write.Site, "Both %s and %s write %s, each a value of its own%s: only one of them is kept, so give each warp or row of the block its own",
			collision.First, collision.Second, collidedElement(write, collision), settingsText(collision.Settings))
	}
	return found
}

// mayPoolValues reports whether a function has a collective or a call out of sight, which may give threads the same result from their own values.
func mayPoolValues(p *rules.Pass) bool {
	return slices.ContainsFunc(p.Trace.Events, func(e *trace.Event) bool {
		isUnseen := e.Kind == trace.Call && !e.Followed
		return isUnseen || e.Kind == trace.Collective || e.Scratch
	})
}

// isOwnVerdict reports whether many threads each write a truth value that they have worked out for themselves to a fixed element.
func isOwnVerdict(p *rules.Pass, write *trace.Event) bool {
	verdict := write.Stored.Uncast()
	if !write.Args[0].Offset().IsConstant() || !write.Args[0].Type.Element().Is("bool") && !symbolic.IsComparison(verdict.Op) || isUnderEquality(write) {
		return false
	}
	isBounded := false
	for g := range write.Guard.All() {
		relation, ok := trace.RelationOf(g.Condition, g.Holds, symbolic.Thread)
		isPlace := g.Condition.Poly.Has(symbolic.Thread)
		isBound := ok && relation.Op == "<" && risesWithThread(relation.Left.Poly) && !relation.Right.Poly.IsConstant()
		if isPlace && !isBound || g.Condition.Poly.Equal(verdict.Poly) {
			return false
		}
		isBounded = isBounded || isPlace
	}
	isOwn := func(v *trace.Value) bool { return v.Poly.Has(symbolic.Thread | symbolic.Scattered) }
	isItsCall := func(call *trace.Event) bool {
		return call.Site == verdict.Site && slices.ContainsFunc(call.Args, isOwn)
	}
	return isBounded && (verdict.Poly.Has(symbolic.Scattered) || slices.ContainsFunc(p.Trace.Of(trace.Call), isItsCall))
}

// ticketIn returns the result of an atomic from which a value differs by a number, or nil.
func ticketIn(v *trace.Value) *trace.Value {
	for part := range v.Parts() {
		if _, isNear := v.Poly.Exceeds(part.Poly); isNear && part.Op == trace.OpAtomic {
			return part
		}
	}
	return nil
}

func isTested(e *trace.Event, v *trace.Value) bool {
	for g := range e.Guard.All() {
		if g.Condition.Poly.SharesUnknown(v.Poly) {
			return true
		}
	}
	return false
}
