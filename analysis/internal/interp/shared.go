package interp

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/symbolic"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// instance is a declaration in one instantiation of its function.
type instance struct {
	declaration *syntax.Node
	arguments   string
}

// once returns the address of a variable. One in shared memory is the same in every call of its function.
func (m *interpreter) once(n *syntax.Node, declare func() *trace.Value) *trace.Value {
	function := m.frame.Symbol
	// Another object's template arguments are not known, and each use of a macro declares a variable of its own.
	isOfOtherClass := function.Owner != "" && (function.Owner != m.trace.Function.Owner || m.frame.This != m.trace.Frame.This)
	if n.Type.Flags&syntax.Shared == 0 || function.Kind != syntax.Function || isOfOtherClass {
		return declare()
	}
	key := instance{declaration: n}
	for _, param := range m.frame.Tree.TemplateParams {
		switch arg := m.frame.Templates[param.Text]; {
		case arg.Value != nil:
			key.arguments += fmt.Sprint(arg.Value.Poly.Hash(), " ")
		case arg.Type.IsScalar():
			key.arguments += arg.Type.Name + " "
		case arg.Type == nil:
			return declare()
		default:
			key.arguments += fmt.Sprintf("%p ", arg.Type) // two types that are not known may have one name
		}
	}
	if m.instances[key] == nil {
		if m.instances == nil {
			m.instances = map[instance]*trace.Value{}
		}
		m.instances[key] = declare()
	}
	return m.instances[key]
}

// convertedToShared returns the pointer that a class gives whose conversion operator declares extern __shared__ memory, or nil.
// Kernel templates get their dynamic shared memory in this way, since the array cannot be declared with two types.
func (m *interpreter) convertedToShared(v *trace.Value, pointer *trace.Type, n *syntax.Node) *trace.Value {
	if !m.trace.Device || v.Type == nil || v.Type.IsPointer() || v.Type.IsScalar() {
		return nil
	}
	declaresIt := func(member *decls.Symbol) bool {
		if member.Kind != syntax.Function || !syntax.HasName(member.Head(), "operator") {
			return false
		}
		m.reader.UseBody(member)
		return syntax.HasName(member.Text, "extern") && syntax.HasName(member.Text, "__shared__") && !strings.Contains(member.Text, "+")
	}
	if !slices.ContainsFunc(m.frame.Scope.Lookup(m.reader, decls.MembersKey(v.Type.Name)), declaresIt) {
		return nil
	}
	return m.dynamicShared(pointer, n)
}

// gottenShared returns the pointer that such a class gives by a method, as in "SharedMemory<T>().getPointer()", or nil.
func (m *interpreter) gottenShared(class *trace.Type, call *syntax.Node) *trace.Value {
	if !m.trace.Device || class == nil || len(call.Args()) > 0 || !model.GivesDynamicShared(class.Name, call.Callee().Text) {
		return nil
	}
	return m.dynamicShared((&trace.Type{Name: "void"}).PointerTo(), call)
}

func (m *interpreter) dynamicShared(pointer *trace.Type, n *syntax.Node) *trace.Value {
	start := m.sharedRegion(pointer, n)
	start.Object.Dynamic = true
	return start
}

// sharedRegion returns a pointer to a new object in shared memory whose size is not known.
func (m *interpreter) sharedRegion(pointer *trace.Type, n *syntax.Node) *trace.Value {
	object := &trace.Object{Space: model.SharedMemory, Site: m.site(n), Element: pointer.Element(), Stable: true, Base: m.unknownPoly(0)}
	return &trace.Value{Poly: object.Base, Type: pointer, Object: object, Site: object.Site}
}

// alignedRegion returns the pointer that an integer converts to if it is a rounded address in shared memory, or nil.
// Where the region lies is not known, so it is an object of its own.
func (m *interpreter) alignedRegion(v *trace.Value, pointer *trace.Type, n *syntax.Node) *trace.Value {
	if !m.trace.Device || v.Type.IsPointer() || v.Object != nil || !isRoundedSharedAddress(v) {
		return nil
	}
	return m.sharedRegion(pointer, n)
}

func isRoundedSharedAddress(v *trace.Value) bool {
	const deepest = 6
	var has func(v *trace.Value, depth int) bool
	has = func(v *trace.Value, depth int) bool {
		if v.Object != nil || v.Op == trace.OpLoad || depth == deepest {
			return v.Op != trace.OpLoad && v.Type.IsInteger() && v.Space() == model.SharedMemory && !v.Poly.Has(symbolic.Thread)
		}
		return slices.ContainsFunc(v.Args, func(operand *trace.Value) bool { return has(operand, depth+1) })
	}
	return has(v, 0)
}

var rowMember = regexp.MustCompile(`\w\s+(\w+)\s*\[[^\[\]]*\]\s*;`)

// declaresRow reports whether a variable is of a struct or union with no name, in which a member is an array with one bound.
func declaresRow(object *trace.Object, member string) bool {
	if !object.Site.Node.Is(syntax.Var) {
		return false
	}
	_, members, _ := strings.Cut(object.Site.At(object.Site.Node.Statement()).Text(), "{")
	return slices.ContainsFunc(rowMember.FindAllStringSubmatch(members, -1), func(match []string) bool { return match[1] == member })
}

// movesElement records the access of a call such as "vector.store(tile + threadIdx.x)", and reports whether it is one.
// A callee that each thread gives an address of its own works for that thread alone, and its name tells the direction.
func (m *interpreter) movesElement(call *trace.Event) bool {
	pointers := slices.DeleteFunc(slices.Clone(call.Args), func(v *trace.Value) bool { return v.Object == nil })
	if len(pointers) == 0 || pointers[0].Space() != model.SharedMemory || !isPickedByThread(pointers[0]) || call.Traits&trace.HasBlockBarrier != 0 {
		return false
	}
	writes, moves := model.MovesAt(call.Name, len(pointers))
	if moves {
		m.emit(trace.Event{Kind: trace.Access, Site: call.Site, Args: pointers[:1], Object: pointers[0].Object, Write: writes})
	}
	return moves
}

// isPickedByThread reports whether an address steps with the thread's own place, and not only with that of its warp or row.
func isPickedByThread(address *trace.Value) bool {
	return slices.ContainsFunc(address.Poly.Part(symbolic.ThreadX).Terms(), func(term symbolic.Term) bool {
		return !slices.ContainsFunc(term.Atoms, func(atom *symbolic.Atom) bool { return atom.Op() == "/" || atom.Op() == ">>" })
	})
}
