package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// handover is a conflict in which one access uses what the other writes, as nothing else fills that memory.
// This shows that two threads meet even where their subscripts are out of sight.
type handover struct {
	write, use *trace.Event
	// common is what the two addresses have alike, and written and used are the rest of each.
	common, written, used symbolic.Poly
	// isAwaited is set if the code itself has a barrier between such a write and the use, though not on the conflict's way.
	isAwaited bool
}

// handoverIn reports whether a conflict is one.
func (t *timeline) handoverIn(c Conflict) (h handover, ok bool) {
	h.write, h.use = c.First, c.Second
	isFilledAfterClearing := Clears(c.First) && !Clears(c.Second) && !c.First.Args[0].Offset().IsConstant()
	switch {
	case c.First.Scratch || c.Second.Scratch || t.object.Space != model.SharedMemory && !t.kernel.IsCallers(t.object):
		return h, false
	case !c.First.Write:
		h.write, h.use = c.Second, c.First
	case c.Second.Write && !isFilledAfterClearing:
		return h, false
	}
	if !arrayOf(h.write).Poly.Equal(arrayOf(h.use).Poly) || t.members[h.write] != t.members[h.use] {
		return h, false
	}
	h.split()
	if t.movesOn(c, h) || !t.isOnlySource(h) {
		return h, false
	}
	if h.write == c.Second {
		// The use is of an earlier value, which must have been written to the same places.
		h.isAwaited = t.isWrittenBefore(h, c.Around)
		return h, h.isAwaited
	}
	h.isAwaited = c.Around != nil && t.isDivided(h.use.Seq, h.write.Seq)
	return h, c.Around == nil || h.isAwaited
}

const aboutHandovers = "can one thread use what another writes"

// askAsHandover asks about a conflict whose subscripts are out of sight.
func (t *timeline) askAsHandover(c Conflict, first, second *view, given []expr) solve.Answer {
	h, isHandover := t.handoverIn(c)
	if !isHandover || t.scope == model.Block && !h.isAwaited && t.mayBeWithinWarp(c) {
		return solve.Answer{}
	}
	writer, user := first, second
	if h.write != c.First {
		writer, user = second, first
	}
	meet := t.meetIn(h, writer, user)
	if meet == nil {
		return solve.Answer{}
	}
	q := question{given: given, fault: meet, sampled: append([]expr{meet}, t.blockDim[:]...), wantLatent: true}
	return t.answered(t.ask(q), aboutHandovers, c.First, c.Second)
}

// mayBeWithinWarp reports whether the code orders two accesses in a way that is meant for the lanes of one warp.
func (t *timeline) mayBeWithinWarp(c Conflict) bool {
	barriers := t.kernel.Trace.Of(trace.Barrier)
	i := firstFrom(barriers, c.First.Seq)
	return i < len(barriers) && barriers[i].Seq < c.Second.Seq || IsVolatile(c.First) || IsVolatile(c.Second)
}

// mayBeOneIndex reports whether the addresses differ only in numbers that may be tied, as a row's width and the block's are.
func (h *handover) mayBeOneIndex() bool {
	return !h.written.Has(symbolic.ThreadX) && !h.used.Has(symbolic.ThreadX) && h.written.Has(symbolic.Thread) == h.used.Has(symbolic.Thread)
}

// restsOnLoopResult reports whether a value builds on where a loop left a variable. Two such values may well be one.
func restsOnLoopResult(v *trace.Value) bool {
	for part := range v.Parts() {
		counter := part.Counter()
		isJoined := counter == nil && part.Op == trace.OpChoice && len(part.Args) == 2 // of paths that no condition tells apart
		if isJoined || counter != nil && (counter.Op == "" || restsOnLoopResult(counter.Start)) {
			return true
		}
	}
	return false
}

// Clears reports whether an access writes a constant, also one of a type that is not known, as "T(0)" and "zero<T>()" are.
func Clears(e *trace.Event) bool {
	if e.Stored == nil || e.Stored.Poly.IsConstant() || e.Stored.IsReal {
		return e.Stored != nil
	}
	assignment := e.Site.Node.Outer().Parent
	if !assignment.IsOp(syntax.Assign, "=") || !assignment.Kid(1).Is(syntax.Call) || assignment.Kid(1).Callee() == nil {
		return false
	}
	made := assignment.Kid(1)
	return len(made.Args()) == 1 && made.Args()[0].IsOp(syntax.Number, "0") && made.Kids[0].Is(syntax.Name) && e.Stored.Op == "" && e.Stored.Site.Node == nil ||
		len(made.Args()) == 0 && model.NamesConstant(made.Callee().Text)
}

// arrayOf returns the pointer that an access subscripts, or moves through, and that is the start of all rows of an array with several bounds.
func arrayOf(access *trace.Event) *trace.Value {
	statement := access.Site.Own().Node.Statement()
	array := regionOf(access)
	for {
		from, counter := array.From(), array.Counter()
		switch {
		case counter != nil && counter.Start.Object == array.Object:
			array = counter.Start
		case from == nil:
			return array
		case array.Op == "[]" && array.Type.IsArray(), array.Op == trace.OpCast && array.Poly.Equal(from.Poly):
			array = from
		case array.Op == "+" && (stepsByThread(array.Args[1].Poly) || statement.Holds(array.Site.Own().Node) && array.Args[1].Poly.Has(varying)):
			array = from
		default:
			return array
		}
	}
}

