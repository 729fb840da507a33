package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// place is something that can be read and perhaps assigned: a cell or one of its fields,
// memory at an address, both, or just a value.
type place struct {
	cell    *cell
	path    []string
	address *trace.Value
	value   *trace.Value
	typ     *trace.Type
}

func valuePlace(v *trace.Value) place { return place{value: v, typ: v.Type} }

func (m *interpreter) place(n *syntax.Node) place {
	if !m.step() {
		return valuePlace(m.unknown(nil, symbolic.Data))
	}
	switch n.Kind {
	case syntax.Paren:
		return m.place(n.Kids[0])
	case syntax.Name:
		if m.trace.Origins != nil {
			return m.namedPlaceWithOrigins(n)
		}
		return m.namedPlace(n)
	case syntax.Field:
		if builtin := m.builtinVariable(n); builtin != nil {
			return valuePlace(builtin)
		}
		name := m.declaredName(n.Kids[1].Text)
		if n.Text == "->" {
			return m.fieldPlace(m.dereference(m.eval(n.Kids[0])), name)
		}
		return m.fieldPlace(m.place(n.Kids[0]), name)
	case syntax.Index:
		return m.element(m.subscripted(n), m.eval(n.Kids[1]), n)
	case syntax.Cast:
		if n.Type.Reference {
			return m.referenceCast(n)
		}
	case syntax.Conditional:
		if m.trace.Device && n.Kids[1] != nil && isWritten(n) {
			return m.chosenPlace(n)
		}
	case syntax.Unary:
		if n.Text == "*" {
			return m.dereference(m.eval(n.Kids[0]))
		}
	case syntax.Call:
		if p, ok := m.macroPlace(n); ok {
			return p
		}
		if p, ok := m.unwrapped(n); ok {
			return p
		}
		if m.trace.Device && isWritten(n) {
			return m.returnedPlace(n)
		}
	default:
	}
	return valuePlace(m.eval(n))
}

func (m *interpreter) element(base, index *trace.Value, n *syntax.Node) place {
	if base.Type.IsInteger() && base.Object == nil && index.Object != nil {
		base, index = index, base
	}
	if base.Type.Is("vector") {
		base = m.vectorData(base)
	}
	if m.trace.Device && base.Type.IsPointer() {
		base = m.asPointer(base)
	}
	if m.isGivenSpan(base) {
		base = m.spanData(base)
	}
	if base.Object == nil && base.Type != nil {
		m.examine(n, index) // an accessor class may do anything with its index
		return valuePlace(m.unknown(nil, symbolic.Data|scattered(index.Poly)))
	}
	base = m.asPointer(base)
	typ, offset := base.Type.Pointee(), index.Poly
	if typ.IsArray() {
		offset = offset.Mul(typ.Count())
	}
	address := &trace.Value{Poly: base.Poly.Add(offset), Type: base.Type, Op: "[]", Args: []*trace.Value{base, index}, Object: base.Object, Site: m.site(n)}
	if typ.IsArray() {
		address.Type = typ
		return valuePlace(address)
	}
	if m.trace.Device && offset.Is(0) && m.pointees[base.Object].cell != nil {
		return m.dereference(base)
	}
	return place{address: address, typ: typ}
}

func scattered(address symbolic.Poly) symbolic.Sources {
	if address.Has(symbolic.Thread | symbolic.Scattered) {
		return symbolic.Scattered
	}
	return 0
}

func (m *interpreter) dereference(pointer *trace.Value) place {
	pointer = m.asPointer(pointer)
	p := place{address: pointer, typ: pointer.Type.Pointee()}
	if p.typ.IsArray() {
		return valuePlace(&trace.Value{Poly: pointer.Poly, Type: p.typ, Op: trace.OpCast, Args: []*trace.Value{pointer}, Object: pointer.Object, Site: pointer.Site})
	}
	object := pointer.Object
	if object == nil || !pointer.Poly.Equal(object.Base) {
		return p
	}
	target, known := m.pointees[object]
	if !known {
		if m.trace.Device || !object.Stable {
			return p
		}
		initial := m.valueOf(symbolic.Apply("*", object.Base), p.typ, true)
		target = place{cell: m.sharedCell("", p.typ, initial), typ: p.typ}
		m.pointees[object] = target
	}
	if known && !m.isSameRepresentation(p.typ, target.typ) {
		return p
	}
	if p.cell, p.path = target.cell, target.path; target.typ != nil {
		p.typ = target.typ
	}
	if target.cell.name != "" {
		p.address = nil // reading the variable is recorded anyway
	}
	return p
}

