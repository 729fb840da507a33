package gpu

import (
	"cmp"
	"iter"
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// Overrun is a thread that leaves an array or a buffer.
type Overrun struct {
	// Launch is nil if none is in sight.
	Launch        *program.Binding
	Thread, Block string
	Element       Element
	// Member is the array's name if it is a member of a struct.
	Member string
	// Sized is where the size comes from.
	Sized    trace.Site
	Settings []Setting
	// Latent is set if the fault needs a block that is as large as the kernel allows.
	Latent bool
	// Positional is set if it depends on the thread, and InAnyLaunch if on nothing that a launch or a caller supplies.
	Positional, InAnyLaunch bool
}

// extent is the bytes that an access touches, in an object that has the given bytes, or nil.
type extent struct{ offset, size, bytes expr }

// container is the array or buffer that an access must stay in.
type container struct {
	extent
	array  *trace.Type
	member string
	sized  trace.Site
	// allocated is the size in the host's terms, if the host gives it.
	allocated symbolic.Poly
}

func (v *view) extentOf(access *trace.Event) extent {
	address := access.Args[0]
	return extent{offset: v.value(address), size: v.sizeOf(address.Type.Element())}
}

func (s *scene) leaves(at extent) expr {
	return s.Binary("||", s.Binary("<", at.offset, s.number(0)), s.Binary(">", s.Binary("+", at.offset, at.size), at.bytes))
}

// containerOf returns what an access must stay in, if its size is known.
func (v *view) containerOf(access *trace.Event) (container, bool) {
	object, launch := access.Object, v.launch
	var pointer *trace.Value
	if launch != nil {
		pointer = oneOfTwins(launch.Pointer(v.kernel.Trace, object))
	}
	var c container
	switch inside := memberArrayOf(access.Args[0]); {
	case inside != nil:
		c = container{extent: v.extentOf(access), array: inside.Type, member: inside.Args[0].Text}
		c.offset, c.bytes = v.Binary("-", c.offset, v.value(inside)), v.sizeOf(inside.Type)
	case object.Bytes != nil:
		c = container{extent: v.extentOf(access), array: object.Bytes.Measured(), sized: object.Site}
		c.bytes = v.fromPoly(object.Bytes.Poly, v.leaf)
	case object.Dynamic && launch != nil && launch.Config.Shared != nil && !launch.Config.Shared.Poly.Is(0):
		c = container{extent: v.extentOf(access)}
		c.bytes = v.fromHost(launch.Config.Shared.Poly)
	case pointer != nil && pointer.Object != nil && pointer.Object.Bytes != nil:
		c = container{extent: v.extentOf(access), sized: pointer.Object.Site, allocated: pointer.Object.Bytes.Poly}
		c.offset, c.bytes = v.Binary("+", c.offset, v.fromHost(pointer.ByteOffset())), v.fromHost(pointer.Object.Bytes.Poly)
	default:
		return c, false
	}
	return c, true
}

// oneOfTwins returns one of two buffers of the same size that take turns, by a swap in a loop or by a choice. Any other pointer stays as it is.
func oneOfTwins(pointer *trace.Value) *trace.Value {
	if pointer == nil || pointer.Op != trace.OpChoice {
		return pointer
	}
	c := pointer.Counter()
	if c == nil {
		if len(pointer.Args) > 1 && areTwins(pointer.Args[0], pointer.Args[1]) {
			return pointer.Args[0]
		}
		return pointer
	}
	first := beforeLoops(pointer)
	hasTwin := slices.ContainsFunc(c.Loop.Counters, func(other *trace.Counter) bool { return areTwins(first, beforeLoops(other.Head)) })
	if hasTwin && c.Next != nil && !startsSizedBuffer(c.Next) {
		return first
	}
	return pointer
}

func beforeLoops(v *trace.Value) *trace.Value {
	for v.Counter() != nil {
		v = v.Counter().Start
	}
	return v
}

func areTwins(a, b *trace.Value) bool {
	areSized := startsSizedBuffer(a) && startsSizedBuffer(b)
	return areSized && a.Object != b.Object && a.Object.Bytes.Poly.Equal(b.Object.Bytes.Poly)
}

func startsSizedBuffer(v *trace.Value) bool {
	return v.Object != nil && v.Object.Bytes != nil && v.Offset().Is(0)
}

// memberArrayOf returns the array in a struct that an address subscripts, or nil.
// One of a single element may stand for whatever follows the struct.
func memberArrayOf(address *trace.Value) *trace.Value {
	for address = address.Whole(); address.Op == "[]" && address.From() != nil; {
		address = address.From()
	}
	if address.Op != trace.OpInside || !address.Type.IsArray() || address.Type.Count().Is(1) || address.Type.Count().Is(0) {
		return nil
	}
	return address
}

// Overruns yields the accesses that are seen to leave their array or buffer, apart from those that skip excuses.
func (k *Kernel) Overruns(skip func(*trace.Event) bool) iter.Seq2[*trace.Event, Overrun] {
	type place struct {
		address uint64
		path    *trace.Path
	}
	return func(yield func(*trace.Event, Overrun) bool) {
		asked := map[place]bool{}
		for _, access := range k.Trace.Of(trace.Access) {
			at := place{access.Args[0].Poly.Hash(), access.Path}
			if access.Maybe || access.Scratch || asked[at] || !k.mayHaveSize(access) || skip(access) {
				continue
			}
			asked[at] = true
			if o, found := k.overrunOf(access); found && !yield(access, o) {
				return
			}
		}
	}
}

func (k *Kernel) overrunOf(access *trace.Event) (Overrun, bool) {
	for _, from := range k.starts() {
		if o, found := k.sceneOf(from, forBounds).findOverrun(access); found {
			return o, true
		}
		if !access.Object.Dynamic {
			continue
		}
		for _, typed := range from.dispatched() {
			if o, found := k.sceneOf(typed, forBounds).findOverrun(access); found {
				o.Settings = slices.Insert(o.Settings, 0, Setting{"sizeof(" + model.DispatchedType + ")", typed.scalarSize})
				return o, true
			}
		}
	}
	return Overrun{}, false
}

// mayHaveSize spares the search for launches where they could not help, or where the subscript is plainly right.
func (k *Kernel) mayHaveSize(access *trace.Event) bool {
	address, object := access.Args[0], access.Object
	if memberArrayOf(address) != nil {
		return true
	}
	if object.Bytes == nil {
		return object.Dynamic || k.Trace.IsInput(object)
	}
	if !address.Offset().IsConstant() {
		return true
	}
	offset := address.ByteOffset()
	room := object.Bytes.Poly.Sub(offset).Sub(address.Type.Element().Size())
	isPlainlyInside := address.Offset().Constant() >= 0 && (room.Is(0) || room.IsPositiveSum())
	return !isPlainlyInside
}

const aboutBounds = "can it leave its object"

func (s *scene) findOverrun(access *trace.Event) (Overrun, bool) {
	if s.kernel.budgetFor(s.purpose) <= 0 {
		s.answered(solve.Answer{Why: solve.OutOfBudget}, aboutBounds, access)
		return Overrun{}, false
	}
	v := s.thread(0).anywhere(access)
	c, isSized := v.containerOf(access)
	if !isSized {
		s.answered(solve.Answer{Why: "the size is not known"}, aboutBounds, access)
		return Overrun{}, false
	}
	path := v.reachesWithBlock(access, c.extent)
	if why := cmp.Or(whyNotOfOneBuild(access), s.whyNotJudged(c.extent, path)); why != "" {
		s.answered(solve.Answer{Why: why}, aboutBounds, access)
		return Overrun{}, false
	}
	path = append(path, s.Binary(">=", c.bytes, c.size))
	// A sample that does not reach the access counts against the fault: generic code has branches that nobody takes.
	q := question{given: path, fault: v.leaves(c.extent), sampled: s.deciding(c.extent, path), size: c.bytes, inEverySample: true}
	switch {
	case s.hasCappedBlock() && len(s.inputsIn(append(path, c.offset, c.bytes)...)) == 0:
		q.adjust = withLargeInputs
	case s.countsWholeBlocks(c.allocated):
		q.adjust = withSeveralBlocks
	case s.hasRoundedBlock():
		q.adjust = withInputsOfOneBlock
	case access.Object.Dynamic && !s.rolesIn(c.bytes).has(typeSize):
		// A launch that gives a count of elements for the bytes is right only for chars, which generic code is not written for.
		q.adjust = withoutChars
	}
	blockDim := s.blockDim[:]
	if s.hasChosenBlock() || s.launch == nil && v.isBoundedByGuard(path, c.extent) {
		blockDim = blockDim[1:]
	}
	q.sampled = append(q.sampled, blockDim...)
	answer := s.answered(s.ask(q), aboutBounds, access)
	about := append(path, c.offset, c.bytes)
	if answer.Verdict != solve.Witnessed {
		return Overrun{}, false
	}
	w := witness{s, answer.Witness}
	isPositional := s.rolesIn(about...)&(1<<threadIndex|1<<blockIndex) != 0
	// Any block has a first thread, so a fault of that one needs no guess at the block's size.
	needsWideBlock := isPositional && (w.of(v.rank()) > 0 || access.Args[0].Poly.Has(symbolic.BlockSize))
	return Overrun{
		Launch: s.launch, Thread: w.threadOf(v), Block: w.position(s.blockIdx, s.gridDim),
		Element: w.elementAt(v, c.extent, c.array), Member: c.member, Sized: c.sized, Settings: w.settings(v, about...),
		Latent: s.guessed && needsWideBlock, Positional: isPositional,
		InAnyLaunch: !isPositional && !s.kernel.Trace.IsInput(access.Object) && !access.Object.Dynamic && len(s.inputsIn(about...)) == 0,
	}, true
}

// reachesWithBlock returns the conditions of an access, without those on loaded data that the whole block meets on its way to a barrier.
// They cannot pick the threads that stay inside an array of fixed size, at a subscript that the thread's place alone decides.
func (v *view) reachesWithBlock(access *trace.Event, at extent) []expr {
	path := v.reaches(access.Path)
	isOwnArray := access.Object.Bytes != nil && !access.Site.InCallee()
	isOnlyPathUnknown := v.whyUnknown(path...) != "" && v.whyUnknown(at.offset, at.bytes) == ""
	// Listing the inputs walks the whole subscript, so it comes last.
	if !isOwnArray || !isOnlyPathUnknown || len(v.inputsIn(at.offset, at.bytes)) != len(v.inputsIn(at.size)) {
		return path
	}
	for _, step := range access.Path.Since(nil) {
		isCommon := step.Condition != nil && step.Condition.Poly.Has(symbolic.Data) && !step.Condition.Poly.Has(symbolic.Thread|symbolic.Scattered)
		if isCommon && v.kernel.guardsBarrier(step) && !step.Condition.Poly.SharesUnknown(access.Args[0].Poly) {
			path = slices.DeleteFunc(path, func(e expr) bool { return e == v.step(step) })
		}
	}
	return path
}

// whyNotOfOneBuild has a reason if the build chooses an access's subscript or its array's size. The launch may make the same choice in its own way.
func whyNotOfOneBuild(access *trace.Event) string {
	if bytes := access.Object.Bytes; access.Args[0].Poly.Has(symbolic.Build) || bytes != nil && bytes.Poly.Has(symbolic.Build) {
		return "the build chooses its index or its size"
	}
	return ""
}

// deciding returns the expressions whose inputs an overrun must not depend on. It may depend on
// where the data ends, unless the index counts blocks, and on a flag, a mode or a loop that has nothing to do with the index.
func (s *scene) deciding(at extent, path []expr) []expr {
	countsBlocks := s.rolesIn(at.offset).has(blockIndex)
	isFree := func(e expr) bool {
		if e.Op == symbolic.Not {
			e = e.Args[0]
		}
		isNonZero := e.Op == symbolic.Less && isFalse(e.Args[0])
		isMode := (e.Op == symbolic.Equal || e.Op == symbolic.NotEqual || isNonZero) && s.rolesIn(e) == 1<<input
		onlyRepeats := s.rolesIn(e)&positions == 1<<pass && !slices.ContainsFunc(s.symbolsOf(e), func(symbol *symbolic.Symbol) bool {
			return s.roleOf[symbol] == pass && slices.Contains(s.symbolsOf(at.offset), symbol)
		})
		return isMode || onlyRepeats || !countsBlocks && s.rolesIn(e).has(blockIndex)
	}
	return append(slices.DeleteFunc(slices.Concat(path, s.limitsOf(blockIndex), s.positional(s.guardsOn(append(path, at.offset)))), isFree), at.offset, at.size, at.bytes)
}

// isBoundedByGuard reports whether the way to an access stops the last threads of the widest block, whatever its size.
// Then the kernel is written for the threads that it lets through.
func (v *view) isBoundedByGuard(path []expr, at extent) bool {
	isFixed := len(v.inputsIn(at.offset, at.bytes)) == len(v.inputsIn(at.size)) && !v.rolesIn(path...).has(dimension)
	if !isFixed || !v.rolesIn(at.offset).has(threadIndex) || !v.rolesIn(path...).has(threadIndex) || !v.rolesIn(v.blockDim[0]).has(dimension) {
		return false
	}
	isInLastWarp := v.Binary(">=", v.threadIdx[0], v.number(model.MaxBlockThreads-model.WarpSize))
	return v.ask(question{given: path, fault: isInLastWarp}).Verdict == solve.Proved
}

// whyNotJudged returns the reason why samples would not settle whether an access stays in its object, or "".
func (s *scene) whyNotJudged(at extent, path []expr) string {
	if why := s.whyUnknown(at.offset, at.size, at.bytes); why != "" {
		return why
	}
	// Only a choice of ways lets a witness get round a condition that is not known.
	if why := s.whyUnknown(slices.DeleteFunc(slices.Clone(path), func(e expr) bool { return e.Op == symbolic.Or })...); why != "" {
		return why
	}
	sizes, typeSizes := s.inputsIn(at.bytes), 0
	for _, symbol := range s.inputsIn(at.offset, at.size, at.bytes) {
		if s.roleOf[symbol] == typeSize {
			typeSizes++
		} else if s.roleOf[symbol] == input && !slices.Contains(sizes, symbol) && !slices.Contains(s.inputsIn(s.limitsOf(blockIndex)...), symbol) {
			return "its index depends on an input that its size does not"
		}
	}
	used := s.inputsIn(slices.Concat([]expr{at.offset, at.size}, path, s.limits)...)
	if slices.ContainsFunc(sizes, func(symbol *symbolic.Symbol) bool { return !slices.Contains(used, symbol) }) {
		return "its size depends on an input that its index does not"
	}
	if typeSizes > 1 {
		return "it depends on the sizes of two types"
	}
	return ""
}
