package interp

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// resolveType returns nil for auto.
func (m *interpreter) resolveType(written *syntax.Type) *trace.Type {
	if written == nil || written.Name == "auto" || written.Name == "decltype" {
		return nil
	}
	base := m.namedType(written)
	if written.Pointers == 0 && len(written.Dims) == 0 {
		return base
	}
	return m.derivedType(base, written)
}

func (m *interpreter) namedType(written *syntax.Type) *trace.Type {
	name := written.Name
	if builtin := trace.BuiltinTypes[name]; builtin != nil {
		return builtin
	}
	if family := model.FamilyOfType(name); family != model.NoFamily {
		return statusType(family)
	}
	const deepest = 16
	if m.typeDepth > deepest {
		return nil
	}
	m.typeDepth++
	defer func() { m.typeDepth-- }()
	if arg, ok := m.frame.MacroArgs[name]; ok {
		return m.macroArgType(arg)
	}
	if arg, ok := m.frame.Templates[name]; ok && written.Scope == "" {
		return arg.Type
	}
	if alias := m.frame.Tree.Aliases[name]; alias != nil && written.Scope == "" && (alias.Name != name || alias.Scope != "") {
		return m.resolveType(alias)
	}
	if name == "array" && written.Scope == "std" && len(written.Args) == 2 {
		return &trace.Type{Name: "vector", Standard: true, Holds: m.resolveType(written.Args[0].Type), Length: m.templateValue(written.Args[1])}
	}
	if name == "vector" && len(written.Args) > 0 && m.isStandardVector(written) {
		return &trace.Type{Name: name, Standard: true, Holds: m.resolveType(written.Args[0].Type)}
	}
	if model.IsSpan(name) && len(written.Args) > 0 {
		return &trace.Type{Name: name, Holds: m.resolveType(written.Args[0].Type)}
	}
	if m.namesModelledClass(written) {
		return &trace.Type{Name: name, Args: m.templateArgs(&syntax.Node{Kids: written.Args})}
	}
	if aliased := m.projectAlias(name, written.Scope); aliased != nil {
		return aliased
	}
	return &trace.Type{Name: name, Standard: name == "vector" && written.Scope == "std" && len(written.Args) == 0}
}

// isStandardVector reports whether a class named vector is the standard one, with the standard allocator.
func (m *interpreter) isStandardVector(written *syntax.Type) bool {
	if len(written.Args) > 1 {
		allocator := written.Args[1].Type
		if allocator == nil || allocator.Name != "allocator" || allocator.Scope != "std" {
			return false
		}
	}
	return written.Scope == "std" || written.Scope == "" && !slices.ContainsFunc(m.lookup(written.Name), namesType)
}

func namesType(s *decls.Symbol) bool { return s.Kind == syntax.Record || s.Kind == syntax.Alias }

// projectAlias resolves a typedef or macro, if all its definitions agree.
func (m *interpreter) projectAlias(name, qualifier string) (typ *trace.Type) {
	for _, symbol := range m.lookup(name) {
		if symbol.Kind == syntax.Record && symbol.Name != name {
			return &trace.Type{Name: symbol.Name}
		}
		if symbol.Kind != syntax.Alias && symbol.Kind != syntax.Macro ||
			symbol.Owner != "" && symbol.Owner != qualifier && symbol.Owner != m.frame.Owner {
			continue
		}
		var resolved *trace.Type
		frame := m.enter(symbol, trace.Site{})
		if written := frame.Tree.Result; written != nil && (written.Name != name || m.namesModelledClass(written)) && !symbol.Is(syntax.Template) {
			m.within(frame, func() { resolved = m.resolveType(written) })
		}
		if resolved == nil || typ != nil && (!typ.Equals(resolved) || typ.Standard != resolved.Standard) {
			return nil
		}
		typ = resolved
	}
	return typ
}

var statusTypes = func() (types [model.NVRTC + 1]*trace.Type) {
	for family := model.Runtime; family <= model.NVRTC; family++ {
		types[family] = &trace.Type{Name: family.Library().StatusType, Family: family, Class: trace.SignedClass, NamedSize: 4}
	}
	return types
}()

func statusType(family model.Family) *trace.Type { return statusTypes[family] }

// member is a data member of a class.
type member struct {
	name   string
	symbol *decls.Symbol
}

// members lists a class's data members in order, or nothing if the class is unknown or defined twice.
func (m *interpreter) members(class string) (list []member) {
	if m.record(class) == nil {
		return nil
	}
	for _, symbol := range m.lookup(decls.MembersKey(class)) {
		if symbol.Kind == syntax.Variable && !symbol.Is(syntax.Static) {
			for _, name := range symbol.Names() {
				list = append(list, member{name, symbol})
			}
		}
	}
	return list
}

func (m *interpreter) record(class string) (record *decls.Symbol) {
	for _, symbol := range m.lookup(class) {
		if symbol.Kind == syntax.Record {
			if record != nil {
				return nil
			}
			record = symbol
		}
	}
	return record
}

// memberOf returns the declaration and type of a data member, or nil.
func (m *interpreter) memberOf(class *trace.Type, name string) (*decls.Symbol, *trace.Type) {
	if class == nil || class.IsPointer() {
		return nil, nil
	}
	if class.Name == "dim3" {
		return nil, trace.UnsignedType
	}
	for _, field := range model.Structs[class.Name] {
		if field.Name == name {
			return nil, trace.BuiltinTypes[field.Type]
		}
	}
	key := [2]string{class.Name, name}
	if known, ok := m.memberTypes[key]; ok {
		return known.symbol, known.typ
	}
	var found declared
	for _, symbol := range m.lookup(name) {
		if symbol.Kind == syntax.Variable && symbol.Owner == class.Name {
			if found.symbol != nil {
				found.typ = nil
				break
			}
			frame := m.enter(symbol, trace.Site{})
			if variable := frame.Tree.Variable(name); variable != nil {
				found.symbol = symbol
				m.within(frame, func() { found.typ = m.resolveType(variable.Type) })
			}
		}
	}
	m.memberTypes[key] = found
	return found.symbol, found.typ
}

type declared struct {
	symbol *decls.Symbol
	typ    *trace.Type
}