func (m *interpreter) fieldPlace(p place, name string) place {
	if p.value != nil {
		return valuePlace(m.field(p.value, name))
	}
	member, typ := m.memberOf(p.typ, name)
	isVolatile := member != nil && member.Is(syntax.Volatile) && !typ.IsPointer()
	if isInMemory := p.address != nil && p.address.Type != nil; m.trace.Device && isVolatile && isInMemory {
		p.address = asVolatile(p.address)
	}
	if typ.IsArray() && p.address != nil && p.address.Object != nil {
		// An array in a struct is not read to get its address.
		return valuePlace(pointerInto(m.memberAt(p.address, name, member), typ))
	}
	if typ == nil && p.address.Space() == model.SharedMemory && declaresRow(p.address.Object, name) {
		return valuePlace(pointerInto(m.memberAt(p.address, name, member), &trace.Type{Name: "." + name, Pointers: 1}))
	}
	if p.typ = typ; p.cell != nil {
		p.path = append(slices.Clip(p.path), name)
	} else if p.address != nil {
		p.address = m.memberAt(p.address, name, member)
	}
	return p
}

func asVolatile(address *trace.Value) *trace.Value {
	marked, pointer := *address, *address.Type
	marked.Type, pointer.Volatile = &pointer, true
	return &marked
}

// field returns a field of a struct value; an unknown one is the same unknown each time.
func (m *interpreter) field(v *trace.Value, name string) *trace.Value {
	if known := v.Fields().Named(name); known != nil {
		return known
	}
	symbol, typ := m.memberOf(v.Type, name)
	if fixed := m.fixedMember(symbol, name, typ); fixed != nil {
		return fixed
	}
	poly := symbolic.Apply("."+name, v.Poly)
	field := m.valueOf(poly, typ, !poly.Has(symbolic.Data))
	if typ.IsScalar() || typ == nil {
		field.Args = scatteredAmong(v)
	}
	if field.Object != nil && !typ.IsArray() && field.Object.Space == model.UnknownSpace && field.Object.Variable == nil {
		field.Object.Variable, field.Object.VariableName = symbol, name
	}
	if atom := v.Poly.Atom(); atom != nil {
		if outer, ok := m.trace.Inputs[atom.Hash()]; ok && outer.Template == "" {
			m.trace.Inputs[poly.Atom().Hash()] = trace.Input{Param: outer.Param, Path: append(slices.Clip(outer.Path), name)}
		}
	}
	return field
}

func withField(v *trace.Value, name string, field *trace.Value) *trace.Value {
	return &trace.Value{Poly: v.Poly, Type: v.Type, Site: v.Site, Detail: &trace.Detail{Fields: v.Fields().With(name, field)}}
}

// peek reads a cell without counting as a use.
func (m *interpreter) peek(p place) *trace.Value {
	v := m.state.get(p.cell)
	if v == nil {
		return m.unknown(p.typ, 0)
	}
	for _, name := range p.path {
		v = m.field(v, name)
	}
	return v
}

func (m *interpreter) put(p place, v *trace.Value) {
	for i := len(p.path) - 1; i >= 0; i-- {
		whole := m.peek(place{cell: p.cell, path: p.path[:i]})
		if m.trace.Device && !m.hasPlainMembers(whole.Type) {
			v = m.unknown(whole.Type, 0)
		} else {
			v = withField(whole, p.path[i], v)
		}
	}
	m.state.set(p.cell, v)
}

func (m *interpreter) load(p place, n *syntax.Node) *trace.Value {
	if p.value != nil {
		return p.value
	}
	m.access(p, n, nil)
	if p.cell != nil {
		v := m.peek(p)
		if m.unevaluated == 0 {
			m.consume(v)
		}
		return v
	}
	return m.contents(p, n)
}

// access records a read of memory, or a write if something is stored, where a rule may care about it.
func (m *interpreter) access(p place, n *syntax.Node, stored *trace.Value) {
	address, write := p.address, stored != nil
	if address == nil && p.cell != nil && p.cell.objects != nil {
		if object := p.cell.objects[strings.Join(p.path, ".")]; object != nil {
			address = &trace.Value{Poly: object.Base, Object: object, Type: p.typ.PointerTo()}
		}
	}
	if address == nil || address.Object == nil || !m.trace.Device && !m.isWatched(address.Object) {
		return
	}
	// With an unknown element type, "p[i]" may be a row of a table and not a read at all.
	if !m.trace.Device && p.typ == nil && !write && !n.Outer().Parent.Is(syntax.Binary) {
		return
	}
	mayBeRow := p.typ.IsArray() || !write && !p.typ.IsPointer() && n.Outer().Parent.Is(syntax.Index) && n.Outer().Parent.Kids[0] == n.Outer()
	m.emit(trace.Event{Kind: trace.Access, Site: m.site(n), Args: []*trace.Value{address}, Object: address.Object, Write: write, Stored: stored, Maybe: mayBeRow})
}

