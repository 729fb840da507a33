package interp

import (
	"math"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

func (m *interpreter) cast(n *syntax.Node) *trace.Value {
	if n.Type.Reference {
		return m.load(m.referenceCast(n), n)
	}
	if isWrittenAsCall := n.Text != ""; isWrittenAsCall {
		return m.convert(m.eval(n.Kids[0]), m.resolveType(n.Type), n)
	}
	return m.prefixed(n, func(v *trace.Value) *trace.Value { return m.convert(v, m.resolveType(n.Type), n) })
}

// convert gives a value the type of the variable, parameter or cast n.
func (m *interpreter) convert(v *trace.Value, typ *trace.Type, n *syntax.Node) *trace.Value {
	m.probe.converted(v, typ)
	switch {
	case typ == nil || typ == v.Type || v.Detail != nil && v.Detail.Closure != nil:
		return v
	case typ.Is(syntax.Enumerator):
		if number, known := v.Int(); known && symbolic.Int32.Range().Contains(number) || !known && v.Type.IsNarrow() {
			return m.convert(v, trace.IntType, n)
		}
		return v
	case typ.Is("dim3") && !v.Type.Is("dim3"):
		return m.dim3From(v, n)
	case !typ.IsScalar() && !typ.IsPointer():
		isNarrow := v.Type.IsNarrow() && (!v.Poly.IsConstant() || v.Poly.Constant() > 1 && model.NamesIndexType(typ.Name))
		mayBeNarrow := v.Type == nil && (v.Op == "*" || v.Op == "+") && v.Poly.Has(symbolic.Block) && model.NamesIndexType(typ.Name)
		if m.trace.Device && (isNarrow || mayBeNarrow) {
			// A template's index type may have 64 bits.
			m.emit(trace.Event{Kind: trace.Widen, Site: m.site(n), Args: []*trace.Value{v, {Poly: v.Poly, Type: typ}}})
		}
		if v.Type != nil || v.Op == trace.OpConstant || v.Status != nil || v.Object != nil {
			return v
		}
	case typ.IsPointer():
		if shared := m.convertedToShared(v, typ, n); shared != nil {
			return shared
		}
		if region := m.alignedRegion(v, typ, n); region != nil {
			return region
		}
		if elements := m.convertedWrapper(v, typ); elements != nil {
			return elements
		}
		v = m.asPointer(v)
	case m.trace.Device && typ.IsInteger() && v.Type.IsFloat() && !v.IsReal && !v.Uncast().Type.IsInteger():
		cut := m.unknown(typ, v.Poly.Sources())
		cut.Args = scatteredAmong(v)
		return cut
	}
	converted := *v
	converted.Type, converted.Op, converted.Args, converted.Site = typ, trace.OpCast, []*trace.Value{v}, m.site(n)
	if to, isInteger := typ.Integer(); isInteger && !v.Type.IsFloat() && v.Object == nil && v.Op != trace.OpUnset {
		converted.Poly = narrow(v, to)
	}
	switch {
	case v.Op == trace.OpUnset:
		converted.Op = trace.OpUnset
	case typ.IsInteger() && v.Type.IsFloat():
		converted.Poly, converted.IsReal = m.truncated(v, typ), false
	case typ.IsFloat():
		converted.Number, converted.IsReal = v.Real()
		converted.Number = roundedTo(typ, converted.Number)
	case typ.Is("bool") && !v.Poly.IsConstant():
	case typ.IsWide() && v.Type.IsNarrow() && m.trace.Device && !v.Poly.IsConstant():
		m.emit(trace.Event{Kind: trace.Widen, Site: m.site(n), Args: []*trace.Value{v, &converted}})
	case typ.IsPointer() && v.Object != nil:
		converted.Poly = v.AddressAs(typ.Element())
	case v.Object != nil:
		m.escape(v)
	}
	return &converted
}

// truncated returns the integer that a real converts to. On the host, one that is not known is taken to be whole.
func (m *interpreter) truncated(v *trace.Value, to *trace.Type) symbolic.Poly {
	switch {
	case to.Is("bool"):
		return compareReals("!=", v, m.number(0, trace.IntType, nil))
	case v.IsReal && math.Abs(v.Number) < math.MaxInt64:
		return symbolic.Int(int64(v.Number))
	}
	return v.Poly
}

func (m *interpreter) sizeof(n *syntax.Node) *trace.Value {
	var typ *trace.Type
	if written := n.Type; written == nil {
		m.quietly(func() { typ = m.place(n.Kid(0).OrOpaque()).typ })
	} else if name := m.declaredName(written.Name); written.Pointers == 0 && m.isVariable(name) {
		m.quietly(func() {
			typ = m.namedPlace(&syntax.Node{Kind: syntax.Name, Text: written.Name, Scope: written.Scope}).typ
		})
	} else {
		typ = m.resolveType(written)
	}
	v := &trace.Value{Type: trace.SizeType, Op: trace.OpSizeof, Site: m.site(n), Detail: &trace.Detail{Measured: typ}}
	if typ == nil || typ.Name == "?" {
		v.Poly, v.Detail = symbolic.Unknown(symbolic.HashText(29, v.Site.Text()), symbolic.TypeSize), nil
	} else {
		v.Poly = typ.Size()
	}
	return v
}

func (m *interpreter) isVariable(name string) bool {
	if _, ok := m.local(name); ok {
		return true
	}
	for _, symbol := range m.lookup(name) {
		if symbol.Kind == syntax.Variable && (symbol.Owner == "" || symbol.Owner == m.frame.Owner) {
			return true
		}
	}
	return false
}