// stepsByThread reports whether a subscript has threadIdx.x as one of its terms.
func stepsByThread(subscript symbolic.Poly) bool {
	return subscript.Part(symbolic.Thread).Equal(trace.ThreadIdx[0])
}

func (h *handover) split() {
	written, used := h.write.Args[0].Offset(), h.use.Args[0].Offset()
	for _, term := range written.Terms() {
		if p := polyOf(term); slices.ContainsFunc(used.Terms(), func(other symbolic.Term) bool { return polyOf(other).Equal(p) }) {
			h.common = h.common.Add(p)
		}
	}
	h.written, h.used = written.Sub(h.common), used.Sub(h.common)
}

func polyOf(term symbolic.Term) symbolic.Poly {
	p := symbolic.Int(term.Coefficient)
	for _, atom := range term.Atoms {
		p = p.Mul(atom.Poly())
	}
	return p
}

// movesOn reports whether the passes of a loop with a barrier may use different parts of the array, as with two buffers.
func (t *timeline) movesOn(c Conflict, h handover) bool {
	for _, e := range []*trace.Event{h.write, h.use} {
		moving := e.Args[0].Offset()
		if c.Around == nil {
			moving = moving.Sub(h.common)
		}
		for loop := e.Loop; loop != nil; loop = loop.Outer {
			isRound := loop == c.Around || t.isInStep(loop) && e == h.write
			if t.isInStep(loop) && (loop.Changes(moving) || loop.FirstPassOnly) || isRound && t.isMadeIn(loop, e.Args[0], moving, c.Around != nil || e == h.write && c.Second == e) {
				return true
			}
		}
	}
	return false
}

// isMadeIn reports whether a part of an address comes from code out of sight that runs anew in each pass of a loop.
// Unless always is set, only a part that is scaled counts, as the number of a buffer is.
func (t *timeline) isMadeIn(loop *trace.Loop, address *trace.Value, part symbolic.Poly, always bool) bool {
	statement := t.kernel.Trace.Events[loop.First].Site.Own().Node
	for v := range address.Parts() {
		atom := v.Poly.Atom()
		isUnknown := atom != nil && v.Object == nil && atom.Op() == "" && atom.Has(symbolic.Opaque|symbolic.Data) && !atom.Has(symbolic.Iteration|symbolic.Scattered)
		if !isUnknown || v.Op == trace.OpCast || !part.Any(atom.Same) || t.kernel.placeNamedBy(v) != 0 {
			continue
		}
		scale, _ := part.Quotient(atom.Poly())
		if isInside := v.Site.Node == nil || statement.Holds(v.Site.Own().Node); isInside && (!scale.Is(1) || always && !v.Poly.Has(symbolic.Data)) {
			return true
		}
	}
	return false
}

// isOnlySource reports whether the use can get its value from nothing but the write and those that go with it.
func (t *timeline) isOnlySource(h handover) bool {
	if Clears(h.write) && (h.use.Write || t.isDivided(h.write.Seq, h.use.Seq)) && h.written.Constant() == 0 && h.written.Has(symbolic.Thread) {
		return true // the threads clear the array from its start
	}
	return !slices.ContainsFunc(t.near(h.use), func(e *trace.Event) bool {
		isSource := e.Kind == trace.Access && e.Write && !Clears(e) && (e.Seq < h.use.Seq || e.CommonLoop(h.use) != nil) &&
			t.members[e] == t.members[h.use] && arrayOf(e).Poly.Equal(arrayOf(h.use).Poly)
		if !isSource || e == h.write {
			return false
		}
		isOwn := e != h.use && e.Args[0].Poly.Equal(h.use.Args[0].Poly)
		goesWithIt := !t.isDivided(min(e.Seq, h.write.Seq), max(e.Seq, h.write.Seq)) || HaveOneShape(e, h.write)
		return isOwn || !goesWithIt
	})
}

// isWrittenBefore reports whether the write, or one to the same places, comes before the use with a barrier between.
func (t *timeline) isWrittenBefore(h handover, around *trace.Loop) bool {
	return slices.ContainsFunc(t.near(h.use), func(e *trace.Event) bool {
		return e.Write && e.Seq < h.use.Seq && t.members[e] == t.members[h.write] && HaveOneShape(e, h.write) &&
			(around == nil || around.Holds(e)) && t.isDivided(e.Seq, h.use.Seq)
	})
}

// HaveOneShape reports whether two accesses have one address, apart from how far the loops around each have come.
func HaveOneShape(a, b *trace.Event) bool {
	return a.Kind == trace.Access && InFirstPass(a.Args[0].Poly).Equal(InFirstPass(b.Args[0].Poly))
}

