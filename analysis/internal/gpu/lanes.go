package gpu

import (
	"iter"
	"math"
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/program"
	"cuda-lsp/analysis/internal/solve"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// NamesEveryLane reports whether a collective has a mask that asks for the whole warp.
func NamesEveryLane(collective *trace.Event) bool {
	if len(collective.Args) == 0 {
		return false
	}
	mask, known := collective.Args[0].Int()
	return known && uint32(mask) == math.MaxUint32
}

// OriginOf returns how a shuffle counts the lane whose value it takes, or 0 for any other collective.
func OriginOf(collective *trace.Event) model.Origin {
	if len(collective.Args) < 2 {
		return 0
	}
	exchange, _ := model.Find[model.Exchange](model.Lookup(collective.Name))
	return exchange.From
}

// Pairing says which two threads of a block a question is about.
type Pairing uint8

// The pairings.
const (
	InBlock Pairing = iota
	InWarp
	InShuffle // the first needs the second's value
)

// isPaired returns the condition under which the view's thread and another are a pair at an event.
func (v *view) isPaired(other *view, e *trace.Event, pairing Pairing) expr {
	if pairing == InBlock {
		return v.All()
	}
	if pairing == InWarp {
		return v.inOneGroup(other, v.number(v.kernel.Lanes))
	}
	lane := v.wide(v.value(e.Args[1]))
	switch OriginOf(e) {
	case model.FromBelow:
		return v.All(v.inOneGroup(other, v.Binary("+", lane, lane)), v.Binary("==", v.Binary("+", other.rank(), lane), v.rank()))
	case model.FromNumber:
		width := v.number(v.kernel.Lanes)
		if len(e.Args) > 2 {
			width = v.wide(v.value(e.Args[2]))
		}
		return v.All(v.inOneGroup(other, width), v.Binary("==", v.Binary("%", other.rank(), width), lane))
	default:
		return v.inOneGroup(other, v.Binary("+", lane, lane))
	}
}

func (v *view) inOneGroup(other *view, size expr) expr {
	isInOne := func(size expr) expr {
		return v.Binary("==", v.Binary("/", v.rank(), size), v.Binary("/", other.rank(), size))
	}
	isPowerOfTwo := v.Not(v.Binary("&", size, v.Binary("-", size, v.number(1))))
	return v.All(isInOne(v.number(v.kernel.Lanes)), isPowerOfTwo, isInOne(size))
}

// LaneOutsideMask finds a lane that a constant mask leaves out, though it makes the call or lane 0 takes its value.
func (k *Kernel) LaneOutsideMask(collective *trace.Event, mask uint32) (lane int64, found bool) {
	for _, from := range k.starts() {
		s := k.sceneOf(from, forCollisions)
		v := s.thread(0).anywhere(collective)
		needed := s.Binary("%", v.rank(), s.number(k.Lanes))
		if OriginOf(collective) == model.FromPartner {
			needed = s.Choose(s.Not(needed), s.wide(v.value(collective.Args[1])), needed)
		}
		isLeftOut := s.Not(s.Binary("&", s.Binary(">>", s.number(int64(mask)), needed), s.number(1)))
		given := v.reaches(collective.Path)
		fault := s.All(s.Binary("<", needed, s.number(model.WarpSize)), isLeftOut)
		q := question{given: given, fault: fault, sampled: slices.Concat(given, []expr{fault}, s.blockDim[:])}
		if answer := s.answered(s.ask(q), "can its mask leave out a lane", collective); answer.Verdict == solve.Witnessed {
			return witness{s, answer.Witness}.of(needed), true
		}
	}
	return 0, false
}

// LoadsByLane reports whether a value is computed from memory of which each lane loads an element of its own, and whether from any.
func LoadsByLane(v *trace.Value) (isOwn, isLoaded bool) {
	if v == nil {
		return false, false
	}
	for part := range v.Parts() {
		if part.Op == trace.OpLoad {
			return LoadAlong(v, 0) != nil, true
		}
	}
	return false, false
}

// LoadAlong returns an address from which a value is computed and which differs between the threads along an axis, or nil.
func LoadAlong(v *trace.Value, axis int) *trace.Value {
	for part := range v.Parts() {
		if part.Op == trace.OpLoad && len(part.Args) > 0 && DiffersAlong(part.Args[0].Poly, axis) {
			return part.Args[0]
		}
	}
	return nil
}

// DiffersAlong reports whether an index has the thread's place along an axis in a term, and no other term that may cancel it.
func DiffersAlong(index symbolic.Poly, axis int) bool {
	thread := trace.ThreadIdx[axis]
	part := index.Part(thread.Sources())
	scale, isExact := part.Quotient(thread)
	return !scale.Is(0) && (isExact || part.IsPositiveSum())
}

// ShortWarp is a launch whose block ends within the lanes that a step of a reduction brings together.
type ShortWarp struct {
	Launch  *program.Binding
	Threads int64
	// Latent is set if that needs particular inputs.
	Latent bool
}

// ShortWarps yields the launches in which a thread of a reduction takes its value from a lane past the block's end.
func (k *Kernel) ShortWarps(step *trace.Event) iter.Seq[ShortWarp] {
	return func(yield func(ShortWarp) bool) {
		for _, from := range k.starts() {
			if from.launch == nil || from.launch.Config.Threads().DivisibleBy(symbolic.Int(k.Lanes)) {
				continue
			}
			s := k.sceneOf(from, forDivergence)
			v := s.thread(0).anywhere(step)
			threads, distance := s.threadCount(), s.wide(v.value(step.Args[1]))
			isFirstOfGroup := s.Not(s.Binary("%", v.rank(), s.Binary("+", distance, distance)))
			given := append(v.reaches(step.Path), s.Binary("<", distance, s.number(k.Lanes)))
			fault := s.All(isFirstOfGroup, s.Binary(">", s.Binary("+", v.rank(), s.Binary("+", distance, distance)), threads))
			answer := s.answered(s.ask(question{given: given, fault: fault}), "can its warp be short", step)
			if answer.Verdict == solve.Witnessed && !yield(ShortWarp{from.launch, witness{s, answer.Witness}.of(threads), len(s.inputsIn(threads, distance)) > 0}) {
				return
			}
		}
	}
}
