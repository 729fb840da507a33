package trace

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
)

// OpBytes marks a part of a pointer's offset that is in bytes, as it is no whole number of elements.
const OpBytes = "bytes"

// Offset returns how many elements into its object a pointer points.
func (v *Value) Offset() symbolic.Poly { return v.Poly.Sub(v.Object.Base) }

// ByteOffset returns how many bytes into its object a pointer points.
func (v *Value) ByteOffset() symbolic.Poly {
	elements, bytes := v.Offset(), symbolic.Int(0)
	for _, term := range v.Offset().Terms() {
		if atom := term.Atoms[0]; atom.Op() == OpBytes {
			elements, bytes = elements.Sub(atom.Poly()), bytes.Add(atom.Args()[0])
		}
	}
	return bytes.Add(elements.Mul(v.ElementType().Size()))
}

// AddressAs returns a pointer's address in the elements of another type.
func (v *Value) AddressAs(element *Type) symbolic.Poly {
	if v.Offset().Is(0) || element.Is("void") || element != nil && element.Size().Equal(v.ElementType().Size()) {
		return v.Poly
	}
	bytes := v.ByteOffset()
	if elements, exact := bytes.Over(element.Size()); exact && element != nil {
		return v.Object.Base.Add(elements)
	}
	return v.Object.Base.Add(InBytes(bytes))
}

// InBytes returns the offset that is a number of bytes, whatever the pointer's type.
func InBytes(bytes symbolic.Poly) symbolic.Poly { return symbolic.Apply(OpBytes, bytes) }

// IsInBytes reports whether an atom is such an offset.
func IsInBytes(atom *symbolic.Atom) bool { return atom.Op() == OpBytes }

// ElementType returns what a pointer points to, looking through a cast to void.
func (v *Value) ElementType() *Type {
	for v.Op == OpCast && v.Type.Element().Is("void") {
		v = v.Args[0]
	}
	return v.Type.Element()
}

// Whole returns the address of the struct whose member an access uses, or v itself.
func (v *Value) Whole() *Value {
	for v.Op == OpMember {
		v = v.Args[0]
	}
	return v
}

// From returns the pointer from which an address is computed, or nil.
func (v *Value) From() *Value {
	if len(v.Args) == 0 || v.Args[0].Object != v.Object || v.Op == OpLoad {
		return nil
	}
	return v.Args[0]
}

// OpenRow stands for the length of a row whose declaration is out of sight. It is so long that no two rows overlap.
const OpenRow = 1 << 16

// deepestMember bounds the steps by which an address is followed back to its object.
const deepestMember = 64

// Members returns the members that an address leads into, as in ".tile.x.".
func (v *Value) Members() string {
	path := "."
	for i := 0; v != nil && i < deepestMember; v, i = v.From(), i+1 {
		if v.Op == OpMember {
			path = "." + v.Text + path
		}
	}
	return path
}

// Overlays reports whether two addresses lead into different members of one union.
func (v *Value) Overlays(other *Value) bool {
	own, others := v.memberSteps(), other.memberSteps()
	for i := range min(len(own), len(others)) {
		if a, b := own[i], others[i]; a.Text != b.Text {
			return min(a.layout(), b.layout()) != Apart && max(a.layout(), b.layout()) == Overlaid
		}
	}
	return false
}

// memberSteps returns the members that an address leads into, the outermost first.
func (v *Value) memberSteps() (steps []*Value) {
	for i := 0; v != nil && i < deepestMember; v, i = v.From(), i+1 {
		if v.Op == OpMember {
			steps = append(steps, v)
		}
	}
	slices.Reverse(steps)
	return steps
}

func (v *Value) layout() Layout {
	if v.Detail == nil {
		return 0
	}
	return v.Detail.Layout
}

// Space returns the kind of memory that a pointer points into.
func (v *Value) Space() model.Space {
	if v == nil || v.Object == nil {
		return model.UnknownSpace
	}
	return v.Object.Space
}

// IsNull reports whether a pointer is null or was never assigned.
func (v *Value) IsNull() bool { return v.Poly.Is(0) || v.Uncast().Op == OpUnset }
