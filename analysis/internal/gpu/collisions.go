package gpu

import (
	"cmp"
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// Collision is two threads, perhaps of different blocks, that nothing orders and that come to one element or one value.
type Collision struct {
	// First and Second name them, as in "thread 3 of block 0".
	First, Second string
	// At is the element's subscript, or the value.
	At       int64
	Settings []Setting
}

// IsOwnElement reports whether an access has a global index along every axis that the kernel uses, and so needs no question.
func (k *Kernel) IsOwnElement(access *trace.Event) bool {
	indexes, _ := GlobalIndexesIn(access.Args[0].Offset())
	for axis := range trace.Axes {
		isAlong := func(index GlobalIndex) bool { return index.ThreadAxis == axis }
		ignoresBlocks := k.usesAxis(symbolic.BlockX<<axis) && !access.Args[0].Poly.Has(symbolic.BlockX<<axis)
		ignoresThreads := k.usesAxis(symbolic.ThreadX<<axis) && !slices.ContainsFunc(indexes, isAlong)
		if ignoresBlocks || ignoresThreads {
			return false
		}
	}
	return len(indexes) > 0
}

// Collide finds two threads that make two accesses, or the same one, on one element. With acrossBlocks they are of
// different blocks, which no barrier orders. Otherwise they are of one block, and in one pass of any loop with a barrier.
func (k *Kernel) Collide(first, second *trace.Event, acrossBlocks bool) (Collision, bool) {
	return k.CollideIfPassed(first, second, acrossBlocks, 0)
}

// CollideIfPassed is Collide with the tests that are computed from the given sources taken to let both threads through.
// Accesses through two parameters meet only in a launch that gives both the same pointer.
func (k *Kernel) CollideIfPassed(first, second *trace.Event, acrossBlocks bool, passed symbolic.Sources) (Collision, bool) {
	return k.collide(first, second, acrossBlocks, passed, nil)
}

// CollideFrom finds two threads of a block that write one element, each with what it has loaded from another address.
func (k *Kernel) CollideFrom(write *trace.Event, source *trace.Value) (Collision, bool) {
	return k.collide(write, write, false, 0, source)
}

func (k *Kernel) collide(first, second *trace.Event, acrossBlocks bool, passed symbolic.Sources, differing *trace.Value) (Collision, bool) {
	const about = "can two threads collide"
	starts := k.starts()
	if first.Object != second.Object {
		launch := k.LaunchThatJoins(first.Object, second.Object)
		if launch == nil {
			return Collision{}, false
		}
		starts = []*start{startBy(*launch)}
	}
	for _, from := range starts {
		s := k.sceneOf(from, forCollisions)
		one, other, apart := s.twoThreads(first, second, acrossBlocks)
		a, b := one.extentOf(first), other.extentOf(second)
		secondPassed := passed
		if first != second && !second.Args[0].Poly.Has(symbolic.Thread|symbolic.Block) {
			secondPassed = symbolic.Scattered // whichever threads the data picks, they all come to this one element
		}
		given := slices.Concat(one.reachesPast(first.Path, passed), other.reachesPast(second.Path, secondPassed), []expr{apart})
		given = append(given, one.isInEarlyBlock(), other.isInEarlyBlock())
		if entry := TableEntryOf(first); entry != nil {
			given = append(given, s.Binary("==", one.value(entry), other.value(entry)))
		}
		if differing != nil {
			given = append(given, s.Binary("!=", one.value(differing), other.value(differing)))
		}
		if why := cmp.Or(s.whyUnknown(a.offset, b.offset), whyNotOfOneBuild(first), whyNotOfOneBuild(second)); why != "" {
			s.answered(solve.Answer{Why: why}, about, first, second)
			continue
		}
		if c, found := s.findCollision(about, one, other, given, s.positional(given), a, b, first, second); found {
			return c, true
		}
	}
	return Collision{}, false
}

// LaunchThatJoins returns a launch that gives the same pointer for two of the kernel's buffers, or nil.
func (k *Kernel) LaunchThatJoins(one, other *trace.Object) *program.Binding {
	isSure := func(pointer *trace.Value) bool {
		return pointer != nil && pointer.Object != nil && pointer.Op != trace.OpChoice
	}
	for _, launch := range k.uses.AllBindings() {
		a, b := launch.Pointer(k.Trace, one), launch.Pointer(k.Trace, other)
		if isSure(a) && isSure(b) && a.Poly.Equal(b.Poly) {
			return &launch
		}
	}
	return nil
}

// isInEarlyBlock keeps a witness from the blocks whose indexes overflow under a sample's large sizes.
func (v *view) isInEarlyBlock() expr {
	const early = 256
	return v.Binary("<", v.blockIdx[0], v.number(early))
}

// TableEntryOf returns the address from which the pointer of an access was loaded, or nil.
func TableEntryOf(access *trace.Event) *trace.Value {
	pointer := access.Args[0]
	for pointer.From() != nil {
		pointer = pointer.From()
	}
	if pointer.Op != trace.OpLoad || len(pointer.Args) == 0 || pointer.Args[0].Object == nil {
		return nil
	}
	return pointer.Args[0]
}

// reachesPast leaves out the tests that are computed from some sources, and not from the thread's place.
func (v *view) reachesPast(path *trace.Path, passed symbolic.Sources) []expr {
	var tests, kept []expr
	for _, step := range path.Since(nil) {
		if step.Condition == nil || !step.Condition.Poly.Has(passed) {
			continue
		}
		tests = append(tests, v.step(step))
		for _, part := range conjunctsOf(step.Condition, step.Holds) {
			if !part.Poly.Has(passed) || part.Poly.Has(symbolic.Thread|symbolic.Block) {
				kept = append(kept, v.withTruth(v.condition(part), step.Holds))
			}
		}
	}
	return append(slices.DeleteFunc(v.reaches(path), func(e expr) bool { return slices.Contains(tests, e) }), kept...)
}

// conjunctsOf returns the parts of a condition that each have its truth.
func conjunctsOf(condition *trace.Value, holds bool) []*trace.Value {
	if c := condition.Uncast(); holds && c.Op == "&&" || !holds && c.Op == "||" {
		return append(conjunctsOf(c.Args[0], holds), conjunctsOf(c.Args[1], holds)...)
	}
	return []*trace.Value{condition}
}

// Unordered finds two threads of one block that come to two events, and that no barrier of a warp can hold together.
func (k *Kernel) Unordered(first, second *trace.Event) (Collision, bool) {
	for _, from := range k.starts() {
		s := k.sceneOf(from, forSurplus)
		one, other := s.thread(0).anywhere(first), s.thread(1).anywhere(second)
		apart := s.Binary("!=", one.rank(), other.rank())
		if k.hasWarpBarrier() {
			apart = s.Not(one.inOneGroup(other, s.number(k.Lanes)))
		}
		q := question{given: other.reaches(second.Path), fault: s.All(append(one.reaches(first.Path), apart)...), sampled: s.blockDim[:], wantLatent: true}
		answer := s.answered(s.ask(q), "can two threads come to them", first, second)
		if answer.Verdict == solve.Witnessed {
			w := witness{s, answer.Witness}
			return Collision{First: "thread " + w.threadOf(one), Second: "thread " + w.threadOf(other)}, true
		}
	}
	return Collision{}, false
}

// ShareAValue finds two threads in which a loop's counter has the same value.
func (k *Kernel) ShareAValue(counter *trace.Counter, inside *trace.Event) (Collision, bool) {
	for _, from := range k.starts() {
		s := k.sceneOf(from, forCollisions)
		// With equal steps, two threads that meet in any passes also do with one of them in its first.
		one := s.thread(0).in(inside.Loop, func(*trace.Loop) expr { return s.passNumber(0) })
		if !counter.Start.Poly.Has(symbolic.Block) {
			if c, found := s.shareInBlock(one, counter, inside); found {
				return c, true
			}
			continue
		}
		other := s.threadOfAnyBlock().anywhere(inside)
		// Threads that differ along another axis have other work, which the counter need not tell apart.
		apart := s.Not(s.All())
		for axis := range trace.Axes {
			if counter.Start.Poly.Has(symbolic.ThreadX << axis) {
				apart = s.Binary("||", apart, s.Binary("!=", one.threadIdx[axis], other.threadIdx[axis]))
			}
			if counter.Start.Poly.Has(symbolic.BlockX << axis) {
				apart = s.Binary("||", apart, s.Binary("!=", one.blockIdx[axis], other.blockIdx[axis]))
			}
		}
		given := slices.Concat(one.reaches(counter.Loop.Inside), other.reaches(counter.Loop.Inside), []expr{apart})
		given = append(given, s.Not(other.blockIdx[0])) // and some such pair has the other in the first block
		if c, found := s.countAlike(one, other, given, counter, inside); found {
			return c, true
		}
	}
	return Collision{}, false
}

// shareInBlock asks about two threads of one block that start apart. The lanes of a warp may well share their start.
func (s *scene) shareInBlock(one *view, counter *trace.Counter, inside *trace.Event) (Collision, bool) {
	other := s.thread(1).anywhere(inside)
	apart := s.Binary("!=", one.outer.value(counter.Start), other.outer.value(counter.Start))
	return s.countAlike(one, other, slices.Concat(one.reaches(counter.Loop.Inside), other.reaches(counter.Loop.Inside), []expr{apart}), counter, inside)
}

func (s *scene) countAlike(one, other *view, given []expr, counter *trace.Counter, inside *trace.Event) (Collision, bool) {
	a, b := extent{offset: s.wide(one.value(counter.Head)), size: s.number(1)}, extent{offset: s.wide(other.value(counter.Head)), size: s.number(1)}
	return s.findCollision("can two threads count alike", one, other, given, nil, a, b, inside)
}

func (s *scene) twoThreads(first, second *trace.Event, acrossBlocks bool) (one, other *view, apart expr) {
	one = s.thread(0).anywhere(first)
	if acrossBlocks {
		other, apart = s.threadOfAnyBlock().anywhere(second), s.Not(s.All())
		for _, axis := range s.axesToDiffer(first, second) {
			apart = s.Binary("||", apart, s.Binary("!=", one.blockIdx[axis], other.blockIdx[axis]))
		}
		return one, other, apart
	}
	ordered := timeline{scene: s, dividers: s.dividers(model.Warp)}
	other = s.thread(1).in(second.Loop, func(loop *trace.Loop) expr {
		if ordered.isInStep(loop) {
			return s.thread(0).anyPass(loop)
		}
		return s.thread(1).anyPass(loop)
	})
	return one, other, s.Binary("!=", one.rank(), other.rank())
}

// axesToDiffer returns the axes along which two blocks may lie apart. If an access ignores one that has many blocks, that is the one:
// a sample with a single block along it then says nothing.
func (s *scene) axesToDiffer(first, second *trace.Event) []int {
	sources := first.Args[0].Poly.Sources()
	if entry := TableEntryOf(first); entry != nil {
		sources |= entry.Poly.Sources()
	}
	for axis := range trace.Axes {
		if first == second && sources&(symbolic.BlockX<<axis) == 0 && s.gridDim[axis] != s.number(1) {
			return []int{axis}
		}
	}
	return []int{0, 1, 2}
}

// threadOfAnyBlock returns a second thread whose block is its own.
func (s *scene) threadOfAnyBlock() *view {
	v := s.thread(2)
	if v.blockIdx == s.blockIdx {
		for axis, name := range trace.Axes {
			v.blockIdx[axis] = s.position(blockIndex, "blockIdx."+name+v.mark, s.gridDim[axis], mostBlocks, v)
		}
	}
	return v
}

func (s *scene) findCollision(about string, one, other *view, given, sampled []expr, a, b extent, events ...*trace.Event) (Collision, bool) {
	q := question{given: given, fault: s.overlap(a, b), seconded: true}
	q.sampled = slices.Concat(sampled, []expr{a.offset, b.offset, a.size}, s.blockDim[:], s.gridDim[:])
	areTwoUses, isScalar := len(events) == 2 && events[0] != events[1], isFalse(a.offset) && isFalse(b.offset)
	if areTwoUses && (isScalar || overwritesPivot(events[0], events[1], trace.GlobalIdx(0))) {
		q.sampled = s.blockDim[:] // any data that takes a second block will do
	}
	answer := s.answered(s.ask(q), about, events...)
	if answer.Verdict != solve.Witnessed {
		return Collision{}, false
	}
	w := witness{s, answer.Witness}
	name := func(v *view) string {
		return "thread " + w.threadOf(v) + " of block " + w.position(v.blockIdx, s.gridDim)
	}
	return Collision{First: name(one), Second: name(other), At: w.of(a.offset) / max(1, w.of(a.size)), Settings: w.settings(one, a.offset)}, true
}
