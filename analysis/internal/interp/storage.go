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

// isCallersShared reports whether a parameter or member of a device function that is traced by itself is named like shared memory.
func (m *interpreter) isCallersShared(declared *syntax.Node, typ *trace.Type) bool {
	if !m.trace.Device || m.trace.Kernel || m.trace.Call != nil || declared.Type == nil {
		return false
	}
	isConstantNumber := declared.Type.Flags&syntax.Const != 0 && typ.IsScalar()
	return (typ.IsPointer() || declared.Type.Reference && !isConstantNumber) &&
		(model.SuggestsShared(declared.Text) || declared.Type.Reference && strings.HasSuffix(declared.Text, "storage") || model.SuggestsShared(declared.Type.Name))
}

// callersShared returns the place of such a parameter or member.
func (m *interpreter) callersShared(declared *syntax.Node, typ *trace.Type) place {
	p := m.sharedVariable(declared, typ)
	p.address.Object.Space = model.SharedMemory
	if typ.IsPointer() {
		p.address.Type, p.address.Object.Element = typ, typ.Element()
		return valuePlace(p.address)
	}
	return p
}

// sharedMember returns the place of a member of the traced function's object, if it refers to shared memory.
func (m *interpreter) sharedMember(member *decls.Symbol, name string) (p place, found bool) {
	if !m.trace.Device || m.frame.This != m.trace.Frame.This || !model.SuggestsShared(name) && !strings.Contains(member.Text, "Storage") {
		return p, false
	}
	key := globalKey{member, name}
	if p, found = m.sharedMembers[key]; found {
		return p, true
	}
	frame := m.enter(member, trace.Site{})
	m.within(frame, func() {
		declared := frame.Tree.Variable(name)
		if declared == nil {
			return
		}
		typ := m.resolveType(declared.Type)
		if found = !typ.IsArray() && m.isCallersShared(declared, typ); !found {
			return
		}
		if p = m.callersShared(declared, typ); p.value != nil {
			p = place{cell: m.sharedCell(name, typ, p.value), typ: typ}
		}
		if m.sharedMembers == nil {
			m.sharedMembers = map[globalKey]place{}
		}
		m.sharedMembers[key] = p
	})
	return p, found
}

// isSharedObject reports whether a place is in shared memory, and of a class or of a type that is not known.
func isSharedObject(p place) bool {
	return p.value == nil && p.address.Space() == model.SharedMemory && !p.typ.IsPointer() && !p.typ.IsScalar()
}

// presumedElement begins the name of the type that a wrapper of an array is presumed to hold.
const presumedElement = "element of "

// subscripted evaluates what a subscript applies to. A class in shared memory that takes one is presumed to wrap an array.
func (m *interpreter) subscripted(n *syntax.Node) *trace.Value {
	base := n.Kids[0].Bare()
	if !m.trace.Device || !base.Is(syntax.Name) && !base.Is(syntax.Field) && !base.Is(syntax.Call) {
		return m.eval(n.Kids[0])
	}
	p := m.place(base)
	if !isSharedObject(p) || p.address.Op == "[]" { // in an array of them, each one's length would matter
		return m.spelled(m.load(p, base), base)
	}
	element := &trace.Type{Name: presumedElement + p.address.Members(), Pointers: 1}
	if outer := n.Outer(); outer.Parent.Is(syntax.Index) && outer.Parent.Kids[0] == outer {
		element = (&trace.Type{Name: element.Name, Dims: []symbolic.Poly{symbolic.Int(trace.OpenRow)}}).PointerTo()
	}
	return elementsOf(p.address, element)
}

// elementsOf points to the first element of what a wrapper holds.
func elementsOf(wrapper *trace.Value, pointer *trace.Type) *trace.Value {
	if wrapper.Op == trace.OpMember {
		return pointerInto(wrapper, pointer)
	}
	return &trace.Value{Poly: wrapper.AddressAs(pointer.Element()), Type: pointer, Op: trace.OpCast, Args: []*trace.Value{wrapper}, Object: wrapper.Object, Site: wrapper.Site}
}

// convertedWrapper returns the pointer that a __shared__ variable of a class converts to, or nil.
// A member whose type is not known is presumed to be an array, in a type that is named like shared memory.
func (m *interpreter) convertedWrapper(v *trace.Value, pointer *trace.Type) *trace.Value {
	if v.Op != trace.OpLoad || len(v.Args) == 0 || !isSharedObject(place{address: v.Args[0], typ: v.Type}) {
		return nil
	}
	// A variable of any other type may be an alias of a pointer.
	wrapper, declared := v.Args[0], v.Args[0].Object.Site.Node
	isOfTemplate := v.Type != nil && wrapper.Op == "" && declared.Is(syntax.Var) && len(declared.Type.Args) > 0
	isMemberOfLayout := v.Type == nil && wrapper.Op == trace.OpMember && declared.Is(syntax.Var) && model.SuggestsShared(declared.Type.Name)
	if wrapper.Op == "[]" && v.Type != nil && strings.HasPrefix(v.Type.Name, presumedElement) {
		m.unread(v) // what was presumed to be an element is a row
		return nil
	}
	if !isOfTemplate && !isMemberOfLayout {
		return nil
	}
	m.unread(v)
	return elementsOf(wrapper, pointer)
}

// unwrapped returns what "storage.get()" or "storage.data()" stands for, where storage is in shared memory.
func (m *interpreter) unwrapped(call *syntax.Node) (p place, found bool) {
	method := call.Kids[0].Bare()
	if !m.trace.Device || !method.IsOp(syntax.Field, ".") || len(call.Args()) > 0 {
		return p, false
	}
	name := method.Kids[1].Text
	if !model.IsUnwrapper(name) && !model.GivesFirstElement(name) || !isNameOrMember(method.Kids[0]) {
		return p, false
	}
	m.quietly(func() { p = m.place(method.Kids[0]) })
	if !isSharedObject(p) {
		return p, false
	}
	if model.GivesFirstElement(name) {
		return valuePlace(elementsOf(p.address, &trace.Type{Name: presumedElement + p.address.Members(), Pointers: 1})), true
	}
	return place{address: p.address}, true
}

func isNameOrMember(n *syntax.Node) bool {
	for n = n.Bare(); n.Is(syntax.Field); {
		n = n.Kids[0].Bare()
	}
	return n.Is(syntax.Name)
}

// layoutOf tells whether a member of something in shared memory is declared in a union. Without its declaration, those of its namesakes must agree.
func (m *interpreter) layoutOf(whole *trace.Value, name string, declaration *decls.Symbol) (layout trace.Layout) {
	if declared := whole.Object.Site; whole.Op == "" && declared.Node.Is(syntax.Var) && declaresUnion(declared) {
		if isInInnerStruct(declared, name) {
			return 0 // apart from its neighbours, but overlaid with the union's own members
		}
		return trace.Overlaid
	}
	members := slices.DeleteFunc(slices.Clone(m.lookup(name)), func(s *decls.Symbol) bool {
		return s.Kind != syntax.Variable || !s.Is(syntax.Member) || declaration != nil && s != declaration
	})
	isNear := func(s *decls.Symbol) bool { return s.File == m.frame.Symbol.File }
	hasNear := slices.ContainsFunc(members, isNear)
	for _, member := range members {
		switch {
		case hasNear && !isNear(member):
		case !member.Is(syntax.InUnion):
			return trace.Apart
		default:
			m.reader.UseBody(member)
			layout = trace.Overlaid
		}
	}
	return layout
}
