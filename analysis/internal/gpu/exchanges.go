package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Exchanges returns the conflicts that the form of their subscripts and conditions shows to be between lanes of a warp, whatever the numbers are.
func (k *Kernel) Exchanges() (found []Conflict) {
	open := stretch{accesses: map[*trace.Object][]*trace.Event{}}
	for _, e := range k.Trace.Events {
		switch {
		case ordersLanes(e):
			clear(open.accesses)
		case e.Kind == trace.Collective:
			open.vote = e
		case k.mayBeCommon(e):
			found = append(found, k.exchangesWith(e, open, nil)...)
			open.accesses[e.Object] = append(open.accesses[e.Object], e)
		}
		for loop := e.Loop; loop != nil && loop.Last == e.Seq; loop = loop.Outer {
			found = append(found, k.exchangesAround(loop, open)...)
		}
	}
	return found
}

// stretch is what has happened since the last barrier.
type stretch struct {
	accesses map[*trace.Object][]*trace.Event
	vote     *trace.Event
}

func ordersLanes(e *trace.Event) bool {
	return e.Kind == trace.Barrier || e.Scratch || e.Kind == trace.Collective && !isVote(e)
}

func (k *Kernel) mayBeCommon(e *trace.Event) bool {
	if e.Kind != trace.Access || e.Maybe {
		return false
	}
	this := k.Trace.Frame.This
	return e.Object.Space == model.SharedMemory || k.Trace.IsInput(e.Object) || this != nil && this.Object == e.Object
}

// exchangesAround holds the start of a loop's next pass against the end of the last.
func (k *Kernel) exchangesAround(loop *trace.Loop, open stretch) (found []Conflict) {
	if loop.FirstPassOnly || len(open.accesses) == 0 {
		return nil
	}
	for _, e := range k.Trace.Events[loop.First:min(loop.Last, loop.First+mostScanned)] {
		if e.Kind == trace.Collective || ordersLanes(e) {
			break
		}
		if k.mayBeCommon(e) && !loop.Changes(e.Args[0].Poly) {
			found = append(found, k.exchangesWith(e, open, loop)...)
		}
	}
	return found
}

// exchangesWith returns the one between an access and the latest in a stretch, if there is any.
func (k *Kernel) exchangesWith(second *trace.Event, open stretch, around *trace.Loop) []Conflict {
	earlier := open.accesses[second.Object]
	for _, first := range slices.Backward(earlier[max(0, len(earlier)-mostConflicts):]) {
		if around != nil && first.Seq <= second.Seq {
			break
		}
		x := Conflict{First: first, Second: second, Around: around}
		if open.vote != nil && open.vote.Seq > first.Seq {
			x.Vote = open.vote
		}
		if (first.Write || second.Write) && areOnOneArray(first, second) && k.isBetweenLanes(x) && mayBothRun(first, second) {
			return []Conflict{x}
		}
	}
	return nil
}

func areOnOneArray(a, b *trace.Event) bool {
	return arrayOf(a).Poly.Equal(arrayOf(b).Poly) && a.Args[0].Members() == b.Args[0].Members() && !namesArrayOf(a, b) && !namesArrayOf(b, a)
}

func (k *Kernel) isBetweenLanes(x Conflict) bool {
	first, second := x.First, x.Second
	switch {
	case !first.Write && x.Vote != nil, second.Atomic && (first.Atomic || !first.Write):
		return false // lanes that have met at a vote have done their reads
	case !first.Write && x.Around != nil:
		return first.Object.Space == model.SharedMemory && !second.Args[0].Poly.Has(symbolic.Data) && k.changesHands(second, first)
	case !first.Write:
		return k.isLeadersWord(second, first) && k.steersFollowers(first, second)
	case second.Write && (x.Around != nil || !Clears(first) || Clears(second)):
		return false
	}
	return k.isLeadersWord(first, second) && !k.isShuffled(second) || x.Around == nil && (k.changesHands(first, second) || k.isWarpsTally(first, second))
}

// mayBothRun is false where each access is under a choice of its own, as the two may exclude each other, unless the write has many passes to be chosen in.
func mayBothRun(write, use *trace.Event) bool {
	common := write.Path.Common(use.Path)
	isChosen := func(access *trace.Event) bool {
		return slices.ContainsFunc(access.Path.Since(common), func(step *trace.Path) bool {
			return step.Condition != nil && !step.Asserted && !isLoopTest(step, access) && !step.Condition.Poly.Has(symbolic.Thread|symbolic.Scattered)
		})
	}
	areOnTwoSides := func() bool {
		one, other := write.Path.Since(common), use.Path.Since(common)
		return len(one) > 0 && len(other) > 0 && one[len(one)-1].Condition != nil && one[len(one)-1].Condition == other[len(other)-1].Condition
	}
	outlastsLoop := write.Write && write.Loop != nil && !write.Loop.Holds(use)
	mayExclude := isChosen(write) && isChosen(use) && !outlastsLoop || areOnTwoSides() || write.Guard.Contradicts(use.Guard)
	return !mayExclude && !write.Loop.NeverRuns() && !use.Loop.NeverRuns()
}

