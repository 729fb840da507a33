package gpu

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// atOneElement asks whether the two threads can make their accesses on one element.
func (t *timeline) atOneElement(c Conflict, first, second *view, a, b extent, given []expr) question {
	given = slices.Concat(given, first.staysInside(c.First, a), second.staysInside(c.Second, b), t.inSurePasses(first, c.First), t.inSurePasses(second, c.Second))
	given = append(given, first.changesIt(c.First), second.changesIt(c.Second))
	given = slices.Concat(given, first.hasWork(c.First), second.hasWork(c.Second))
	fault := t.overlap(a, b)
	if c.First.Write && !c.First.Atomic && !c.First.Scratch {
		// A thread does not wait for another's write if it makes the same itself, or if its warp does and then meets.
		fault = t.All(fault, t.Not(second.root.repeatsWrite(c.First, first)))
		if t.scope == model.Block && t.kernel.hasWarpBarrier() {
			fault = t.All(fault, t.Not(second.root.laneLike(first).repeatsWrite(c.First, first)))
		}
	} else if t.object.Space != model.SharedMemory {
		// Threads that all update one element need an atomic, not a barrier.
		fault = t.All(fault, t.Not(first.root.repeatsWrite(c.Second, second)))
	}
	q := question{given: given, fault: fault, sampled: t.shaping(given, a, b)}
	// One sample alone may lay the arrays out in a way that the program never does.
	q.seconded = len(t.inputsIn(slices.Concat(t.blockDim[:], []expr{a.offset, b.offset})...)) > len(t.inputsIn(t.blockDim[:]...))
	return q
}

// askAtOneElement makes do with one choice of the open sizes if they do not lay the array out, or if the read can get its value from no other write.
func (t *timeline) askAtOneElement(c Conflict, q question, a, b extent) solve.Answer {
	ask := func(q question, about string) solve.Answer { return t.answered(t.ask(q), about, c.First, c.Second) }
	answer := ask(q, aboutRaces)
	if answer.Verdict != solve.Unknown {
		return answer
	}
	isInput := func(symbol *symbolic.Symbol) bool { return t.roleOf[symbol] == input }
	mayBeForWarp := t.mayBeWithinWarp(c)
	if t.scope == model.Block && !mayBeForWarp && !slices.ContainsFunc(t.inputsIn(a.offset, b.offset), isInput) {
		if answer.Why == solve.NotReached { // as under "if (size >= 1024)"
			hasWholeWarps := t.Not(t.Binary("%", t.blockDim[0], t.number(t.kernel.Lanes)))
			return ask(question{given: append(slices.Clip(q.given), hasWholeWarps), fault: q.fault}, aboutRaces)
		}
		if c.First.Write && !c.Second.Write && t.kernel.hasBlockBarrier() {
			q.wantLatent = true
			return ask(q, aboutRaces)
		}
	}
	h, isHandover := t.handoverIn(c)
	mayStayInWarp := isHandover && !h.isAwaited && mayBeForWarp
	mayNeedNoBarrier := !isHandover || h.mayBeOneIndex() || mayStayInWarp
	if mayNeedNoBarrier && !overwritesPivot(c.Second, c.First, trace.ThreadIdx[0]) {
		return answer
	}
	return ask(question{given: q.given, fault: q.fault, sampled: t.blockDim[:], wantLatent: true}, aboutHandovers)
}

// overwritesPivot reports whether threads read "a[k * n + k]" and write that row, each at its place, with no bound but k and n.
// An element of the diagonal lies within its row, though a sample may put k past n.
func overwritesPivot(write, read *trace.Event, place symbolic.Poly) bool {
	pivot := read.Args[0].Offset()
	rowStart := InFirstPass(write.Args[0].Offset()).Sub(place)
	column := pivot.Sub(rowStart)
	if read.Write || column.Atom() == nil || column.Has(symbolic.Thread|symbolic.Block) {
		return false
	}
	if _, isDiagonal := rowStart.Over(column); !isDiagonal || rowStart.Is(0) {
		return false
	}
	isOtherNumber := func(atom *symbolic.Atom) bool {
		return atom.Op() == "" && !atom.Has(symbolic.Iteration) && !pivot.Add(place).Any(atom.Same)
	}
	return !slices.ContainsFunc(write.Path.Since(nil), func(step *trace.Path) bool {
		return step.Condition == nil || step.Condition.Poly.Any(isOtherNumber)
	})
}

// inSurePasses confines a thread to the first pass of each loop with no barrier whose bound is out of sight,
// or is open while the thread fills a slice of its own: a sample may overrun the slice.
func (t *timeline) inSurePasses(v *view, access *trace.Event) (conditions []expr) {
	slice := regionOf(access)
	fillsSlice := access.Write && slice.Poly.Has(symbolic.Thread) && !access.Args[0].Poly.Sub(slice.Poly).Has(symbolic.Thread)
	for at := v; at.loop != nil; at = at.outer {
		if t.isInStep(at.loop) || at.loop.FirstPassOnly {
			continue
		}
		if bound := t.rolesIn(at.repeats(at.pass)); bound.has(guess) || fillsSlice && bound.has(input) && !bound.has(threadIndex) {
			conditions = append(conditions, t.Not(at.pass))
		}
	}
	return conditions
}

// changesIt returns the condition under which an access is no copy of an element onto itself.
func (v *view) changesIt(access *trace.Event) expr {
	if access.Stored == nil {
		return v.All()
	}
	load := access.Stored.Uncast()
	isCopy := load.Op == trace.OpLoad && len(load.Args) > 0 && load.Args[0].Object == access.Object && load.Args[0].Members() == access.Args[0].Members()
	if !isCopy || load.Site.Node.Statement() != access.Site.Node.Statement() {
		return v.All()
	}
	return v.Binary("!=", v.value(load.Args[0]), v.value(access.Args[0]))
}

