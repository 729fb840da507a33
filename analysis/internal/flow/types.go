package flow

import (
	"strconv"
	"strings"

	"cuda-lsp/analysis/internal/cudaapi"
	"cuda-lsp/analysis/internal/facts"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
)

type class uint8

const (
	otherClass class = iota
	signed
	unsigned
	float
)

// Type is a type with its aliases resolved. A nil *Type is unknown, and all methods accept one.
type Type struct {
	// Name is the type without its pointers and bounds.
	Name     string
	Pointers int
	// Family is set on a status type.
	Family cudaapi.Family

	class class
	size  int64 // of the named type; 0 if unknown
	dims  []symbolic.Poly
	// element is what a standard container holds.
	element *Type
	// length is set for std::array, which otherwise passes for a vector.
	length *Value
}

var builtinTypes = func() map[string]*Type {
	types := map[string]*Type{"void": {Name: "void"}, "dim3": {Name: "dim3", size: 12}}
	add := func(c class, size int64, names string) {
		for name := range strings.SplitSeq(names, ",") {
			types[name] = &Type{Name: name, class: c, size: size}
		}
	}
	add(signed, 1, "char,int8_t")
	add(unsigned, 1, "unsigned char,uint8_t,bool,uchar")
	add(signed, 2, "short,int16_t")
	add(unsigned, 2, "unsigned short,uint16_t,ushort")
	add(signed, 4, "int,int32_t")
	add(unsigned, 4, "unsigned,uint32_t,uint")
	add(signed, 8, "long,int64_t,ptrdiff_t,ssize_t,intptr_t")
	add(unsigned, 8, "unsigned long,uint64_t,size_t,uintptr_t,ulong")
	add(float, 2, "half,__half,__nv_bfloat16,nv_bfloat16")
	add(float, 4, "float")
	add(float, 8, "double")
	for name, size := range map[string]int64{"char": 1, "uchar": 1, "short": 2, "ushort": 2, "int": 4, "uint": 4, "float": 4, "double": 8} {
		for n := int64(2); n <= 4; n++ {
			add(otherClass, n*size, name+strconv.FormatInt(n, 10))
		}
	}
	return types
}()

var (
	intType      = builtinTypes["int"]
	unsignedType = builtinTypes["unsigned"]
	longType     = builtinTypes["long"]
	sizeType     = builtinTypes["size_t"]
	boolType     = builtinTypes["bool"]
	doubleType   = builtinTypes["double"]
	dim3Type     = builtinTypes["dim3"]
)

// IsPointer is also true of an array.
func (t *Type) IsPointer() bool { return t != nil && (t.Pointers > 0 || len(t.dims) > 0) }

// IsVector reports whether the type is a std::vector, whose sizeof says nothing of its elements.
func (t *Type) IsVector() bool { return t.Is("vector") && t.length == nil }

// IsArray reports whether the type has bounds.
func (t *Type) IsArray() bool { return t != nil && len(t.dims) > 0 }

// IsInteger includes bool and the status types.
func (t *Type) IsInteger() bool {
	return t != nil && !t.IsPointer() && (t.class == signed || t.class == unsigned)
}

// IsUnsigned reports whether the type is an unsigned integer.
func (t *Type) IsUnsigned() bool { return t.IsInteger() && t.class == unsigned }

// IsFloat reports whether the type is a floating-point number.
func (t *Type) IsFloat() bool { return t != nil && !t.IsPointer() && t.class == float }

// IsScalar reports whether the type is a built-in number.
func (t *Type) IsScalar() bool { return t.IsInteger() || t.IsFloat() }

// IsNarrow reports whether arithmetic on the type is done in 32 bits.
func (t *Type) IsNarrow() bool { return t.IsInteger() && t.size <= 4 }

// IsWide reports whether the type is a 64-bit integer.
func (t *Type) IsWide() bool { return t.IsInteger() && t.size == 8 }

// Is reports whether the type is the named one, with no pointers.
func (t *Type) Is(name string) bool { return t != nil && t.Name == name && !t.IsPointer() }