// InFirstPass returns a sum as it is before the loops have stepped their counters.
func InFirstPass(p symbolic.Poly) symbolic.Poly {
	return p.Substitute(func(atom *symbolic.Atom) (symbolic.Poly, bool) {
		return symbolic.Int(0), atom.Op() == "" && atom.Poly().Sources() == symbolic.Iteration|symbolic.Opaque
	})
}

// mayDiffer reports whether a part of an access's address may differ between threads.
func (t *timeline) mayDiffer(part symbolic.Poly, access *trace.Event) bool {
	return part.Any(func(atom *symbolic.Atom) bool {
		for loop := access.Loop; loop != nil; loop = loop.Outer {
			if c := loop.CounterOf(atom); c != nil && c.Op != "" {
				return c.Op != "+" && c.Op != "-" && t.mayDiffer(c.Start.Poly, access)
			}
		}
		isUnknown := atom.Has(symbolic.Thread|symbolic.Scattered|symbolic.Opaque) || t.kernel.isCallersValue(atom) ||
			atom.Has(symbolic.Data) && !t.kernel.uses.IsKernel()
		return atom.Op() == "" && isUnknown
	})
}

// meetIn returns the condition under which the threads of a handover meet, or nil if they may each use their own elements.
func (t *timeline) meetIn(h handover, writer, user *view) expr {
	// What both addresses have may be the start of a part that a warp or a thread has to itself.
	mayBeOwnPart := t.scope == model.Block && t.mayDiffer(h.common, h.write)
	// A search through a table that the block has filled ends anywhere in it.
	isSearch := t.scope == model.Block && !t.placeIn(h.use, user, h.used)
	if mayBeOwnPart || restsOnLoopResult(h.write.Args[0]) || restsOnLoopResult(h.use.Args[0]) && !isSearch {
		return nil
	}
	// Only a test on the way is out of sight if both subscripts are plain.
	if written, used := h.write.Args[0].Offset(), h.use.Args[0].Offset(); isPlain(written) && isPlain(used) {
		return t.Binary("==", t.fromPoly(written, writer.root.leaf), t.fromPoly(used, user.root.leaf))
	}
	writtenDiffers, usedDiffers := t.mayDiffer(h.written, h.write), t.mayDiffer(h.used, h.use)
	known := h.common.Part(symbolic.Thread)
	hasUnknownPart := t.mayDiffer(h.common.Sub(known), h.write) || known.Has(symbolic.Opaque|symbolic.Data)
	meet := t.All()
	if !known.Has(symbolic.Opaque | symbolic.Data) {
		meet = t.Binary("==", t.fromPoly(known, writer.root.leaf), t.fromPoly(known, user.root.leaf))
	}
	byPlace := t.placeIn(h.write, writer, h.written) || t.placeIn(h.use, user, h.used)
	switch isNeighbour := h.written.IsConstant() && h.used.IsConstant() && !h.written.Equal(h.used); {
	case isNeighbour && t.isOnlyWrite(h.write):
	case hasUnknownPart && !byPlace, !writtenDiffers && !usedDiffers:
		// The common part may be the thread's own place, so the user must be one that does not write.
		meet = t.All(meet, t.Not(t.All(t.certain(user.root.in(h.write.Loop, func(*trace.Loop) expr { return t.passNumber(0) }).reaches(h.write.Path))...)))
	case writtenDiffers && usedDiffers && !h.isAwaited && isCalledFor(h.write) && isCalledFor(h.use):
		return nil
	}
	return meet
}

// isPlain reports whether a subscript is made of numbers and the thread's place alone.
func isPlain(subscript symbolic.Poly) bool {
	return !subscript.Any(func(atom *symbolic.Atom) bool {
		return !slices.ContainsFunc(trace.ThreadIdx[:], atom.Poly().Equal)
	})
}

// placeIn reports whether a part of an access's address is known to tell the threads apart.
func (t *timeline) placeIn(access *trace.Event, v *view, part symbolic.Poly) bool {
	for x := range access.Args[0].Parts() {
		if v.presumedPlace(x) != nil && part.Any(x.Poly.Atom().Same) {
			return true
		}
	}
	return part.Has(symbolic.Thread)
}

// isCalledFor reports whether an address is made of what a call out of sight returns, which another call may return as well.
func isCalledFor(access *trace.Event) bool {
	for x := range access.Args[0].Parts() {
		if x.Op == "" && x.Poly.Has(symbolic.Opaque) && x.Site.Node.Is(syntax.Call) {
			return true
		}
	}
	return false
}

func (t *timeline) isOnlyWrite(write *trace.Event) bool {
	return !slices.ContainsFunc(t.near(write), func(e *trace.Event) bool { return e.Write && !e.Args[0].Poly.Equal(write.Args[0].Poly) })
}

// certain leaves out the conditions that a witness may take either way.
func (s *scene) certain(conditions []expr) []expr {
	return slices.DeleteFunc(conditions, func(e expr) bool { return s.rolesIn(e)&(1<<test|1<<guess|1<<agreedTest|1<<opaque) != 0 })
}