// hasWork leaves out the threads past the data's end where they read a filler, as in "outside || edge ? tile[i] : in[j]", and later return.
func (v *view) hasWork(read *trace.Event) (conditions []expr) {
	choice := read.Path
	if read.Write || choice == nil || choice.Condition == nil || !choice.Holds || choice.Condition.Uncast().Op != "||" {
		return nil
	}
	outside := choice.Condition.Uncast().Args[0]
	leavesByIt := func(exit *trace.Event) bool {
		step := exit.Path
		return exit.Seq > read.Seq && step != nil && step.Condition != nil && step.Holds && step.Condition.Uncast().Poly.Equal(outside.Uncast().Poly)
	}
	if outside.Poly.Has(symbolic.Block) && slices.ContainsFunc(v.kernel.Trace.Of(trace.Return), leavesByIt) {
		conditions = append(conditions, v.Not(v.condition(outside)))
	}
	return conditions
}

// repeatsWrite returns the condition under which the thread may make a write just as another does.
func (v *view) repeatsWrite(write *trace.Event, other *view) expr {
	twin := v.in(write.Loop, func(loop *trace.Loop) expr { return other.passOf(loop).pass })
	address := twin.value(write.Args[0])
	if v.rolesIn(address).has(loaded) {
		return v.Not(v.All())
	}
	path := twin.reaches(write.Path)
	if !electsByData(write) {
		path = slices.DeleteFunc(path, func(e expr) bool { return v.rolesIn(e)&(1<<test|1<<guess) != 0 })
	}
	return v.All(append(path, v.Binary("==", address, other.value(write.Args[0])))...)
}

// laneLike returns the thread of this one's warp that has the lane of another.
func (v *view) laneLike(other *view) *view {
	lanes := v.number(v.kernel.Lanes)
	rank := v.Binary("+", v.Binary("*", v.Binary("/", v.rank(), lanes), lanes), v.Binary("%", other.rank(), lanes))
	mate := &view{scene: v.scene, blockIdx: v.blockIdx}
	mate.root = mate
	for axis, size := range v.blockDim {
		mate.threadIdx[axis], rank = v.Convert(v.Binary("%", rank, size), symbolic.Uint32), v.Binary("/", rank, size)
	}
	return mate
}

// shaping returns what decides which elements a thread has. What only says where the data ends may be as large as it takes.
func (t *timeline) shaping(given []expr, a, b extent) []expr {
	inAddress := slices.Concat(t.symbolsOf(a.offset), t.symbolsOf(b.offset))
	picksElement := func(symbol *symbolic.Symbol) bool {
		return t.roleOf[symbol] == threadIndex || t.roleOf[symbol] == pass && slices.Contains(inAddress, symbol)
	}
	shaping := slices.DeleteFunc(slices.Clone(given), func(e expr) bool {
		return t.rolesIn(e).has(blockIndex) || !slices.ContainsFunc(t.symbolsOf(e), picksElement)
	})
	return slices.Concat(shaping, []expr{a.offset, b.offset, a.size, b.size}, t.blockDim[:])
}

// staysInside returns the conditions under which an access is in its array, and data adds nothing to a thread's own place in it.
func (v *view) staysInside(access *trace.Event, at extent) []expr {
	conditions := []expr{v.Binary(">=", at.offset, v.number(0))}
	if bytes := access.Object.Bytes; bytes != nil {
		conditions = append(conditions, v.Binary("<", at.offset, v.fromPoly(bytes.Poly, v.leaf)))
	}
	for _, element := range enclosingElements(access.Args[0]) {
		conditions = append(conditions, v.Binary("<", v.Binary("-", at.offset, v.value(element)), v.sizeOf(element.Args[0].Type.Pointee())))
	}
	// In "threadIdx.y * width + threadIdx.x", an open width has room for a row of the block.
	offset := access.Args[0].Offset()
	step, _ := offset.Quotient(trace.ThreadIdx[0])
	if width, _ := offset.Quotient(trace.ThreadIdx[1]); step.Is(1) && !width.IsConstant() && !width.Has(varying) {
		if room := v.fromPoly(width, v.leaf); v.rolesIn(room) == 1<<input {
			conditions = append(conditions, v.Binary("<=", v.blockDim[0], room))
		}
	}
	if in := v.contentsOf(at.offset); in.roles.has(loaded) && in.roles.has(threadIndex) {
		for _, symbol := range v.symbolsOf(at.offset) {
			if v.roleOf[symbol] == loaded {
				conditions = append(conditions, v.Not(v.Variable(symbol, symbolic.Int64)))
			}
		}
	}
	return conditions
}

// enclosingElements returns the rows and the structs of an array that an address leads into.
func enclosingElements(address *trace.Value) (elements []*trace.Value) {
	for inner := address.From(); inner != nil; address, inner = inner, inner.From() {
		switch {
		case inner.Op == trace.OpInside || inner.Op == trace.OpMember:
		case inner.Op == "[]" && (address.Op == trace.OpMember || inner.Args[0].Type.Pointee().IsArray()):
			elements = append(elements, inner)
		default:
			return elements
		}
	}
	return elements
}

func (s *scene) overlap(a, b extent) expr {
	if a.size == b.size {
		return s.Binary("==", a.offset, b.offset)
	}
	return s.All(s.Binary("<", a.offset, s.Binary("+", b.offset, b.size)), s.Binary("<", b.offset, s.Binary("+", a.offset, a.size)))
}
