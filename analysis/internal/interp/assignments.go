package interp

import (
	"slices"

	"cuda-lsp/analysis/internal/decls"
	"cuda-lsp/analysis/internal/model"
	"cuda-lsp/analysis/internal/syntax"
)

func takesByReference(name string, candidates []*decls.Symbol, index int) bool {
	if len(candidates) == 0 {
		return !model.Lookup(name).Is(model.ByValue) && !model.IsSubscript(name)
	}
	return slices.ContainsFunc(candidates, func(s *decls.Symbol) bool {
		if s.Kind == syntax.Macro {
			return true
		}
		params := s.Signature().Params
		return index < len(params) && isOutput(params[index])
	})
}

// mayAssign returns the arguments, and the receiver, that a call may assign.
func (m *interpreter) mayAssign(n *syntax.Node) (assigned []*syntax.Node) {
	callee := n.Callee()
	if callee == nil || model.StatusOf(callee.Text) != model.NoFamily || m.isType(callee) {
		return nil
	}
	if method := n.Kids[0].Bare(); method.IsOp(syntax.Field, ".") && !model.Lookup(callee.Text).Is(model.Accessor) &&
		!m.keepsItsValue(method.Kids[0]) {
		assigned = append(assigned, method.Kids[0])
	}
	if macro := m.macroNamed(callee.Text, true); macro != nil {
		return append(assigned, m.macroAssigns(macro, n)...)
	}
	callables := m.callables(callee.Text)
	for i, arg := range n.Args() {
		if (arg.Kind == syntax.Name || arg.Kind == syntax.Field) && takesByReference(callee.Text, callables, i) && !m.keepsItsValue(arg) {
			if p, isLocal := m.local(arg.Text); isLocal && p.cell != nil && staysInShared(m.peek(p), callables) {
				continue
			}
			assigned = append(assigned, arg)
		}
	}
	return assigned
}

// macroAssigns returns the arguments, and the user's variables, that a macro's own body assigns.
func (m *interpreter) macroAssigns(macro *decls.Symbol, use *syntax.Node) (assigned []*syntax.Node) {
	tree, args := m.treeOf(macro), use.Args()
	if tree.Problem != "" {
		return args
	}
	for n := range tree.Body.All() {
		updates := n.Text == "++" || n.Text == "--" || n.Text == "&"
		if n.Kind != syntax.Assign && (n.Kind != syntax.Unary && n.Kind != syntax.Postfix || !updates) {
			continue
		}
		target := n.Kids[0].Bare()
		if i := slices.IndexFunc(tree.Params, func(p *syntax.Node) bool { return target.IsOp(syntax.Name, p.Text) }); i < 0 {
			assigned = append(assigned, target)
		} else if i < len(args) {
			assigned = append(assigned, args[i])
		}
	}
	return assigned
}

// isReadOnlyArgument reports whether an address is only the source of a copy.
func (m *interpreter) isReadOnlyArgument(address *syntax.Node) bool {
	for address.Parent.Is(syntax.Cast) || address.Parent.Is(syntax.Paren) {
		address = address.Parent
	}
	callee := address.Parent.Callee()
	if callee == nil {
		return false
	}
	source := int(model.Lookup(callee.Text).Source)
	return source > 0 && address.Parent.Kid(source) == address
}

// assignedIn adds the variables in scope that the nodes may assign.
func (m *interpreter) assignedIn(changed []change, nodes ...*syntax.Node) []change {
	note := func(target *syntax.Node, operator string) {
		p, ok := m.variablePlace(target)
		if !ok || p.cell.constant {
			return
		}
		i := slices.IndexFunc(changed, func(c change) bool { return c.place.cell == p.cell && slices.Equal(c.place.path, p.path) })
		if i < 0 {
			i, changed = len(changed), append(changed, change{place: p, stepped: true})
		}
		changed[i].replaced = changed[i].replaced || operator == "="
		changed[i].stepped = changed[i].stepped && (operator[0] == '+' || operator[0] == '-')
	}
	for n := range m.withClosures(nodes) {
		switch n.Kind {
		case syntax.Assign:
			note(n.Kids[0], assignmentOperator(n))
		case syntax.Unary, syntax.Postfix:
			if n.Text == "++" || n.Text == "--" {
				note(n.Kids[0], n.Text)
			} else if n.Text == "&" && !m.isReadOnlyArgument(n) {
				note(n.Kids[0], "=")
			}
		case syntax.Call:
			for _, arg := range m.mayAssign(n) {
				note(arg, "=")
			}
		case syntax.Asm:
			for _, operand := range n.Kids {
				if isAsmOutput(n, operand) {
					note(operand, "=")
				}
			}
		default:
		}
	}
	return changed
}

// assignmentOperator reads "i = i + s" as "i += s".
func assignmentOperator(n *syntax.Node) string {
	target, value := n.Kids[0], n.Kids[1].Bare()
	if n.Text == "=" && target.Is(syntax.Name) && value.Is(syntax.Binary) && value.Kids[0].IsOp(syntax.Name, target.Text) &&
		value.Text != "" {
		return value.Text + "="
	}
	if n.Text == "" {
		return "="
	}
	return n.Text
}

// variablePlace finds the variable or field that an expression names, without evaluating anything.
func (m *interpreter) variablePlace(n *syntax.Node) (p place, ok bool) {
	root := n.Uncast()
	for root.Is(syntax.Field) || root.IsOp(syntax.Unary, "*") {
		root = root.Kids[0].Bare()
	}
	if !root.Is(syntax.Name) {
		return place{}, false
	}
	if _, isLocal := m.local(m.declaredName(root.Text)); !isLocal && len(m.lookup(root.Text)) == 0 && root.Text != "this" {
		return place{}, false
	}
	m.quietly(func() { p = m.place(n.Uncast()) })
	return p, p.cell != nil
}
