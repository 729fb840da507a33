package gpu

import (
	"cmp"
	"iter"

	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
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
}

// Misalignments yields one for each cast that has one. Every array and buffer is taken to start on any boundary.
func (k *Kernel) Misalignments() iter.Seq[Misalignment] {
	return func(yield func(Misalignment) bool) {
		reported := map[*trace.Value]bool{}
		for _, access := range k.Trace.Of(trace.Access) {
			address := access.Args[0]
			cast, alignment := wideningOf(address), address.Type.Element().Alignment()
			if cast == nil || access.Maybe || reported[cast] || address.Whole().Members() != "." {
				continue
			}
			if staysInRegisters := access.Object.Local && !address.Offset().Has(symbolic.Thread|symbolic.Block|symbolic.Data); staysInRegisters {
				continue
			}
			if !k.Trace.IsInput(access.Object) && address.ByteOffset().DivisibleBy(symbolic.Int(alignment)) {
				continue
			}
			for _, from := range k.starts() {
				if m, found := k.sceneOf(from, forBounds).findMisalignment(access, cast, alignment); found {
					if m.Cast, reported[cast] = cast, true; !yield(m) {
						return
					}
					break
				}
			}
		}
	}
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

func (s *scene) findMisalignment(access *trace.Event, cast *trace.Value, alignment int64) (Misalignment, bool) {
	const about = "can it be misaligned"
	v := s.thread(0).anywhere(access)
	at, object := v.extentOf(access), access.Object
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
	q.adjust = withWholeWarp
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
		Offset: w.of(at.offset), Alignment: alignment, Settings: w.settings(v, at.offset),
	}, true
}