// Pointee returns what a pointer or array refers to.
func (t *Type) Pointee() *Type {
	if !t.IsPointer() || t.Name == "?" {
		return nil
	}
	if builtin := builtinTypes[t.Name]; builtin != nil && t.Pointers+len(t.dims) == 1 {
		return builtin
	}
	pointee := *t
	if len(t.dims) > 0 {
		pointee.dims = t.dims[1:]
	} else {
		pointee.Pointers--
	}
	return &pointee
}

// Element returns what a pointer refers to, through all of an array's bounds.
func (t *Type) Element() *Type {
	for t = t.Pointee(); t.IsArray(); {
		t = t.Pointee()
	}
	return t
}

func (t *Type) pointerTo() *Type {
	if t == nil || t.IsArray() {
		return &Type{Name: "?", Pointers: 1}
	}
	pointer := *t
	pointer.Pointers++
	return &pointer
}

// Size returns the size in bytes, which is an unknown for a type whose layout is not known.
func (t *Type) Size() symbolic.Poly {
	if t.length != nil && t.element != nil && t.Pointers == 0 {
		return t.length.Poly.Mul(t.element.Size())
	}
	size := symbolic.Int(8)
	if t.Pointers == 0 && t.size > 0 {
		size = symbolic.Int(t.size)
	} else if t.Pointers == 0 {
		size = symbolic.Unknown(symbolic.HashText(11, t.Name), 0)
	}
	return size.Mul(t.count())
}

// count is the number of elements of an array, and 1 for any other type.
func (t *Type) count() symbolic.Poly {
	count := symbolic.Int(1)
	for _, dim := range t.dims {
		count = count.Mul(dim)
	}
	return count
}

func (t *Type) String() string {
	if t == nil {
		return "?"
	}
	return t.Name + strings.Repeat("*", t.Pointers)
}

// Fits reports whether an integer type can hold n.
func (t *Type) Fits(n int64) bool {
	if t.IsUnsigned() {
		return t.IsWide() || n < 1<<32
	}
	return t.IsWide() || n < 1<<31
}

// arithmeticType applies C's usual conversions.
func arithmeticType(a, b *Type) *Type {
	switch {
	case a.IsFloat() && (!b.IsFloat() || a.size >= b.size):
		return a
	case b.IsFloat():
		return b
	case !a.IsInteger() || !b.IsInteger():
		return nil
	case a.size < 4 && b.size < 4:
		return intType
	case a.size > b.size || a.size == b.size && a.class == unsigned:
		return a
	}
	return b
}

// templateArg is a value or a type.
type templateArg struct {
	value *Value
	typ   *Type
}

// resolveType returns nil for auto.
func (m *machine) resolveType(written *syntax.Type) *Type {
	if written == nil || written.Name == "auto" || written.Name == "decltype" {
		return nil
	}
	base := m.namedType(written)
	if written.Pointers == 0 && len(written.Dims) == 0 {
		return base
	}
	typ := Type{Name: "?"}
	if base != nil && !base.IsArray() {
		typ = *base
	}
	typ.Pointers += written.Pointers
	for _, dim := range written.Dims {
		typ.dims = append(typ.dims, m.eval(dim).Poly)
	}
	return &typ
}

