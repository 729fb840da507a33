package gpu

import (
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/trace"
)

// The reasons why a value is opaque.
const (
	notFollowed  = "it depends on code that is not followed"
	fromMemory   = "it depends on loaded data"
	fromReals    = "it depends on floating-point arithmetic"
	fromPointers = "it depends on a pointer's value"
	fromBuild    = "it depends on an #if of the project's macros"
	fromCaller   = "it depends on an argument that may differ between threads"
	afterLoop    = "it depends on where a loop ended"
	laterPass    = "it depends on a variable after the first passes of a loop"
	tooDeep      = "its expression or the way to it is too long"
)

// view is a thread in one pass of some loops. It restates the trace's values as C expressions for the solver.
type view struct {
	*scene
	root, outer         *view
	threadIdx, blockIdx [3]expr
	// mark tells the names of the second thread's symbols from the first's, in a root.
	mark string
	// loop is the innermost, and pass counts its passes from 0. A root has neither.
	loop *trace.Loop
	pass expr

	values map[*trace.Value]expr
	steps  map[*trace.Path]expr
	inner  map[passKey]*view
	// depth is that of the value being restated, in a root.
	depth int
}

// value returns an integer with its C type, or a pointer's offset in bytes from the start of its object.
func (v *view) value(x *trace.Value) expr {
	if v.outer != nil && !x.Poly.Has(symbolic.Iteration|symbolic.Data) {
		return v.root.value(x)
	}
	e := v.values[x]
	if e != nil {
		return e
	}
	const deepest = 200
	if v.root.depth++; v.root.depth > deepest {
		e = v.unknown(x.Poly, tooDeep)
	} else if x.Object != nil {
		e = v.offset(x)
	} else {
		e = v.integer(x)
	}
	if v.root.depth--; v.values == nil {
		v.values = map[*trace.Value]expr{}
	}
	v.values[x] = e
	return e
}

// operand returns a value as arithmetic sees it. Of a pointer, that is known only if it is an argument.
func (v *view) operand(x *trace.Value) expr {
	if x.Object == nil {
		return v.value(x)
	}
	if x.Op == trace.OpChoice || x.Poly.Atom() == nil {
		return v.unknown(x.Poly, fromPointers)
	}
	return v.leaf(x.Poly.Atom())
}

func (v *view) integer(x *trace.Value) expr {
	typ, isInteger := x.Type.Integer()
	args := x.Args
	if place := v.presumedPlace(x); place != nil {
		return v.Convert(place, typ)
	}
	switch {
	case x.Poly.IsConstant():
		return v.Number(x.Poly.Constant(), typ)
	case x.Type.IsFloat() && x.Poly.Has(symbolic.Thread|symbolic.Block|symbolic.Iteration):
		return v.unknown(x.Poly, fromReals)
	case x.Counter() != nil:
		return v.counter(x.Counter())
	case x.Op == trace.OpLoad && len(args) > 0:
		return v.Convert(v.load(x), typ)
	case x.Op == trace.OpCast && !isInteger:
		return v.operand(args[0])
	case x.Op == trace.OpCast:
		return v.Convert(v.operand(args[0]), typ)
	case x.Op == "!":
		return v.Not(v.operand(args[0]))
	case x.Op == "~":
		return v.Binary("^", v.operand(args[0]), v.Number(-1, symbolic.Int32))
	case x.Op == trace.OpChoice && len(args) == 3:
		return v.Choose(v.condition(args[2]), v.operand(args[0]), v.operand(args[1]))
	case x.Op == trace.OpCeilDiv:
		return v.ceilDiv(v.operand(args[0]), v.operand(args[1]))
	case len(args) == 2 && symbolic.IsComparison(x.Op) && args[0].Object != nil && args[0].Object == args[1].Object:
		return v.Binary(x.Op, v.value(args[0]), v.value(args[1]))
	case len(args) == 2 && symbolic.IsBinary(x.Op):
		return v.Binary(x.Op, v.operand(args[0]), v.operand(args[1]))
	}
	return v.Convert(v.fromPoly(x.Poly, v.leaf), typ)
}

func (v *view) offset(x *trace.Value) expr {
	from := x.From()
	switch {
	case x.Offset().Is(0):
		return v.number(0)
	case x.Counter() != nil:
		return v.counter(x.Counter())
	case x.Op == trace.OpChoice && len(x.Args) >= 2 && x.Args[0].Object != x.Args[1].Object:
		if from == nil {
			from = x.Args[1] // the other is null
		}
		return v.value(from)
	case from == nil:
	case x.Op == trace.OpChoice && len(x.Args) == 3:
		return v.Choose(v.condition(x.Args[2]), v.value(from), v.value(x.Args[1]))
	case x.Op == trace.OpCast, x.Op == trace.OpMember, x.Op == trace.OpInside:
		return v.value(from) // members are told apart by their names
	case x.Op == "[]" || x.Op == "+":
		return v.Binary("+", v.value(from), v.bytes(x.Args[1], from))
	case x.Op == "-":
		return v.Binary("-", v.value(from), v.bytes(x.Args[1], from))
	}
	return v.unknown(x.Poly, notFollowed)
}

// bytes returns how far a number of elements moves a pointer.
func (v *view) bytes(elements, pointer *trace.Value) expr {
	return v.Binary("*", v.wide(v.operand(elements)), v.sizeOf(pointer.Type.Pointee()))
}

func (v *view) sizeOf(typ *trace.Type) expr { return v.fromPoly(typ.Size(), v.leaf) }

