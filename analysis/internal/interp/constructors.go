package interp

import (
	"slices"
	"strings"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
	"cuda-lsp/analysis/internal/trace"
)

// viewOfShared returns an object whose constructor keeps pointers to shared arrays in its members, or nil.
// Constructors are not followed, so its other members are unknown.
func (m *interpreter) viewOfShared(class *trace.Type, args []*trace.Value, n *syntax.Node) (view *trace.Value) {
	isShared := func(v *trace.Value) bool {
		return v.Space() == model.SharedMemory && (v.Object.Array || v.Object.Dynamic)
	}
	if !slices.ContainsFunc(args, isShared) || !m.hasPlainMembers(class) {
		return nil
	}
	constructors := m.accepting(m.callables(class.Name), len(args), func(s *decls.Symbol) bool { return s.Is(syntax.Constructor) })
	if len(constructors) != 1 || constructors[0].Kind != syntax.Function {
		return nil
	}
	m.reader.UseBody(constructors[0])
	for i, param := range constructors[0].Signature().Params {
		if i >= len(args) || !isShared(args[i]) {
			continue
		}
		name := memberKeeping(constructors[0], param.Text)
		if _, typ := m.memberOf(class, name); typ.IsPointer() {
			if view == nil {
				view = m.opaqueRecord(class, args)
			}
			view = withField(view, name, m.convert(args[i], typ, n))
		}
	}
	return view
}

// memberKeeping returns the member that a constructor sets to a parameter and does not name otherwise, or "".
func memberKeeping(constructor *decls.Symbol, param string) string {
	member, rest := MemberSetFrom(constructor, param), constructor.Text[constructor.BodyAt:]
	if before, after, isAssigned := strings.Cut(rest, " = "+param+";"); isAssigned && member == "" {
		start := strings.LastIndexAny(before, " \t\n{;>") + 1
		member, rest = before[start:], before[:start]+after
	}
	if syntax.HasName(rest, member) || syntax.HasName(rest, "if") {
		return ""
	}
	return member
}

// MemberSetFrom returns the member whose initialiser in a constructor is just a parameter, or "".
func MemberSetFrom(constructor *decls.Symbol, param string) string {
	if constructor.Kind != syntax.Function || param == "" {
		return ""
	}
	initialisers := constructor.Head()[constructor.Signature().ParamsEnd:]
	at := max(strings.Index(initialisers, "("+param+")"), strings.Index(initialisers, "{"+param+"}"))
	before := strings.TrimSpace(initialisers[:max(at, 0)])
	return before[strings.LastIndexAny(before, " \t\n,:")+1:]
}
