package flow

import (
	"maps"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
)

// place is something that can be read and perhaps assigned: a cell or one of its fields,
// memory at an address, both, or just a value.
type place struct {
	cell    *cell
	path    []string
	address *Value
	value   *Value
	typ     *Type
}

func valuePlace(v *Value) place { return place{value: v, typ: v.Type} }

func (m *machine) place(n *syntax.Node) place {
	if !m.step() {
		return valuePlace(m.unknown(nil, symbolic.Data))
	}
	switch n.Kind {
	case syntax.Paren:
		return m.place(n.Kids[0])
	case syntax.Name:
		return m.namedPlace(n)
	case syntax.Field:
		if builtin := m.builtinVariable(n); builtin != nil {
			return valuePlace(builtin)
		}
		if n.Text == "->" {
			return m.fieldPlace(m.dereference(m.eval(n.Kids[0])), n.Kids[1].Text)
		}
		return m.fieldPlace(m.place(n.Kids[0]), n.Kids[1].Text)
	case syntax.Index:
		return m.element(m.eval(n.Kids[0]), m.eval(n.Kids[1]), n)
	case syntax.Unary:
		if n.Text == "*" {
			return m.dereference(m.eval(n.Kids[0]))
		}
	case syntax.Call:
		if p, ok := m.macroPlace(n); ok {
			return p
		}
	default:
	}
	return valuePlace(m.eval(n))
}

func (m *machine) element(base, index *Value, n *syntax.Node) place {
	if base.Type.Is("vector") {
		base = m.vectorData(base)
	}
	if base.Object == nil && base.Type != nil {
		m.examine(n, index) // an accessor class may do anything with its index
		return valuePlace(m.unknown(nil, symbolic.Data|scattered(index.Poly)))
	}
	base = m.asPointer(base)
	typ, offset := base.Type.Pointee(), index.Poly
	if typ.IsArray() {
		offset = offset.Mul(typ.count())
	}
	address := &Value{Poly: base.Poly.Add(offset), Type: base.Type, Op: "[]", Args: []*Value{base, index}, Object: base.Object, Site: m.site(n)}
	if typ.IsArray() {
		address.Type = typ
		return valuePlace(address)
	}
	return place{address: address, typ: typ}
}

func scattered(address symbolic.Poly) symbolic.Sources {
	if address.Has(symbolic.Thread | symbolic.Scattered) {
		return symbolic.Scattered
	}
	return 0
}

func (m *machine) dereference(pointer *Value) place {
	pointer = m.asPointer(pointer)
	p := place{address: pointer, typ: pointer.Type.Pointee()}
	object := pointer.Object
	if object == nil || !pointer.Poly.Equal(object.base) {
		return p
	}
	target, known := m.pointees[object]
	if !known {
		if m.trace.Device || !object.Stable {
			return p
		}
		initial := m.valueOf(symbolic.Apply("*", object.base), p.typ, true)
		target = place{cell: m.sharedCell("", p.typ, initial), typ: p.typ}
		m.pointees[object] = target
	}
	if p.cell, p.path = target.cell, target.path; target.typ != nil {
		p.typ = target.typ
	}
	if target.cell.name != "" {
		p.address = nil // reading the variable is recorded anyway
	}
	return p
}

func (m *machine) fieldPlace(p place, name string) place {
	if p.value != nil {
		return valuePlace(m.field(p.value, name))
	}
	_, typ := m.memberOf(p.typ, name)
	if typ.IsArray() && p.address != nil && p.address.Object != nil {
		// An array in a struct is not read to get its address.
		return valuePlace(&Value{Poly: p.address.Poly.Add(symbolic.Apply("." + name)), Type: typ, Object: p.address.Object})
	}
	if p.typ = typ; p.cell != nil {
		p.path = append(slices.Clip(p.path), name)
	} else if p.address != nil {
		inner := *p.address
		inner.Text += "." + name
		p.address = &inner
	}
	return p
}

