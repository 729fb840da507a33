package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// isCountType is true of the types whose first values are followed. A flag is there to be changed.
func isCountType(typ *trace.Type) bool { return typ.IsInteger() && !typ.Is("bool") || typ.Is("dim3") }

// initializeMembers runs a constructor's initialiser list for the members that are counts. A 0 only stands in for what comes later.
func (m *interpreter) initializeMembers() {
	if m.frame.This == nil {
		return // a macro's use has hidden the class
	}
	accounted := m.trace.Accounted
	defer func() { m.trace.Accounted = accounted }() // the list's calls leave no events, and so count as skipped
	for _, entry := range m.frame.Tree.Initializers {
		target := m.fieldPlace(m.dereference(m.frame.This), entry.Kids[0].Text)
		if target.cell == nil || !isCountType(target.typ) {
			continue
		}
		var v *trace.Value
		if m.quietly(func() { v = m.constructFrom(target.typ, entry.Args(), entry) }); !v.Poly.Is(0) {
			m.put(target, v)
		}
	}
}

// withDefaults gives a new object of a class without constructors the numbers that its members are declared with.
func (m *interpreter) withDefaults(object *trace.Value) *trace.Value {
	class := object.Type
	if m.trace.Device || class == nil || !m.isAggregate(class.Name) {
		return object
	}
	for _, field := range m.members(class.Name) {
		if !strings.ContainsAny(field.symbol.Text, "={") {
			continue
		}
		if _, typ := m.memberOf(class, field.name); isCountType(typ) {
			if v := m.firstNumber(field.symbol, field.name, typ); v != nil {
				object = withField(object, field.name, v)
			}
		}
	}
	return object
}

// fixedMember returns the number that a member has in every object of its class, or nil.
func (m *interpreter) fixedMember(member *decls.Symbol, name string, typ *trace.Type) *trace.Value {
	if member == nil || m.trace.Device || !isCountType(typ) {
		return nil
	}
	key := globalKey{member, name}
	v, isKnown := m.fixedMembers[key]
	if !isKnown {
		m.fixedMembers[key] = nil // an initialiser may name its own member
		if m.record(member.Owner) != nil && isNeverChanged(m.reader, member) {
			v = m.firstNumber(initializerOf(m.reader, member, name), name, typ)
		}
		m.fixedMembers[key] = v
	}
	return v
}

// firstNumber evaluates what a member's declaration or a constructor initialises it with. It is nil unless that is known, and not 0.
func (m *interpreter) firstNumber(source *decls.Symbol, name string, typ *trace.Type) (v *trace.Value) {
	frame, names := m.enter(source, trace.Site{}), m.names
	frame.This, m.names = m.unknown((&trace.Type{Name: source.Owner}).PointerTo(), 0), nil
	m.within(frame, func() {
		m.quietly(func() {
			if entry := entryFor(frame.Tree, name); entry != nil {
				v = m.constructFrom(typ, entry.Args(), entry)
			} else if written := frame.Tree.Variable(name).Kid(0); written != nil {
				v = m.initializer(written, typ)
			}
		})
	})
	if m.names = names; v == nil || !isKnownCount(v) {
		return nil
	}
	return v
}

func isKnownCount(v *trace.Value) bool {
	if axes := v.Fields(); axes != nil {
		return !slices.ContainsFunc(axes, func(axis trace.Field) bool { return !isKnownCount(axis.Value) })
	}
	return v.Poly.IsConstant() && v.Poly.Constant() > 0
}

func entryFor(constructor *syntax.Tree, member string) *syntax.Node {
	if i := slices.IndexFunc(constructor.Initializers, func(entry *syntax.Node) bool { return entry.Kids[0].Text == member }); i >= 0 {
		return constructor.Initializers[i]
	}
	return nil
}

