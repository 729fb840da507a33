package gpu

import (
	"cmp"
	"slices"
	"sync"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// whyNotReached returns the reason why it would not be believed that two threads come to the accesses of a conflict, or "".
func (t *timeline) whyNotReached(c Conflict, first, second *view) string {
	if dataMayKeepApart(c, first, second) {
		return fromMemory
	}
	if t.guessMayKeepApart(c, first, second) || choosesMember(c.First) || choosesMember(c.Second) {
		return notFollowed
	}
	comesBeforeBranch := c.Around == nil && c.First.Path.IsOn(c.Second.Path)
	if t.hasBarriersOfItsOwn(c.First, c.Second) || !comesBeforeBranch && t.hasBarriersOfItsOwn(c.Second, c.First) {
		return "the threads meet barriers on different branches"
	}
	return ""
}

// whyNotPlaced returns the reason why an element that a witness gives both threads would not be believed, or "".
func (t *timeline) whyNotPlaced(c Conflict, first, second *view, a, b extent) string {
	if why := t.whyUnknown(a.offset, b.offset); why != "" {
		return why
	}
	if t.rolesIn(a.offset, b.offset).has(guess) {
		return notFollowed
	}
	isShared := t.object.Space == model.SharedMemory
	if (t.rolesIn(a.offset) & t.rolesIn(b.offset)).has(loaded) || !isShared && t.rolesIn(a.offset, b.offset).has(loaded) {
		return fromMemory
	}
	if t.mayKeepWithinWarps(c, first, second, a, b) || t.mayBeCarvedApart(c, first, second) || t.mayBeSharedOut(c, first, a, b) {
		return solve.DependsOnInputs
	}
	if t.mayBePickedOut(first, c.First, c.Second) || t.mayBePickedOut(second, c.Second, c.First) {
		return notFollowed
	}
	return ""
}

// mayBePickedOut reports whether a condition out of sight chooses the threads that make an access, and so its elements.
func (t *timeline) mayBePickedOut(v *view, access, other *trace.Event) bool {
	return t.rolesIn(v.value(access.Args[0])).has(threadIndex) &&
		slices.ContainsFunc(access.Path.Since(access.Path.Common(other.Path)), func(step *trace.Path) bool { return v.mayPickByGuess(step, access) })
}

// mayKeepWithinWarps reports whether code means to do without barriers, and open numbers decide which threads work together.
func (t *timeline) mayKeepWithinWarps(c Conflict, first, second *view, a, b extent) bool {
	if t.scope != model.Block || !t.rolesIn(a.offset, b.offset).has(threadIndex) {
		return false
	}
	if IsVolatile(c.First) || IsVolatile(c.Second) {
		return len(t.inputsIn(t.shaping(slices.Concat(first.reaches(c.First.Path), second.reaches(c.Second.Path)), a, b)...)) > 0
	}
	if t.foldsWithinGroups(c) || !t.kernel.hasBlockBarrier() && (first.isMadeByGroup(c.First) || second.isMadeByGroup(c.Second)) {
		return true
	}
	return slices.ContainsFunc(c.First.Path.Common(c.Second.Path).Since(nil), func(step *trace.Path) bool {
		return step.Condition != nil && mayPickOne(step.Condition, step.Holds) && first.groupsByOpenSize(step.Condition)
	})
}

// foldsWithinGroups reports whether a conflict is that of "s[i] = op(s[i], s[i + 8])" with no guard, in code that works in groups of lanes.
// The last lanes of a group look into the next one, but nothing comes of what they find.
func (t *timeline) foldsWithinGroups(c Conflict) bool {
	_, isNear := c.First.Args[0].Poly.Exceeds(c.Second.Args[0].Poly)
	testsLane := func(test *trace.Event) bool {
		lane := test.Args[0].Poly.Atom()
		return lane != nil && lane.Has(symbolic.Thread) && (lane.Op() == "%" || lane.Op() == "&")
	}
	return isNear && c.Around == nil && c.First.Site.Node.Statement() == c.Second.Site.Node.Statement() && !picksThreads(c.First.Path) &&
		slices.ContainsFunc(t.kernel.Trace.Of(trace.Test), func(test *trace.Event) bool { return len(test.Args) > 0 && testsLane(test) })
}

// isMadeByGroup reports whether the address of an access, or a test on the way to it, rests on groups of an open size.
func (v *view) isMadeByGroup(access *trace.Event) bool {
	return v.groupsByOpenSize(access.Args[0]) || slices.ContainsFunc(access.Path.Since(nil), func(step *trace.Path) bool {
		return step.Condition != nil && v.groupsByOpenSize(step.Condition)
	})
}

// groupsByOpenSize reports whether a value divides the threads into groups whose size is an input or out of sight.
func (v *view) groupsByOpenSize(x *trace.Value) bool {
	for part := range x.Parts() {
		divides := part.Op == "/" || part.Op == "%" || part.Op == "&" && len(part.Args) == 2
		if !divides || !part.Args[0].Poly.Has(symbolic.Thread) {
			continue
		}
		if size := v.rolesIn(v.value(part.Args[1])); size.has(input) || size.has(opaque) {
			return true
		}
	}
	return false
}

// mayBeCarvedApart reports whether two arrays start an open distance apart. They lie over each other only by a sample's chance.
func (t *timeline) mayBeCarvedApart(c Conflict, first, second *view) bool {
	one, other := arrayOf(c.First), arrayOf(c.Second)
	startA, startB := t.inputsIn(first.value(one)), t.inputsIn(second.value(other))
	lacks := func(own, others []*symbolic.Symbol) bool {
		return slices.ContainsFunc(others, func(symbol *symbolic.Symbol) bool { return t.roleOf[symbol] == input && !slices.Contains(own, symbol) })
	}
	areSubscripted := c.First.Args[0].Whole().Op == "[]" && c.Second.Args[0].Whole().Op == "[]"
	if t.object.Dynamic && areSubscripted {
		return lacks(startA, startB) || lacks(startB, startA)
	}
	return lacks(startA, startB) && lacks(startB, startA)
}

// mayBeSharedOut reports whether both accesses share out a tile by its width, so that they meet if a sample gives the block another.
func (t *timeline) mayBeSharedOut(c Conflict, v *view, a, b extent) bool {
	if !t.rolesIn(a.offset, b.offset).has(threadIndex) {
		return false
	}
	if c.First.Write && c.Second.Write && !c.First.Scratch && !c.First.Atomic && !c.Second.Atomic {
		return t.guessed || len(t.inputsIn(a.offset, b.offset, t.blockDim[0], t.blockDim[1])) > 0
	}
	areAlikeIn := func(n int64) bool {
		choose := func(*trace.Loop) expr { return t.passNumber(n) }
		return v.root.in(c.First.Loop, choose).value(c.First.Args[0]) == v.root.in(c.Second.Loop, choose).value(c.Second.Args[0])
	}
	walks := c.First.Loop != c.Second.Loop && t.rolesIn(a.offset).has(pass) && t.rolesIn(a.offset).has(input)
	return walks && areAlikeIn(0) && areAlikeIn(1)
}

// choosesMember reports whether a condition decides which member an access leads into.
func choosesMember(access *trace.Event) bool {
	for address := access.Args[0]; address != nil; address = address.From() {
		if address.Op == trace.OpChoice && len(address.Args) > 1 && address.Counter() == nil && address.Args[0].Members() != address.Args[1].Members() {
			return true
		}
	}
	return false
}

// regionOf returns the pointer that an access subscripts.
func regionOf(access *trace.Event) *trace.Value {
	address := access.Args[0].Whole()
	if address.Op == "[]" {
		return address.Args[0]
	}
	return address
}

// dataMayKeepApart reports whether tests of loaded data may be why two threads never meet: both accesses are under some,
// or a write depends on what was just read, as where a minimum is relaxed in place.
func dataMayKeepApart(c Conflict, first, second *view) bool {
	if first.kernel.swaps(c.Second) {
		return false // a sort must expect any order of its data
	}
	common := c.First.Path.Common(c.Second.Path)
	isTest := func(v *view) func(*trace.Path) bool {
		return func(step *trace.Path) bool { return v.rolesIn(v.step(step)).has(test) }
	}
	firstTests := slices.ContainsFunc(c.First.Path.Since(common), isTest(first))
	secondTests := slices.ContainsFunc(c.Second.Path.Since(common), isTest(second))
	isRelaxation := !c.First.Write && c.Around == nil && secondTests && !decidesNextPass(c.First)
	picksByData := func(step *trace.Path) bool {
		isOwn, isLoaded := LoadsByLane(step.Condition)
		return isTest(first)(step) && (isOwn || !isLoaded)
	}
	return firstTests && secondTests || isRelaxation || slices.ContainsFunc(common.Since(nil), picksByData)
}

// swaps reports whether a write is one of two that exchange elements of a shared array.
func (k *Kernel) swaps(write *trace.Event) bool {
	moves := func(from, to *trace.Event) bool {
		stored := cmp.Or(to.Stored, &trace.Value{}).Uncast()
		return stored.Op == trace.OpLoad && len(stored.Args) > 0 && stored.Args[0].Poly.Equal(from.Args[0].Poly)
	}
	isOtherHalf := func(e *trace.Event) bool {
		isBeside := e.Write && e != write && e.Guard == write.Guard
		return isBeside && moves(write, e) && moves(e, write)
	}
	return write.Write && write.Object.Space == model.SharedMemory && slices.ContainsFunc(k.Trace.UsesNear(write.Object, write), isOtherHalf)
}

// guessMayKeepApart reports whether conditions out of sight may be why two threads never meet:
// each access is under its own, or both are under one that may pick a single thread or warp.
func (t *timeline) guessMayKeepApart(c Conflict, first, second *view) bool {
	common := c.First.Path.Common(c.Second.Path)
	// The code's own barrier shows that threads within their bounds hand values on.
	isAwaited := sync.OnceValue(func() bool {
		h, isHandover := t.handoverIn(c)
		return isHandover && (h.isAwaited || t.scope == model.Block && t.kernel.hasBlockBarrier() && !t.mayBeWithinWarp(c)) && !c.First.Guard.Contradicts(c.Second.Guard)
	})
	ownOf := func(v *view, access *trace.Event) (own roles) {
		for _, step := range access.Path.Since(common) {
			isBound := step.Condition != nil && !mayPickOne(step.Condition, step.Holds)
			if !isLoopTest(step, access) && (!isBound || !v.isGuess(step, access) || !isAwaited()) {
				own |= v.rolesIn(v.step(step))
			}
		}
		return own
	}
	a, b := ownOf(first, c.First), ownOf(second, c.Second)
	const unknown = 1<<guess | 1<<test | 1<<agreedTest
	if areBothInDoubt := a.has(guess) && b&unknown != 0 || b.has(guess) && a&unknown != 0; areBothInDoubt && !t.isBroadcast(c) {
		return true
	}
	isForManyLanes := t.scope == model.Warp && (a | b | t.rolesIn(first.value(c.First.Args[0]), second.value(c.Second.Args[0]))).has(threadIndex)
	return !isForManyLanes && slices.ContainsFunc(common.Since(nil), func(step *trace.Path) bool {
		mayPickWarp := t.scope == model.Block && t.kernel.hasWarpBarrier() && first.isGuess(step, c.First)
		return (mayPickWarp || first.mayPickByGuess(step, c.First)) && !t.leadsToBarrier(step, c.First)
	})
}

// mayPickByGuess reports whether a step on the way to an event is out of sight, and may hold for a single thread or warp.
func (v *view) mayPickByGuess(step *trace.Path, e *trace.Event) bool {
	return v.isGuess(step, e) && (step.Condition == nil || mayPickOne(step.Condition, step.Holds))
}

func (v *view) isGuess(step *trace.Path, e *trace.Event) bool {
	return v.rolesIn(v.step(step)).has(guess) && !isLoopTest(step, e)
}

// isLoopTest reports whether a step is the condition of a loop around an event.
func isLoopTest(step *trace.Path, e *trace.Event) bool {
	for loop := e.Loop; loop != nil; loop = loop.Outer {
		if step.Len() > loop.Entered.Len() && step.Len() <= loop.Inside.Len() {
			return true
		}
	}
	return false
}

// mayPickOne reports whether a condition has the form of one that holds for a single thread or warp.
func mayPickOne(condition *trace.Value, holds bool) bool {
	switch c := condition.Uncast(); {
	case c.Op == "!":
		return mayPickOne(c.Args[0], !holds)
	case c.Op == "&&" || c.Op == "||":
		return mayPickOne(c.Args[0], holds) || mayPickOne(c.Args[1], holds)
	case symbolic.IsComparison(c.Op):
		r, _ := trace.RelationOf(c, holds, 0)
		if testsEnumerator(r) || symbolic.IsComparison(r.Left.Uncast().Op) {
			return false
		}
		return r.Op == "==" || r.Op != "!=" && r.Right.Poly.IsConstant() && !r.Right.Poly.Is(0)
	default:
		return c.Site.Node != nil
	}
}

// testsEnumerator is true of "kind == Kind::wide", which chooses a case and not a thread.
func testsEnumerator(r trace.Relation) bool {
	name := r.Source.Site.Node.Kid(1)
	return name.Is(syntax.Name) && name.Scope != "" && r.Right.Poly.IsConstant() && !r.Left.Poly.Has(symbolic.Thread|symbolic.Scattered)
}

// hasBarriersOfItsOwn reports whether an access is on a branch for some threads, which the other is not on, and which has a barrier.
// Producers and consumers meet at such barriers in an order that the source does not show.
func (t *timeline) hasBarriersOfItsOwn(access, other *trace.Event) bool {
	common := access.Path.Common(other.Path)
	// A condition out of sight holds for the whole block if no other branch has a barrier to meet its own. A loop's test may itself be a vote.
	hasCounterpart := access.Guard.Contradicts(other.Guard) ||
		slices.ContainsFunc(other.Path.Since(common), func(step *trace.Path) bool { return !isLoopTest(step, other) && t.leadsToBarrier(step, other) })
	for _, step := range access.Path.Since(common) {
		picksSome := symbolic.Thread
		if hasCounterpart || isLoopTest(step, access) {
			picksSome |= symbolic.Opaque
		}
		isForSome := step.Condition != nil && step.Condition.Poly.Has(picksSome) && !step.Condition.Poly.Has(symbolic.Iteration)
		if isForSome && t.leadsToBarrier(step, access) {
			return true
		}
	}
	return false
}

// leadsToBarrier reports whether a step is on the way to the divider before an access, or to the one after it.
func (t *timeline) leadsToBarrier(step *trace.Path, access *trace.Event) bool {
	i := firstFrom(t.dividers, access.Seq)
	return slices.ContainsFunc(t.dividers[max(0, i-1):min(len(t.dividers), i+1)], func(barrier *trace.Event) bool { return step.IsOn(barrier.Path) })
}

// decidesNextPass recognises the read of a shared flag in the condition of a loop, on which all threads must agree.
func decidesNextPass(read *trace.Event) bool {
	loop := read.Site.Node.Enclosing(syntax.For, syntax.While)
	isFlag := read.Object.Space == model.SharedMemory && read.Args[0].Offset().IsConstant() && !IsVolatile(read)
	return isFlag && loop != nil && !loop.Kids[len(loop.Kids)-1].Holds(read.Site.Node)
}
