package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

type globalKey struct {
	symbol *decls.Symbol
	name   string
}

func (m *interpreter) namedPlace(n *syntax.Node) place {
	name := n.Text
	if n.Scope == "" {
		if arg, ok := m.frame.MacroArgs[name]; ok {
			return m.macroArgPlace(arg, m.site(n))
		}
		if p, ok := m.local(name); ok && !m.isGloballyQualified(n) {
			return p
		}
		if arg := m.frame.Templates[name]; arg.Value != nil {
			return valuePlace(arg.Value)
		}
		if name == "this" && m.frame.This != nil {
			return valuePlace(m.frame.This)
		}
	}
	if v := m.knownConstant(n); v != nil {
		return valuePlace(v)
	}
	var found []*decls.Symbol
	declared := m.lookup(name)
	for _, symbol := range declared {
		switch {
		case symbol.Kind == syntax.Macro && len(declared) > 1 && m.isOutOfForce(symbol):
		case symbol.Kind == syntax.Macro && !symbol.Is(syntax.FunctionLike) && !m.isExpanding(symbol):
			return m.objectMacro(n)
		case symbol.Kind != syntax.Variable && symbol.Kind != syntax.Enum:
		case symbol.Owner != "" && symbol.Owner == m.frame.Owner && symbol.Kind == syntax.Variable &&
			!symbol.Is(syntax.Static) && m.frame.This != nil:
			if p, ok := m.sharedMember(symbol, name); ok {
				return p
			}
			return m.fieldPlace(m.dereference(m.frame.This), name)
		case m.frame.Templates[n.Scope].Type.Is(n.Scope): // any class may be given for the parameter
		case symbol == m.frame.Symbol && n.Scope == "":
			return m.globalPlace(symbol, n)
		case symbol.Kind == syntax.Enum && !namesEnumerator(symbol, n.Scope):
		case symbol.Owner == "" && (n.Scope == "" || n.Scope == symbol.Namespace || symbol.Kind == syntax.Enum),
			symbol.Owner != "" && (symbol.Owner == n.Scope || n.Scope == "" && symbol.Owner == m.frame.Owner):
			found = append(found, symbol)
		}
	}
	if defined := slices.DeleteFunc(slices.Clone(found), func(s *decls.Symbol) bool { return s.Is(syntax.Extern) }); len(defined) > 0 {
		found = defined
	}
	if len(found) > 1 && n.Scope == "" {
		if near := m.nearest(slices.Clone(found)); len(near) > 0 {
			found = near
		}
	}
	if len(found) == 1 || m.areOneNumber(found, n) {
		return m.globalPlace(found[0], n)
	}
	return m.unresolved(n)
}

// areOneNumber reports whether a few constants outside classes have one value, so that it does not matter which a name means.
func (m *interpreter) areOneNumber(found []*decls.Symbol, use *syntax.Node) bool {
	return len(found) > 1 && len(found) <= mostDefinitions && !slices.ContainsFunc(found, func(s *decls.Symbol) bool {
		if s.Kind != syntax.Variable || s.Owner != "" {
			return true
		}
		first, c := m.global(found[0], use), m.global(s, use)
		return !c.constant || !c.initial.Poly.IsConstant() || !c.initial.Poly.Equal(first.initial.Poly) || !c.initial.Type.IsInteger()
	})
}

func (m *interpreter) isGloballyQualified(n *syntax.Node) bool {
	return int(n.End-n.Start) == len("::")+len(n.Text) && strings.HasPrefix(m.site(n).Text(), "::")
}

// namesEnumerator reports whether a name with a qualifier, or none, can be one of an enum's.
func namesEnumerator(enum *decls.Symbol, qualifier string) bool {
	head, rest, _ := strings.Cut(enum.Text, "{")
	if qualifier == "" || qualifier == enum.Namespace || qualifier == enum.Owner {
		return !syntax.HasName(head, "class") && !syntax.HasName(head, "struct") || syntax.HasName(head, qualifier)
	}
	_, typedef, _ := strings.Cut(rest, "}")
	return syntax.HasName(head, qualifier) || syntax.HasName(typedef, qualifier)
}

// nearest keeps the members of the running code's class, or else the names of its namespace.
func (m *interpreter) nearest(found []*decls.Symbol) []*decls.Symbol {
	namespace := m.site(m.frame.Tree.Body).OutsideMacros().Frame.Symbol.Namespace
	if slices.ContainsFunc(found, func(s *decls.Symbol) bool { return s.Owner != "" }) {
		return slices.DeleteFunc(found, func(s *decls.Symbol) bool { return s.Owner == "" })
	}
	return slices.DeleteFunc(found, func(s *decls.Symbol) bool { return s.Namespace != namespace })
}