// load returns loaded data. What every thread loads from one address is as good as an argument.
func (v *view) load(x *trace.Value) expr {
	if v.purpose == forRaces && v.kernel.isCallersMemory(x.Args[0].Object) && !x.Poly.Has(symbolic.Scattered) {
		if place := identityOfPlace(x.Args[0]); v.kernel.isBlocksExtent(place) {
			return v.input(place, "a number in memory")
		}
		return v.unknown(x.Poly, fromCaller)
	}
	if address := x.Args[0]; address.Object != nil && !x.Poly.Has(symbolic.Opaque) && !address.Object.Base.Has(symbolic.Data) {
		if at := v.value(address); v.rolesIn(at)&(1<<threadIndex|1<<loaded|1<<opaque) == 0 {
			// Of a number that the kernel computed, or of a whole table of them, no sample is a fair one.
			isTable := v.rolesIn(at).has(pass) || v.purpose == forCollisions && v.rolesIn(at).has(blockIndex)
			if v.purpose.passesNoTest() && (address.Space() == model.SharedMemory || isTable) {
				return v.unknown(x.Poly, fromMemory)
			}
			return v.symbol(symbolKey{input, x.Poly.Hash(), at}, "a number in memory", symbolic.Int64, counts)
		}
	}
	return v.leaf(x.Poly.Atom())
}

func (v *view) leaf(atom *symbolic.Atom) expr {
	for axis := range trace.Axes {
		switch {
		case atom.Same(trace.ThreadIdx[axis].Atom()):
			return v.threadIdx[axis]
		case atom.Same(trace.BlockIdx[axis].Atom()):
			return v.blockIdx[axis]
		case atom.Same(trace.BlockDim[axis].Atom()):
			return v.blockDim[axis]
		case atom.Same(trace.GridDim[axis].Atom()):
			return v.gridDim[axis]
		}
	}
	switch {
	case atom.Has(symbolic.Opaque):
		return v.unknown(atom.Poly(), notFollowed)
	case atom.Has(varying &^ symbolic.Data):
		return v.unknown(atom.Poly(), fromReals)
	case atom.Has(symbolic.Data):
		// Where a race lets data steer an address, it tries only the first elements that the data could pick.
		values := symbolic.Int64.Range()
		if v.purpose == forRaces {
			values = symbolic.Interval{Max: 1}
		}
		return v.symbol(symbolKey{loaded, atom.Hash(), v}, fromMemory, symbolic.Int64, values)
	case v.kernel.isCallersValue(atom):
		return v.unknown(atom.Poly(), fromCaller)
	case atom.Has(symbolic.Build) && !atom.Has(symbolic.Open) && v.purpose.passesNoTest():
		return v.unknown(atom.Poly(), fromBuild)
	}
	return v.supplied(atom)
}

// unknown returns a symbol to which no witness gives a value.
func (v *view) unknown(p symbolic.Poly, why string) expr {
	return v.symbol(symbolKey{opaque, symbolic.HashText(p.Hash(), why), v}, why, symbolic.Int64, symbolic.Int64.Range())
}

// condition returns the truth of a value, with a free symbol for each test that the scene's purpose takes as passable.
func (v *view) condition(x *trace.Value) expr {
	for x.Op == trace.OpCast && (x.Type.Is("bool") || x.Args[0].Type.Is("bool")) {
		x = x.Args[0]
	}
	const deepest = 200
	if v.root.depth < deepest && (x.Op == "!" || x.Op == "&&" || x.Op == "||") {
		v.root.depth += deepest / 20
		defer func() { v.root.depth -= deepest / 20 }()
		if x.Op == "!" {
			return v.Not(v.condition(x.Args[0]))
		}
		return v.Binary(x.Op, v.condition(x.Args[0]), v.condition(x.Args[1]))
	}
	e := v.Convert(v.operand(x), symbolic.Bool)
	switch in := v.rolesIn(e); {
	case v.purpose.passesNoTest(), !in.has(loaded) && v.whyUnknown(e) == "":
		return e
	case v.purpose == forRaces && (in.has(threadIndex) || v.whyUnknown(e) == fromCaller):
		return v.guess(x)
	case !x.Poly.Has(symbolic.Thread|symbolic.Scattered|symbolic.Opaque) && !x.Poly.Any(v.kernel.isCallersValue):
		return v.agreed(x)
	case v.purpose == forRaces && in&(positions|1<<opaque) != 0:
		return v.guess(x)
	}
	return v.symbol(symbolKey{test, x.Poly.Hash(), v}, "a test of data", symbolic.Bool, symbolic.Bool.Range())
}

// guess returns the truth of a condition that is out of sight, and may differ between threads.
func (v *view) guess(condition *trace.Value) expr {
	return v.symbol(symbolKey{guess, condition.Poly.Hash(), v}, "a test that is out of sight", symbolic.Bool, symbolic.Bool.Range())
}

// agreed returns the truth of an unknown condition that is the same for the whole block.
func (v *view) agreed(condition *trace.Value) expr {
	key := symbolKey{role: agreedTest, identity: condition.Poly.Hash()}
	if condition.Poly.Has(symbolic.Iteration | symbolic.Data | symbolic.Opaque) {
		key.in = v.pass
	}
	return v.symbol(key, "a test that the block agrees on", symbolic.Bool, symbolic.Bool.Range())
}

// rank is the thread's number in its block.
func (v *view) rank() expr {
	row := v.Binary("+", v.Binary("*", v.wide(v.threadIdx[2]), v.blockDim[1]), v.threadIdx[1])
	return v.Binary("+", v.Binary("*", row, v.blockDim[0]), v.threadIdx[0])
}