// field returns a field of a struct value; an unknown one is the same unknown each time.
func (m *machine) field(v *Value, name string) *Value {
	if known := v.fields()[name]; known != nil {
		return known
	}
	symbol, typ := m.memberOf(v.Type, name)
	poly := symbolic.Apply("."+name, v.Poly)
	field := m.valueOf(poly, typ, !poly.Has(symbolic.Data))
	if field.Object != nil && !typ.IsArray() && field.Object.Space == cudaapi.UnknownSpace && field.Object.Variable == nil {
		field.Object.Variable, field.Object.VariableName = symbol, name
	}
	if atom := v.Poly.Atom(); atom != nil {
		if outer, ok := m.trace.inputs[atom.Hash()]; ok && outer.template == "" {
			m.trace.inputs[poly.Atom().Hash()] = input{param: outer.param, path: append(slices.Clip(outer.path), name)}
		}
	}
	return field
}

func withField(v *Value, name string, field *Value) *Value {
	changed := &Value{Poly: v.Poly, Type: v.Type, Site: v.Site, detail: &detail{fields: maps.Clone(v.fields())}}
	if changed.detail.fields == nil {
		changed.detail.fields = map[string]*Value{}
	}
	changed.detail.fields[name] = field
	return changed
}

// peek reads a cell without counting as a use.
func (m *machine) peek(p place) *Value {
	v := m.state.get(p.cell)
	if v == nil {
		return m.unknown(p.typ, 0)
	}
	for _, name := range p.path {
		v = m.field(v, name)
	}
	return v
}

func (m *machine) put(p place, v *Value) {
	for i := len(p.path) - 1; i >= 0; i-- {
		v = withField(m.peek(place{cell: p.cell, path: p.path[:i]}), p.path[i], v)
	}
	m.state.set(p.cell, v)
}

func (m *machine) load(p place, n *syntax.Node) *Value {
	if p.value != nil {
		return p.value
	}
	m.access(p, n, false)
	if p.cell != nil {
		v := m.peek(p)
		if m.unevaluated == 0 {
			m.consume(v)
		}
		return v
	}
	identity := symbolic.HashText(p.address.Poly.Hash(), p.address.Text)
	if !m.trace.Device {
		m.unknowns++
		identity += m.unknowns // the host may have changed it in between
	}
	v := m.valueOf(symbolic.Unknown(identity, symbolic.Data|scattered(p.address.Poly)), p.typ, false)
	v.Op, v.Site = OpLoad, m.site(n)
	return v
}

// access records a read or write of memory that a rule may care about.
func (m *machine) access(p place, n *syntax.Node, write bool) {
	address := p.address
	if address == nil && p.cell != nil && p.cell.objects != nil {
		if object := p.cell.objects[strings.Join(p.path, ".")]; object != nil {
			address = &Value{Poly: object.base, Object: object, Type: p.typ.pointerTo()}
		}
	}
	if address == nil || address.Object == nil || !m.trace.Device && !m.isWatched(address.Object) {
		return
	}
	// With an unknown element type, "p[i]" may be a row of a table and not a read at all.
	if !m.trace.Device && p.typ == nil && !write && !n.Outer().Parent.Is(syntax.Binary) {
		return
	}
	m.emit(Event{Kind: Access, Site: m.site(n), Args: []*Value{address}, Object: address.Object, Write: write})
}

// isWatched reports whether the host's accesses to an object may matter: those to plain host memory
// do only once CUDA has been given it.
func (m *machine) isWatched(object *Object) bool {
	if m.mode == probing {
		return true
	}
	return m.mode == deep && (m.givenToCUDA[object] || object.Variable != nil || object.Space != cudaapi.UnknownSpace && !object.Space.IsPageable())
}