// initializerOf returns what gives a member its first value in every object: its own declaration, or the only constructor. It may be nil.
func initializerOf(r *decls.Reader, member *decls.Symbol, name string) *decls.Symbol {
	scope := r.Scope(member.File)
	constructors := slices.DeleteFunc(slices.Clone(scope.Lookup(r, decls.MembersKey(member.Owner))), func(s *decls.Symbol) bool {
		return !s.Is(syntax.Constructor) || !s.Is(syntax.Member) || syntax.HasName(s.Head(), "delete")
	})
	hasDefault := r.Tree(member).Variable(name).Kid(0) != nil
	if !hasDefault && len(constructors) != 1 {
		return nil
	}
	for _, function := range Assigners(r, member, name) {
		if !function.Is(syntax.Constructor) {
			continue
		}
		if r.UseBody(function); !syntax.HasName(function.Head()[function.Signature().ParamsEnd:], name) {
			continue
		}
		entry := entryFor(r.Tree(function), name)
		if len(constructors) == 1 && entry != nil && !takesParameter(entry, r.Tree(function)) {
			return function
		} else if entry != nil || r.Tree(function).Initializers == nil {
			return nil
		}
	}
	isClass := func(s *decls.Symbol) bool {
		return s.Kind == syntax.Record && syntax.HasName(s.Text, "class") && !syntax.HasName(s.Text, "struct")
	}
	mayBeListed := len(constructors) == 0 && !slices.ContainsFunc(scope.Lookup(r, member.Owner), isClass) // a plain struct takes any values in braces
	if !hasDefault || mayBeListed && !syntax.HasName(member.Text, "const") {
		return nil
	}
	return member
}

func takesParameter(entry *syntax.Node, constructor *syntax.Tree) bool {
	return entry.Any(func(n *syntax.Node) bool {
		isIt := func(param *syntax.Node) bool { return n.IsOp(syntax.Name, param.Text) }
		return n != entry.Kids[0] && slices.ContainsFunc(constructor.Params, isIt)
	})
}

// isNeverChanged reports whether the members of a declaration have one initialiser each, and no code that can see them assigns them.
func isNeverChanged(r *decls.Reader, member *decls.Symbol) bool {
	return decls.SummaryOf[bool](member, decls.ConstancyMemo).Get(r, func(r *decls.Reader) bool {
		const mostFiles, mostUsers = 32, 24
		for _, name := range member.Names() {
			if member.Is(syntax.Static|syntax.InUnion) || initializerOf(r, member, name) == nil {
				return false
			}
			changes := func(s *decls.Symbol) bool {
				isUnread := s.Kind == syntax.Macro || s.Kind == syntax.OtherDecl
				return isUnread || s.Kind == syntax.Function && mayChange(r.Tree(s), name)
			}
			users, complete := r.MentioningInSight(name, member.File, mostFiles)
			users = slices.DeleteFunc(users, func(s *decls.Symbol) bool { return hasOnlyNamesake(r, s, name) })
			if !complete || len(users) > mostUsers || slices.ContainsFunc(users, changes) {
				return false
			}
		}
		return !hasUnseenMethod(r, member)
	})
}

// hasOnlyNamesake is true of a function outside classes that never takes a name from an object.
func hasOnlyNamesake(r *decls.Reader, function *decls.Symbol, name string) bool {
	r.UseBody(function)
	precedesName := func(access string) bool { return strings.Contains(function.Text, access+name) }
	return function.Kind == syntax.Function && function.Owner == "" && !slices.ContainsFunc([]string{".", "->", "::"}, precedesName)
}

func hasUnseenMethod(r *decls.Reader, member *decls.Symbol) bool {
	scope := r.Scope(member.File)
	return slices.ContainsFunc(scope.Lookup(r, decls.MembersKey(member.Owner)), func(s *decls.Symbol) bool {
		if s.Kind != syntax.Prototype {
			return s.Kind == syntax.OtherDecl
		}
		needsBody := !strings.Contains(s.Text[s.Signature().ParamsEnd:], "=")
		return needsBody && slices.Contains(scope.Callables(r, s.Name), s)
	})
}

// noteConstruction keeps the arguments of a constructor, which is not followed, if one of them is a known number.
func (m *interpreter) noteConstruction(class string, args []*trace.Value) {
	isKnown := func(v *trace.Value) bool { return v.Poly.IsConstant() }
	if m.unevaluated == 0 && !m.trace.Device && slices.ContainsFunc(args, isKnown) {
		m.trace.Constructions = append(m.trace.Constructions, &trace.Event{Kind: trace.Call, Name: class, Args: args})
	}
}
