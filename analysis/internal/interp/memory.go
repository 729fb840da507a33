package interp

import (
	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// versions counts the events after which device memory may hold something else.
type versions struct {
	// all counts barriers, calls and loop heads. pointed counts the writes through pointers, any two of which may be aliases.
	all, pointed uint64
	arrays       map[*trace.Object]uint64
}

func (v *versions) note(e *trace.Event, t *trace.Trace) {
	switch {
	case e.Kind == trace.Barrier, e.Kind == trace.Mark, e.Kind == trace.Call && !e.Followed:
		v.all++
	case e.Kind != trace.Access || !e.Write && !e.Maybe:
	case !isOnlyNamed(e.Object, t):
		v.pointed++
	case v.arrays == nil:
		v.arrays = map[*trace.Object]uint64{e.Object: 1}
	default:
		v.arrays[e.Object]++
	}
}

// isOnlyNamed reports whether no pointer that is out of sight can lead into an object.
func isOnlyNamed(object *trace.Object, t *trace.Trace) bool {
	return object != nil && object.Bytes != nil && !t.Escapes(object)
}

func (v *versions) of(object *trace.Object, t *trace.Trace) uint64 {
	if isOnlyNamed(object, t) {
		return v.all + v.arrays[object]
	}
	return v.all + v.arrays[object] + v.pointed
}

// contents returns what memory holds. On the device, two reads of an address with no write between give one value.
func (m *interpreter) contents(p place, n *syntax.Node) *trace.Value {
	address := p.address
	sources := symbolic.Data | scattered(address.Poly)
	v := &trace.Value{Type: p.typ, Op: trace.OpLoad, Site: m.site(n)}
	if !m.trace.Device {
		v.Poly = m.derivedPoly(sources)
	} else {
		if holdsUntrackedValues(address.Object) {
			sources |= symbolic.Opaque
		}
		if address.Type != nil && address.Type.Volatile {
			m.versions.all++
		}
		identity := symbolic.HashText(address.Poly.Hash()+m.versions.of(address.Object, m.trace), address.Members())
		if p.typ != nil {
			identity = symbolic.HashText(identity, p.typ.Name)
		}
		v.Poly, v.Args = symbolic.Unknown(identity, sources), []*trace.Value{address}
	}
	if p.typ.IsPointer() {
		v.Object = m.objectAt(v.Poly, false)
	}
	return v
}

// holdsUntrackedValues reports whether the code itself, and not its input, decides what an object holds:
// it is a thread's own, a table with an initializer, or part of a struct that the thread made.
func holdsUntrackedValues(object *trace.Object) bool {
	if object == nil {
		return false
	}
	isTable := object.Array && object.Site.Node.Kid(0) != nil
	return object.Local || isTable || object.Site.Node == nil && object.Base.Has(symbolic.Opaque)
}

// sharedVariable returns the place of a variable that is no array and that many threads have in common.
func (m *interpreter) sharedVariable(n *syntax.Node, typ *trace.Type) place {
	object := &trace.Object{Site: m.site(n), Element: typ, Stable: true, Base: m.unknownPoly(0)}
	if n.Type.Flags&syntax.Shared != 0 {
		object.Space = model.SharedMemory
	}
	pointer := typ.PointerTo()
	pointer.Volatile = n.Type.Flags&syntax.Volatile != 0
	return place{address: &trace.Value{Poly: object.Base, Type: pointer, Object: object, Site: object.Site}, typ: typ}
}

// isSharedByThreads reports whether other threads may change a variable that is no array.
func (m *interpreter) isSharedByThreads(n *syntax.Node, typ *trace.Type) bool {
	flags := n.Type.Flags
	isGlobal := flags&(syntax.Device|syntax.Managed|syntax.Static) != 0 && flags&syntax.Const == 0
	return flags&syntax.Shared != 0 || m.trace.Device && isGlobal && typ.IsScalar() && !m.isReadOnlyGlobal()
}

// isReadOnlyGlobal reports whether the running declaration is of a global that device code cannot write.
func (m *interpreter) isReadOnlyGlobal() bool {
	declaration := m.frame.Symbol
	return declaration.Kind == syntax.Variable && (syntax.HasName(declaration.Text, "__constant__") || !declaration.Is(syntax.Device|syntax.Managed))
}

// memberAt returns the address by which a member of a struct in memory is read or written. Its declaration is nil if it is not known.
func (m *interpreter) memberAt(whole *trace.Value, name string, declaration *decls.Symbol) *trace.Value {
	member := &trace.Value{Poly: whole.Poly, Type: whole.Type, Op: trace.OpMember, Text: name, Args: []*trace.Value{whole}, Object: whole.Object, Site: whole.Site}
	if whole.Space() == model.SharedMemory {
		member.Detail = &trace.Detail{Layout: m.layoutOf(whole, name, declaration)}
	}
	return member
}

// pointerInto returns a pointer to a member, at an offset in its struct that is not known.
func pointerInto(member *trace.Value, typ *trace.Type) *trace.Value {
	offset := trace.InBytes(symbolic.Apply("offsetof " + member.Members()))
	return &trace.Value{Poly: member.AddressAs(typ.Element()).Add(offset), Type: typ, Op: trace.OpInside, Args: []*trace.Value{member}, Object: member.Object}
}
