package gpu

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// Misalignment is a thread that reads or writes through a cast pointer at an offset that the wider type does not allow.
type Misalignment struct {
	Access *trace.Event
	// Cast is where the pointer gets its type.
	Cast              *trace.Value
	Thread, Block     string
	Offset, Alignment int64
	Settings          []Setting
	// Follows is the shared variable before the array, if the array's own start is at fault. Offset then counts from the first such variable.
	Follows *trace.Object
}

// Misalignments yields one for each cast that has one. An array or buffer whose place is not known is taken to start on any boundary.
func (k *Kernel) Misalignments() iter.Seq[Misalignment] {
	return func(yield func(Misalignment) bool) {
		reported := map[*trace.Value]bool{}
		for access, cast := range k.WideAccesses() {
			address := access.Args[0]
			staysInRegisters := access.Object.Local && !NeedsAddress(access)
			if reported[cast] || staysInRegisters {
				continue
			}
			alignment, earlier := address.Type.Element().Alignment(), k.sharedBefore(access.Object)
			if !k.Trace.IsInput(access.Object) && len(earlier) == 0 && address.ByteOffset().DivisibleBy(symbolic.Int(alignment)) {
				continue
			}
			for _, from := range k.starts() {
				if m, found := k.sceneOf(from, forBounds).findMisalignment(access, cast, earlier); found {
					if m.Cast, reported[cast] = cast, true; !yield(m) {
						return
					}
					break
				}
			}
		}
	}
}

// NeedsAddress reports whether an access is at an offset that no unrolling makes a constant, so that a thread's own array cannot stay in registers.
func NeedsAddress(access *trace.Event) bool {
	return access.Args[0].Offset().Has(symbolic.Thread | symbolic.Block | symbolic.Data)
}

// WideAccesses yields the accesses that need a stricter alignment than their buffer's elements, each with the cast that makes it so.
func (k *Kernel) WideAccesses() iter.Seq2[*trace.Event, *trace.Value] {
	return func(yield func(*trace.Event, *trace.Value) bool) {
		for _, access := range k.Trace.Of(trace.Access) {
			cast := wideningOf(access.Args[0])
			if cast != nil && !access.Maybe && access.Args[0].Whole().Members() == "." && !yield(access, cast) {
				return
			}
		}
	}
}

// HasOnlyOwnAlignment reports whether a variable gets no more alignment than its type has. Dynamic shared memory always gets more.
func HasOnlyOwnAlignment(declared trace.Site) bool {
	variable := declared.Node
	statement := variable.Statement() // a parameter has none
	if !variable.Is(syntax.Var) || statement == nil || variable.Type.Flags&syntax.Extern != 0 {
		return false
	}
	// An attribute may stand before the statement's node.
	text := declared.Frame.Symbol.Text
	start := strings.LastIndexAny(text[:statement.Start], ";{}") + 1
	return !model.SpeaksOfAlignment(text[start:statement.End])
}

// sharedBefore returns the variables that lie before an array in shared memory, if all are known.
// The compiler drops those that are never read, and packs the others in the order of their declarations.
func (k *Kernel) sharedBefore(array *trace.Object) (earlier []*trace.Object) {
	if array.Space != model.SharedMemory || !array.Site.IsOwn() || !HasOnlyOwnAlignment(array.Site) || !k.uses.IsKernel() {
		return nil
	}
	for _, access := range k.Trace.Of(trace.Access) {
		object := access.Object
		switch {
		case object.Space != model.SharedMemory || object.Dynamic || slices.Contains(earlier, object):
		case !object.Site.IsOwn():
			return nil
		case object.Site.Node.Start >= array.Site.Node.Start:
		case !HasOnlyOwnAlignment(object.Site) || object.Element.Alignment() == 0 || object.Array && object.Bytes == nil || access.Maybe:
			return nil
		case !access.Write || access.Atomic:
			earlier = append(earlier, object)
		}
	}
	slices.SortFunc(earlier, func(a, b *trace.Object) int { return cmp.Compare(a.Site.Node.Start, b.Site.Node.Start) })
	return earlier
}

