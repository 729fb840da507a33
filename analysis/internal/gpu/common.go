package gpu

import (
	"cmp"
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// commonObjects returns the memory that the threads of a block may hand values on through, with the accesses to each.
func (k *Kernel) commonObjects() (objects []*trace.Object, accesses map[*trace.Object][]*trace.Event) {
	var dynamic *trace.Object
	accesses = map[*trace.Object][]*trace.Event{}
	for _, e := range k.Trace.Of(trace.Access) {
		object := e.Object
		if e.Maybe || object.Space != model.SharedMemory && (e.Atomic || !k.Trace.IsInput(object)) {
			continue
		}
		if object.Dynamic {
			dynamic = cmp.Or(dynamic, object)
			object = dynamic
		}
		if accesses[object] = append(accesses[object], e); len(accesses[object]) == 1 {
			objects = append(objects, object)
		}
	}
	return slices.DeleteFunc(objects, func(object *trace.Object) bool {
		return object.Space != model.SharedMemory && !k.isWorkedOnTogether(accesses[object])
	}), accesses
}

// isWorkedOnTogether reports whether a block may exchange values through memory that is not known to be shared:
// it is read and written, and not by an index that runs over the grid, where no barrier would help.
func (k *Kernel) isWorkedOnTogether(accesses []*trace.Event) bool {
	isRead := func(e *trace.Event) bool { return !e.Write }
	isWrite := func(e *trace.Event) bool { return e.Write }
	if !slices.ContainsFunc(accesses, isRead) || !slices.ContainsFunc(accesses, isWrite) {
		return false
	}
	// Where a block has an element to itself, "blockIdx.x * width + threadIdx.x" is a place in its own row.
	hasRows := slices.ContainsFunc(accesses, func(e *trace.Event) bool {
		return e.Args[0].Poly.Has(symbolic.Block) && !e.Args[0].Poly.Has(symbolic.Thread|symbolic.Scattered)
	})
	isOverGrid := func(e *trace.Event) bool {
		indexes, _ := GlobalIndexesIn(e.Args[0].Offset())
		countsBlocks := slices.ContainsFunc(e.Args[0].Offset().Terms(), func(term symbolic.Term) bool {
			return polyOf(term).Has(symbolic.BlockSize) && polyOf(term).Has(symbolic.Block)
		})
		return len(indexes) > 0 && !hasRows || countsBlocks || IsVolatile(e) && len(k.Trace.Of(trace.Fence)) > 0
	}
	if slices.ContainsFunc(accesses, isOverGrid) {
		return false
	}
	first := accesses[0].Args[0].Poly
	isOwnElement := first.Has(symbolic.Thread) && first.Part(symbolic.ThreadX).Equal(trace.ThreadIdx[0]) &&
		!slices.ContainsFunc(accesses, func(e *trace.Event) bool { return !e.Args[0].Poly.Equal(first) })
	return !isOwnElement
}

// IsCallers reports whether a device function gets an object from its caller, as a parameter or a member.
func (k *Kernel) IsCallers(object *trace.Object) bool {
	declared := object.Site.Node
	isDeclaredShared := declared.Is(syntax.Var) && declared.Type != nil && declared.Type.Flags&syntax.Shared != 0
	return !k.uses.IsKernel() && !object.Dynamic && !isDeclaredShared
}

// whyNotCommon returns the reason why two threads of the timeline's scope may not come to one object, or "".
// A caller may give each thread or warp its own, or let only one warp in, so a device function must show that it expects more.
func (t *timeline) whyNotCommon() string {
	k := t.kernel
	if k.uses.IsKernel() {
		return ""
	}
	signs := t.signsOfSharing()
	isShared := t.object.Space == model.SharedMemory
	var isCommon bool
	switch {
	case t.scope == model.Warp:
		isCommon = isShared || signs.usesPlace
	case !k.IsCallers(t.object):
		isCommon = k.hasBlockBarrier() || signs.tellsWarps || !signs.usesPlace && !k.thinksInWarps()
	case signs.tellsWarps:
		isCommon = k.hasBlockBarrier() || signs.stepsByThread && !k.thinksInWarps() || signs.hasSlotForWarp || isShared && !k.thinksInWarps()
	default:
		isCommon = k.hasBlockBarrier() && isShared && !signs.usesPlace
	}
	if !isCommon {
		return "the caller may give each thread or warp memory of its own"
	}
	return ""
}

// signs is what the accesses to an object say of the threads that they are written for.
type signs struct {
	// usesPlace is set if the thread's place picks elements or writers, and tellsWarps if that is more than its lane.
	usesPlace, tellsWarps bool
	// stepsByThread is set if an address grows with threadIdx.x itself.
	stepsByThread bool
	// hasSlotForWarp is set if an address is picked by the warp's number.
	hasSlotForWarp bool
}

func (t *timeline) signsOfSharing() (found signs) {
	for _, e := range t.events {
		if e.Kind != trace.Access {
			continue
		}
		v := t.thread(0).anywhere(e)
		places := []expr{v.value(e.Args[0])}
		if e.Write && (t.object.Space == model.SharedMemory || t.members[e] != "." || t.isReadByOthers(e)) {
			places = append(places, v.follows(e.Path, nil)...)
		}
		scale, _ := e.Args[0].Poly.Part(symbolic.ThreadX).Over(trace.ThreadIdx[0])
		found.usesPlace = found.usesPlace || t.rolesIn(places...).has(threadIndex)
		found.tellsWarps = found.tellsWarps || slices.ContainsFunc(places, t.tellsWarpsApart)
		found.hasSlotForWarp = found.hasSlotForWarp || e.Write && scale.Is(0) && t.tellsWarpsApart(places[0])
		found.stepsByThread = found.stepsByThread || !scale.Is(0)
	}
	return found
}

// isReadByOthers reports whether more threads read a place than write it, in a function that has a barrier for them.
func (t *timeline) isReadByOthers(write *trace.Event) bool {
	for _, e := range t.near(write) {
		isRead := e.Kind == trace.Access && !e.Write && e.Args[0].Poly.Equal(write.Args[0].Poly) && t.members[e] == t.members[write]
		if isRead && !write.Path.IsOn(e.Path) && t.kernel.hasBlockBarrier() {
			return true
		}
	}
	return false
}

// hasBlockBarrier also counts a call out of sight that is named as one.
func (k *Kernel) hasBlockBarrier() bool {
	return slices.ContainsFunc(k.Trace.Of(trace.Barrier), holdsBlock) ||
		slices.ContainsFunc(k.Trace.Of(trace.Access), func(e *trace.Event) bool { return e.Scratch })
}

func (k *Kernel) hasBlockBarrierBetween(from, to int) bool {
	barriers := k.Trace.Of(trace.Barrier)
	return from < to && slices.ContainsFunc(barriers[firstFrom(barriers, from):firstFrom(barriers, to)], holdsBlock)
}

func holdsBlock(barrier *trace.Event) bool {
	return barrier.Scope >= model.Block && (!barrier.Maybe || barrier.Name == "barrier")
}

func (k *Kernel) hasWarpBarrier() bool {
	return slices.ContainsFunc(k.Trace.Of(trace.Barrier), func(e *trace.Event) bool { return e.Scope == model.Warp })
}

func (k *Kernel) thinksInWarps() bool {
	return len(k.Trace.Of(trace.Collective)) > 0 || k.hasWarpBarrier()
}