func (m *interpreter) globalPlace(symbol *decls.Symbol, use *syntax.Node) place {
	c := m.global(symbol, use)
	if c.memory != nil && m.trace.Device {
		return *c.memory
	}
	// What a class template computes from its parameters differs from one use to the next.
	if use.Scope != "" && symbol.Owner != "" && c.constant && !c.initial.Poly.IsConstant() && !c.typ.IsArray() {
		if class := m.record(symbol.Owner); class == nil || class.Is(syntax.Template) {
			return m.unresolved(use)
		}
	}
	return place{cell: c, typ: c.typ}
}

// unresolved stands for a name whose declaration is not seen: a constant, a function, or an inherited member.
func (m *interpreter) unresolved(n *syntax.Node) place {
	if m.trace.Device && model.NamesWarpSize(n.Text) {
		if size := m.warpSize(n); size != nil {
			return valuePlace(size)
		}
	}
	if m.probe != nil && m.inCallee == 0 {
		m.probe.noteFreeName(m.reader, n, m.frame.Scope)
	}
	key := globalKey{name: n.Scope + "::" + n.Text}
	if len(n.Kids) > 0 || n.Scope != "" {
		key.name = m.site(n).Text()
	}
	c := m.globals[key]
	if c == nil {
		var sources symbolic.Sources
		if strings.HasPrefix(n.Text, syntax.HolePrefix) {
			sources = symbolic.Opaque
		}
		initial := &trace.Value{Poly: symbolic.Unknown(symbolic.HashText(13, key.name), sources), Op: trace.OpConstant, Text: n.Text, Site: m.site(n)}
		if len(n.Kids) > 0 {
			initial.Detail = &trace.Detail{Template: m.templateArgs(n)}
			return valuePlace(initial)
		}
		c = m.newCell(n.Text, nil)
		c.initial, m.globals[key] = initial, c
	}
	return place{cell: c}
}

func (m *interpreter) global(symbol *decls.Symbol, use *syntax.Node) *cell {
	name := use.Text
	key := globalKey{symbol, name}
	if c := m.globals[key]; c != nil {
		return c
	}
	identity := symbolic.Unknown(symbolic.HashText(17, symbol.Owner+"::"+name), 0)
	c := m.newCell(name, nil)
	c.symbol, c.initial, m.globals[key] = symbol, &trace.Value{Poly: identity}, c
	frame := m.enter(symbol, m.site(use))
	variable := frame.Tree.Variable(name)
	if variable == nil || symbol.Is(syntax.Template) || frame.Depth > MaxMacroDepth {
		return c
	}
	names := m.names
	m.names = nil
	m.within(frame, func() { m.quietly(func() { m.initializeGlobal(c, variable, identity) }) })
	m.names = names
	return c
}

func (m *interpreter) initializeGlobal(c *cell, variable *syntax.Node, identity symbolic.Poly) {
	flags := variable.Type.Flags
	c.typ, c.site = m.resolveType(variable.Type), m.site(variable)
	if c.symbol.Is(syntax.Device) && !m.trace.Device {
		m.trace.DeviceVariables = append(m.trace.DeviceVariables, c.site)
	}
	hasValue := variable.Kid(0) != nil && !c.typ.IsPointer()
	isSetting := func() bool {
		return isCountType(c.typ) && !variable.Kids[0].IsOp(syntax.Number, "0") && keepsInitialValue(m.reader, c.symbol)
	}
	switch {
	case c.typ.IsArray():
		c.initial = m.array(variable, c.typ, m.spaceOf(flags))
		c.typ, c.constant = c.initial.Type, true
	case m.isSharedByThreads(variable, c.typ):
		c.memory = new(m.sharedVariable(variable, c.typ))
	case hasValue && (flags&syntax.Const != 0 || isSetting()):
		c.initial, c.constant = m.initializer(variable.Kids[0], c.typ), true
	default:
		c.initial = m.valueOf(identity, c.typ, true)
		m.shared = append(m.shared, c)
		if c.initial.Object != nil {
			c.initial.Object.Variable, c.initial.Object.VariableName = c.symbol, c.name
		}
		if flags&syntax.Managed != 0 {
			object := &trace.Object{Space: model.ManagedMemory, Site: c.site, Stable: true, Base: m.unknownPoly(0)}
			m.expose(place{cell: c, typ: c.typ}, object)
			m.trace.Managed = append(m.trace.Managed, &trace.Value{Poly: object.Base, Object: object})
		}
	}
	if c.initial.Space() == model.ManagedMemory {
		m.trace.Managed = append(m.trace.Managed, c.initial)
	}
}