// startAfter returns the byte at which an array starts when it is packed after some variables.
func (v *view) startAfter(earlier []*trace.Object, array *trace.Object) expr {
	end := v.number(0)
	nextFor := func(object *trace.Object) expr {
		unit := max(1, object.Element.Alignment())
		return v.Binary("*", v.Binary("/", v.Binary("+", end, v.number(unit-1)), v.number(unit)), v.number(unit))
	}
	for _, object := range earlier {
		size := v.sizeOf(object.Element)
		if object.Array {
			size = v.fromPoly(object.Bytes.Poly, v.leaf)
		}
		end = v.Binary("+", nextFor(object), size)
	}
	return nextFor(array)
}

// wideningOf returns the cast by which an address comes to need a stricter alignment than its buffer's elements, or nil.
func wideningOf(address *trace.Value) (cast *trace.Value) {
	needed := address.Type.Element().Alignment()
	for at := address; at.From() != nil && needed > 1; at = at.From() {
		if from := at.From().ElementType().Alignment(); at.Op == trace.OpCast && from > 0 && from < needed {
			return at
		}
	}
	return nil
}

// withManyItems lets more than the first threads past a bound. Each number keeps its remainder by any alignment.
func withManyItems(choice sample) sample {
	const many = 64
	choice.inputs = slices.Clone(choice.inputs)
	for i, n := range choice.inputs {
		if n < many {
			choice.inputs[i] += many
		}
	}
	return withWholeWarp(choice)
}

func (s *scene) findMisalignment(access *trace.Event, cast *trace.Value, earlier []*trace.Object) (Misalignment, bool) {
	const about = "can it be misaligned"
	v := s.thread(0).anywhere(access)
	at, object, alignment := v.extentOf(access), access.Object, access.Args[0].Type.Element().Alignment()
	var follows *trace.Object
	if len(earlier) > 0 && access.Args[0].ByteOffset().DivisibleBy(symbolic.Int(alignment)) {
		at.offset, follows = v.Binary("+", v.startAfter(earlier, object), at.offset), earlier[len(earlier)-1]
	}
	if s.launch != nil && s.kernel.Trace.IsInput(object) {
		if pointer := s.launch.Pointer(s.kernel.Trace, object); pointer != nil && pointer.Object != nil {
			at.offset = s.Binary("+", at.offset, s.fromHost(pointer.ByteOffset()))
		}
	}
	// A pointer that a caller or memory supplies may be off by just as much.
	startsAligned := object.Bytes != nil || object.Dynamic || s.kernel.Trace.IsInput(object) && s.kernel.uses.IsKernel()
	if why := s.whyUnknown(at.offset); why != "" || !startsAligned || whyNotOfOneBuild(access) != "" {
		s.answered(solve.Answer{Why: cmp.Or(why, "its start is not known")}, about, access)
		return Misalignment{}, false
	}
	path := v.reaches(access.Path)
	at.bytes = at.size
	q := question{given: path, fault: s.Binary("!=", s.Binary("%", at.offset, s.number(alignment)), s.number(0)), inEverySample: true}
	q.adjust = withManyItems
	if s.kernel.handlesTail(access) || s.followsAnyCount(cast) {
		q.adjust = withOddInputs
	}
	q.sampled = append(s.deciding(at, path), s.blockDim[:]...)
	answer := s.answered(s.ask(q), about, access)
	if answer.Verdict != solve.Witnessed {
		return Misalignment{}, false
	}
	w := witness{s, answer.Witness}
	return Misalignment{
		Access: access, Thread: w.threadOf(v), Block: w.position(v.blockIdx, s.gridDim),
		Offset: w.of(at.offset), Alignment: alignment, Settings: w.settings(v, at.offset), Follows: follows,
	}, true
}