// isWatched reports whether the host's accesses to an object may matter: those to plain host memory
// do only once CUDA has been given it.
func (m *interpreter) isWatched(object *trace.Object) bool {
	if m.mode == probing {
		return true
	}
	return m.mode == deep && (m.givenToCUDA[object] || object.Variable != nil ||
		object.Space != model.UnknownSpace && !object.Space.IsPageable())
}

func (m *interpreter) store(p place, v *trace.Value, n *syntax.Node) {
	target := n
	if n.Kind != syntax.Var && len(n.Kids) > 0 {
		target = n.Kids[0]
	}
	if n.Kind != syntax.Var {
		m.access(p, target, v)
		m.noteEntry(p, v)
	}
	if p.cell == nil || !p.cell.local {
		m.escape(v)
		m.consume(v)
		if m.probe != nil {
			m.probe.reacts = true
		}
	}
	if p.cell == nil {
		if p.address != nil {
			if m.overwrite(p.address.Object); len(m.escapedVariables) > 0 && m.mayLeadAnywhere(p.address) {
				m.forgetEscaped()
			}
		} else if m.trace.Device && target.Bare().Is(syntax.Call) {
			m.storeThroughResult(target.Bare())
		}
		return
	}
	if v.Status != nil || v.Object != nil || m.trace.Device && v.Poly.Has(symbolic.Block) || m.holdsAllocation(p.cell) {
		e := trace.Event{Kind: trace.Store, Site: m.site(n), Declared: p.cell.site, Name: p.cell.name, Args: []*trace.Value{v}, Local: p.cell.local && len(p.path) == 0}
		if e.Callee = p.cell.symbol; len(p.path) > 0 {
			e.Name = p.path[len(p.path)-1]
			e.Callee, _ = m.memberOf(m.peek(place{cell: p.cell, path: p.path[:len(p.path)-1]}).Type, e.Name)
		}
		m.stores = append(m.stores, stored{p.cell, m.emit(e)})
	}
	if len(p.path) > 0 {
		m.consume(v)
	}
	m.put(p, v)
}

// holdsAllocation reports whether a local variable points to memory that the trace has seen allocated.
func (m *interpreter) holdsAllocation(c *cell) bool {
	v := m.state.get(c)
	return c.local && v != nil && v.Object != nil && v.Object.Origin != nil
}

type stored struct {
	cell  *cell
	event *trace.Event
}

// overwrite forgets what a pointer's target holds.
func (m *interpreter) overwrite(object *trace.Object) {
	if target, ok := m.pointees[object]; ok && !target.cell.constant {
		m.consume(m.peek(target))
		m.put(target, m.unknown(target.typ, 0))
	}
}

func (m *interpreter) addressOf(p place, n *syntax.Node) *trace.Value {
	switch {
	case p.address != nil && len(p.path) == 0 && p.address.Op != trace.OpMember:
		return p.address
	case m.trace.Device && p.typ.IsArray() && (p.value != nil || p.address == nil):
		return m.convert(m.load(p, n), p.typ.PointerTo(), n)
	case p.value != nil && (p.typ.IsArray() || p.value.Op == trace.OpConstant):
		return p.value
	case p.address != nil && p.address.Object != nil && (p.cell == nil || p.address.Space() == model.DeviceMemory):
		member := p.address
		for _, name := range p.path {
			member = m.memberAt(member, name, nil)
		}
		return pointerInto(member, p.typ.PointerTo())
	case p.cell == nil:
		return m.unknown(p.typ.PointerTo(), symbolic.Data)
	case p.typ.IsArray():
		return m.peek(p)
	}
	key := strings.Join(p.path, ".")
	object := p.cell.objects[key]
	if object == nil {
		object = &trace.Object{Site: p.cell.site, Element: p.typ, Stable: true, Base: m.unknownPoly(0)}
		if p.cell.local {
			object.Space, object.Local = m.spaceOf(0), m.trace.Device
		}
		if p.typ.IsScalar() && len(p.path) == 0 || p.typ.IsPointer() && len(p.path) == 0 {
			object.Bytes = &trace.Value{Poly: p.typ.Size(), Type: trace.SizeType, Op: trace.OpSizeof, Detail: &trace.Detail{Measured: p.typ}}
		}
		m.expose(p, object)
	}
	if m.unevaluated == 0 {
		m.consume(m.peek(p))
	}
	return &trace.Value{Poly: object.Base, Type: p.typ.PointerTo(), Op: "&", Object: object, Site: m.site(n)}
}

// expose makes object stand for a cell.
func (m *interpreter) expose(p place, object *trace.Object) {
	if p.cell.objects == nil {
		p.cell.objects = map[string]*trace.Object{}
	}
	p.cell.objects[strings.Join(p.path, ".")] = object
	m.pointees[object] = place{cell: p.cell, path: p.path, typ: p.typ}
}