// isLeadersWord reports whether one lane writes an element that the others of its group use as well.
func (k *Kernel) isLeadersWord(write, use *trace.Event) bool {
	address := write.Args[0]
	if write.Guard == use.Guard || !address.Poly.Equal(use.Args[0].Poly) {
		return false
	}
	common, hasLeader := trace.CommonGuard(write.Guard, use.Guard), false
	for g := range write.Guard.Since(common) {
		place := k.pickedBy(g)
		hasLeader = hasLeader || place != nil && k.lanesIn(place).countLanes(place.Poly)
	}
	// An object that is not known to be shared may be one of which each lane has its own.
	isCommon := write.Object.Space == model.SharedMemory || address.Offset().Has(symbolic.Thread) || k.hasWarpBarrier()
	return hasLeader && isCommon && (use.Atomic || k.isMadeByMany(use, common)) && k.lanesIn(address).agreeOn(address.Offset())
}

// isMadeByMany is false if a test of the lane lets only one make an access, or if a test since another may.
func (k *Kernel) isMadeByMany(access *trace.Event, since *trace.Guard) bool {
	for g := range access.Guard.All() {
		if place := k.pickedBy(g); place != nil && k.lanesIn(place).tellApart(place.Poly) {
			return false
		}
		if g.Depth() > since.Depth() && g.Condition.Poly.Has(symbolic.Opaque) && !g.IsLoop() && mayPickOne(g.Condition, g.Holds) {
			return false
		}
	}
	return true
}

// steersFollowers reports whether a read decides a branch that is for more than a leader's write.
func (k *Kernel) steersFollowers(read, write *trace.Event) bool {
	test := read.Site.Node.Enclosing(syntax.If)
	if test == nil || !test.Kid(0).Holds(read.Site.Node) || read.Site.Frame != write.Site.Frame || !test.Holds(write.Site.Node) {
		return false
	}
	later := k.Trace.Events[read.Seq:]
	return slices.ContainsFunc(later[:min(len(later), mostScanned)], func(e *trace.Event) bool {
		matters := e.Write || e.Kind == trace.Barrier || e.Kind == trace.Collective
		return matters && e.Site.Frame == read.Site.Frame && test.Holds(e.Site.Node) && k.isMadeByMany(e, read.Guard)
	})
}

// isShuffled reports whether a read is the operand of a shuffle, which may take the leader's own value.
func (k *Kernel) isShuffled(read *trace.Event) bool {
	collectives := k.Trace.Of(trace.Collective)
	i := firstFrom(collectives, read.Seq)
	return i < len(collectives) && collectives[i].Site.Own().Node.Holds(read.Site.Own().Node)
}

// isWarpsTally reports whether lanes read their warp's element of a shared array, to which they have all just added.
func (k *Kernel) isWarpsTally(update, read *trace.Event) bool {
	address := update.Args[0]
	return update.Atomic && !read.Write && update.Object.Space == model.SharedMemory && address.Poly.Equal(read.Args[0].Poly) &&
		address.Offset().Has(symbolic.ThreadX) && k.lanesIn(address).agreeOn(address.Offset()) && k.isMadeByMany(update, update.Guard)
}

// changesHands reports whether the lanes take the elements of one row by their places at one access,
// and at the other by their data, or each of them all.
func (k *Kernel) changesHands(write, use *trace.Event) bool {
	h := handover{write: write, use: use}
	h.split()
	if h.written.Is(0) || h.used.Is(0) {
		return false
	}
	lanes := k.lanesIn(write.Args[0], use.Args[0])
	written, used := lanes.formOf(h.written, write, use), lanes.formOf(h.used, use, write)
	if written == unclear || used == unclear || lanes.tellApart(h.common) {
		return false // each lane may have a slice of its own
	}
	// In global memory, only a row that the group has to itself is known to hold both elements.
	if write.Object.Space != model.SharedMemory && k.uses.IsKernel() && !h.common.Has(symbolic.Thread|symbolic.Data) {
		return false
	}
	switch written {
	case byLane:
		return used == byData || used == byRank || used == inTurn && write.Object.Space == model.SharedMemory
	case byRank:
		return used == byLane || used == inTurn
	case byData:
		return used == byLane
	}
	return false
}
