package flow

import (
	"cuda-lsp/analysis/internal/syntax"
)

// templateArgs evaluates the arguments in a name's angle brackets. A lone name may be a type or a value.
func (m *machine) templateArgs(name *syntax.Node) (args []templateArg) {
	if name == nil {
		return nil
	}
	for _, n := range name.Kids {
		args = append(args, templateArg{m.templateValue(n), m.resolveType(n.Type)})
	}
	return args
}

func (m *machine) templateValue(n *syntax.Node) (v *Value) {
	switch {
	case n.Kind == syntax.Number:
		return m.literal(n)
	case n.Kind == syntax.TypeName && builtinTypes[n.Text] == nil:
		name := &syntax.Node{Kind: syntax.Name, Text: n.Text, Scope: n.Scope, Kids: n.Type.Args, Start: n.Start, End: n.End, Parent: n.Parent}
		m.quietly(func() { v = m.eval(name) })
		return v
	}
	return m.unknown(nil, 0)
}

// bindTemplates gives each template parameter its argument, or an unknown that a launch may fill in.
func (m *machine) bindTemplates(frame *Frame, args []templateArg) {
	if len(frame.tree.TemplateParams) == 0 {
		return
	}
	frame.templates = map[string]templateArg{}
	for i, param := range frame.tree.TemplateParams {
		var bound templateArg
		isType := param.Type.Name == "typename"
		switch {
		case i < len(args) && isType:
			bound.typ = args[i].typ
		case i < len(args):
			bound.value = m.convert(args[i].value, m.resolveType(param.Type), param)
		case isType:
			bound.typ = &Type{Name: param.Text}
		default:
			bound.value = m.unknown(m.resolveType(param.Type), 0)
			if bound.value.Op, bound.value.Text = opTemplate, param.Text; frame == m.trace.frame {
				m.trace.inputs[bound.value.Poly.Atom().Hash()] = input{param: i, template: param.Text}
			}
		}
		frame.templates[param.Text] = bound
	}
}

// deduce binds a type parameter from the argument given for "T" or "T*".
func (m *machine) deduce(written *syntax.Type, arg *Type) {
	if bound, ok := m.frame.templates[written.Name]; !ok || !bound.typ.Is(written.Name) || arg == nil {
		return
	}
	for range written.Pointers {
		arg = arg.Pointee()
	}
	if arg != nil && !arg.IsArray() {
		m.frame.templates[written.Name] = templateArg{typ: arg}
	}
}
