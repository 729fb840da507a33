package flow

import (
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
)

// convert gives a value the type of the variable, parameter or cast n.
func (m *machine) convert(v *Value, typ *Type, n *syntax.Node) *Value {
	m.probe.converted(v, typ)
	switch {
	case typ == nil || typ == v.Type || v.detail != nil && v.detail.closure != nil:
		return v
	case typ.Is("dim3") && !v.Type.Is("dim3"):
		return m.dim3From(v, n)
	case !typ.IsScalar() && !typ.IsPointer():
		if v.Type != nil || v.Op == OpConstant || v.Status != nil || v.Object != nil {
			return v
		}
	case typ.IsPointer():
		v = m.asPointer(v)
	}
	converted := *v
	converted.Type, converted.Op, converted.Args, converted.Site = typ, OpCast, []*Value{v}, m.site(n)
	switch {
	case v.Op == OpUnset:
		converted.Op = OpUnset
	case typ.IsInteger() && v.Type.IsFloat():
		if converted.isReal = false; v.isReal {
			converted.Poly = symbolic.Int(int64(v.real))
		}
	case typ.IsFloat():
		converted.real, converted.isReal = v.Real()
	case typ.Is("bool") && !v.Poly.IsConstant():
	case typ.IsWide() && v.Type.IsNarrow() && m.trace.Device && !v.Poly.IsConstant():
		m.emit(Event{Kind: Widen, Site: m.site(n), Args: []*Value{v, &converted}})
	case typ.IsPointer() && v.Object != nil:
		m.repoint(&converted, v)
	case v.Object != nil:
		m.escape(v)
	}
	return &converted
}

// repoint restates a pointer's offset in the elements of its new type.
func (m *machine) repoint(converted, original *Value) {
	from, to := original.Type.Element(), converted.Type.Element()
	if offset := original.Offset(); !offset.Is(0) && (from == nil || to == nil || !to.Is("void") && !from.Size().Equal(to.Size())) {
		converted.Poly = original.Object.base.Add(symbolic.Apply("recast", offset))
	}
}

func (m *machine) sizeof(n *syntax.Node) *Value {
	var typ *Type
	if written := n.Type; written == nil {
		m.quietly(func() { typ = m.place(n.Kid(0).OrOpaque()).typ })
	} else if name := m.declaredName(written.Name); written.Pointers == 0 && m.isVariable(name) {
		m.quietly(func() {
			typ = m.namedPlace(&syntax.Node{Kind: syntax.Name, Text: written.Name, Scope: written.Scope}).typ
		})
	} else {
		typ = m.resolveType(written)
	}
	v := &Value{Type: sizeType, Op: OpSizeof, Site: m.site(n), detail: &detail{measured: typ}}
	if typ == nil || typ.Name == "?" {
		v.Poly, v.detail = symbolic.Unknown(symbolic.HashText(29, v.Site.Text()), 0), nil
	} else {
		v.Poly = typ.Size()
	}
	return v
}

func (m *machine) isVariable(name string) bool {
	if _, ok := m.local(name); ok {
		return true
	}
	for _, symbol := range m.frame.scope.Lookup(name) {
		if symbol.Kind == syntax.Variable && (symbol.Owner == "" || symbol.Owner == m.frame.owner) {
			return true
		}
	}
	return false
}
