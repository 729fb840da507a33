package interp

import (
	"slices"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// initializer evaluates what a variable or result of the given type starts as.
func (m *interpreter) initializer(n *syntax.Node, typ *trace.Type) *trace.Value {
	if n.Kind != syntax.List {
		at := n
		if n.Parent.Is(syntax.Var) {
			at = n.Parent
		}
		return m.convert(m.eval(n), typ, at)
	}
	if n.Text != "" {
		return m.opaqueRecord(typ, m.evalAll(n.Kids))
	}
	return m.constructFrom(typ, n.Kids, n)
}

// constructFrom makes an object from the arguments of its constructor, or from the elements of a list.
func (m *interpreter) constructFrom(typ *trace.Type, nodes []*syntax.Node, n *syntax.Node) *trace.Value {
	if m.trace.Device && len(nodes) == 1 && isCollectiveClass(typ) {
		return m.withStorage(typ, nodes[0])
	}
	return m.constructWith(typ, m.arguments(nodes), n)
}

func (m *interpreter) constructWith(typ *trace.Type, args arguments, n *syntax.Node) *trace.Value {
	if m.trace.Device && typ != nil && !typ.IsPointer() && trace.BuiltinTypes[typ.Name] == nil {
		for i := range args.values {
			args.mayOnlyBind(i)
		}
		if reference := m.atomicReference(typ, args); reference != nil {
			return reference
		}
		m.noteConstructorBarrier(typ, n)
		if view := m.viewOfShared(typ, args.values, n); view != nil {
			return view
		}
	}
	return m.construct(typ, args.values, n)
}

func (m *interpreter) evalAll(nodes []*syntax.Node) []*trace.Value {
	values := make([]*trace.Value, len(nodes))
	for i, n := range nodes {
		values[i] = m.eval(n)
	}
	return values
}

func (m *interpreter) defaultValue(n *syntax.Node, typ *trace.Type) *trace.Value {
	if typ.Is("dim3") {
		return m.construct(typ, nil, n)
	}
	v := &trace.Value{Poly: m.unknownPoly(0), Type: typ, Site: m.site(n)}
	if typ.IsScalar() || typ.IsPointer() {
		v.Op = trace.OpUnset
		return v
	}
	return m.withDefaults(v)
}

func (m *interpreter) construct(typ *trace.Type, args []*trace.Value, n *syntax.Node) *trace.Value {
	record := func(known trace.Fields) *trace.Value {
		return &trace.Value{Poly: m.unknownPoly(0), Type: typ, Site: m.site(n), Detail: &trace.Detail{Fields: known}}
	}
	switch {
	case len(args) == 1 && typ.Is("vector") && args[0].Type.Is("vector") && typ.Standard != args[0].Type.Standard:
		return m.opaqueRecord(typ, args)
	case len(args) == 1 && (typ == nil || typ.IsScalar() || typ.IsPointer() || typ.Is("dim3") || args[0].Type.Is(typ.Name)):
		return m.convert(args[0], typ, n)
	case len(args) == 0 && (typ.IsScalar() || typ.IsPointer()):
		return m.number(0, typ, n)
	case typ.Is("dim3"):
		axes := make(trace.Fields, len(trace.Axes))
		var one *trace.Value
		for axis, name := range trace.Axes {
			if axis < len(args) {
				axes[axis] = trace.Field{Name: name, Value: m.convert(args[axis], trace.UnsignedType, n)}
				continue
			}
			if one == nil {
				one = m.number(1, trace.UnsignedType, n)
			}
			axes[axis] = trace.Field{Name: name, Value: one}
		}
		return record(axes)
	case typ.Is("vector") && len(args) > 0 && len(args) <= 2 && args[0].Type.IsInteger() && m.site(n).OpensWith('('):
		return record(trace.Fields{{Name: "size", Value: args[0]}})
	case typ != nil && model.Structs[typ.Name] != nil && len(args) <= len(model.Structs[typ.Name]):
		return record(m.toolkitFields(model.Structs[typ.Name], args, n))
	case typ != nil && m.isAggregate(typ.Name) && len(args) > 0:
		known := trace.Fields{}
		for i, member := range m.members(typ.Name) {
			if _, memberType := m.memberOf(typ, member.name); i < len(args) && !memberType.IsArray() {
				known = known.With(member.name, m.convert(args[i], memberType, n))
			} else {
				break
			}
		}
		return record(known)
	case typ != nil && len(args) == 0:
		return m.withDefaults(m.unknown(typ, 0))
	case typ != nil:
		m.noteConstruction(typ.Name, args)
	}
	return m.opaqueRecord(typ, args)
}

// toolkitFields initialises one of the toolkit's structs from a list. What the list leaves out is zero.
func (m *interpreter) toolkitFields(fields []model.Field, args []*trace.Value, n *syntax.Node) (known trace.Fields) {
	if onlyClears := len(args) == 1 && args[0].Poly.Is(0); onlyClears {
		args = nil
	}
	for i, field := range fields {
		typ := trace.BuiltinTypes[field.Type]
		if i < len(args) {
			known = known.With(field.Name, m.convert(args[i], typ, n))
		} else if !typ.Is("dim3") {
			known = known.With(field.Name, m.number(0, typ, n))
		}
	}
	return known
}

// opaqueRecord stands for an object whose constructor is not followed.
func (m *interpreter) opaqueRecord(typ *trace.Type, args []*trace.Value) *trace.Value {
	for _, arg := range args {
		m.escape(arg)
		m.consume(arg)
		m.overwrite(arg.Object)
	}
	return m.unknown(typ, 0)
}

// isAggregate reports whether a class has neither constructors nor bases.
func (m *interpreter) isAggregate(class string) bool {
	record := m.record(class)
	if record == nil || IsDerived(record) || syntax.HasName(record.Text, "union") {
		return false
	}
	if slices.ContainsFunc(m.members(class), func(field member) bool { return field.symbol.Is(syntax.InUnion) }) {
		return false // a list gives an anonymous union one value for all its members
	}
	for _, symbol := range m.lookup(class) {
		if symbol.Is(syntax.Constructor) {
			return false
		}
	}
	return true
}

func (m *interpreter) dim3From(v *trace.Value, n *syntax.Node) *trace.Value {
	if !v.Type.IsScalar() && !v.Poly.IsConstant() && len(v.Args) == 0 {
		// It may be a dim3 already.
		return &trace.Value{Poly: v.Poly, Type: trace.Dim3Type, Site: v.Site}
	}
	return m.construct(trace.Dim3Type, []*trace.Value{v, m.number(1, trace.UnsignedType, n)}, n)
}

func lengthOf(container *trace.Value) *trace.Value {
	if container.Type != nil && container.Type.Length != nil {
		return container.Type.Length
	}
	if known := container.Fields().Named("size"); known != nil && container.Type.Is("vector") {
		return known
	}
	return &trace.Value{Poly: symbolic.Unknown(container.Poly.Hash(), symbolic.Length), Type: trace.SizeType, Op: "size"}
}

// vectorData returns the pointer to a std::vector's elements.
func (m *interpreter) vectorData(vector *trace.Value) *trace.Value {
	element := vector.Type.Holds
	object := m.objectAt(symbolic.Apply("data", vector.Poly), true)
	if object.Space == model.UnknownSpace && vector.Type.Standard {
		object.Space, object.Element, object.Site = m.spaceOf(0), element, vector.Site
		if size := lengthOf(vector); element != nil {
			object.Bytes = &trace.Value{Poly: size.Poly.Mul(element.Size()), Type: trace.SizeType, Op: "*",
				Args: []*trace.Value{size, {Poly: element.Size(), Type: trace.SizeType, Op: trace.OpSizeof, Detail: &trace.Detail{Measured: element}}}}
		}
	}
	return &trace.Value{Poly: object.Base, Type: element.PointerTo(), Object: object}
}

// isGivenSpan recognises a span that device code gets as an argument. One that it makes may be of memory that has another name there.
func (m *interpreter) isGivenSpan(v *trace.Value) bool {
	if !m.trace.Device || v.Type == nil || v.Type.Holds == nil || v.Type.IsPointer() || !model.IsSpan(v.Type.Name) || v.Poly.Atom() == nil {
		return false
	}
	_, isInput := m.trace.Inputs[v.Poly.Atom().Hash()]
	return isInput
}

// spanData returns the pointer to a span's elements.
func (m *interpreter) spanData(span *trace.Value) *trace.Value {
	return m.asPointer(&trace.Value{Poly: span.Poly, Type: span.Type.Holds.PointerTo(), Site: span.Site})
}

// applyToContainer evaluates the methods that containers and tensors have in common, or returns nil.
func (m *interpreter) applyToContainer(c *libraryCall, effect any) *trace.Value {
	if len(c.values) > 0 {
		return nil
	}
	switch effect := effect.(type) {
	case model.Measure:
		length := lengthOf(c.object)
		if length.Site.Node == nil && length.Op == "size" {
			length.Site = m.site(c.node)
		}
		size := m.convert(length, trace.SizeType, c.node)
		if effect.IsEmpty {
			return m.binary("==", size, m.number(0, trace.IntType, c.node), c.node)
		}
		return size
	case model.Contents:
		if c.object.Op == opOwner {
			return c.object.Args[0]
		} else if c.object.Type.Is("vector") {
			return m.vectorData(c.object)
		} else if m.isGivenSpan(c.object) {
			return m.spanData(c.object)
		}
	}
	return nil
}
