package trace

import (
	"iter"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
)

// Value is an immutable result of evaluating an expression. Op and Args say how it was computed,
// through variables, macros and helpers.
type Value struct {
	// Poly is the mathematical value; for a pointer, the address in elements.
	Poly symbolic.Poly
	Type *Type
	// Op is a C operator, a function's name, or one of the Op constants.
	Op   string
	Args []*Value
	Site Site
	// Text is the name of a constant or function, or the content of a string.
	Text string
	// Object is what a pointer points into.
	Object *Object
	// Status is the call whose status this is.
	Status *Event

	Number float64
	IsReal bool
	Detail *Detail
}

// Detail holds what few values have.
type Detail struct {
	Fields   Fields
	Closure  any // only the interpreter opens it
	Template []TemplateArg
	Measured *Type // of sizeof
	Counter  *Counter
	Layout   Layout // of a member of something in shared memory
}

// Layout says whether a member shares its place with its siblings. It is 0 if its declaration is not seen.
type Layout uint8

// The layouts.
const (
	Apart Layout = iota + 1
	Overlaid
)

// The values of Op that are not operators.
const (
	OpLiteral   = "literal"
	OpString    = "string"
	OpConstant  = "constant" // a name that is not a variable
	OpUnset     = "unset"    // a variable that was never assigned
	OpCast      = "cast"
	OpSizeof    = "sizeof"
	OpChoice    = "?:"         // Args are the two alternatives, then the condition if it is known
	OpLoad      = "load"       // on the device, Args holds the address
	OpMember    = "."          // the address by which the member Text of the struct at Args[0] is used; Poly and Type are the struct's
	OpInside    = "&."         // a pointer to the member that Args[0] names
	OpAtomic    = "atomic"     // what an atomic operation returns
	OpRank      = "rank"       // the number of lanes that a part of a vote's mask names
	OpFirstOnly = "first only" // what a collective returns to the block's first thread alone, or a real that is computed from it
	OpCeilDiv   = "ceildiv"
	OpDescribe  = "describe" // the name or text of a status
	OpTemplate  = "template"
	OpStream    = "stream"
)

// Int returns the value if it is a known integer.
func (v *Value) Int() (int64, bool) {
	if v == nil || v.Type.IsFloat() && !v.IsReal {
		return 0, false
	}
	return v.Poly.Int()
}

// Real returns the value if it is a known number.
func (v *Value) Real() (float64, bool) {
	if v.IsReal {
		return v.Number, true
	}
	n, ok := v.Int()
	if v.Type.IsUnsigned() {
		return float64(uint64(n)), ok
	}
	return float64(n), ok
}

// Uncast strips conversions.
func (v *Value) Uncast() *Value {
	for v.Op == OpCast {
		v = v.Args[0]
	}
	return v
}

// Measured returns the type that a sizeof measures, or nil.
func (v *Value) Measured() *Type {
	if v.Detail == nil {
		return nil
	}
	return v.Detail.Measured
}

// IsTemplateParam reports whether the value is that of a template parameter whose argument is not known.
func (v *Value) IsTemplateParam() bool { return v.Op == OpTemplate }

// Parts yields v and the values that it was computed from, up to a bounded number.
func (v *Value) Parts() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		const most = 128
		queue := []*Value{v}
		for i := 0; i < min(len(queue), most) && yield(queue[i]); i++ {
			if queue[i].Op != OpLoad {
				queue = append(queue, queue[i].Args...)
			}
		}
	}
}

// Factors returns the operands of a chain of multiplications, through conversions.
func (v *Value) Factors() []*Value {
	const most = 16
	factors := []*Value{v.Uncast()}
	for i := 0; i < len(factors) && len(factors) < most; {
		if f := factors[i]; f.Op == "*" && len(f.Args) == 2 {
			factors = slices.Replace(factors, i, i+1, f.Args[0].Uncast(), f.Args[1].Uncast())
		} else {
			i++
		}
	}
	return factors
}

// Largest returns the greatest value that v is known to take on some path, if its products did not wrap.
func (v *Value) Largest() (int64, bool) { return v.largest(0) }

func (v *Value) largest(depth int) (int64, bool) {
	const deepest = 8
	if n, ok := v.Int(); ok && v.Op != "*" || depth > deepest {
		return n, ok
	}
	if v.Op == OpCast {
		return v.Args[0].largest(depth + 1)
	}
	if len(v.Args) < 2 || v.Op != OpChoice && v.Op != "*" {
		return 0, false
	}
	a, aKnown := v.Args[0].largest(depth + 1)
	b, bKnown := v.Args[1].largest(depth + 1)
	if v.Op == OpChoice {
		return max(a, b), aKnown || bKnown
	}
	product, known := symbolic.Int(a).Times(b).Int()
	return product, known && aKnown && bKnown
}

// Fields returns the known fields of a struct.
func (v *Value) Fields() Fields {
	if v.Detail == nil {
		return nil
	}
	return v.Detail.Fields
}

// Object is one allocation, array or variable, or whatever an unknown pointer points into.
type Object struct {
	Space model.Space
	// Origin is the allocating call, if it was seen.
	Origin *Event
	// Site is where it was allocated or declared.
	Site Site
	// Bytes is its size, or nil.
	Bytes *Value
	// Pitch is the distance in bytes between its rows, if its allocator chose one.
	Pitch *Value
	// Element is the type that it was made to hold, or nil.
	Element *Type
	// Param is the function's parameter that points to it, counted from 1, or 0.
	Param int
	// Variable is the member or global variable that pointed to it when the function began.
	Variable     *decls.Symbol
	VariableName string
	// Array marks one that is declared as an array.
	Array bool
	// Dynamic marks shared memory whose size is given at the launch.
	Dynamic bool
	// Local marks an array or variable of which each thread has its own.
	Local bool
	// Stable is set if the same expression always means this same memory, unlike an element of an array of pointers.
	Stable bool

	Base symbolic.Poly
}

// MayHoldHostPointer is false of a value that is sure to be of no interest as a pointer to pageable memory.
func (v *Value) MayHoldHostPointer() bool {
	return v.Fields() != nil || v.Object != nil && (v.Object.Space.IsPageable() || v.Object.Variable != nil)
}

// IsFormat reports whether a value is a string with a place for an argument, as printf and loggers take.
func (v *Value) IsFormat() bool { return v.Op == OpString && strings.ContainsAny(v.Text, "{%") }