func (m *machine) namedType(written *syntax.Type) *Type {
	name := written.Name
	if builtin := builtinTypes[name]; builtin != nil {
		return builtin
	}
	if family := cudaapi.FamilyOfType(name); family != cudaapi.NoFamily {
		return statusType(family)
	}
	const deepest = 16
	if m.typeDepth > deepest {
		return nil
	}
	m.typeDepth++
	defer func() { m.typeDepth-- }()
	if arg, ok := m.frame.macroArgs[name]; ok {
		return m.macroArgType(arg)
	}
	if arg, ok := m.frame.templates[name]; ok && written.Scope == "" {
		return arg.typ
	}
	if alias := m.frame.tree.Aliases[name]; alias != nil && written.Scope == "" && alias.Name != name {
		return m.resolveType(alias)
	}
	if name == "array" && written.Scope == "std" && len(written.Args) == 2 {
		return &Type{Name: "vector", element: m.resolveType(written.Args[0].Type), length: m.templateValue(written.Args[1])}
	}
	if name == "vector" && len(written.Args) == 1 && (written.Scope == "" || written.Scope == "std") && len(m.frame.scope.Lookup(name)) == 0 {
		return &Type{Name: name, element: m.resolveType(written.Args[0].Type)}
	}
	if aliased := m.projectAlias(name, written.Scope); aliased != nil {
		return aliased
	}
	return &Type{Name: name}
}

// projectAlias resolves a typedef or macro, if all its definitions agree.
func (m *machine) projectAlias(name, qualifier string) (typ *Type) {
	for _, symbol := range m.frame.scope.Lookup(name) {
		if symbol.Kind == syntax.Record && symbol.Name != name {
			return &Type{Name: symbol.Name}
		}
		if symbol.Kind != syntax.Alias && symbol.Kind != syntax.Macro || symbol.Owner != "" && symbol.Owner != qualifier && symbol.Owner != m.frame.owner {
			continue
		}
		var resolved *Type
		frame := m.enter(symbol, Site{})
		if written := frame.tree.Result; written != nil && written.Name != name && !symbol.Is(syntax.Template) {
			m.within(frame, func() { resolved = m.resolveType(written) })
		}
		if resolved == nil || typ != nil && typ.String() != resolved.String() {
			return nil
		}
		typ = resolved
	}
	return typ
}

var statusTypes = func() (types [cudaapi.NVRTC + 1]*Type) {
	for family := cudaapi.Runtime; family <= cudaapi.NVRTC; family++ {
		types[family] = &Type{Name: family.Library().StatusType, Family: family, class: signed, size: 4}
	}
	return types
}()

func statusType(family cudaapi.Family) *Type { return statusTypes[family] }

// member is a data member of a class.
type member struct {
	name   string
	symbol *facts.Symbol
}

// members lists a class's data members in order, or nothing if the class is unknown or defined twice.
func (m *machine) members(class string) (list []member) {
	if m.record(class) == nil {
		return nil
	}
	for _, symbol := range m.frame.scope.Lookup(facts.MembersKey(class)) {
		if symbol.Kind == syntax.Variable && !symbol.Is(syntax.Static) {
			for _, name := range symbol.Names() {
				list = append(list, member{name, symbol})
			}
		}
	}
	return list
}

func (m *machine) record(class string) (record *facts.Symbol) {
	for _, symbol := range m.frame.scope.Lookup(class) {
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
func (m *machine) memberOf(class *Type, name string) (*facts.Symbol, *Type) {
	if class == nil || class.IsPointer() {
		return nil, nil
	}
	if class.Name == "dim3" {
		return nil, unsignedType
	}
	key := [2]string{class.Name, name}
	if known, ok := m.memberTypes[key]; ok {
		return known.symbol, known.typ
	}
	var found declared
	for _, symbol := range m.frame.scope.Lookup(name) {
		if symbol.Kind == syntax.Variable && symbol.Owner == class.Name {
			if found.symbol != nil {
				found.typ = nil
				break
			}
			frame := m.enter(symbol, Site{})
			if variable := variableIn(frame.tree, name); variable != nil {
				found.symbol = symbol
				m.within(frame, func() { found.typ = m.resolveType(variable.Type) })
			}
		}
	}
	m.memberTypes[key] = found
	return found.symbol, found.typ
}

type declared struct {
	symbol *facts.Symbol
	typ    *Type
}

func variableIn(tree *syntax.Tree, name string) *syntax.Node {
	for _, statement := range tree.Body.Kids {
		for _, variable := range statement.Kids {
			if variable.IsOp(syntax.Var, name) {
				return variable
			}
		}
	}
	return nil
}