func (m *machine) store(p place, v *Value, n *syntax.Node) {
	target := n
	if n.Kind != syntax.Var && len(n.Kids) > 0 {
		target = n.Kids[0]
	}
	if n.Kind != syntax.Var {
		m.access(p, target, true)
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
			m.overwrite(p.address.Object)
		}
		return
	}
	if v.Status != nil || v.Object != nil || m.trace.Device && v.Poly.Has(symbolic.Block) {
		e := Event{Kind: Store, Site: m.site(n), Declared: p.cell.site, Name: p.cell.name, Args: []*Value{v}, Local: p.cell.local && len(p.path) == 0}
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

type stored struct {
	cell  *cell
	event *Event
}

// overwrite forgets what a pointer's target holds.
func (m *machine) overwrite(object *Object) {
	if target, ok := m.pointees[object]; ok && !target.cell.constant {
		m.consume(m.peek(target))
		m.put(target, m.unknown(target.typ, 0))
	}
}

func (m *machine) addressOf(p place, n *syntax.Node) *Value {
	switch {
	case p.address != nil && len(p.path) == 0 && p.address.Text == "":
		return p.address
	case p.value != nil && (p.typ.IsArray() || p.value.Op == OpConstant):
		return p.value
	case p.address != nil && p.address.Object != nil && (p.cell == nil || p.address.Space() == cudaapi.DeviceMemory):
		return &Value{Poly: p.address.Poly.Add(symbolic.Apply(p.address.Text + strings.Join(p.path, "."))), Type: p.typ.pointerTo(), Object: p.address.Object}
	case p.cell == nil:
		return m.unknown(p.typ.pointerTo(), symbolic.Data)
	case p.typ.IsArray():
		return m.peek(p)
	}
	key := strings.Join(p.path, ".")
	object := p.cell.objects[key]
	if object == nil {
		object = &Object{Site: p.cell.site, Element: p.typ, Stable: true, base: m.unknownPoly(0)}
		if p.cell.local {
			object.Space = m.spaceOf(0)
		}
		if p.typ.IsScalar() && len(p.path) == 0 || p.typ.IsPointer() && len(p.path) == 0 {
			object.Bytes = &Value{Poly: p.typ.Size(), Type: sizeType, Op: OpSizeof, detail: &detail{measured: p.typ}}
		}
		m.expose(p, object)
	}
	if m.unevaluated == 0 {
		m.consume(m.peek(p))
	}
	return &Value{Poly: object.base, Type: p.typ.pointerTo(), Op: "&", Object: object, Site: m.site(n)}
}

// expose makes object stand for a cell.
func (m *machine) expose(p place, object *Object) {
	if p.cell.objects == nil {
		p.cell.objects = map[string]*Object{}
	}
	p.cell.objects[strings.Join(p.path, ".")] = object
	m.pointees[object] = place{cell: p.cell, path: p.path, typ: p.typ}
}

type globalKey struct {
	symbol *facts.Symbol
	name   string
}

func (m *machine) namedPlace(n *syntax.Node) place {
	name := n.Text
	if n.Scope == "" {
		if arg, ok := m.frame.macroArgs[name]; ok {
			return m.macroArgPlace(arg)
		}
		if p, ok := m.local(name); ok {
			return p
		}
		if arg := m.frame.templates[name]; arg.value != nil {
			return valuePlace(arg.value)
		}
		if name == "this" && m.frame.this != nil {
			return valuePlace(m.frame.this)
		}
	}
	if v := m.knownConstant(n); v != nil {
		return valuePlace(v)
	}
	var found []*facts.Symbol
	for _, symbol := range m.frame.scope.Lookup(name) {
		switch {
		case symbol.Kind == syntax.Macro && !symbol.Is(syntax.FunctionLike) && !m.isExpanding(symbol):
			return m.objectMacro(n)
		case symbol.Kind != syntax.Variable && symbol.Kind != syntax.Enum:
		case symbol.Owner != "" && symbol.Owner == m.frame.owner && symbol.Kind == syntax.Variable &&
			!symbol.Is(syntax.Static) && m.frame.this != nil:
			return m.fieldPlace(m.dereference(m.frame.this), name)
		case symbol.Owner == "" && (n.Scope == "" || n.Scope == symbol.Namespace || symbol.Kind == syntax.Enum),
			symbol.Owner != "" && (symbol.Owner == n.Scope || n.Scope == "" && symbol.Owner == m.frame.owner):
			found = append(found, symbol)
		}
	}
	if defined := slices.DeleteFunc(slices.Clone(found), func(s *facts.Symbol) bool { return s.Is(syntax.Extern) }); len(defined) > 0 {
		found = defined
	}
	if len(found) == 1 {
		c := m.global(found[0], n)
		return place{cell: c, typ: c.typ}
	}
	return m.unresolved(n)
}

// unresolved stands for a name whose declaration is not seen: a constant, a function, or an inherited member.
func (m *machine) unresolved(n *syntax.Node) place {
	if m.probe != nil && m.inCallee == 0 {
		m.probe.noteFreeName(n, m.frame.scope)
	}
	key := globalKey{name: n.Scope + "::" + n.Text}
	if len(n.Kids) > 0 || n.Scope != "" {
		key.name = m.site(n).Text()
	}
	c := m.globals[key]
	if c == nil {
		initial := &Value{Poly: symbolic.Unknown(symbolic.HashText(13, key.name), 0), Op: OpConstant, Text: n.Text, Site: m.site(n)}
		if len(n.Kids) > 0 {
			initial.detail = &detail{template: m.templateArgs(n)}
			return valuePlace(initial)
		}
		c = m.newCell(n.Text, nil)
		c.initial, m.globals[key] = initial, c
	}
	return place{cell: c}
}

func (m *machine) global(symbol *facts.Symbol, use *syntax.Node) *cell {
	name := use.Text
	key := globalKey{symbol, name}
	if c := m.globals[key]; c != nil {
		return c
	}
	identity := symbolic.Unknown(symbolic.HashText(17, symbol.Owner+"::"+name), 0)
	c := m.newCell(name, nil)
	c.symbol, c.initial, m.globals[key] = symbol, &Value{Poly: identity}, c
	frame := m.enter(symbol, m.site(use))
	variable := variableIn(frame.tree, name)
	if variable == nil || symbol.Is(syntax.Template) || frame.depth > MaxMacroDepth {
		return c
	}
	names := m.names
	m.names = nil
	m.within(frame, func() { m.quietly(func() { m.initializeGlobal(c, variable, identity) }) })
	m.names = names
	return c
}

func (m *machine) initializeGlobal(c *cell, variable *syntax.Node, identity symbolic.Poly) {
	flags := variable.Type.Flags
	c.typ, c.site = m.resolveType(variable.Type), m.site(variable)
	switch {
	case c.typ.IsArray():
		c.initial, c.constant = m.array(variable, c.typ, m.spaceOf(flags)), true
	case variable.Kid(0) != nil && !c.typ.IsPointer() &&
		(flags&syntax.Const != 0 || (c.typ.IsInteger() && !c.typ.Is("bool") || c.typ.Is("dim3")) && !variable.Kids[0].IsOp(syntax.Number, "0") && keepsInitialValue(m.reader, c.symbol)):
		c.initial, c.constant = m.initializer(variable.Kids[0], c.typ), true
	default:
		c.initial = m.valueOf(identity, c.typ, true)
		m.shared = append(m.shared, c)
		if c.initial.Object != nil {
			c.initial.Object.Variable, c.initial.Object.VariableName = c.symbol, c.name
		}
		if flags&syntax.Managed != 0 {
			object := &Object{Space: cudaapi.ManagedMemory, Site: c.site, Stable: true, base: m.unknownPoly(0)}
			m.expose(place{cell: c, typ: c.typ}, object)
			m.trace.Managed = append(m.trace.Managed, &Value{Poly: object.base, Object: object})
		}
	}
	if c.initial.Space() == cudaapi.ManagedMemory {
		m.trace.Managed = append(m.trace.Managed, c.initial)
	}
}
